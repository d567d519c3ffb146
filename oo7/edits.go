package oo7

import (
	"sync"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Most updates are their own inverses, so one that an engine loses leaves a valid structure.
// To show the loss with no serialization order, each value counts the edits made to it, and
// each worker counts those that it has committed.
//
//  1. An edit adds one to the value's count and one to the attempt's.
//  2. An attempt that deletes a value takes the value's count off its own.
//
// So the counts in the live values add up to the workers'. A lost edit is missing from the
// first sum alone, and stays missing whatever becomes of its value.

// editCount is embedded in every value that an operation can change. Counts wrap around.
type editCount struct{ edits uint32 }

func (c *editCount) countEdit() { c.edits++ }

// An editor is one attempt, with its count.
type editor struct {
	tx    *stm.Tx
	edits uint32
}

// edit is v.Edit, counted.
func edit[T any, P interface {
	*T
	countEdit()
}](e *editor, v *stm.Var[T]) *T {
	value := v.Edit(e.tx)
	P(value).countEdit()
	e.edits++
	return value
}

// discard follows the attempt's last edit of a value that it deletes.
func (e *editor) discard(c editCount) { e.edits -= c.edits }

// A ledger has the count of each worker, and of the build.
type ledger struct {
	mu     sync.Mutex // guards the list; each count belongs to its worker
	counts []*committedEdits
}

type committedEdits struct {
	edits uint32
	_     [60]byte // keeps two workers off one cache line
}

func (l *ledger) open() *committedEdits {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts = append(l.counts, new(committedEdits))
	return l.counts[len(l.counts)-1]
}

func (l *ledger) total() (edits uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.counts {
		edits += c.edits
	}
	return edits
}

// checkEdits relies on the other checks, which show that the snapshot has exactly the live objects.
func (snap *snapshot) checkEdits() error {
	edits := snap.manual.edits + snap.bookkeepingEdits
	for _, set := range snap.dateSets {
		edits += set.edits
	}
	for _, c := range snap.compositeCopies {
		edits += c.edits + c.text.edits
		for _, part := range c.parts {
			edits += part.edits
		}
	}
	for _, a := range snap.assemblyCopies {
		edits += a.edits
	}
	switch lost := int32(snap.ledger.total() - edits); {
	case lost > 0:
		return damage("it lacks %d of the edits that have committed", lost)
	case lost < 0:
		return damage("it shows %d more edits than have committed", -lost)
	}
	return nil
}

// editsInBookkeeping adds up the counts in the indexes' nodes and the pools.
func (s *Structure) editsInBookkeeping(r *reader) uint32 {
	return s.atomics.edits(r) + s.documents.edits(r) + s.composites.edits(r) + s.bases.edits(r) + s.complexes.edits(r) +
		s.atomicIDs.edits(r) + s.compositeIDs.edits(r) + s.baseIDs.edits(r) + s.complexIDs.edits(r)
}

func (x *index[K, V]) edits(r *reader) uint32 { return editsUnder(r, read(r, x.root.Get)) }

func editsUnder[K noun, V any](r *reader, b branch[K, V]) uint32 {
	edits := b.edits
	for _, c := range b.values[:b.n] {
		if b.height <= 1 {
			edits += read(r, c.leaf.Get).edits
		} else if below := read(r, c.branch.Get); below.height < b.height { // a damaged tree may have a cycle
			edits += editsUnder(r, below)
		}
	}
	return edits
}

func (p *pool[K]) edits(r *reader) uint32 {
	edits := read(r, p.ends.Get).edits
	for i := range p.chunks {
		edits += read(r, p.chunks[i].Get).edits
	}
	return edits
}
