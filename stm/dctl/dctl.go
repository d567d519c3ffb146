// Package dctl registers the engine dctl: Deferred Clock Transactional Locking
// (Ramalhete and Correia, 2024), with eager acquire, write-through and invisible reads.
//
// A free lock holds a time, and the number of the thread that freed it. The protocol:
//
//  1. Begin samples the global clock as the snapshot, which never moves.
//  2. A read loads the lock, the version, and the lock again. A lock that a rival holds is a conflict.
//     A time after the snapshot aborts the attempt, unless the attempt's own thread freed the lock.
//  3. A write takes the lock at once, and makes its copy the current version.
//  4. Commit validates the read set, and frees each lock with the clock's time plus one. It does not
//     advance the clock.
//  5. Abort puts the old versions back, advances the clock, and frees each lock with the new time.
//  6. A transaction that keeps aborting becomes irrevocable (irrevocable.go).
//
// Invariants:
//
//	I1. If an attempt began before a lock was taken, the lock is freed with a time later than that
//	    attempt's snapshot. And a thread frees no lock in the middle of its own attempt. So
//	    everything read was current when the attempt began, and the engine is opaque.
//	I2. I1 holds for the locks that an abort frees, too. Suppose that an abort restored the old
//	    time. A writer could then lock, write and abort between a reader's two loads of the lock,
//	    and the reader would accept a version that was undone.
//
// Commits to different cells share nothing. The price is that only an abort moves the clock. So the
// first transaction to meet another thread's commit aborts as stale, even if no rival is running, and
// an explanation of the run names no rival for that abort.
//
// The paper's text could not be consulted. The engine follows the C++ in other/multiverse/dcotl of
// github.com/cmuparlay/ustm, which is built on the authors' code. Differences from that C++:
//
//   - The unit of conflict is an object and not a word, and each object has its own lock.
//   - The C++ has both 100 and 10,000 as limits on aborts. Here the parameter irrevocable-after sets
//     the limit.
//   - An invisible reader may be looking at the old version, so a write cannot change it in place.
//     Writing through swaps the pointer to the version, and so copies as tinystm does.
//   - A held write lock goes to the contention manager.
//   - Validation passes a cell that the irrevocable attempt has only read.
//   - A run that needs the order of its commits, for a sequential replay, adds a shared counter of
//     commits.
//   - An abort is a Go panic, which costs more than the original's jump.
package dctl

import (
	"flag"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "dctl",
		Summary:        "locks taken at the write, write-through, a clock that only aborts advance",
		DefaultManager: "linear",
		Parameters:     parameters,
	})
}

func parameters(flags *flag.FlagSet) func(*stm.Definition) error {
	mostAborts := flags.Int("irrevocable-after", 100, "after so many aborts, a transaction becomes irrevocable")
	return func(d *stm.Definition) error {
		if *mostAborts < 1 {
			return fmt.Errorf("irrevocable-after must be 1 or more, not %d", *mostAborts)
		}
		d.New = func(s stm.Settings) stm.Engine {
			e := &engine{stamps: s.Stamps, mostAborts: *mostAborts}
			if s.LowThresholds {
				e.mostAborts = 1
			}
			return e
		}
		return nil
	}
}

type engine struct {
	stamps     bool
	mostAborts int
	clock      parts.Clock
	// commits is used only when stamps are wanted. The clock cannot give them, because commits do not
	// advance it.
	commits stm.StampCounter
	token   parts.Token
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true, StarvationFree: true, LoneRestarts: 1}
}

// threadBits is how many low bits of a free lock hold the thread's number. A thread whose number does
// not fit puts 0 there, which names no thread.
const threadBits = 16

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &transaction{thread: t, engine: e, lock: parts.HeldBy(t, revocable)}
	if number := uint64(t.ID()) + 1; number < 1<<threadBits {
		x.self = number
	}
	e.token.Enrol(&x.ticket, t)
	t.Identify(x)
	return x
}

type transaction struct {
	*engine
	thread *stm.Thread
	self   uint64 // the thread's number, as a free lock holds it
	lock   uint64 // the Word of each cell that it has locked
	// The attempt may read a cell whose lock word is at most newest, or equals own. own is the word
	// with which this thread's commits free their locks, for as long as the clock stays at the
	// snapshot.
	newest, own   uint64
	stamp         uint64
	readOnly      bool
	locked, reads parts.Log[*stm.Cell]
	ticket        parts.Ticket
	readLock      *stm.Attempt // the Meta of each cell that it has opened, if it is irrevocable
	_             [64]byte
}

func (x *transaction) Begin(readOnly bool) {
	t := x.thread
	if t.Aborts() >= x.mostAborts {
		x.beginIrrevocable()
		return
	}
	next := (x.clock.Load(t) + 1) << threadBits
	if x.readOnly, x.newest = readOnly, next-1; x.self != 0 {
		x.own = next | x.self
	}
	if x.stamps {
		x.stamp = x.commits.Last(t) // after the clock, so that the stamp counts every commit in the snapshot
	}
	if readOnly {
		t.BypassOwn(next, x.own, nil)
	} else {
		t.BypassOwn(next, x.own, &x.reads.Entries)
	}
}

// open returns c's lock word, once the lock is either held by this attempt, or free and old enough to
// read.
func (x *transaction) open(c *stm.Cell, cause stm.Cause) uint64 {
	t := x.thread
	if len(x.locked.Entries) > 0 {
		t.CheckAlive()
	}
	for {
		word := c.Word.Load(t)
		if word == x.lock {
			return word
		}
		x.giveWay(c, cause)
		switch {
		case word <= x.newest || word == x.own:
			return word
		case !parts.IsHeld(word):
			t.AbortOn(stm.Conflict{Cause: stm.CauseStale, Cell: c})
		case parts.Position(word) == revocable: // giveWay returned, so an irrevocable holder has since freed the lock
			parts.Contend(t, c, word, cause)
		}
	}
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	if x.ticket.Held() {
		return x.readIrrevocably(c)
	}
	for t := x.thread; ; {
		word := x.open(c, stm.CauseReadWrite)
		v := c.Current(t)
		if word == x.lock {
			return v
		}
		// The second load of the lock shows that no rival wrote through after the first load.
		if c.Word.Load(t) == word {
			if !x.readOnly {
				x.reads.Append(c)
			}
			t.OpenedForRead()
			return v
		}
	}
}

func (x *transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if x.ticket.Held() {
		return x.writeIrrevocably(c, draft)
	}
	for t := x.thread; ; {
		word := x.open(c, stm.CauseWriteWrite)
		v := c.Current(t)
		if word == x.lock {
			return v
		}
		// If the lock has changed, v may be a version that a rival is still writing, and must not be
		// copied. The copy is made before the lock is taken, so that a Clone that panics cannot leave a
		// lock without a copy.
		if c.Word.Load(t) != word {
			continue
		}
		if own := draft.From(v); c.Word.CompareAndSwap(t, word, x.lock) {
			x.locked.Append(c)
			x.giveWay(c, stm.CauseWriteWrite) // again, for I3
			t.WriteThrough(c, own)
			t.OpenedForWrite()
			return own
		}
	}
}

func (x *transaction) Commit() {
	if x.ticket.Held() {
		x.commitIrrevocable()
		return
	}
	t := x.thread
	if len(x.locked.Entries) == 0 {
		x.reads.Reset()
		return
	}
	if x.stamps {
		x.stamp = x.commits.Next(t)
	}
	// The clock does not show whether others have committed, so validation is never skipped.
	parts.ValidateOwn(t, x.reads.Entries, x.newest, x.own)
	t.Seal()
	x.release(x.clock.Load(t) + 1)
}

func (x *transaction) Abort() { x.release(x.clock.Add(x.thread, 1)) }

func (x *transaction) release(time uint64) {
	for _, c := range x.locked.Entries {
		c.Word.StoreRelease(x.thread, time<<threadBits|x.self)
	}
	if x.ticket.Held() {
		x.endIrrevocable()
	}
	x.locked.Reset()
	x.reads.Reset()
}

func (x *transaction) Stamp() uint64 { return x.stamp }
