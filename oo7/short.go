package oo7

import "slices"

// tenParts is OP1, OP9 and OP15.
func (w *Worker) tenParts(act action) (found int) {
	for range 10 {
		if c, position := w.randomPart(); c != nil {
			found += w.onParts(c, []uint8{position}, act)
		}
	}
	return found
}

// datedFrom makes the operation on the atomic parts dated [first, 1999): OP2, OP3 and OP10.
func datedFrom(first date) func(*Worker, action) int {
	const end = usualDate + dateSpan - 1
	return func(w *Worker, act action) (count int) {
		byID := w.joinComposites()
		for d := first; d < end; d++ {
			w.members = w.s.dates.at(d).View(w.tx).members(w.members)
			w.onRefs(byID, w.members, act)
			count += len(w.members)
		}
		clear(byID)
		return count
	}
}

// onRefs swaps or touches scattered parts.
func (w *Worker) onRefs(byID partTable, refs []partRef, act action) {
	tx := w.tx
	if act == swap {
		for _, ref := range refs {
			edit(&w.editor, byID.at(ref)).swap()
		}
		return
	}
	// Each part costs two cache misses, on its Var and on its state. Loading the dates in a loop of
	// their own lets the processor wait for a whole batch of the second kind at once.
	var views [64]*partState
	dates := 0
	for batch := range slices.Chunk(refs, len(views)) {
		for i, ref := range batch {
			views[i] = byID.at(ref).View(tx)
		}
		for _, part := range views[:len(batch)] {
			dates += int(part.date)
		}
	}
	w.sink += dates
}

// countInManual is OP4.
func (w *Worker) countInManual(action) int { return w.s.module.manual.View(w.tx).count('I') }

// compareManualEnds is OP5.
func (w *Worker) compareManualEnds(action) int {
	if manual := w.s.module.manual.View(w.tx).bytes(); manual[0] == manual[len(manual)-1] {
		return 1
	}
	return 0
}

// flipManual is OP11.
func (w *Worker) flipManual(action) int {
	manual := edit(&w.editor, &w.s.module.manual)
	if manual.bytes()[0] == 'I' {
		return manual.flipCase('I')
	}
	return manual.flipCase('i')
}

// complexSiblings is OP6 and OP12.
func (w *Worker) complexSiblings(act action) int { return w.onSiblings(w.randomComplex(), act) }

// baseSiblings is OP7 and OP13.
func (w *Worker) baseSiblings(act action) int { return w.onSiblings(w.randomBase(), act) }

func (w *Worker) onSiblings(a *assembly, act action) int {
	if a == nil {
		return failed
	}
	if a.parent == nil {
		w.onAssembly(a, act)
		return 1
	}
	siblings := w.children(a.parent)
	for _, sibling := range siblings {
		w.onAssembly(sibling, act)
	}
	return len(siblings)
}

// linkedComposites is OP8 and OP14.
func (w *Worker) linkedComposites(act action) int {
	base := w.randomBase()
	if base == nil {
		return failed
	}
	links := w.links(base)
	for _, c := range links {
		w.onComposite(c, act)
	}
	return len(links)
}
