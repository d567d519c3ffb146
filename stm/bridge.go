package stm

import (
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"

	"github.com/stmbench7-go/stmbench7/internal/library"
)

// An adaptedLoop is what the retry loop needs of a bridge beyond Transaction. The thread keeps it in a
// field of its own, because the thread's descriptor may be a wrapper that hides these methods.
type adaptedLoop interface {
	// abortIfDisturbed unwinds the attempt, as a suspected zombie, if any commit has overlapped it.
	abortIfDisturbed()
	// replacedRead returns a cell that the attempt has read and a rival has written
	// since, with that rival's origin. It needs provenance, and may find none.
	replacedRead() (*Cell, *origin)
	// finish ends the STM's loop when the transaction ends.
	finish()
	library() *library.Library
}

var errAbandoned = errors.New("stm: attempt abandoned")

// A bridge drives an Adapter as a native Transaction, by running the STM's own loop as a coroutine.
// Begin runs the STM's loop until the loop calls attempt. Commit lets attempt return, and learns the
// outcome from whether the loop ends or calls attempt again.
//
// So an adapter shares the retry loop of the native engines, with its handling of panics, Goexit,
// zombies and cancellation. The body stays on its own goroutine.
type bridge[Tx, Var any] struct {
	*adapted[Tx, Var]
	thread  *Thread
	reserve reserve[Var]

	// The coroutine.
	next   func() (Tx, bool)
	stop   func()
	inside bool  // it is suspended in attempt
	answer error // what attempt is to return
	thrown any   // what attempt is to panic with instead
	result error // what Run returned

	// The attempt.
	tx        Tx
	open      bool          // the STM has not been given its answer yet
	writes    *replacements // nil until the first write
	accessLog accessLog
	endedThen uint64
	stamp     uint64
}

func (b *bridge[Tx, Var]) Begin(readOnly bool) {
	b.endedThen = b.ended.Load(b.thread)
	if b.reserve.needed > 0 {
		b.leaveLoop()
	}
	if !b.inside {
		b.prepareSpares()
		b.next, b.stop = iter.Pull(func(yield func(Tx) bool) {
			b.result = b.adapter.Run(readOnly, func(tx Tx) error {
				if !yield(tx) {
					return errAbandoned
				}
				if b.thrown != nil {
					panic(b.thrown)
				}
				return b.answer
			})
		})
		if b.tx, b.inside = b.next(); !b.inside {
			b.failOrRetry()
		}
	}
	b.open, b.answer, b.thrown = true, nil, nil
	b.accessLog.reset()
}

// intercept is deferred around a Load or Store. If the access panics, intercept keeps the panic to
// hand to the STM's loop. A runtime error is a crash and not a signal of conflict, so intercept raises
// it again at once, which keeps its stack.
func (b *bridge[Tx, Var]) intercept(returned *bool) {
	if *returned {
		return
	}
	b.thrown = recover()
	if crash, is := b.thrown.(runtime.Error); is {
		b.thrown, b.answer = nil, errAbandoned
		panic(crash)
	}
}

// tryLoad and store report whether the STM let the access through.
func (b *bridge[Tx, Var]) tryLoad(v *Var) (version Version, ok bool) {
	b.thread.Point()
	returned := false
	defer b.intercept(&returned)
	version, b.answer = b.adapter.Load(b.tx, v)
	returned = true
	return version, b.answer == nil
}

func (b *bridge[Tx, Var]) store(v *Var, version Version) (ok bool) {
	b.thread.Point()
	returned := false
	defer b.intercept(&returned)
	b.answer = b.adapter.Store(b.tx, v, version)
	returned = true
	return b.answer == nil
}

func (b *bridge[Tx, Var]) load(v *Var) Version {
	version, ok := b.tryLoad(v)
	if !ok {
		b.refused()
	}
	return version
}

// refused lets the STM judge its own error or panic, and unwinds accordingly.
func (b *bridge[Tx, Var]) refused() {
	b.resume()
	b.failOrRetry()
}

func (b *bridge[Tx, Var]) Read(c *Cell) Version {
	current := unboxed(c, b.load(b.variable(c)))
	b.accessLog.read(b.thread, c, current)
	return current
}

func (b *bridge[Tx, Var]) Write(c *Cell, draft Draft) Version {
	v := b.variable(c)
	loaded := b.load(v)
	if b.writes.has(c, loaded) {
		return loaded
	}
	current := unboxed(c, loaded)
	b.accessLog.read(b.thread, c, current)
	own := draft.From(current)
	forgetBox(c, own)
	if !b.store(v, own) {
		b.refused()
	}
	if b.writes == nil {
		b.writes = replacementsPool.Get().(*replacements)
	}
	b.writes.add(replacement{c, loaded, own})
	b.accessLog.write(b.thread, c, own)
	return own
}

func (b *bridge[Tx, Var]) Commit() {
	wrote := b.writes != nil
	if b.clock != nil {
		if b.stamp = *valueOf[uint64](b.load(b.clock)); wrote {
			b.stamp++
			if !b.store(b.clock, versionOf(new(b.stamp))) {
				b.refused()
			}
		}
	}
	if wrote {
		if b.thread.provenance != nil {
			b.committer.Store(new(b.thread.Attempt()))
		}
		b.begun.Add(b.thread, 1)
		defer b.ended.Add(b.thread, 1)
	}
	if !b.resume() {
		b.failOrRetry()
	}
}

// Validate undoes the attempt's writes and then commits it. A commit is the only way to make an
// arbitrary STM check its reads.
func (b *bridge[Tx, Var]) Validate() bool {
	b.answer = nil
	b.undo()
	return b.resume()
}

func (b *bridge[Tx, Var]) Abort() {
	if !b.open {
		return
	}
	if b.rollsBack || b.undo() {
		b.answer = errAbandoned
	}
	b.resume()
}

func (b *bridge[Tx, Var]) Stamp() uint64 { return b.stamp }

func (b *bridge[Tx, Var]) undo() bool {
	b.accessLog.writes = nil
	if b.writes == nil {
		return true
	}
	for _, w := range slices.Backward(b.writes.entries) {
		if !b.store(b.variable(w.cell), w.old) {
			return false
		}
	}
	return true
}

// resume gives the STM the attempt's answer, and reports whether it committed.
func (b *bridge[Tx, Var]) resume() bool {
	accepted := b.answer == nil && b.thrown == nil
	if b.writes != nil {
		b.writes.release()
	}
	b.open, b.inside, b.writes = false, false, nil
	b.thread.Point()
	if accepted {
		b.accessLog.announce()
	}
	b.tx, b.inside = b.next()
	committed := accepted && !b.inside && b.result == nil
	if accepted && !committed {
		b.accessLog.withdraw()
	}
	return committed
}

// failOrRetry unwinds an attempt that the STM did not commit.
func (b *bridge[Tx, Var]) failOrRetry() {
	switch {
	case b.inside || errors.Is(b.result, ErrConflict):
		b.thread.Abort(CauseConflict)
	case b.result != nil:
		b.thread.Fail(b.result)
	default:
		b.thread.Fail(fmt.Errorf("stm: adapter %s: Run returned nil, but no attempt succeeded", b.thread.memory.settings.Engine))
	}
}

func (b *bridge[Tx, Var]) abortIfDisturbed() {
	if b.begun.Load(b.thread) == b.endedThen {
		return
	}
	c := Conflict{Cause: CauseZombie, Object: "commit counter"}
	if rival := b.committer.Load(); rival != nil && rival.thread != b.thread {
		c.Rival = *rival
	}
	b.thread.AbortOn(c)
}

func (b *bridge[Tx, Var]) replacedRead() (*Cell, *origin) { return b.accessLog.replacedRead(b.thread) }

func (b *bridge[Tx, Var]) finish() {
	b.leaveLoop()
	*b = bridge[Tx, Var]{adapted: b.adapted, thread: b.thread}
}

// leaveLoop abandons an attempt that the STM has begun by itself.
func (b *bridge[Tx, Var]) leaveLoop() {
	if b.inside {
		b.inside = false
		b.stop()
	}
}
