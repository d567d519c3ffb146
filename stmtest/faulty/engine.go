package faulty

import (
	"reflect"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// The engine is a small STM with a global clock, invisible reads, eager locks and
// write-back. Each flaw is a test of x.flaw; read past those, and it is sound.
//
//  1. Begin samples the clock.
//  2. A read aborts if the cell is locked or newer than that time.
//  3. A write locks the cell, and makes a private version.
//  4. Commit advances the clock, validates the reads, publishes and unlocks.
//
// A cell's Word is twice the time of its last commit, or, while it is locked,
// twice its index in the owner's write log, plus one.
type engine struct {
	flaw  flaw
	clock stm.Word
	// snapshots leaves out the validation of step 4, which gives snapshot isolation.
	snapshots bool
}

func (e *engine) Traits() stm.Traits {
	traits := stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Isolation: stm.Opacity}
	if e.snapshots {
		traits.Isolation = stm.SnapshotIsolation
	}
	return traits
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	return &transaction{engine: e, thread: t}
}

type write struct {
	cell     *stm.Cell
	unlocked uint64 // the Word before the lock
	old, own stm.Version
	draft    stm.Draft
}

func (w write) value(v stm.Version) reflect.Value { return reflect.ValueOf(w.draft.Value(v)).Elem() }

type transaction struct {
	*engine
	thread *stm.Thread
	time   uint64 // the snapshot, and after a commit its stamp
	reads  []stm.ReadEntry
	writes []write
	// unlogged says that reads need no log, as the transaction will not write.
	unlogged bool

	// Only flaws use these.
	wasReadOnly, conflicted bool
	leftovers               []write
	spent                   int
	hasLost                 bool
	lostReads               []stm.ReadEntry
	epoch                   uint16
	index                   map[uintptr]slot
}

// A slot is the place of a write in the log, during one epoch.
type slot struct {
	epoch uint16
	at    int
}

func (x *transaction) Begin(readOnly bool) {
	if x.thread.Aborts() == 0 {
		x.unlogged = readOnly || x.flaw == staleDescriptor && x.wasReadOnly
		x.wasReadOnly, x.leftovers = readOnly, nil
	}
	if x.flaw != keptSnapshot || !x.hasLost || x.thread.Aborts() > 0 {
		x.time = x.clock.Load(x.thread)
	}
	x.hasLost, x.conflicted, x.spent = x.conflicted, false, 0
	x.epoch++
}

func (x *transaction) conflict(cause stm.Cause) {
	if x.conflicted = true; x.flaw == keptReads {
		x.lostReads = slices.Clone(x.reads)
	}
	x.thread.Abort(cause)
}

// owned returns the attempt's write of c, whose Word is word, or nil.
func (x *transaction) owned(c *stm.Cell, word uint64) *write {
	if x.flaw == hashKey && len(x.writes) > 0 && x.writes[0].cell.Hash() == c.Hash() && x.writes[0].unlocked == word {
		return &x.writes[0] // a cache of one entry
	}
	if x.flaw == shortEpoch {
		if s, ok := x.index[reflect.ValueOf(c).Pointer()]; ok && s.epoch == x.epoch && s.at < len(x.writes) {
			return &x.writes[s.at]
		}
		return nil
	}
	if i := word / 2; word%2 == 1 && i < uint64(len(x.writes)) && x.writes[i].cell == c {
		return &x.writes[i]
	}
	return nil
}

// readable reports whether a Word is unlocked and belongs to the snapshot.
func (x *transaction) readable(word uint64) bool { return word%2 == 0 && word/2 <= x.time }

// latest returns the version that w stands for.
func (x *transaction) latest(w *write) stm.Version {
	if x.flaw == nilWrite && isNil(w.value(w.own)) {
		return w.old
	}
	return w.own
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	t := x.thread
	x.attach(c)
	word := c.Word.Load(t)
	if w := x.owned(c, word); w != nil {
		return x.latest(w)
	}
	v := c.Current(t)
	if x.flaw != lateValidation && (!x.readable(word) || c.Word.Load(t) != word) {
		x.conflict(stm.CauseReadWrite)
	}
	if last := len(x.reads) - 1; x.flaw == versionKey && last >= 0 && x.reads[last].Version == v {
		return v
	}
	if x.flaw == droppedReads && len(x.reads) == readLogSlots {
		return v
	}
	if !x.unlogged || x.flaw == lateValidation {
		x.reads = logged(x, x.reads, stm.ReadEntry{Cell: c, Version: v})
	}
	return v
}

func (x *transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	t := x.thread
	x.attach(c)
	word := c.Word.Load(t)
	if w := x.owned(c, word); w != nil {
		return w.own
	}
	if !x.readable(word) && (x.flaw != snapshotWrite || word%2 == 1) {
		x.conflict(stm.CauseWriteWrite)
	}
	// All that can panic comes before the lock, which then vouches for old.
	w := write{cell: c, unlocked: word, old: c.Current(t), draft: draft}
	w.own = draft.From(w.old)
	x.chargeVersion(w)
	longer := logged(x, x.writes, w)
	if !c.Word.CompareAndSwap(t, word, 2*uint64(len(x.writes))+1) {
		longer[len(x.writes)] = write{}
		x.conflict(stm.CauseWriteWrite)
	}
	if x.flaw == shortEpoch {
		if x.index == nil {
			x.index = map[uintptr]slot{}
		}
		x.index[reflect.ValueOf(c).Pointer()] = slot{x.epoch, len(x.writes)}
	}
	if x.writes = longer; x.flaw == restoredVersion {
		c.Publish(t, w.own)
	}
	return w.own
}

func (x *transaction) Commit() {
	for _, left := range x.leftovers {
		if known := len(x.writes); x.Write(left.cell, left.draft) != left.own && len(x.writes) > known {
			x.writes[known].own = left.own
		}
	}
	if len(x.writes) > 0 {
		stamp := x.clock.Add(x.thread, 1)
		x.validate()
		x.time = stamp
		x.publish()
	} else if x.flaw == lateValidation {
		x.validate()
	}
	x.reset()
}

func (x *transaction) validate() {
	if x.flaw == noValidation || x.snapshots {
		return
	}
	// The flawed engine gets through on a careful path, meant for starving transactions.
	knowsOwn := x.flaw != ownLock || x.thread.Aborts() >= 2
	for _, r := range x.reads {
		if word := r.Cell.Word.Load(x.thread); !x.readable(word) && !(knowsOwn && x.owned(r.Cell, word) != nil) {
			x.conflict(stm.CauseValidation)
		}
	}
}

func (x *transaction) publish() {
	t := x.thread
	if x.flaw == earlyUnlock {
		x.unlock()
	}
	for i, w := range x.writes {
		w.cell.Publish(t, x.latest(&x.writes[i]))
	}
	if x.flaw != earlyUnlock {
		x.unlock()
	}
	if x.flaw == recycledVersions && len(x.writes) > limboSlots {
		for _, w := range x.writes[limboSlots:] {
			w.value(w.old).SetZero() // as a pool does to what it takes back
		}
	}
}

func (x *transaction) unlock() {
	for _, w := range x.writes {
		word := 2 * x.time
		if x.flaw == shortVersion {
			word %= 2 << 20
		}
		w.cell.Word.Store(x.thread, word)
	}
}

func (x *transaction) Abort() {
	if x.flaw != panicLocks || x.conflicted || !panicking() {
		for _, w := range x.writes {
			if x.flaw == restoredVersion {
				w.cell.Publish(x.thread, w.old)
			}
			w.cell.Word.Store(x.thread, w.unlocked)
		}
	}
	if x.flaw == leftoverWrite && x.conflicted {
		x.leftovers = append([]write(nil), x.writes...)
	}
	x.reset()
}

func (x *transaction) reset() {
	x.reads, x.writes = emptied(x, x.reads), emptied(x, x.writes)
}

func (x *transaction) Stamp() uint64 { return x.time }
