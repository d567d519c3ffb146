// Package twoplsf registers the engine 2plsf: Two-Phase Locking with Starvation
// Freedom (Ramalhete, Correia and Felber, 2023), which writes in place.
//
// A cell has a reader-writer lock. The cell's Word names the writer. Each thread shows its read locks
// in a bitmap of its own, its read indicator (indicator.go). So readers of one cell write to no shared
// cache line, but a writer must look at every active thread's indicator.
//
//  1. A read sets the cell's bit in the thread's indicator, and then looks for a writer.
//  2. A write names its thread in the Word, and then looks at the other threads' indicators. It saves
//     the value in the undo log, and changes the value in place.
//  3. A transaction draws a timestamp at its first conflict, and keeps the timestamp when it restarts.
//     It waits for a rival that is younger or has no timestamp. If the rival is older, the transaction
//     aborts, and restarts when the rival has ended. This rule takes the place of a contention manager.
//  4. Commit frees the locks. Nothing is validated, so it cannot fail.
//
// Invariants:
//
//	I1. Of a reader and a writer of one cell, at least one sees the other. So nobody is looking at a
//	    value that is being changed, and the engine is opaque.
//	I2. A transaction that waits for a lock has a timestamp, and never waits for an older
//	    transaction. So there is no deadlock.
//	I3. A transaction that waits for a cell has the cell's bit set in its indicator. A younger
//	    writer that takes the cell first must therefore abort, and stays away until the waiter has
//	    ended. So the oldest transaction gets every lock, and nobody starves.
//
// Plain wait-or-die would draw a timestamp for every transaction, from one contended counter. Here a
// transaction that meets no conflict never touches the counter.
//
// Differences from the authors' C++:
//
//   - The unit of conflict is an object and not a word, and each object has its own write lock.
//   - Read locks go by a number that an object gets at its first use. By default, numbers repeat only
//     after 2²² objects. A thread's indicator grows with the numbers that it meets, to at most 512 kB,
//     and never shrinks.
//   - A timestamp is announced for the whole attempt, where the original announces it only during a
//     wait.
//   - A transaction may be cancelled between attempts, so its timestamp is withdrawn there. The paper's
//     bound of one restart for each other thread is therefore not claimed.
//   - An Edit of a value that has a Clone method copies the value, and writes the copy through.
package twoplsf

import (
	"flag"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	stm.Register(stm.Definition{
		Name:       "2plsf",
		Summary:    "two-phase locking in place, a read indicator for each thread, no starvation",
		Waits:      true,
		Parameters: parameters,
	})
}

func parameters(flags *flag.FlagSet) func(*stm.Definition) error {
	locks := flags.Uint64("locks", lockNumbers, "how many read locks the Vars share")
	return func(d *stm.Definition) error {
		if *locks < 1 || *locks > lockNumbers {
			return fmt.Errorf("locks must be from 1 to %d, not %d", lockNumbers, *locks)
		}
		d.New = func(s stm.Settings) stm.Engine {
			e := &engine{stamps: s.Stamps, locks: *locks}
			if s.LowThresholds {
				e.locks = min(e.locks, 2)
			}
			return e
		}
		return nil
	}
}

type engine struct {
	roster parts.Roster[*transaction]
	stamps bool
	locks  uint64 // how many lock numbers there are
	// conflicts gives out timestamps. numbered gives out lock numbers.
	conflicts, numbered parts.Clock
	commits             stm.StampCounter
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Visible, Progress: stm.Blocking, Opaque: true, UndoLog: true, StarvationFree: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &transaction{engine: e, thread: t, self: uint64(t.ID()) + 1}
	e.roster.Add(x)
	t.Identify(x)
	return x
}

// The top half of a cell's Word is its lock number, or 0 before it has a number. The bottom half has
// these fields.
const (
	// writerMask covers the writer's thread ID plus one, which is 0 if there is none.
	writerMask = 1<<31 - 1
	// pending says that the writer is waiting for readers, and will look at them again before it writes.
	pending     = 1 << 31
	numberShift = 32
)

type transaction struct {
	*engine
	thread    *stm.Thread
	self      uint64 // the writer field of the cells that it holds
	locked    parts.Log[*stm.Cell]
	timestamp uint64 // 0 until the transaction's first conflict
	stamp     uint64
	// winner is the older rival that the last attempt gave way to. winnerTimestamp is the winner's
	// timestamp, and lost is the conflict.
	winner          *transaction
	winnerTimestamp uint64
	lost            stm.Conflict
	nextNumber      uint64

	// Rivals read these two fields.
	reads     indicator
	announced stm.Word // the timestamp, while an attempt runs
	_         [64]byte
}

func (x *transaction) Begin(bool) {
	t := x.thread
	t.BypassIndicated(&x.reads.words, &x.reads.used.Entries)
	if x.timestamp == 0 {
		return
	}
	winner, lost := x.winner, x.lost
	if x.winner, x.lost = nil, (stm.Conflict{}); t.Aborts() == 0 {
		x.timestamp = 0
		return
	}
	x.announced.Store(t, x.timestamp)
	if winner != nil {
		t.AwaitOn(lost, func() bool { return winner.announced.Load(t) != x.winnerTimestamp })
	}
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	t, word := x.thread, c.Word.Load(x.thread)
	if word == 0 {
		word = x.number(c)
	}
	if word&writerMask == x.self {
		return c.Current(t)
	}
	arrived := x.reads.arrive(t, word>>numberShift)
	if arrived {
		word = c.Word.Load(t) // again, for I1
	}
	if word&writerMask != 0 {
		x.awaitWriter(c, !arrived)
	}
	return c.Current(t)
}

// awaitWriter returns when c may be read. again says that this attempt already held c's read lock. Such
// a reader may pass a pending writer, because the writer is waiting for it anyway.
func (x *transaction) awaitWriter(c *stm.Cell, again bool) {
	x.waitOrDie(c, stm.CauseReadWrite, func() *transaction {
		word := c.Word.Load(x.thread)
		if word&writerMask == 0 || again && word&pending != 0 {
			return nil
		}
		return x.writerOf(word)
	})
}

func (x *transaction) Write(c *stm.Cell, draft stm.Draft) (own stm.Version) {
	t, word := x.thread, c.Word.Load(x.thread)
	if word == 0 {
		word = x.number(c)
	}
	if word&(writerMask|pending) == x.self {
		return c.Current(t)
	}
	free := word &^ (writerMask | pending)
	if word&writerMask != x.self {
		x.lock(c, free, word)
	} else {
		c.Word.Store(t, free|x.self)
	}
	for x.oldestReader(free>>numberShift) != nil {
		c.Word.Store(t, free|x.self|pending)
		x.waitOrDie(c, stm.CauseReadWrite, func() *transaction { return x.oldestReader(free >> numberShift) })
		c.Word.Store(t, free|x.self)
	}
	defer func() {
		if own == (stm.Version{}) { // a Clone has panicked, and the next Write must start again
			c.Word.Store(t, free|x.self|pending)
		}
	}()
	return t.WriteInPlace(c, draft)
}

// lock makes the attempt c's writer. word is the latest value seen in c's Word, and free is the Word's
// value when c has no writer.
func (x *transaction) lock(c *stm.Cell, free, word uint64) {
	t := x.thread
	for word != free || !c.Word.CompareAndSwap(t, free, free|x.self) {
		x.reads.arrive(t, free>>numberShift) // for I3
		x.waitOrDie(c, stm.CauseWriteWrite, func() *transaction {
			if word = c.Word.Load(t); word == free {
				return nil
			}
			return x.writerOf(word)
		})
	}
	x.locked.Append(c)
}

func (x *transaction) writerOf(word uint64) *transaction {
	return x.roster.Of(int(word&writerMask) - 1)
}

// oldestReader returns the oldest other transaction whose indicator shows the given lock, or nil.
func (x *transaction) oldestReader(number uint64) (oldest *transaction) {
	var earliest uint64
	for peer := range x.roster.Peers(x.thread) {
		if peer.reads.shows(x.thread, number) {
			// 0 stands for no timestamp. Subtracting 1 wraps it around, so that such a reader counts as
			// the youngest.
			if at := peer.announced.Load(x.thread) - 1; oldest == nil || at < earliest {
				oldest, earliest = peer, at
			}
		}
	}
	return oldest
}

// waitOrDie is step 3. It returns when obstacle finds nobody in the way.
func (x *transaction) waitOrDie(c *stm.Cell, cause stm.Cause, obstacle func() *transaction) {
	t := x.thread
	for rival := obstacle(); rival != nil; rival = obstacle() {
		if x.timestamp == 0 {
			x.timestamp = x.conflicts.Add(t, 1)
			x.announced.Store(t, x.timestamp)
		}
		conflict := stm.Conflict{Cause: cause, Cell: c, Rival: t.AttemptOf(rival.thread.ID())}
		theirs := rival.announced.Load(t)
		if theirs != 0 && theirs < x.timestamp {
			x.winner, x.winnerTimestamp, x.lost = rival, theirs, stm.Conflict{Cause: cause, Rival: conflict.Rival}
			t.AbortOn(conflict)
		}
		t.AwaitOn(conflict, func() bool { return obstacle() != rival || rival.announced.Load(t) != theirs })
	}
}

func (x *transaction) Commit() {
	if x.stamps {
		x.stamp = x.commits.Of(x.thread, len(x.locked.Entries) > 0)
	}
	x.Abort()
}

// Abort only unlocks, since the undo log has been played back.
func (x *transaction) Abort() {
	t := x.thread
	for _, c := range x.locked.Entries {
		c.Word.StoreRelease(t, c.Word.Load(t)&^(writerMask|pending))
	}
	x.locked.Reset()
	x.reads.departAll(t)
	if x.timestamp != 0 {
		x.announced.StoreRelease(t, 0) // the transaction may end before its next attempt
	}
}

func (x *transaction) Stamp() uint64 { return x.stamp }
