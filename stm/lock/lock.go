// Package lock registers the baselines none, coarse, biased and medium.
//
//   - none takes no lock, and refuses a transaction that overlaps another.
//   - coarse is one sync.RWMutex.
//   - biased is one [stm.BiasedMutex], which favours readers. It gains where readers are many and short
//     and writers are rare. Elsewhere it does a little more work than coarse.
//   - medium has a sync.RWMutex for each lock class, and takes the classes that a transaction declares.
//
// A baseline takes its locks before the body starts, and frees them when the body ends. The body works
// in place, with no copy and no log, so it never aborts and cannot roll back. A transaction can be
// cancelled while it queues for its locks, but not once its body has started. If a body fails after a
// write, the Memory refuses further use.
//
// Differences from the Java STMBench7: Go's reader-writer lock is not reentrant, and it holds new
// readers back while a writer waits. So all locks are taken before the body. OO7's operations declare
// their locks in a table that follows the Java medium (oo7/operations.go).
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
	// lock records each lock in x.locked as soon as it has taken it, because the attempt may unwind
	// before it gets the next lock.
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

// biased is coarse on a [stm.BiasedMutex]. Under coarse, all readers write the same counter. Here they
// count themselves in separate slots.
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
		classes = stm.LockStructure // an exclusive structure lock keeps every other transaction out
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
	// locked has the classes that are held. exclusive says which of them are held for writing.
	locked, exclusive stm.LockSet
	hold              stm.BiasedHold // used only by biased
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

// Abort only unlocks, because there is no log to roll back.
func (x *transaction) Abort() {
	if x.locked != 0 {
		x.scheme.unlock(x)
		x.locked = 0
	}
}

func (x *transaction) Stamp() uint64 { return x.stamp }
