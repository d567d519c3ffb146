package parts

import (
	"iter"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Roster holds an engine's descriptors, for a transaction that must look at the others.
type Roster[D any] struct {
	byID atomic.Pointer[[]D] // only grows
}

// Add enters the next thread's descriptor. Call it in every NewTransaction.
func (r *Roster[D]) Add(descriptor D) {
	var known []D
	if byID := r.byID.Load(); byID != nil {
		known = *byID
	}
	r.byID.Store(new(append(known, descriptor)))
}

// Of returns the descriptor of the thread with the given ID.
func (r *Roster[D]) Of(id int) D { return (*r.byID.Load())[id] }

// Peers yields the descriptor of every thread but t that is running a transaction, and perhaps of a
// few idle threads. So its cost follows the number of active threads, and not the most that there ever
// were. A thread that is not yielded begins its next transaction after the loop has begun.
func (r *Roster[D]) Peers(t *stm.Thread) iter.Seq[D] {
	return func(yield func(D) bool) {
		active := t.ActiveIDs()
		byID := *r.byID.Load() // after active, so that it has every active ID
		for _, id := range active {
			if id != t.ID() && !yield(byID[id]) {
				return
			}
		}
	}
}
