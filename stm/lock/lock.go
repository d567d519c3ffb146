// Package lock registers the baselines none, coarse and medium. They take their
// locks before the body and let it work in place, with no copy and no log, so
// they never abort and cannot roll back.
package lock

import (
	"errors"
	"math/bits"
	"sync"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
)

func init() {
	register("none", "no synchronization, one thread only: the ceiling", true, func() scheme { return new(none) })
	register("coarse", "one reader-writer lock", false, func() scheme { return new(coarse) })
	register("medium", "a structure lock, and a reader-writer lock for each class of object", false, func() scheme { return new(medium) })
}

func register(name, summary string, singleThreaded bool, newScheme func() scheme) {
	stm.Register(stm.Definition{Name: name, Summary: summary, New: func(s stm.Settings) stm.Engine {
		return &engine{scheme: newScheme(), singleThreaded: singleThreaded, stamps: s.Stamps}
	}})
}

// A scheme is a way to lock what a transaction will access.
type scheme interface {
	// lock reports whether the transaction may run.
	lock(r request) bool
	unlock(r request)
}

type request struct {
	readOnly    bool
	read, write stm.LockSet
}

// none locks nothing, but refuses a transaction that overlaps another.
type none struct{ running atomic.Bool }

var errOverlap = errors.New("engine none runs one transaction at a time")

func (n *none) lock(request) bool { return n.running.CompareAndSwap(false, true) }
func (n *none) unlock(request)    { n.running.Store(false) }

type coarse struct{ rwLock }

func (c *coarse) lock(r request) bool { c.acquire(!r.readOnly); return true }
func (c *coarse) unlock(r request)    { c.release(!r.readOnly) }

// medium takes a lock for each class, lowest bit first, so it cannot deadlock.
type medium struct{ classes [32]rwLock }

func (r request) classes() stm.LockSet {
	if r.write&stm.LockStructure != 0 {
		return stm.LockStructure // it excludes everyone already
	}
	return r.read | r.write
}

func (m *medium) lock(r request) bool {
	for rest := r.classes(); rest != 0; rest &= rest - 1 {
		m.classes[bits.TrailingZeros32(uint32(rest))].acquire(r.write&rest&-rest != 0)
	}
	return true
}

func (m *medium) unlock(r request) {
	for rest := r.classes(); rest != 0; rest &= rest - 1 {
		m.classes[bits.TrailingZeros32(uint32(rest))].release(r.write&rest&-rest != 0)
	}
}

type rwLock struct {
	mu sync.RWMutex
	_  [40]byte // one lock to a cache line
}

func (l *rwLock) acquire(exclusive bool) {
	if exclusive {
		l.mu.Lock()
	} else {
		l.mu.RLock()
	}
}

func (l *rwLock) release(exclusive bool) {
	if exclusive {
		l.mu.Unlock()
	} else {
		l.mu.RUnlock()
	}
}

type engine struct {
	scheme                 scheme
	singleThreaded, stamps bool
	clock                  stm.Word // used only for stamps
}

func (e *engine) Traits() stm.Traits {
	return stm.Traits{
		Acquire: stm.UpFront, Reads: stm.Visible, Progress: stm.Blocking,
		Opaque: true, InPlace: true, StarvationFree: true, SingleThreaded: e.singleThreaded,
	}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	return &transaction{engine: e, thread: t}
}

type transaction struct {
	*engine
	thread  *stm.Thread
	request request
	locked  bool
	wrote   bool // the first write of a body always reaches Write
	stamp   uint64
	_       [64]byte
}

func (x *transaction) Begin(readOnly bool) {
	x.request.readOnly, x.wrote = readOnly, false
	x.request.read, x.request.write = x.thread.Locks()
	if x.locked = x.scheme.lock(x.request); !x.locked {
		x.thread.Fail(errOverlap)
	}
}

func (x *transaction) Read(c *stm.Cell) stm.Version { return c.Current(x.thread) }

func (x *transaction) Write(c *stm.Cell, _ stm.Draft) stm.Version {
	x.wrote = true
	return c.Current(x.thread)
}

// Commit takes its stamp while it holds the locks, so conflicting transactions
// are stamped in the order in which they ran.
func (x *transaction) Commit() {
	if x.stamps && x.wrote {
		x.stamp = x.clock.Add(x.thread, 1)
	} else if x.stamps {
		x.stamp = x.clock.Load(x.thread)
	}
	x.scheme.unlock(x.request)
}

func (x *transaction) Abort() {
	if x.locked {
		x.scheme.unlock(x.request)
	}
}

func (x *transaction) Stamp() uint64 { return x.stamp }
