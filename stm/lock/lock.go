// Package lock registers the baselines none, coarse, biased and medium. They take
// their locks before the body and let it work in place, with no copy and no log, so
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
	register("biased", "one reader-writer lock, on which readers share no cache line until a writer comes", false, func() scheme { return biased{stm.NewBiasedMutex()} })
	register("medium", "a structure lock, and a reader-writer lock for each class of object", false, func() scheme { return new(medium) })
}

func register(name, summary string, singleThreaded bool, newScheme func() scheme) {
	stm.Register(stm.Definition{Name: name, Summary: summary, New: func(s stm.Settings) stm.Engine {
		return &engine{scheme: newScheme(), singleThreaded: singleThreaded, stamps: s.Stamps}
	}})
}

// A scheme is a way to lock what a transaction will access.
type scheme interface {
	// lock notes in x.locked each lock that it has taken, since it may unwind before the next.
	lock(x *transaction, readOnly bool)
	unlock(x *transaction)
}

// none locks nothing, but refuses a transaction that overlaps another.
type none struct{ running atomic.Bool }

var errOverlap = errors.New("engine none runs one transaction at a time: another is running")

func (n *none) lock(x *transaction, _ bool) {
	if !n.running.CompareAndSwap(false, true) {
		x.thread.Fail(errOverlap)
	}
	x.locked = stm.LockStructure
}

func (n *none) unlock(*transaction) { n.running.Store(false) }

type coarse struct{ rwLock }

func (c *coarse) lock(x *transaction, readOnly bool) {
	x.exclusive = stm.LockStructure
	if readOnly {
		x.exclusive = 0
	}
	x.thread.LockClasses(^stm.LockSet(0), &c.mu, !readOnly)
	x.locked = stm.LockStructure
}

func (c *coarse) unlock(x *transaction) { x.thread.UnlockMutex(&c.mu, x.exclusive != 0) }

// biased is coarse on a [stm.BiasedMutex]. Readers of coarse all write the one word that counts them.
type biased struct{ mu stm.BiasedMutex }

func (b biased) lock(x *transaction, readOnly bool) {
	x.hold = x.thread.LockBiased(^stm.LockSet(0), b.mu, !readOnly)
	x.locked = stm.LockStructure
}

func (b biased) unlock(x *transaction) { x.thread.UnlockBiased(b.mu, x.hold) }

// medium takes a lock for each class, lowest bit first, so it cannot deadlock.
type medium struct{ classes [32]rwLock }

func (m *medium) lock(x *transaction, _ bool) {
	read, write := x.thread.Locks()
	x.exclusive = write
	classes := read | write
	if write&stm.LockStructure != 0 {
		classes = stm.LockStructure // it excludes everyone already
	}
	for rest := classes; rest != 0; rest &= rest - 1 {
		x.thread.LockClasses(rest&-rest, m.lowest(rest), write&rest&-rest != 0)
		x.locked |= rest & -rest
	}
}

func (m *medium) unlock(x *transaction) {
	for rest := x.locked; rest != 0; rest &= rest - 1 {
		x.thread.UnlockMutex(m.lowest(rest), x.exclusive&rest&-rest != 0)
	}
}

func (m *medium) lowest(classes stm.LockSet) *sync.RWMutex {
	return &m.classes[bits.TrailingZeros32(uint32(classes))].mu
}

type rwLock struct {
	mu sync.RWMutex
	_  [40]byte // one lock to a cache line
}

type engine struct {
	scheme                 scheme
	singleThreaded, stamps bool
	commits                stm.StampCounter
}

func (e *engine) Traits() stm.Traits {
	return stm.Traits{
		Acquire: stm.UpFront, Reads: stm.Visible, Progress: stm.Blocking,
		Opaque: true, InPlace: true, StarvationFree: true, SingleThreaded: e.singleThreaded,
	}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &transaction{engine: e, thread: t}
	t.Identify(x)
	return x
}

type transaction struct {
	*engine
	thread *stm.Thread
	// locked has the classes that are held, and exclusive says which of them in that mode.
	locked, exclusive stm.LockSet
	hold              stm.BiasedHold // of biased
	wrote             bool           // the first write of a body always reaches Write
	stamp             uint64
	_                 [64]byte
}

func (x *transaction) Begin(readOnly bool) {
	x.wrote = false
	x.scheme.lock(x, readOnly)
}

func (x *transaction) Read(c *stm.Cell) stm.Version { return c.Current(x.thread) }

func (x *transaction) Write(c *stm.Cell, _ stm.Draft) stm.Version {
	x.wrote = true
	return c.Current(x.thread)
}

// Commit takes its stamp while it holds the locks, so conflicting transactions
// are stamped in the order in which they ran.
func (x *transaction) Commit() {
	if x.stamps {
		x.stamp = x.commits.Of(x.thread, x.wrote)
	}
	x.Abort()
}

// Abort can only unlock.
func (x *transaction) Abort() {
	if x.locked != 0 {
		x.scheme.unlock(x)
		x.locked = 0
	}
}

func (x *transaction) Stamp() uint64 { return x.stamp }
