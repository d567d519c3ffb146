// Package dctl registers the engine dctl: Deferred Clock Transactional Locking
// (Ramalhete and Correia, 2024), with eager acquire, write-through and invisible reads.
//
// The protocol:
//
//  1. Begin samples the global clock as the snapshot, which never moves.
//  2. A read loads the lock, the version, and the lock again. A lock held by another
//     is a conflict, and a version newer than the snapshot aborts the attempt.
//  3. A write takes the lock at once, and makes its copy the current version.
//  4. Commit validates the read set, and frees each lock with the time after the
//     clock's. It leaves the clock alone.
//  5. Abort puts the old versions back, advances the clock, and frees each lock with
//     the new time.
//
// Invariants:
//
//	I1. A lock is freed with a number above the snapshot of every attempt that began
//	    before it was taken. So everything read was current at the snapshot, and the
//	    engine is opaque.
//	I2. That holds for an abort too. If it restored the old number, a reader whose two
//	    loads of the lock enclosed the whole attempt would accept a version that was undone.
//
// Commits to different cells share nothing. The price is that whoever first meets a
// commit aborts in order to move the clock past it, even with no rival running.
package dctl

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "dctl",
		Summary:        "locks taken at the write, write-through, a clock that only aborts advance",
		DefaultManager: "backoff",
		New:            func(s stm.Settings) stm.Engine { return &engine{stamps: s.Stamps} },
	})
}

type engine struct {
	clock parts.Clock
	// commits is touched only for stamps, which the clock is too slow to give.
	commits stm.StampCounter
	stamps  bool
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true, LoneRestarts: 1}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &transaction{thread: t, engine: e, lock: parts.HeldBy(t, 0)}
	t.Identify(x)
	return x
}

type transaction struct {
	*engine
	thread          *stm.Thread
	lock            uint64 // the word of each cell that it holds
	snapshot, stamp uint64
	readOnly        bool
	locked, reads   parts.Log[*stm.Cell]
	_               [64]byte
}

func (x *transaction) Begin(readOnly bool) {
	t := x.thread
	x.readOnly, x.snapshot = readOnly, x.clock.Load(t)
	if x.stamps {
		x.stamp = x.commits.Last(t) // after the clock, so that it counts each commit in the snapshot
	}
	if readOnly {
		t.Bypass(x.snapshot+1, nil)
	} else {
		t.Bypass(x.snapshot+1, &x.reads.Entries)
	}
}

// open returns c's lock word, once that is the attempt's own or free within its snapshot.
func (x *transaction) open(c *stm.Cell, cause stm.Cause) uint64 {
	t := x.thread
	if len(x.locked.Entries) > 0 {
		t.CheckAlive()
	}
	for {
		switch word := c.Word.Load(t); {
		case word <= x.snapshot || word == x.lock:
			return word
		case parts.IsHeld(word):
			parts.Contend(t, c, word, cause)
		default:
			t.AbortOn(stm.Conflict{Cause: stm.CauseStale, Cell: c})
		}
	}
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	for t := x.thread; ; {
		word := x.open(c, stm.CauseReadWrite)
		v := c.Current(t)
		if word == x.lock {
			return v
		}
		// The second load shows that nobody wrote through between the first and Current.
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
	for t := x.thread; ; {
		word := x.open(c, stm.CauseWriteWrite)
		v := c.Current(t)
		if word == x.lock {
			return v
		}
		// v may be a rival's, which is still being written, unless the lock is unchanged. Copying
		// before locking keeps a panicking Clone from leaving a lock without a copy.
		if c.Word.Load(t) != word {
			continue
		}
		if own := draft.From(v); c.Word.CompareAndSwap(t, word, x.lock) {
			x.locked.Append(c)
			t.WriteThrough(c, own)
			t.OpenedForWrite()
			return own
		}
	}
}

func (x *transaction) Commit() {
	t := x.thread
	if len(x.locked.Entries) == 0 {
		x.reads.Reset()
		return
	}
	if x.stamps {
		x.stamp = x.commits.Next(t)
	}
	// The clock does not show whether others have committed, so validation is never skipped.
	parts.Validate(t, x.reads.Entries, x.snapshot)
	t.Seal()
	x.release(x.clock.Load(t) + 1)
}

func (x *transaction) Abort() { x.release(x.clock.Add(x.thread, 1)) }

func (x *transaction) release(version uint64) {
	for _, c := range x.locked.Entries {
		c.Word.Store(x.thread, version)
	}
	x.locked.Reset()
	x.reads.Reset()
}

func (x *transaction) Stamp() uint64 { return x.stamp }
