package oo7

import "github.com/stmbench7-go/stmbench7/stm"

// This file makes, links and deletes objects, for the build and for the modifications alike.
// The order of the draws is part of the benchmark's definition.

func (w *Worker) drawKind() uint8 { return uint8(w.rng.below(kinds)) }

func (w *Worker) drawDate(first date) date { return first + date(w.rng.below(dateSpan)) }

// makeComposite makes a composite with its document and atomic parts, unless no id is left.
func (w *Worker) makeComposite() bool {
	s := w.s
	id, ok := s.compositeIDs.take(&w.editor)
	if !ok {
		return false
	}
	c := &composite{id: id, kind: w.drawKind()}
	era := date(oldDate)
	if w.rng.below(100) < youngPercent {
		era = youngDate
	}
	edit(&w.editor, &c.state).date = w.drawDate(era)

	title := appendTitle(w.title[:0], id)
	c.document.title, c.document.composite = string(title), c
	edit(&w.editor, &c.document.text).fill(documentPattern(id), s.dimensions.DocumentBytes)
	s.documents.put(&w.editor, titleKey(title), &c.document)

	c.parts = make([]stm.Var[partState], s.dimensions.PartsPerComposite)
	c.graph.parts = make([]partInfo, len(c.parts))
	for position := range c.parts {
		w.makePart(c, uint8(position))
	}
	c.graph.connect(&w.rng)
	s.composites.put(&w.editor, id, c)
	return true
}

func (w *Worker) makePart(c *composite, position uint8) {
	s, ref := w.s, c.ref(position)
	id, _ := s.atomicIDs.take(&w.editor) // the pool is sized to serve every composite id
	c.graph.parts[position] = partInfo{id: id, composite: c.id, kind: w.drawKind()}
	part := edit(&w.editor, &c.parts[position])
	part.date = w.drawDate(usualDate)
	part.x = int32(w.rng.below(maxCoordinate))
	part.y = part.x + 1
	part.slot = edit(&w.editor, s.dates.at(part.date)).add(ref)
	s.atomics.put(&w.editor, id, ref)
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
		edit(&w.editor, s.dates.at(part.date)).remove(c.ref(uint8(position)), part.slot)
		w.discard(part.editCount)
		s.atomics.delete(&w.editor, id)
		s.atomicIDs.give(&w.editor, id)
	}
	w.discard(c.state.View(tx).editCount)
	w.discard(c.document.text.View(tx).editCount)
	s.documents.delete(&w.editor, titleKey([]byte(c.document.title)))
	s.composites.delete(&w.editor, c.id)
	s.compositeIDs.give(&w.editor, c.id)
	return usedIn
}

func (w *Worker) link(base *assembly, c *composite) {
	from := edit(&w.editor, &base.state)
	from.links = with(from.links, c)
	to := edit(&w.editor, &c.state)
	to.usedIn = with(to.usedIn, base)
	w.linked++
}

func (w *Worker) unlink(base *assembly, c *composite) {
	from := edit(&w.editor, &base.state)
	from.links = without(from.links, c)
	to := edit(&w.editor, &c.state)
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
	id, ok := ids.take(&w.editor)
	if !ok {
		return nil
	}
	a := &assembly{id: id, level: level, parent: parent}
	edit(&w.editor, &a.state).date = w.drawDate(usualDate)
	a.kind = w.drawKind()
	byID.put(&w.editor, id, a)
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
		state := edit(&w.editor, &parent.state)
		state.children = with(state.children, a)
	}
	return a
}

// deleteAssembly deletes an assembly other than the root, with its whole subtree.
func (w *Worker) deleteAssembly(a *assembly) {
	parent := edit(&w.editor, &a.parent.state)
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
	w.discard(a.state.View(w.tx).editCount)
	byID, ids := w.s.assemblies(a.level)
	byID.delete(&w.editor, a.id)
	ids.give(&w.editor, a.id)
}
