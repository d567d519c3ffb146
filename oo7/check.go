package oo7

import (
	"cmp"
	"context"
	"errors"
)

// ErrDamaged is wrapped by every error that reports a broken invariant.
var ErrDamaged = errors.New("the structure is damaged")

// Check verifies the structure's invariants, in small transactions. No worker may be running.
// It describes the first damage that it finds in an error that wraps [ErrDamaged]; any other error
// is the Memory's.
//
// The invariants are:
//
//   - Parents and levels agree, no complex assembly is childless, and base assemblies hang only under
//     level 2.
//   - Links and usedIn lists mirror each other, counting repeats, and name only live objects.
//   - Each composite has all its atomic parts. Their ids run on from the root part's id, and they point
//     back to the composite.
//   - Each part's x and y differ by one. Its 6 connections stay inside its composite, and are mirrored
//     by incoming connections.
//   - Every type, date, title and text is one that the operations can produce.
//   - Each index holds exactly the live objects, each under the right key.
//   - Each id is either live or in its pool, once.
//   - The objects, indexes and pools have counted as many edits as the workers have committed.
//
// A lost swap or redate leaves a valid structure, so only the count of edits shows it. The original has
// no such count. To keep the count, SM2 also reads the document that it deletes.
//
// Check cannot show that an operation read a state that never existed. Comparing the results with those
// of a sequential replay does.
func (s *Structure) Check(ctx context.Context) error {
	found, err := inspect(ctx, s, (*snapshot).check)
	return cmp.Or(err, found)
}

// check runs the checks in an order in which each can rely on those before it.
func (snap *snapshot) check() error {
	for _, check := range []func() error{
		snap.checkModule, snap.checkKeys, snap.checkTree, snap.checkLinks,
		snap.checkComposites, snap.checkDocuments, snap.checkPartIndexes, snap.checkPools, snap.checkEdits,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// within reports whether d is in the range that starts at first, widened by a redate.
func (d date) within(first date) bool { return d >= first-1 && d <= first+dateSpan }

func (a *assembly) noun() string {
	if a.level == baseLevel {
		return "base assembly"
	}
	return "complex assembly"
}

func (snap *snapshot) checkModule() error {
	if snap.module.kind >= kinds || !snap.moduleDate.within(usualDate) {
		return damage("the module has type %d and date %d", snap.module.kind, snap.moduleDate)
	}
	if !snap.manual.possible {
		return damage("the manual has a text that no operation produces")
	}
	return nil
}

// checkKeys verifies that each index is in order and files each object under its own key.
func (snap *snapshot) checkKeys() error {
	idIf := func(isBase bool) func(*assembly) int32 {
		return func(a *assembly) int32 {
			if (a.level == baseLevel) != isBase {
				return 0
			}
			return a.id
		}
	}
	return cmp.Or(
		checkEntries("composite", snap.compositeEntries, func(c *composite) int32 { return c.id }),
		checkEntries("base assembly", snap.baseEntries, idIf(true)),
		checkEntries("complex assembly", snap.complexEntries, idIf(false)),
		checkEntries("title", snap.documentEntries, func(d *document) int32 { return titleKey([]byte(d.title)) }),
	)
}

func checkEntries[V any](name string, all []entry[V], keyOf func(V) int32) error {
	var previous int32
	for _, e := range all {
		if e.key <= previous {
			return damage("the %s index has key %d after key %d", name, e.key, previous)
		}
		if keyOf(e.value) != e.key {
			return damage("the %s index holds the wrong object under key %d", name, e.key)
		}
		previous = e.key
	}
	return nil
}

// checkTree verifies the tree, and that the two assembly indexes hold exactly what is in it.
func (snap *snapshot) checkTree() error {
	reached := make(map[*assembly]bool, len(snap.assemblyCopies))
	if err := snap.checkSubtree(snap.module.root, nil, uint8(snap.dimensions.Levels), reached); err != nil {
		return err
	}
	for _, all := range [][]entry[*assembly]{snap.baseEntries, snap.complexEntries} {
		for _, e := range all {
			if !reached[e.value] {
				return damage("%s %d is in its index but not in the tree", e.value.noun(), e.key)
			}
		}
	}
	return nil
}

func (snap *snapshot) checkSubtree(a, parent *assembly, level uint8, reached map[*assembly]bool) error {
	now, indexed := snap.assemblyCopies[a]
	switch {
	case reached[a]:
		return damage("%s %d is in the tree twice", a.noun(), a.id)
	case !indexed:
		return damage("%s %d is in the tree but not in its index", a.noun(), a.id)
	case a.level != level:
		return damage("%s %d has level %d but hangs at level %d", a.noun(), a.id, a.level, level)
	case a.parent != parent:
		return damage("%s %d is the child of an assembly that is not its parent", a.noun(), a.id)
	case a.kind >= kinds || !now.date.within(usualDate):
		return damage("%s %d has type %d and date %d", a.noun(), a.id, a.kind, now.date)
	case (level == baseLevel) != (len(now.children) == 0), level > baseLevel && len(now.links) > 0:
		return damage("%s %d has %d children and %d links", a.noun(), a.id, len(now.children), len(now.links))
	}
	reached[a] = true
	for _, child := range now.children {
		if err := snap.checkSubtree(child, a, level-1, reached); err != nil {
			return err
		}
	}
	return nil
}

// checkLinks verifies that links and usedIn mirror each other, counting repeats.
func (snap *snapshot) checkLinks() error {
	type link struct {
		from *assembly
		to   *composite
	}
	unmatched := make(map[link]int, initialLinks*len(snap.baseEntries))
	for _, e := range snap.baseEntries {
		for _, c := range snap.assemblyCopies[e.value].links {
			if _, live := snap.compositeCopies[c]; !live {
				return damage("base assembly %d links to composite %d, which is not in its index", e.key, c.id)
			}
			unmatched[link{e.value, c}]++
		}
	}
	for _, e := range snap.compositeEntries {
		for _, base := range snap.compositeCopies[e.value].usedIn {
			if unmatched[link{base, e.value}] == 0 {
				return damage("composite %d is used in base assembly %d, with no link to match", e.key, base.id)
			}
			unmatched[link{base, e.value}]--
		}
	}
	for _, e := range snap.baseEntries {
		for _, c := range snap.assemblyCopies[e.value].links {
			if unmatched[link{e.value, c}] > 0 {
				return damage("base assembly %d links to composite %d, with no usedIn entry to match", e.key, c.id)
			}
		}
	}
	return nil
}

func (snap *snapshot) checkComposites() error {
	n := snap.dimensions.PartsPerComposite
	for _, e := range snap.compositeEntries {
		c, now := e.value, snap.compositeCopies[e.value]
		if c.kind >= kinds || !now.date.within(oldDate) && !now.date.within(youngDate) {
			return damage("composite %d has type %d and date %d", c.id, c.kind, now.date)
		}
		if len(now.parts) != n || len(c.graph.parts) != n {
			return damage("composite %d does not have its %d atomic parts", c.id, n)
		}
		if err := cmp.Or(checkParts(c, now.parts), checkConnections(c)); err != nil {
			return err
		}
	}
	return nil
}

func checkParts(c *composite, parts []partState) error {
	for p, part := range parts {
		switch info := c.graph.parts[p]; {
		case info.composite != c.id:
			return damage("atomic part %d of composite %d points back to composite %d", info.id, c.id, info.composite)
		case info.id != c.graph.parts[0].id+int32(p):
			return damage("the part ids of composite %d do not run on from its root part's", c.id)
		case info.kind >= kinds || !part.date.within(usualDate):
			return damage("atomic part %d has type %d and date %d", info.id, info.kind, part.date)
		case max(part.x, part.y)-min(part.x, part.y) != 1 || min(part.x, part.y) < 0 || max(part.x, part.y) > maxCoordinate:
			return damage("atomic part %d has x = %d and y = %d", info.id, part.x, part.y)
		}
	}
	return nil
}

func checkConnections(c *composite) error {
	g, n := &c.graph, len(c.graph.parts)
	if len(g.destinations) != n || len(g.connections) != n*outDegree {
		return damage("the parts of composite %d do not have %d connections each", c.id, outDegree)
	}
	var mirrored [maxParts * outDegree]bool
	for p, info := range g.parts {
		for _, number := range g.incoming[info.firstIn : info.firstIn+info.inDegree] {
			if int(number) >= len(g.connections) || mirrored[number] || int(g.destinations[number/outDegree][number%outDegree]) != p {
				return damage("atomic part %d has an incoming connection with no outgoing one to match", info.id)
			}
			mirrored[number] = true
		}
	}
	// A connection that leaves the composite is mirrored nowhere, so this finds that too.
	for number, edge := range g.connections {
		switch from := number / outDegree; {
		case !mirrored[number]:
			return damage("atomic part %d has an outgoing connection with no incoming one to match", g.parts[from].id)
		case edge.kind() >= kinds || edge.length() < 1 || edge.length() > maxLength:
			return damage("atomic part %d has a connection of type %d and length %d", g.parts[from].id, edge.kind(), edge.length())
		}
	}
	return nil
}

func (snap *snapshot) checkDocuments() error {
	indexed := make(map[*document]bool, len(snap.documentEntries))
	for _, e := range snap.documentEntries {
		indexed[e.value] = true
	}
	for _, e := range snap.compositeEntries {
		switch doc := &e.value.document; {
		case doc.composite != e.value:
			return damage("the document of composite %d points back to another composite", e.key)
		case doc.title != string(appendTitle(nil, e.key)):
			return damage("the document of composite %d has the title %q", e.key, doc.title)
		case !snap.compositeCopies[e.value].text.possible:
			return damage("the document of composite %d has a text that no operation produces", e.key)
		case !indexed[doc]:
			return damage("the document of composite %d is not in the title index", e.key)
		}
	}
	if len(snap.documentEntries) != len(snap.compositeEntries) {
		return damage("the title index holds %d documents for %d composites", len(snap.documentEntries), len(snap.compositeEntries))
	}
	return nil
}

// checkPartIndexes verifies that the indexes by id and by date hold exactly the live parts.
func (snap *snapshot) checkPartIndexes() error {
	infos := make([][]partInfo, snap.compositeIDs.maximum+1)
	live := 0
	for _, e := range snap.compositeEntries {
		c := e.value
		infos[c.id] = c.graph.parts
		live += len(c.graph.parts)
		for p, part := range snap.compositeCopies[c].parts {
			slots := snap.dateSets[part.date-firstPartDate].slots
			if int(part.slot) >= len(slots) || slots[part.slot] != c.ref(uint8(p)) {
				return damage("atomic part %d is not in the date index under its date, %d", c.graph.parts[p].id, part.date)
			}
		}
	}
	err := checkEntries("atomic part", snap.atomicEntries, func(ref partRef) int32 {
		if id := int(ref.composite()); id >= 0 && id < len(infos) && int(ref.position()) < len(infos[id]) {
			return infos[id][ref.position()].id
		}
		return 0
	})
	if err != nil {
		return err
	}
	if len(snap.atomicEntries) != live {
		return damage("the atomic part index holds %d parts of %d", len(snap.atomicEntries), live)
	}

	dated := 0
	var members []partRef
	for i, set := range snap.dateSets {
		members = set.members(members)
		dated += len(members)
		if !set.listsVacancies(len(set.slots) - len(members)) {
			return damage("the date index has lost track of the vacant slots for date %d", firstPartDate+date(i))
		}
	}
	if dated != live {
		return damage("the date index holds %d parts where %d are live", dated, live)
	}
	return nil
}

// listsVacancies reports whether the list of vacant slots has exactly n entries.
func (s *dateSet) listsVacancies(n int) bool {
	next := s.vacant
	for range n {
		if next >= 0 || int(^next) >= len(s.slots) {
			return false
		}
		next = s.slots[^next]
	}
	return next == 0
}

func (snap *snapshot) checkPools() error {
	return cmp.Or(
		checkPool("atomic part", snap.atomicIDs.maximum, snap.atomicEntries, snap.freeAtomics),
		checkPool("composite", snap.compositeIDs.maximum, snap.compositeEntries, snap.freeComposites),
		checkPool("base assembly", snap.baseIDs.maximum, snap.baseEntries, snap.freeBases),
		checkPool("complex assembly", snap.complexIDs.maximum, snap.complexEntries, snap.freeComplexes),
	)
}

// checkPool verifies that each id is either live or free, once.
func checkPool[V any](name string, maximum int, live []entry[V], free []int32) error {
	ids := append(make([]int32, 0, maximum), free...)
	for _, e := range live {
		ids = append(ids, e.key)
	}
	seen := newIDSet(maximum)
	for _, id := range ids {
		if id < 1 || int(id) > maximum {
			return damage("%s id %d is outside 1..%d", name, id, maximum)
		}
		if !seen.add(id) {
			return damage("%s id %d is in its pool twice, or both live and in its pool", name, id)
		}
	}
	for id := range int32(maximum) {
		if seen.add(id + 1) {
			return damage("%s id %d is neither live nor in its pool", name, id+1)
		}
	}
	return nil
}
