package stm

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// threads lends a Memory's Threads to transactions. Threads are never freed, because
// lock words name them by number. But those that a burst leaves idle are retired, so
// that whoever must look at every running transaction does not pay for them.
//
// Invariant: a thread is in the active list before it can be borrowed, and leaves it
// only after it has been retired, which no borrowed thread is.
type threads struct {
	// all only grows, and active holds IDs. Readers use any snapshot of either, and
	// load active first; mu orders the writers.
	all    atomic.Pointer[[]*Thread]
	active atomic.Pointer[[]int]
	mu     sync.Mutex
	// hints remembers the thread that each processor used last, so that taking
	// one touches no shared cache line. Thread.since alone decides who gets it.
	hints sync.Pool
	// cursor is where the last search ended, which keeps a burst of n
	// goroutines from costing n² probes.
	cursor atomic.Uint32

	_     [64]byte
	epoch atomic.Uint64 // for recycling; it starts above idle
	_     [56]byte
}

// Thread.since is one of these while nobody has borrowed the thread.
const (
	idle    = 0
	retired = math.MaxUint64
)

func load[E any](list *atomic.Pointer[[]E]) []E {
	if l := list.Load(); l != nil {
		return *l
	}
	return nil
}

func (ts *threads) list() []*Thread { return load(&ts.all) }

// ActiveIDs returns the ID of every thread that is running a transaction, t's too, and
// of few others. A thread that is missing begins its next one after this call. The
// result is read-only.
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
		if all[id].since.Load() == retired {
			active = append(active, id)
		}
	}
	ts.active.Store(&active)
	for _, id := range active[known:] {
		all[id].since.Store(idle)
	}
}

func (ts *threads) take(m *Memory) *Thread {
	if m.threadID != nil {
		id := m.threadID()
		if id >= len(load(&ts.active)) {
			ts.activate(m, id+1)
		}
		return ts.list()[id]
	}
	epoch := ts.epoch.Load() // a stale one only delays recycling
	if t, ok := ts.hints.Get().(*Thread); ok && t.since.CompareAndSwap(idle, epoch) {
		return t
	}
	for {
		active := load(&ts.active)
		all, start := ts.list(), int(ts.cursor.Load())
		for i := range active {
			at := (start + i) % len(active)
			if t := all[active[at]]; t.since.Load() == idle && t.since.CompareAndSwap(idle, epoch) {
				ts.cursor.Store(uint32(at))
				return t
			}
		}
		ts.activate(m, len(active)+len(active)/4+1)
	}
}

func (ts *threads) give(t *Thread) {
	if t.memory.threadID != nil {
		return
	}
	const transactionsPerLook = 16
	t.transactions++
	surplus := t.transactions%transactionsPerLook == 0 && ts.hasSurplus(t)
	t.since.Store(idle)
	ts.hints.Put(t)
	if surplus {
		ts.retireIdle()
	}
}

// hasSurplus guesses whether a burst has passed: most active threads are idle, or t's ID
// is far above their number. Under load its first probe finds a busy thread and ends it.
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
		if peer := all[active[scattered*uint64(len(active))>>32]]; peer != t && peer.since.Load() != idle {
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
		return all[id].since.CompareAndSwap(idle, retired)
	})
	ts.active.Store(&busy)
}
