// Package tinystm registers the engine tinystm: the write-back design of TinySTM
// (Felber, Fetzer and Riegel, 2008), with eager acquire and invisible reads.
//
// The protocol:
//
//  1. Begin samples the global clock as the snapshot.
//  2. A read loads the lock, the version, and the lock again. A lock that a rival holds is a conflict.
//     On a version newer than the snapshot, an updater extends the snapshot: if nothing read so far has
//     changed, the snapshot moves to the present. A read-only transaction keeps no read set, so it
//     cannot extend, and aborts.
//  3. A write takes the lock at once. The lock word points to the private copy in the write set, so
//     reading one's own write needs no search.
//  4. Commit advances the clock, validates the read set, publishes, and frees each lock with the new
//     time.
//
// Invariants:
//
//	I1. Everything read was current at the snapshot, so the engine is opaque.
//	I2. A cell is locked only at a version no newer than the snapshot, so
//	    validation can pass the attempt's own locks without looking further.
//
// Under locks=N the cells share a table of locks, as the words do in the original (table.go).
//
// Unlike in tl2, an updater survives commits to what it has not read yet, and wastes
// no work on a doomed write. The price is that a long writer shuts out readers.
//
// Differences from the original:
//
//   - The unit of conflict is an object and not a word. By default each object has its own lock.
//   - There is no write-through design. The engine dctl writes through.
//   - There is no hierarchy of locks, and the table is not tuned at run time.
//   - The original's CM_DELAY is the manager suicide:delay, which waits for the rival's attempt to end
//     and not for the lock to be freed.
//   - The original chooses a lock in the table by a word's address. Here a Var has one lock however
//     large its value is, chosen by the order in which a thread first used its Vars. N need not be a
//     power of two.
//   - The read set holds cells and not locks, so validation under a table loads from both.
//   - Where the original walks a chain of the writes under one lock, this engine searches a hash table.
//
// The original also aborts a read-only transaction instead of extending it, when the C++ STMBench7
// passes it the read-only hint.
package tinystm

import (
	"flag"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "tinystm",
		Summary:        "global clock, locks taken at the write, write-back, snapshot extension",
		DefaultManager: "suicide",
		Parameters:     parameters,
	})
}

func parameters(flags *flag.FlagSet) func(*stm.Definition) error {
	checkLocks := parts.DeclareLocks(flags)
	return func(d *stm.Definition) error {
		newTable, err := checkLocks()
		d.New = func(s stm.Settings) stm.Engine { return &engine{table: newTable(s)} }
		return err
	}
}

type engine struct {
	table *parts.LockTable
	clock parts.Clock
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true}
}

func (e *engine) NewTransaction(t *stm.Thread) (x stm.Transaction) {
	if e.table == nil {
		x = &transaction{thread: t, clock: &e.clock}
	} else {
		x = &tableTransaction{transaction{thread: t, clock: &e.clock, locks: e.table}}
		e.table.Enrol(t)
	}
	t.Identify(x)
	return x
}

type write struct {
	cell   *stm.Cell
	own    stm.Version
	before uint64 // the lock word to restore on abort
}

type transaction struct {
	thread   *stm.Thread
	snapshot uint64 // after Commit, the stamp
	readOnly bool
	writes   parts.Log[write] // the writes that took a lock
	reads    parts.Log[*stm.Cell]
	clock    *parts.Clock
	locks    *parts.LockTable         // nil if each cell has its own lock
	sharers  parts.Table[stm.Version] // writes under a lock that was held already; only with a table
	_        [64]byte
}

func (x *transaction) Begin(readOnly bool) {
	snapshot, log := x.clock.Load(x.thread), &x.reads.Entries
	if readOnly {
		log = nil
	}
	x.snapshot, x.readOnly = snapshot, readOnly
	x.thread.Bypass(snapshot+1, log)
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	t := x.thread
	if len(x.writes.Entries) > 0 {
		t.CheckAlive()
	}
	for {
		word := c.Word.Load(t)
		if word > x.snapshot {
			if parts.IsOwn(t, word) {
				return x.writes.Entries[parts.Position(word)].own
			}
			x.overcome(c, word, stm.CauseReadWrite)
			continue
		}
		// The second load of the lock shows that no commit published a version after the first load.
		if v := c.Current(t); c.Word.Load(t) == word {
			if !x.readOnly {
				x.reads.Append(c)
			}
			t.OpenedForRead()
			return v
		}
	}
}

func (x *transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	t := x.thread
	if len(x.writes.Entries) > 0 {
		t.CheckAlive()
	}
	for {
		word := c.Word.Load(t)
		switch {
		case word <= x.snapshot:
			// The copy is made before the lock is taken, so that a Clone that panics cannot leave a
			// lock without a copy. The compare-and-swap succeeds only if the copied version is still
			// current.
			own := draft.From(c.Current(t))
			if c.Word.CompareAndSwap(t, word, parts.HeldBy(t, len(x.writes.Entries))) {
				x.writes.Append(write{c, own, word})
				t.OpenedForWrite()
				return own
			}
		case parts.IsOwn(t, word):
			return x.writes.Entries[parts.Position(word)].own
		default:
			x.overcome(c, word, stm.CauseWriteWrite)
		}
	}
}

// overcome handles a lock word that a rival holds, or that is newer than the snapshot.
func (x *transaction) overcome(c *stm.Cell, word uint64, cause stm.Cause) {
	switch t := x.thread; {
	case parts.IsHeld(word) && x.readOnly:
		x.locks.Contend(t, c, word, x.snapshot, cause)
	case parts.IsHeld(word):
		x.locks.Contend(t, c, word, parts.Held-1, cause) // an updater can extend to any version
	case x.readOnly:
		x.locks.AbortOnNewer(t, c, word, x.snapshot, stm.CauseStale)
	default:
		t.Poll()
		now := x.clock.Load(t) // first, since validation proves the reads current only up to its start
		x.locks.Validate(t, x.reads.Entries, x.snapshot)
		x.snapshot = now
		if x.locks == nil {
			t.Bypass(now+1, &x.reads.Entries)
		}
	}
}

func (x *transaction) Commit() {
	if t := x.thread; len(x.writes.Entries) > 0 {
		stamp := x.clock.Add(t, 1)
		if stamp != x.snapshot+1 { // otherwise nobody else has committed
			x.locks.Validate(t, x.reads.Entries, x.snapshot)
		}
		t.Seal()
		if x.locks != nil {
			x.publishUnderTable(stamp)
		} else {
			for _, w := range x.writes.Entries {
				w.cell.PublishRelease(t, w.own)
				w.cell.Word.StoreRelease(t, stamp) // after the version, so whoever sees the new time sees the new version
			}
		}
		x.snapshot = stamp
		x.writes.Reset()
	}
	x.reads.Reset()
}

func (x *transaction) Abort() {
	for _, w := range x.writes.Entries {
		x.locks.Of(w.cell).StoreRelease(x.thread, w.before)
	}
	x.sharers.Reset()
	x.writes.Reset()
	x.reads.Reset()
}

func (x *transaction) Stamp() uint64 { return x.snapshot }
