package oo7

import "github.com/stmbench7-go/stmbench7/stm"

// This file makes, links and deletes objects, for the build and for the modifications alike.
// The order of the draws is part of the benchmark's definition.

func (w *Worker) drawKind() uint8 { return uint8(w.rng.below(kinds)) }

func (w *Worker) drawDate(first date) date { return first + date(w.rng.below(dateSpan)) }

// makeComposite makes a composite with its document and atomic parts, unless no id is left.
func (w *Worker) makeComposite() bool {
	s, tx := w.s, w.tx
	id, ok := s.compositeIDs.take(tx)
	if !ok {
		return false
	}
	c := &composite{id: id, kind: w.drawKind()}
	era := date(oldDate)
	if w.rng.below(100) < youngPercent {
		era = youngDate
	}
	c.state.Edit(tx).date = w.drawDate(era)

	title := appendTitle(w.title[:0], id)
	c.document.title, c.document.composite = string(title), c
	*c.document.text.Edit(tx) = newText(documentPattern(id), s.dimensions.DocumentBytes)
	s.documents.put(tx, titleKey(title), &c.document)

	c.parts = make([]stm.Var[partState], s.dimensions.PartsPerComposite)
	c.graph.parts = make([]partInfo, len(c.parts))
	for position := range c.parts {
		w.makePart(c, uint8(position))
	}
	c.graph.connect(&w.rng)
	s.composites.put(tx, id, c)
	return true
}

func (w *Worker) makePart(c *composite, position uint8) {
	s, tx, ref := w.s, w.tx, c.ref(position)
	id, _ := s.atomicIDs.take(tx) // the pool is sized to serve every composite id
	c.graph.parts[position] = partInfo{id: id, composite: c.id, kind: w.drawKind()}
	part := c.parts[position].Edit(tx)
	part.date = w.drawDate(usualDate)
	part.x = int32(w.rng.below(maxCoordinate))
	part.y = part.x + 1
	part.slot = s.dates.at(part.date).Edit(tx).add(ref)
	s.atomics.put(tx, id, ref)
}

// deleteComposite deletes a composite with its document, its parts and every link to it.
// It returns the composite's former usedIn.
func (w *Worker) deleteComposite(c *composite) []*assembly {
	s, tx := w.s, w.tx
	usedIn := c.state.View(tx).usedIn
	for _, base := range usedIn {
		w.unlink(base, c)
	}
	for position := range c.parts {
		part, id := c.parts[position].View(tx), c.graph.parts[position].id
		s.dates.at(part.date).Edit(tx).remove(c.ref(uint8(position)), part.slot)
		s.atomics.delete(tx, id)
		s.atomicIDs.give(tx, id)
	}
	s.documents.delete(tx, titleKey([]byte(c.document.title)))
	s.composites.delete(tx, c.id)
	s.compositeIDs.give(tx, c.id)
	return usedIn
}

func (w *Worker) link(base *assembly, c *composite) {
	from := base.state.Edit(w.tx)
	from.links = with(from.links, c)
	to := c.state.Edit(w.tx)
	to.usedIn = with(to.usedIn, base)
	w.linked++
}

func (w *Worker) unlink(base *assembly, c *composite) {
	from := base.state.Edit(w.tx)
	from.links = without(from.links, c)
	to := c.state.Edit(w.tx)
	to.usedIn = without(to.usedIn, base)
	w.linked--
}

// linkToLive links base to a random composite, drawing until the id names one.
func (w *Worker) linkToLive(base *assembly) {
	for {
		if c := w.randomComposite(); c != nil {
			w.link(base, c)
			return
		}
	}
}

// makeAssembly makes an assembly with its whole subtree and appends it to parent, if there is one.
// When ids run out it takes back what it made and returns nil; the pools' order has then changed.
func (w *Worker) makeAssembly(parent *assembly, level uint8) *assembly {
	byID, ids := w.s.assemblies(level)
	id, ok := ids.take(w.tx)
	if !ok {
		return nil
	}
	a := &assembly{id: id, level: level, parent: parent}
	a.state.Edit(w.tx).date = w.drawDate(usualDate)
	a.kind = w.drawKind()
	byID.put(w.tx, id, a)
	switch {
	case level > baseLevel:
		for range initialChildren {
			if w.makeAssembly(a, level-1) == nil {
				w.dismantle(a)
				return nil
			}
		}
	case w.steady:
		for range initialLinks {
			w.linkToLive(a)
		}
	}
	if parent != nil {
		state := parent.state.Edit(w.tx)
		state.children = with(state.children, a)
	}
	return a
}

// deleteAssembly deletes an assembly other than the root, with its whole subtree.
func (w *Worker) deleteAssembly(a *assembly) {
	parent := a.parent.state.Edit(w.tx)
	parent.children = without(parent.children, a)
	w.dismantle(a)
}

// dismantle deletes an assembly that is not among its parent's children.
func (w *Worker) dismantle(a *assembly) {
	state := a.state.Get(w.tx)
	for _, child := range state.children {
		w.deleteAssembly(child)
	}
	for _, c := range state.links {
		w.unlink(a, c)
	}
	byID, ids := w.s.assemblies(a.level)
	byID.delete(w.tx, a.id)
	ids.give(w.tx, a.id)
}
