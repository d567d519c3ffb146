package program

import "slices"

// This file is the sequential model of retry and choice, after Harris, Marlow, Peyton Jones and
// Herlihy, "Composable Memory Transactions". All that decides a retry is which Vars are 0.

// A State has a bit for each Var that is not 0.
type State uint64

// StateOf returns the state in which the Vars hold the values.
func StateOf(values []int64) (s State) {
	for v, value := range values {
		if value != 0 {
			s |= 1 << v
		}
	}
	return s
}

// Awaits runs the transaction alone on a state, and reports whether it retries. If so, v is the first Var that
// the transaction found to be 0 in that state. Setting v, and asking again, lets the transaction through in
// the end.
func (t *Transaction) Awaits(s State) (v int, retries bool) {
	m := model{first: -1}
	retries = m.run(t.Words, &view{set: s}) == Retry
	return m.first, retries
}

func (t *Transaction) neverEnds() bool {
	_, retries := t.Awaits(^State(0))
	return retries
}

// A view is the state as an attempt sees it, with the Vars that it has written.
type view struct{ set, written State }

type model struct{ first int }

// run returns the verb that ends the words, or Read if they come to their end.
func (m *model) run(words []Word, at *view) Verb {
	for _, w := range words {
		bit := State(1) << w.Var
		switch {
		case w.Verb.ends():
			return w.Verb
		case w.Verb == Set && w.Value == 0:
			at.set, at.written = at.set&^bit, at.written|bit
		case w.Verb == Set || w.Verb == Write:
			at.set, at.written = at.set|bit, at.written|bit
		case w.Verb == Await && at.set&bit == 0:
			if m.first < 0 && at.written&bit == 0 {
				m.first = w.Var
			}
			return Retry
		case w.Verb == Choose:
			if ending := m.choose(w.Branches, at); ending.ends() {
				return ending
			}
		}
	}
	return Read
}

func (m *model) choose(branches [][]Word, at *view) Verb {
	for _, branch := range branches {
		own := *at
		if ending := m.run(branch, &own); ending != Retry {
			*at = own
			return ending
		}
	}
	return Retry
}

// mayRetry reports whether the words could end in a retry, going by their shape alone.
func mayRetry(words []Word) bool {
	return slices.ContainsFunc(words, func(w Word) bool {
		return w.Verb == Await || w.Verb == Retry ||
			w.Verb == Choose && !slices.ContainsFunc(w.Branches, func(branch []Word) bool { return !mayRetry(branch) })
	})
}
