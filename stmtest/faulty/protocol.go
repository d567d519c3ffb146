package faulty

import (
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// The protocol faults are a small TL2 with one step of the protocol wrong. Each
// needs a preemption inside a single read or commit, where no script can pause a
// transaction, so they are for the schedule explorer to find.

type protocolFault uint8

const (
	protocolSound protocolFault = iota
	protocolNoRecheck
	protocolEarlyClock
	protocolIgnoredLock
)

func init() {
	stm.Register(protocolNoRecheck.definition("faulty-no-recheck", "a read does not recheck the version after loading the value"))
	stm.Register(protocolEarlyClock.definition("faulty-early-clock", "a commit advances the clock before it takes its locks"))
	stm.Register(protocolIgnoredLock.definition("faulty-ignored-lock", "validation ignores a lock that another transaction holds"))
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
	thread *stm.Thread
	mark   uint64 // what locking adds to a Word
	time   uint64 // the snapshot, and after a commit its stamp
	reads  []*stm.Cell
	own    map[*stm.Cell]stm.Version
	order  []*stm.Cell // the keys of own, since a map's order would not repeat
	locked int         // how many of order are locked
}

func (x *protocolTx) Begin(bool) { x.time = x.clock.Load(x.thread) }

// awaitFree returns c's Word once it is free and within the snapshot.
func (x *protocolTx) awaitFree(c *stm.Cell, cause stm.Cause) uint64 {
	t := x.thread
	word := c.Word.Load(t)
	for ; word >= protocolHeld; word = c.Word.Load(t) {
		owner := t.AttemptOf(int(word &^ protocolHeld >> protocolTimeBits))
		t.Contend(owner, cause, func() bool { return c.Word.Load(t) == word })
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
		own = draft.From(x.Read(c))
		if x.own == nil {
			x.own = map[*stm.Cell]stm.Version{}
		}
		x.own[c], x.order = own, append(x.order, c)
		x.thread.OpenedForWrite()
	}
	return own
}

func (x *protocolTx) Commit() {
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
	for x.locked < len(x.order) {
		c := x.order[x.locked]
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
	x.reads, x.own, x.order, x.locked = nil, nil, nil, 0
}

func (x *protocolTx) Stamp() uint64 { return x.time }
