package workloads

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// A barrier holds a program's threads until all have come. They block, as at STAMP's barrier.
//
// A thread that ends breaks the barrier for good, since it could never fill again. So a cancellation
// need only reach the threads that are running, and these release the others as they end.
type barrier struct {
	threads int
	newGate func() gate

	// mu guards the rest. No thread holds it while it waits, so a simulated one never finds it locked.
	mu      sync.Mutex
	waiting int
	current *passage
	broken  bool
}

// A gate holds threads until it is opened, once. It is the host's part of a barrier.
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
