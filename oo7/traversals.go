package oo7

import "github.com/stmbench7-go/stmbench7/stm"

// visitor does an operation's work on one composite, and returns its share of the result.
type visitor func(*Worker, *composite, action) int

// everyLink makes the operation that visits the composite of each link, depth first: T1 to T6.
func everyLink(visit visitor) func(*Worker, action) int {
	return func(w *Worker, act action) int { return w.linksUnder(w.s.module.root, visit, act) }
}

func (w *Worker) linksUnder(a *assembly, visit visitor, act action) (sum int) {
	state := a.state.View(w.tx)
	for _, child := range state.children {
		sum += w.linksUnder(child, visit, act)
	}
	for _, c := range state.links {
		sum += visit(w, c, act)
	}
	return sum
}

// randomPath makes the operation that descends at random to one composite and visits it.
func randomPath(visit visitor) func(*Worker, action) int {
	return func(w *Worker, act action) int {
		a := w.s.module.root
		for a.level > baseLevel {
			children := w.children(a)
			a = children[w.rng.below(len(children))]
		}
		links := w.links(a)
		if len(links) == 0 {
			return failed
		}
		return visit(w, links[w.rng.below(len(links))], act)
	}
}

// onRandomPart is the visitor of ST1 and ST6.
func (w *Worker) onRandomPart(c *composite, act action) int {
	c.state.View(w.tx) // the composite holds the list of parts
	position := uint8(w.rng.below(len(c.parts)))
	if act == swap {
		part := edit(&w.editor, &c.parts[position])
		part.swap()
		return int(part.x + part.y)
	}
	part := c.parts[position].View(w.tx)
	w.sink += int(part.date)
	return int(part.x + part.y)
}

// outdatedTree is Q6.
func (w *Worker) outdatedTree(action) int { return w.outdatedUnder(w.s.module.root) }

func (w *Worker) outdatedUnder(a *assembly) (count int) {
	state := a.state.View(w.tx)
	if a.level == baseLevel {
		for _, c := range state.links {
			if c.state.View(w.tx).date > state.date {
				return 1
			}
		}
		return 0
	}
	w.sink += int(state.date)
	for _, child := range state.children {
		count += w.outdatedUnder(child)
	}
	if count > 0 {
		count++
	}
	return count
}

// outdatedBases is ST5.
func (w *Worker) outdatedBases(action) (count int) {
	for base := range w.s.bases.values(w.tx) {
		count += w.outdatedUnder(base)
	}
	return count
}

// everyPart is Q7.
func (w *Worker) everyPart(action) (count int) {
	tx, byID, dates := w.tx, w.joinComposites(), 0
	for ref := range w.s.atomics.values(tx) {
		dates += int(byID.at(ref).View(tx).date)
		count++
	}
	w.sink += dates
	clear(byID)
	return count
}

// partTable holds each composite's parts under the composite's id.
type partTable [][]stm.Var[partState]

func (t partTable) at(ref partRef) *stm.Var[partState] { return &t[ref.composite()][ref.position()] }

// joinComposites reads the composite index into the worker's table. An operation that follows more
// partRefs than there are composites joins against that, instead of searching for each. It clears
// the table afterwards, so that an idle worker keeps no deleted part alive.
func (w *Worker) joinComposites() partTable {
	for c := range w.s.composites.values(w.tx) {
		w.byID[c.id] = c.parts
	}
	return w.byID
}

// ancestors is ST3 and ST8.
func (w *Worker) ancestors(act action) (count int) {
	c, _ := w.randomPart()
	if c == nil {
		return failed
	}
	clear(w.seenBases)
	clear(w.seenComplex)
	for _, base := range w.usedIn(c) {
		for a, seen := base, w.seenBases; a != nil && seen.add(a.id); a, seen = a.parent, w.seenComplex {
			w.onAssembly(a, act)
			count++
		}
	}
	return count
}

// usersByTitle is ST4.
func (w *Worker) usersByTitle(action) (count int) {
	const lookups = 100
	s, tx, dates := w.s, w.tx, 0
	for range lookups {
		title := appendTitle(w.title[:0], s.compositeIDs.randomID(&w.rng))
		doc := s.documents.get(tx, titleKey(title))
		if doc == nil {
			continue
		}
		usedIn := w.usedIn(doc.composite)
		for _, base := range usedIn {
			dates += int(base.state.View(tx).date)
		}
		count += len(usedIn)
	}
	w.sink += dates
	return count
}
