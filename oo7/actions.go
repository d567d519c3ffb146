package oo7

// action is what an operation does to each object that it reaches.
type action uint8

const (
	touch  action = iota // read the date; for a text, count its capital Is
	swap                 // exchange an atomic part's x and y
	redate               // move the date by one
	toggle               // change a text

	// Modifiers for the walk of a part graph.
	rootOnly  action = 1 << 2 // update the root part, and touch the others
	fourTimes action = 1 << 3 // update each part four times over
	modifiers        = rootOnly | fourTimes
)

// onParts applies act to the parts of c at the given positions, in order. Long traversals spend
// their time here, so it counts its edits itself, and saves two calls for each.
func (w *Worker) onParts(c *composite, positions []uint8, act action) (count int) {
	tx, parts := w.tx, c.parts
	times := 1
	if act&fourTimes != 0 {
		times = 4
	}
	switch act &^ modifiers {
	case touch:
		dates := 0
		for _, p := range positions {
			dates += int(parts[p].View(tx).date)
		}
		w.sink += dates
	case swap:
		for _, p := range positions {
			for range times {
				part := parts[p].Edit(tx)
				part.swap()
				part.countEdit()
			}
		}
		w.edits += uint32(times * len(positions))
	case redate:
		byDate := &w.s.dates
		for _, p := range positions {
			ref := c.ref(p)
			for range times {
				part := parts[p].Edit(tx)
				from := byDate.at(part.date).Edit(tx)
				from.remove(ref, part.slot)
				from.countEdit()
				part.date = part.date.redated()
				to := byDate.at(part.date).Edit(tx)
				part.slot = to.add(ref)
				to.countEdit()
				part.countEdit()
			}
		}
		w.edits += uint32(3 * times * len(positions))
	}
	return times * len(positions)
}

// onPartGraph walks c's part graph. It returns the number of updates, or of touches if act is touch.
func (w *Worker) onPartGraph(c *composite, act action) int {
	order := c.graph.walk(&w.order)
	if act&rootOnly == 0 {
		return w.onParts(c, order, act)
	}
	updates := w.onParts(c, order[:1], act)
	w.onParts(c, order[1:], touch)
	return updates
}

func (w *Worker) onRootPart(c *composite, act action) int { return w.onParts(c, []uint8{0}, act) }

func (w *Worker) onDocument(c *composite, act action) int {
	if act == toggle {
		return edit(&w.editor, &c.document.text).toggle()
	}
	return c.document.text.View(w.tx).count('I')
}

func (w *Worker) onAssembly(a *assembly, act action) {
	if act == redate {
		state := edit(&w.editor, &a.state)
		state.date = state.date.redated()
		return
	}
	w.sink += int(a.state.View(w.tx).date)
}

func (w *Worker) onComposite(c *composite, act action) {
	if act == redate {
		state := edit(&w.editor, &c.state)
		state.date = state.date.redated()
		return
	}
	w.sink += int(c.state.View(w.tx).date)
}
