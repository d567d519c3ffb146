package oo7

// The steady rules keep the lengths of these lists within one step (children) or two steps (links)
// of where they start.
const (
	minSteadyChildren, maxSteadyChildren = 2, 4
	minSteadyLinks, maxSteadyLinks       = 1, 5
)

// addComposite is SM1.
func (w *Worker) addComposite(action) int {
	if !w.makeComposite() {
		return failed
	}
	return 0
}

// removeComposite is SM2.
func (w *Worker) removeComposite(action) int {
	c := w.randomComposite()
	if c == nil || w.steady && !w.s.compositeIDs.canSpare(w.tx, 1) {
		return failed
	}
	usedIn := w.deleteComposite(c)
	if w.steady {
		for _, base := range usedIn {
			w.linkToLive(base)
		}
	}
	return 0
}

// addLink is SM3.
func (w *Worker) addLink(action) int {
	base, c := w.randomBase(), w.randomComposite()
	if base == nil || c == nil || w.steady && len(w.links(base)) >= maxSteadyLinks {
		return failed
	}
	w.link(base, c)
	return 0
}

// removeLink is SM4.
func (w *Worker) removeLink(action) int {
	base := w.randomBase()
	if base == nil {
		return failed
	}
	links := w.links(base)
	if len(links) == 0 || w.steady && len(links) <= minSteadyLinks {
		return failed
	}
	w.unlink(base, links[w.rng.below(len(links))])
	return 0
}

// addBase is SM5.
func (w *Worker) addBase(action) int {
	if base := w.randomBase(); base == nil || !w.grow(base.parent) {
		return failed
	}
	return 0
}

// removeBase is SM6.
func (w *Worker) removeBase(action) int { return w.prune(w.randomBase()) }

// addSubtree is SM7.
func (w *Worker) addSubtree(action) int {
	if parent := w.randomComplex(); parent == nil || !w.grow(parent) {
		return failed
	}
	return 1
}

// removeSubtree is SM8.
func (w *Worker) removeSubtree(action) int { return w.prune(w.randomComplex()) }

// grow gives parent one more child, if the rules and the pools allow it.
func (w *Worker) grow(parent *assembly) bool {
	if w.steady && len(w.children(parent)) >= maxSteadyChildren {
		return false
	}
	return w.makeAssembly(parent, parent.level-1) != nil
}

// prune deletes a, which may be nil, if the rules allow it.
func (w *Worker) prune(a *assembly) int {
	if a == nil || a.parent == nil {
		return failed
	}
	siblings := len(w.children(a.parent))
	if siblings <= 1 || w.steady && (siblings <= minSteadyChildren || !w.canSpare(a)) {
		return failed
	}
	w.deleteAssembly(a)
	return 1
}

// canSpare reports whether deleting a leaves both kinds of assembly at or above their floors.
func (w *Worker) canSpare(a *assembly) bool {
	bases, complexes := w.subtreeSize(a)
	return w.s.baseIDs.canSpare(w.tx, bases) && (complexes == 0 || w.s.complexIDs.canSpare(w.tx, complexes))
}

func (w *Worker) subtreeSize(a *assembly) (bases, complexes int) {
	if a.level == baseLevel {
		return 1, 0
	}
	for _, child := range w.children(a) {
		b, c := w.subtreeSize(child)
		bases, complexes = bases+b, complexes+c
	}
	return bases, complexes + 1
}
