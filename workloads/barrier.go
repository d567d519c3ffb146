package workloads

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// A barrier holds a program's threads until all have arrived. Waiting threads block, as at STAMP's barrier.
//
// Once a thread has ended, the barrier can never fill again, so that thread breaks it for good. A cancellation
// therefore only has to reach the running threads: as they end, they release the waiting threads.
type barrier struct {
	threads int
	newGate func() gate

	// mu guards the fields below. No thread holds mu while it waits, so a simulated thread never finds it locked.
	mu      sync.Mutex
	waiting int
	current *passage
	broken  bool
}

// A gate holds threads until it is opened, and is opened only once. The host supplies it, since real and simulated
// threads block in different ways.
type gate interface {
	// Wait may also return once ctx has ended.
	Wait(ctx context.Context)
	Open()
}

// A passage is one use of a barrier.
type passage struct {
	gate
	filled bool // guarded by the barrier's mu
}

var errUnevenBarriers = errors.New("a thread of the benchmark ended while another waited for it at a barrier")

func newBarrier(threads int, newGate func() gate) *barrier {
	return &barrier{threads: threads, newGate: newGate, current: &passage{gate: newGate()}}
}

// await returns nil once all threads have called it, unless ctx has ended.
func (b *barrier) await(ctx context.Context) error {
	b.mu.Lock()
	p, broken := b.current, b.broken
	b.waiting++
	last := !broken && b.waiting == b.threads
	if last {
		p.filled, b.waiting, b.current = true, 0, &passage{gate: b.newGate()}
	}
	b.mu.Unlock()
	if last {
		p.Open()
	} else if !broken {
		p.Wait(ctx)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if !p.filled {
		return cmp.Or(ctx.Err(), errUnevenBarriers)
	}
	return ctx.Err()
}

// leave is called by each thread as it ends.
func (b *barrier) leave() {
	b.mu.Lock()
	p, first := b.current, !b.broken
	b.broken = true
	b.mu.Unlock()
	if first {
		p.Open()
	}
}

// A channelGate is the gate of real threads.
type channelGate chan struct{}

func (g channelGate) Open() { close(g) }

func (g channelGate) Wait(ctx context.Context) {
	select {
	case <-g:
	case <-ctx.Done():
	}
}
