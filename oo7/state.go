package oo7

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// State is a fingerprint of a structure. Two structures that were built alike and then ran the
// same operations in the same order have equal States, on any engines. Besides the exported
// fields, which traces record, == compares a digest of everything that an operation can change.
//
// A trace's state line may give any of the keys below. The keys composites, atomics, bases, complexes
// and links are the counts of the [Census]. The other keys are sums of 64 bits, which wrap around. In
// their terms, k is an entry's position in its list, counted from 1.
//
//	atomic_sum      over atomic parts:
//	                  id * (date + 3*x + 5*y + 7*type)
//	connection_sum  over the k-th outgoing connection of each atomic part:
//	                  (part's id * k * destination's id) + length + type
//	composite_sum   over composites:
//	                  id * (date + 7*type + 3*(root part's id) + sum of k*usedIn[k].id)
//	assembly_sum    over base assemblies:
//	                  id * (date + 7*type + 3*(parent's id) + sum of k*link[k].id)
//	                plus, over complex assemblies, with 0 as the id of the root's parent:
//	                  id * (date + 7*type + 3*(parent's id) + 5*level + sum of k*child[k].id)
//	text_sum        over composites:
//	                  id * (length of the document's text)
//	                plus the count of "I" in the manual
type State struct {
	Census
	// The sums, as defined above.
	AtomicSum, ConnectionSum, CompositeSum, AssemblySum, TextSum int64

	digest digest
}

// stateKeys are the names that a trace gives to the values of a State.
var stateKeys = [...]string{
	"composites", "atomics", "bases", "complexes", "links",
	"atomic_sum", "connection_sum", "composite_sum", "assembly_sum", "text_sum",
}

func (s State) values() [len(stateKeys)]int64 {
	return [...]int64{
		int64(s.Composites), int64(s.Atomics), int64(s.Bases), int64(s.Complexes), int64(s.Links),
		s.AtomicSum, s.ConnectionSum, s.CompositeSum, s.AssemblySum, s.TextSum,
	}
}

// String returns the KEY=VALUE pairs of a trace's state line, then the digest as a comment.
func (s State) String() string {
	var b strings.Builder
	for i, value := range s.values() {
		fmt.Fprintf(&b, "%s=%d ", stateKeys[i], value)
	}
	fmt.Fprintf(&b, "# digest %016x", uint64(s.digest))
	return b.String()
}

// State reads the whole structure, in small transactions. No worker may be running.
// A structure too damaged to be read gives an error that wraps [ErrDamaged].
func (s *Structure) State(ctx context.Context) (State, error) {
	return inspect(ctx, s, (*snapshot).state)
}

// digest is a running hash that depends on the order of what it is given.
type digest uint64

func (d *digest) add(values ...int64) {
	for _, v := range values {
		h := (*d ^ digest(v) + 1) * 0x9E3779B97F4A7C15
		*d = h ^ h>>29
	}
}

func (snap *snapshot) state() State {
	state := State{Census: Census{
		Composites: len(snap.compositeEntries),
		Atomics:    len(snap.atomicEntries),
		Bases:      len(snap.baseEntries),
		Complexes:  len(snap.complexEntries),
	}}
	state.TextSum = int64(snap.manual.capitals)
	state.digest.add(int64(snap.moduleDate), int64(snap.manual.checksum))
	for _, e := range snap.compositeEntries {
		state.addComposite(e.value, snap.compositeCopies[e.value])
	}
	for _, e := range slices.Concat(snap.baseEntries, snap.complexEntries) {
		state.addAssembly(e.value, snap.assemblyCopies[e.value])
	}

	for _, e := range snap.atomicEntries {
		state.digest.add(int64(e.key)<<32 | int64(e.value))
	}
	for _, e := range snap.documentEntries {
		state.digest.add(int64(e.key), int64(e.value.composite.id))
	}
	for _, set := range snap.dateSets {
		addList(&state.digest, set.slots, func(ref partRef) int32 { return int32(ref) })
		state.digest.add(int64(set.vacant))
	}
	for _, free := range [][]int32{snap.freeAtomics, snap.freeComposites, snap.freeBases, snap.freeComplexes} {
		addList(&state.digest, free, func(id int32) int32 { return id })
	}
	return state
}

func (s *State) addComposite(c *composite, now compositeCopy) {
	id, g := int64(c.id), &c.graph
	usedIn := addList(&s.digest, now.usedIn, assemblyID)
	s.CompositeSum += id * (int64(now.date) + 7*int64(c.kind) + 3*int64(g.parts[0].id) + usedIn)
	s.TextSum += id * int64(now.text.length)
	s.digest.add(id, int64(now.date), int64(now.text.checksum))

	for p, part := range now.parts {
		id := int64(g.parts[p].id)
		s.AtomicSum += id * (int64(part.date) + 3*int64(part.x) + 5*int64(part.y) + 7*int64(g.parts[p].kind))
		s.digest.add(int64(part.x)<<32|int64(part.y), int64(part.date)<<16|int64(part.slot))
		for k, to := range &g.destinations[p] {
			edge := g.connections[p*outDegree+k]
			s.ConnectionSum += id*int64(k+1)*int64(g.parts[to].id) + int64(edge.length()) + int64(edge.kind())
		}
	}
}

func (s *State) addAssembly(a *assembly, now assemblyState) {
	terms := int64(now.date) + 7*int64(a.kind)
	if a.parent != nil {
		terms += 3 * int64(a.parent.id)
	}
	if a.level > baseLevel {
		terms += 5 * int64(a.level)
	}
	terms += addList(&s.digest, now.children, assemblyID)
	terms += addList(&s.digest, now.links, func(c *composite) int32 { return c.id })
	s.AssemblySum += int64(a.id) * terms
	s.Links += len(now.links)
	s.digest.add(int64(a.id), int64(now.date))
}

func assemblyID(a *assembly) int32 { return a.id }

// addList adds a list's ids to the digest, and returns their sum weighted by position from 1.
func addList[T any](d *digest, list []T, id func(T) int32) (sum int64) {
	d.add(int64(len(list)))
	for k, item := range list {
		n := int64(id(item))
		d.add(n)
		sum += int64(k+1) * n
	}
	return sum
}
