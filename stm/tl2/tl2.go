// Package tl2 registers the engine tl2: Transactional Locking II (Dice, Shalev
// and Shavit, 2006), with lazy acquire and invisible reads.
//
// The protocol:
//
//  1. Begin samples the global clock. That is the read version, and it never moves.
//  2. A read loads the lock, the version, and the lock again. A held lock is a conflict. A free lock
//     that is newer than the read version aborts the attempt.
//  3. A write goes to a private copy in the write set.
//  4. Commit locks the write set, advances the clock to get the write version, validates the read set,
//     publishes, and frees each lock with the write version.
//
// Invariants:
//
//	I1. Every version that a body sees was current at the read version, so the
//	    engine is opaque and a read-only transaction needs no read set.
//	I2. A commit advances the clock only once it holds all its locks. If it advanced the clock
//	    first, a reader could start at the new time and still see half of the old state.
//
// The fixed snapshot is the weakness. A long transaction is aborted even by a commit to a cell that it
// has yet to read, so short writers starve it.
//
// The default clock is the paper's plain counter. Under clock=gv4, the default of the authors' C
// library, a commit tries only once to advance the clock. If that fails, it shares the time that a
// rival has just set. The clock still reached that time after the locks were taken, so I2 holds. But
// the write version can no longer show that nobody else has committed, so every commit validates.
//
// Under locks=N the cells share a table of locks (table.go), as words do in the authors' library. A
// commit may then meet a lock that it holds already. One lock may cover several of its cells, so it
// publishes all its cells before it frees any lock.
//
// Differences from the original:
//
//   - The unit of conflict is an object and not a word. By default each object has its own lock.
//   - A held lock goes to the contention manager, so that managers can be compared on this engine. The
//     default manager, backoff, aborts and backs off as the original does.
//   - Under gv4, write versions are not unique. So a run that needs the order of its commits, for a
//     sequential replay, adds a shared counter of commits.
//   - The original chooses a lock in the table by a word's address. Here a Var has one lock however
//     large its value is, chosen by the order in which a thread first used its Vars. So Vars that were
//     made together have neighbouring locks, as they would in C, and a simulation is repeatable. N need
//     not be a power of two.
//   - The read set holds cells and not locks, so validation under a table loads from both.
package tl2

import (
	"flag"
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "tl2",
		Summary:        "global clock, locks taken at commit, a snapshot that never moves",
		DefaultManager: "backoff",
		Parameters:     parameters,
	})
}

func parameters(flags *flag.FlagSet) func(*stm.Definition) error {
	clock := flags.String("clock", "gv1", "gv1 gives each commit a time of its own; under gv4, commits that race share one")
	checkLocks := parts.DeclareLocks(flags)
	return func(d *stm.Definition) error {
		if *clock = strings.ToLower(*clock); *clock != "gv1" && *clock != "gv4" {
			return fmt.Errorf("unknown clock %q (choose from gv1, gv4)", *clock)
		}
		gv4 := *clock == "gv4"
		newTable, err := checkLocks()
		d.New = func(s stm.Settings) stm.Engine {
			return &engine{gv4: gv4, counted: gv4 && s.Stamps, table: newTable(s)}
		}
		return err
	}
}

type engine struct {
	gv4 bool
	// counted says that stamps come from the counter commits, because the clock's times are not unique.
	counted bool
	table   *parts.LockTable
	clock   parts.Clock
	commits stm.StampCounter
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Lazy, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true}
}

func (e *engine) NewTransaction(t *stm.Thread) (x stm.Transaction) {
	if e.table == nil {
		x = &transaction{thread: t, engine: e}
	} else {
		x = &tableTransaction{transaction{thread: t, engine: e, locks: e.table}}
		e.table.Enrol(t)
	}
	t.Identify(x)
	return x
}

type write struct {
	own stm.Version
	// before is the lock word to restore on abort. If an earlier write of this attempt took the same
	// lock, before is a held word, and there is nothing to restore.
	before uint64
}

func (w write) tookLock() bool { return !parts.IsHeld(w.before) }

type transaction struct {
	*engine
	thread      *stm.Thread
	locks       *parts.LockTable // nil if each cell has its own lock
	readVersion uint64
	readOnly    bool
	writes      parts.Table[write]
	locked      int // how many of writes are locked
	reads       parts.Log[*stm.Cell]
	stamp       uint64
	_           [64]byte
}

func (x *transaction) Begin(readOnly bool) {
	x.readOnly = readOnly
	x.readVersion = x.clock.Load(x.thread)
	if x.stamp = x.readVersion; x.counted {
		x.stamp = x.commits.Last(x.thread) // after the clock, so that the stamp counts every commit in the snapshot
	}
	if readOnly {
		x.thread.Bypass(x.readVersion+1, nil)
	} else {
		x.thread.Bypass(x.readVersion+1, &x.reads.Entries)
	}
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	if len(x.writes.Entries) > 0 {
		if w := x.writes.Find(c); w != nil {
			return w.own
		}
	}
	t := x.thread
	word := c.Word.Load(t)
	v := c.Current(t)
	// The second load of the lock shows that no commit published a version after the first load.
	if word > x.readVersion || c.Word.Load(t) != word {
		v = x.load(c, &c.Word, stm.CauseReadWrite)
	}
	if !x.readOnly {
		x.reads.Append(c)
	}
	t.OpenedForRead()
	return v
}

// load is step 2 in full.
func (x *transaction) load(c *stm.Cell, lock *stm.Word, cause stm.Cause) stm.Version {
	for t := x.thread; ; {
		if word := lock.Load(t); word > x.readVersion {
			x.overcome(c, word, cause, stm.CauseStale)
		} else if v := c.Current(t); lock.Load(t) == word {
			return v
		}
	}
}

// overcome handles a lock word that a rival holds, or that is newer than the read version.
func (x *transaction) overcome(c *stm.Cell, word uint64, ifHeld, ifNewer stm.Cause) {
	if parts.IsHeld(word) {
		x.locks.Contend(x.thread, c, word, x.readVersion, ifHeld)
	} else {
		x.locks.AbortOnNewer(x.thread, c, word, x.readVersion, ifNewer)
	}
}

// Write logs no read: Commit checks the cell's version when it locks it.
func (x *transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if w := x.writes.Find(c); w != nil {
		return w.own
	}
	own := draft.From(x.load(c, x.locks.Of(c), stm.CauseWriteWrite))
	x.writes.Insert(c, write{own: own})
	x.thread.Bypass(0, nil) // reads must search the write set now
	x.thread.OpenedForWrite()
	return own
}

func (x *transaction) Commit() {
	if t := x.thread; len(x.writes.Entries) > 0 {
		x.lockWrites()
		writeVersion := x.advanceClock()
		if x.gv4 || writeVersion != x.readVersion+1 { // otherwise nobody else has committed
			x.locks.Validate(t, x.reads.Entries, x.readVersion)
		}
		t.Seal()
		if x.locks != nil {
			x.publishUnderTable(writeVersion)
		} else {
			for _, w := range x.writes.Entries {
				w.Cell.PublishRelease(t, w.Value.own)
				w.Cell.Word.StoreRelease(t, writeVersion) // after the version, so whoever sees the new time sees the new version
			}
		}
	}
	x.reset()
}

// advanceClock returns the write version, and sets the stamp.
func (x *transaction) advanceClock() uint64 {
	t := x.thread
	if !x.gv4 {
		x.stamp = x.clock.Add(t, 1)
		return x.stamp
	}
	if x.counted {
		x.stamp = x.commits.Next(t) // before the clock, so that any snapshot with this commit counts it
	}
	if now := x.clock.Load(t); x.clock.CompareAndSwap(t, now, now+1) {
		return now + 1
	}
	return x.clock.Load(t)
}

// lockWrites locks in no particular order. The contention manager breaks cycles.
func (x *transaction) lockWrites() {
	for t := x.thread; x.locked < len(x.writes.Entries); {
		w := &x.writes.Entries[x.locked]
		lock := x.locks.Of(w.Cell)
		word := lock.Load(t)
		if word <= x.readVersion {
			if !lock.CompareAndSwap(t, word, parts.HeldBy(t, x.locked)) {
				continue
			}
		} else if !parts.IsOwn(t, word) {
			x.overcome(w.Cell, word, stm.CauseWriteWrite, stm.CauseWriteWrite)
			continue
		}
		w.Value.before = word
		x.locks.NoteAcquired(t, w.Cell)
		if x.locked++; x.locked%256 == 0 {
			t.Poll()
		}
	}
}

func (x *transaction) Abort() {
	for _, w := range x.writes.Entries[:x.locked] {
		if w.Value.tookLock() {
			x.locks.Of(w.Cell).StoreRelease(x.thread, w.Value.before)
		}
	}
	x.reset()
}

func (x *transaction) reset() {
	x.locked = 0
	x.reads.Reset()
	x.writes.Reset()
}

func (x *transaction) Stamp() uint64 { return x.stamp }
