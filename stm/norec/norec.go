// Package norec registers the engine norec: NOrec (Dalessandro, Spear and Scott,
// 2010), which keeps no metadata in objects.
//
// The protocol has one sequence lock, odd while a writer publishes:
//
//  1. Begin waits for an even value, the snapshot.
//  2. A read loads the version and then the lock. If the lock has moved, the
//     attempt validates by value, takes the new snapshot, and loads again.
//  3. A write goes to a private copy in the write set.
//  4. Commit takes the lock by a compare-and-swap from the snapshot to the next odd value. Each time
//     the swap fails, it validates and tries again. It then publishes, and makes the lock even.
//
// Validation by value compares version pointers. A published version never
// changes, and the read set keeps its address from being reused.
//
// Invariant: after each read, the whole read set was current at the snapshot, so
// the engine is opaque. Conflicts have no owner, so no manager applies. Any
// commit makes every running transaction validate all that it has read.
//
// Differences from the original: the unit of conflict is an object and not a word. An object's value
// may be a megabyte long, or may have no ==, so validation compares versions and not their contents. A
// commit that writes the same value again therefore aborts its readers, where the original lets them
// pass.
package norec

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	stm.Register(stm.Definition{
		Name:    "norec",
		Summary: "one sequence lock, validation by value, no metadata in objects",
		Waits:   true,
		New:     func(stm.Settings) stm.Engine { return new(engine) },
	})
}

type engine struct{ sequence parts.Clock }

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Lazy, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &transaction{thread: t, sequence: &e.sequence}
	t.Identify(x)
	return x
}

type transaction struct {
	thread   *stm.Thread
	sequence *parts.Clock
	snapshot uint64
	writes   parts.Table[stm.Version]
	reads    parts.Log[stm.ReadEntry]
	_        [64]byte
}

func (x *transaction) Begin(bool) { x.advance(x.awaitEven()) }

func (x *transaction) advance(snapshot uint64) {
	x.snapshot = snapshot
	if len(x.writes.Entries) == 0 {
		x.thread.BypassWhile(&x.sequence.Word, snapshot, &x.reads.Entries)
	}
}

func (x *transaction) awaitEven() (now uint64) {
	x.thread.AwaitOn(stm.Conflict{Cause: stm.CauseReadWrite, Object: "sequence lock"}, func() bool {
		now = x.sequence.Load(x.thread)
		return now%2 == 0
	})
	return now
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	if len(x.writes.Entries) > 0 {
		if own := x.writes.Find(c); own != nil {
			return *own
		}
	}
	t := x.thread
	v := c.Current(t)
	for x.sequence.Load(t) != x.snapshot {
		x.validate()
		v = c.Current(t)
	}
	x.reads.Append(stm.ReadEntry{Cell: c, Version: v})
	return v
}

// validate moves the snapshot to the present, or aborts the attempt. A writer may commit while validate
// runs. So each caller checks the sequence lock afterwards, and validates again if it has moved.
func (x *transaction) validate() {
	t := x.thread
	t.Poll()
	now := x.awaitEven()
	t.Validating(func() {
		for _, read := range x.reads.Entries {
			if read.Cell.Current(t) != read.Version {
				t.AbortOn(stm.Conflict{Cause: stm.CauseValidation, Cell: read.Cell})
			}
		}
	})
	x.advance(now)
}

func (x *transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if own := x.writes.Find(c); own != nil {
		return *own
	}
	own := draft.From(x.Read(c))
	x.writes.Insert(c, own)
	x.thread.Bypass(0, nil) // reads must search the write set now
	return own
}

func (x *transaction) Commit() {
	if t := x.thread; len(x.writes.Entries) > 0 {
		for !x.sequence.CompareAndSwap(t, x.snapshot, x.snapshot+1) {
			x.validate()
		}
		for _, w := range x.writes.Entries {
			w.Cell.PublishRelease(t, w.Value)
		}
		x.snapshot += 2
		x.sequence.StoreRelease(t, x.snapshot)
	}
	x.Abort()
}

// Abort only empties the logs, because an attempt never unwinds while it holds the sequence lock.
func (x *transaction) Abort() {
	x.reads.Reset()
	x.writes.Reset()
}

func (x *transaction) Stamp() uint64 { return x.snapshot / 2 }
