package stm

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"
	"github.com/puzpuzpuz/xsync/v3"
)

// threads lends a Memory's Threads to transactions. Threads are made on demand and never freed,
// because lock words name them by number. But the threads that a burst of transactions leaves idle are
// retired. So code that must look at every running transaction does not pay for them.
//
// Invariants:
//
//	I1. A thread is in the active list before it can be borrowed, and leaves it only
//	    after it has been retired. A borrowed thread is never retired.
//	I2. While a goroutine runs a transaction or has a lease, latest has its thread under
//	    the goroutine's ID. So a nested transaction finds that it is the borrower already.
//	I3. A thread is in latest only under its lastBorrower, so goroutines that have ended
//	    leave at most one entry for each thread.
type threads struct {
	// all only grows, and active holds IDs. A reader may use any snapshot of either, but must load
	// active first, so that all has every active ID. mu orders the writers.
	all    atomic.Pointer[[]*Thread]
	active atomic.Pointer[[]int]
	mu     sync.Mutex
	// latest has the thread that each goroutine used last, so that borrowing the same thread again
	// writes no shared cache line. An entry is only a hint: Thread.borrower alone decides who gets the
	// thread. latest is nil under WithThreadIDs.
	latest *xsync.MapOf[int64, *Thread]
	// cursor is where the last search ended, which keeps a burst of n
	// goroutines from costing n² probes.
	cursor atomic.Uint32

	_     [64]byte
	epoch atomic.Uint64 // for recycling
	_     [56]byte
}

// Thread.borrower is one of these while nobody has borrowed the thread. A goroutine's ID is positive.
const idle, retired = 0, -1

func (t *Thread) borrowed() bool { return t.borrower.Load() > idle }

// newThreadsByGoroutine hashes by multiplying, which is enough for IDs that count up.
func newThreadsByGoroutine() *xsync.MapOf[int64, *Thread] {
	return xsync.NewMapOfWithHasher[int64, *Thread](func(goroutine int64, _ uint64) uint64 {
		return uint64(goroutine) * 0x9E3779B97F4A7C15 >> 24
	})
}

func load[E any](list *atomic.Pointer[[]E]) []E {
	if l := list.Load(); l != nil {
		return *l
	}
	return nil
}

func (ts *threads) list() []*Thread { return load(&ts.all) }

// ActiveIDs returns the ID of every thread that is running a transaction, including t. It may also
// return a few idle threads. A thread that is not listed begins its next transaction after this call.
// The result is read-only.
func (t *Thread) ActiveIDs() []int { return load(&t.memory.threads.active) }

// activate makes at least n threads active. It prefers low IDs, which engines may favour.
func (ts *threads) activate(m *Memory, n int) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	all, active := ts.list(), load(&ts.active)
	known := len(active)
	for id := 0; len(active) < n; id++ {
		if id == len(all) {
			all = append(all, newThread(m, id))
			ts.all.Store(new(all))
		}
		if all[id].borrower.Load() == retired {
			active = append(active, id)
		}
	}
	ts.active.Store(&active)
	for _, id := range active[known:] {
		all[id].borrower.Store(idle)
	}
}

// take returns the calling goroutine's leased thread, or else lends it one.
func (ts *threads) take(m *Memory) *Thread {
	goroutine := goid.Get()
	if m.threadID != nil {
		id := m.threadID()
		if id >= len(load(&ts.active)) {
			ts.activate(m, id+1)
		}
		t := ts.list()[id]
		if !t.heldBy(goroutine) {
			t.borrower.Store(goroutine)
		}
		return t
	}
	t, known := ts.latest.Load(goroutine)
	if known && t.heldBy(goroutine) {
		return t
	}
	if !known || !t.borrower.CompareAndSwap(idle, goroutine) {
		t = ts.search(m, goroutine)
		ts.remember(t, goroutine)
	} else if t.lastBorrower != goroutine { // another borrowed it since the Load
		ts.remember(t, goroutine)
	}
	return t
}

// heldBy reports whether the calling goroutine has a lease on the thread, and panics if it is in a transaction there.
func (t *Thread) heldBy(goroutine int64) bool {
	if t.borrower.Load() != goroutine {
		return false
	}
	if t.lease == nil {
		panic(nested)
	}
	t.refuseNesting()
	return true
}

// Nesting is refused because the inner transaction would commit by itself, once for each attempt of
// the outer transaction. Or it would wait for the outer transaction for ever.
const nested = "stm: nested transaction: one was begun inside the body of another on the same Memory; pass the Tx instead"

func (t *Thread) refuseNesting() {
	if t.tx.running {
		panic(nested)
	}
}

// search borrows any idle thread, and activates more if there is none.
func (ts *threads) search(m *Memory, goroutine int64) *Thread {
	for {
		active := load(&ts.active)
		all, start := ts.list(), int(ts.cursor.Load())
		for i := range active {
			at := (start + i) % len(active)
			if t := all[active[at]]; t.borrower.Load() == idle && t.borrower.CompareAndSwap(idle, goroutine) {
				ts.cursor.Store(uint32(at))
				return t
			}
		}
		ts.activate(m, len(active)+len(active)/4+1)
	}
}

// remember files t under the goroutine that has just borrowed it.
func (ts *threads) remember(t *Thread, goroutine int64) {
	// The last borrower may be running on another thread by now, and that entry must stay.
	ts.latest.Compute(t.lastBorrower, func(filed *Thread, found bool) (_ *Thread, remove bool) {
		return filed, !found || filed == t
	})
	ts.latest.Store(goroutine, t)
	t.lastBorrower = goroutine
}

func (ts *threads) give(t *Thread) {
	const transactionsPerLook = 16
	t.transactions++
	surplus := t.memory.threadID == nil && t.transactions%transactionsPerLook == 0 && ts.hasSurplus(t)
	t.borrower.Store(idle)
	if surplus {
		ts.retireIdle()
	}
}

// hasSurplus guesses whether a burst has passed. The signs are that most active threads are idle, or
// that t's ID is far above the number of active threads. Under load the guess is cheap, because the
// first probe finds a busy thread.
func (ts *threads) hasSurplus(t *Thread) bool {
	const few, probes = 4, 8
	active := load(&ts.active)
	if t.id >= 2*len(active)+few {
		return true
	}
	if len(active) <= few {
		return false
	}
	all := ts.list()
	for i := range uint32(probes) {
		scattered := uint64((t.transactions + i) * 0x9E3779B1)
		if peer := all[active[scattered*uint64(len(active))>>32]]; peer != t && peer.borrower.Load() != idle {
			return false
		}
	}
	return true
}

func (ts *threads) retireIdle() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	all := ts.list()
	busy := slices.DeleteFunc(slices.Clone(load(&ts.active)), func(id int) bool {
		return all[id].borrower.CompareAndSwap(idle, retired)
	})
	ts.active.Store(&busy)
}
