package stm

import (
	"sync"
	"sync/atomic"
)

// threads lends a Memory's Threads to transactions. Threads are never freed,
// because lock words name them by number.
type threads struct {
	// all only grows. Readers use any snapshot of it; mu orders the writers.
	all atomic.Pointer[[]*Thread]
	mu  sync.Mutex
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

// idle is Thread.since while nobody has borrowed the thread.
const idle = 0

func (ts *threads) list() []*Thread {
	if all := ts.all.Load(); all != nil {
		return *all
	}
	return nil
}

// grow returns the threads, after making sure that there are at least n.
func (ts *threads) grow(m *Memory, n int) []*Thread {
	if all := ts.list(); len(all) >= n {
		return all
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	all := ts.list()
	for len(all) < n {
		all = append(all, newThread(m, len(all)))
	}
	ts.all.Store(&all)
	return all
}

func (ts *threads) take(m *Memory) *Thread {
	if m.scheduler != nil {
		id := m.scheduler.Goroutine()
		return ts.grow(m, id+1)[id]
	}
	epoch := ts.epoch.Load() // a stale one only delays recycling
	if t, ok := ts.hints.Get().(*Thread); ok && t.since.CompareAndSwap(idle, epoch) {
		return t
	}
	for all := ts.list(); ; all = ts.grow(m, len(all)+len(all)/4+1) {
		start := int(ts.cursor.Load())
		for i := range all {
			if t := all[(start+i)%len(all)]; t.since.Load() == idle && t.since.CompareAndSwap(idle, epoch) {
				ts.cursor.Store(uint32(t.id))
				return t
			}
		}
	}
}

func (ts *threads) give(t *Thread) {
	if !t.explored {
		t.since.Store(idle)
		ts.hints.Put(t)
	}
}
