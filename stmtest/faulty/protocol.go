package faulty

import (
	"cmp"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// The protocol faults are a small TL2 with one step of the protocol wrong. The first three need a preemption
// inside a single read or commit. The explorer is sure to make that preemption, while a run on real threads
// makes it only by chance.

type protocolFault uint8

const (
	protocolSound protocolFault = iota
	protocolNoRecheck
	protocolEarlyClock
	protocolIgnoredLock
	// These two show only where a value comes again.
	protocolUnchangedValue
	protocolRestoredValue
	// This one shows only where hashes are equal.
	protocolHashOrder
)

func init() {
	stm.Register(protocolNoRecheck.definition("faulty-no-recheck", "a read does not recheck the version after loading the value"))
	stm.Register(protocolEarlyClock.definition("faulty-early-clock", "a commit advances the clock before it takes its locks"))
	stm.Register(protocolIgnoredLock.definition("faulty-ignored-lock", "validation ignores a lock that another transaction holds"))
	stm.Register(protocolUnchangedValue.definition("faulty-unchanged-value", "a write that leaves the value as it was is neither locked nor validated"))
	stm.Register(protocolRestoredValue.definition("faulty-restored-value", "a Var that is written twice and ends as it began is dropped from the read set too"))
	stm.Register(protocolHashOrder.definition("faulty-hash-order", "a commit waits for its locks in the order of their hashes, with no rule for a tie"))
}

func (f protocolFault) definition(name, summary string) stm.Definition {
	return stm.Definition{
		Name: name, Summary: summary, Hidden: true, DefaultManager: "backoff",
		New: func(stm.Settings) stm.Engine { return &protocolEngine{fault: f} },
	}
}

// A cell's Word is the time of its last commit. While it is locked, it also has
// the top bit set and the owner's ID below that.
const (
	protocolHeld     = 1 << 63
	protocolTimeBits = 40
	protocolTimeMask = 1<<protocolTimeBits - 1
)

type protocolEngine struct {
	fault protocolFault
	clock stm.Word
}

func (*protocolEngine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Lazy, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true}
}

func (e *protocolEngine) NewTransaction(t *stm.Thread) stm.Transaction {
	return &protocolTx{protocolEngine: e, thread: t, mark: protocolHeld | uint64(t.ID())<<protocolTimeBits}
}

type protocolTx struct {
	*protocolEngine
	thread   *stm.Thread
	mark     uint64 // what locking adds to a Word
	time     uint64 // the snapshot, and after a commit its stamp
	reads    []*stm.Cell
	old, own map[*stm.Cell]stm.Version
	order    []*stm.Cell // the keys of own, since a map's order would not repeat
	locked   int         // how many of order are locked
	// unchanged tells, for a cell that a fault would drop, whether its value is now as the attempt found it.
	unchanged map[*stm.Cell]func() bool
}

func (x *protocolTx) Begin(bool) { x.time = x.clock.Load(x.thread) }

// awaitFree returns c's Word once it is free and within the snapshot.
func (x *protocolTx) awaitFree(c *stm.Cell, cause stm.Cause) uint64 {
	t := x.thread
	word := c.Word.Load(t)
	for ; word >= protocolHeld; word = c.Word.Load(t) {
		owner := t.AttemptOf(int(word &^ protocolHeld >> protocolTimeBits))
		if conflict := (stm.Conflict{Cause: cause, Rival: owner}); t.Consult(conflict, func() bool { return c.Word.Load(t) == word }) {
			t.Kill(conflict)
		}
	}
	if word > x.time {
		t.Abort(stm.CauseStale)
	}
	return word
}

func (x *protocolTx) Read(c *stm.Cell) stm.Version {
	if own, ok := x.own[c]; ok {
		return own
	}
	for {
		word := x.awaitFree(c, stm.CauseReadWrite)
		v := c.Current(x.thread)
		if x.fault == protocolNoRecheck || c.Word.Load(x.thread) == word {
			x.reads = append(x.reads, c)
			x.thread.OpenedForRead()
			return v
		}
	}
}

func (x *protocolTx) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	own, ok := x.own[c]
	if !ok {
		old := x.Read(c)
		own = draft.From(old)
		if x.own == nil {
			x.old, x.own, x.unchanged = map[*stm.Cell]stm.Version{}, map[*stm.Cell]stm.Version{}, map[*stm.Cell]func() bool{}
		}
		if x.fault == protocolUnchangedValue {
			x.unchanged[c] = sameValue(draft.Value(old), draft.Value(own))
		}
		x.own[c], x.old[c], x.order = own, old, append(x.order, c)
		x.thread.OpenedForWrite()
	} else if x.fault == protocolRestoredValue {
		x.unchanged[c] = sameValue(draft.Value(x.old[c]), draft.Value(own))
	}
	return own
}

// sameValue returns a function that reports whether old and own point to equal numbers at the time of the
// call.
func sameValue(old, own any) func() bool {
	a, isNumber := old.(*int64)
	return func() bool { return isNumber && *a == *own.(*int64) }
}

func (x *protocolTx) Commit() {
	if len(x.unchanged) > 0 {
		needless := func(c *stm.Cell) bool { return x.unchanged[c] != nil && x.unchanged[c]() }
		x.order, x.reads = slices.DeleteFunc(x.order, needless), slices.DeleteFunc(x.reads, needless)
	}
	if t := x.thread; len(x.order) > 0 {
		var stamp uint64
		if x.fault == protocolEarlyClock {
			stamp = x.clock.Add(t, 1)
			x.lockAll()
		} else {
			x.lockAll()
			stamp = x.clock.Add(t, 1)
		}
		if slices.ContainsFunc(x.reads, x.changed) {
			t.Abort(stm.CauseValidation)
		}
		t.Seal()
		for _, c := range x.order {
			c.Publish(t, x.own[c])
			c.Word.Store(t, stamp)
		}
		x.time, x.locked = stamp, 0
	}
	x.Abort()
}

func (x *protocolTx) lockAll() {
	if x.fault == protocolHashOrder {
		slices.SortStableFunc(x.order, func(a, b *stm.Cell) int { return cmp.Compare(a.Hash(), b.Hash()) })
	}
	for x.locked < len(x.order) {
		c := x.order[x.locked]
		if x.fault == protocolHashOrder { // the order is meant to rule out a cycle
			x.thread.Await(func() bool { return c.Word.Load(x.thread) < protocolHeld })
		}
		if word := x.awaitFree(c, stm.CauseWriteWrite); c.Word.CompareAndSwap(x.thread, word, word|x.mark) {
			x.locked++
		}
	}
}

func (x *protocolTx) changed(c *stm.Cell) bool {
	word := c.Word.Load(x.thread)
	rivals := word >= protocolHeld && word&^protocolTimeMask != x.mark
	return word&protocolTimeMask > x.time || rivals && x.fault != protocolIgnoredLock
}

func (x *protocolTx) Abort() {
	for _, c := range x.order[:x.locked] {
		c.Word.Add(x.thread, -x.mark)
	}
	x.reads, x.old, x.own, x.unchanged, x.order, x.locked = nil, nil, nil, nil, nil, 0
}

func (x *protocolTx) Stamp() uint64 { return x.time }
