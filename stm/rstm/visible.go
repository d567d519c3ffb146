package rstm

import (
	"math/bits"
	"sync"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// Visible reads. A reader registers in the cell and then looks for a locator. A writer installs its
// locator and then looks for readers. So at least one of the two sees the other. A writer commits only
// once all readers of its cells have ended or been aborted. So an attempt that is still alive has a
// consistent view, and never validates.
//
// A cell's Word has a bit for each of the first readerBits threads, as in the original. Readers on any
// further thread are called overflow readers, and the Word's higher bits count them. Each overflow
// reader keeps a table of the cells that it has read, for writers to search.
const (
	readerBits     = 38
	overflowReader = 1 << readerBits
)

type visible struct {
	writer
	// mark is what registering adds to a cell's Word: a bit, or overflowReader.
	mark  uint64
	reads parts.Log[*stm.Cell]
	// table holds a second copy of reads, if this is an overflow reader. It is guarded by mu.
	table parts.Table[struct{}]
	mu    sync.Mutex
	// overruled has the readers to abort once the cell that is being written has been acquired.
	overruled parts.Log[stm.Attempt]
	_         [64]byte
}

func newVisible(w writer) *visible {
	x := &visible{writer: w, mark: 1 << min(w.thread.ID(), readerBits)}
	x.visible = x
	w.engine.roster.Add(x)
	return x
}

func (x *visible) Begin(bool) {
	if x.mark != overflowReader {
		x.thread.BypassRegistered(x.mark, &x.reads.Entries)
	}
}

func (x *visible) Read(c *stm.Cell) stm.Version {
	if len(x.writes.Entries) > 0 {
		if loc := x.ownWrite(c); loc != nil {
			x.thread.CheckAlive()
			return loc.own
		}
	}
	v := x.open(c, stm.CauseReadWrite)
	x.thread.OpenedForRead()
	return v
}

func (x *visible) open(c *stm.Cell, cause stm.Cause) stm.Version {
	t := x.thread
	// A repeated read need not look for a writer. Any writer that has acquired c since the first read
	// is waiting for this attempt, or has aborted it.
	if !x.registered(c) {
		x.settle(c, cause) // before registering, so as not to obstruct an owner while waiting for it
		x.register(c)
		x.settle(c, cause)
	}
	v := c.Current(t)
	t.CheckAlive() // after the load: whoever replaced v aborted this attempt first
	return v
}

func (x *visible) registered(c *stm.Cell) bool {
	if x.mark != overflowReader {
		return c.Word.Load(x.thread)&x.mark != 0
	}
	return x.table.Find(c) != nil // only this thread writes the table
}

func (x *visible) register(c *stm.Cell) {
	if x.reads.Append(c); x.mark == overflowReader {
		x.mu.Lock()
		x.table.Insert(c, struct{}{})
		x.mu.Unlock()
	}
	c.Word.Add(x.thread, x.mark)
}

// hasRead reports whether x, an overflow reader, has read c. Other threads call it.
func (x *visible) hasRead(c *stm.Cell) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.table.Find(c) != nil
}

func (x *visible) Write(c *stm.Cell, draft stm.Draft) (own stm.Version) {
	switch loc := x.ownWrite(c); {
	case loc != nil:
		own = loc.own
	case x.lazy:
		own = x.acquireLater(c, x.open(c, stm.CauseWriteWrite), draft)
	default:
		own = x.acquireNow(c, draft)
	}
	x.thread.CheckAlive()
	return own
}

// forEachReader visits the other active attempts that have read c. The function obstructs reports
// whether the reader is still active and still registered in c.
func (x *visible) forEachReader(c *stm.Cell, visit func(reader stm.Attempt, obstructs func() bool)) {
	t := x.thread
	word := c.Word.Load(t)
	if word == 0 || word == x.mark && (x.mark != overflowReader || x.registered(c)) {
		return
	}
	consider := func(id int, reading func() bool) {
		reader := t.AttemptOf(id)
		if obstructs := func() bool { return reader.Status(t) == stm.Active && reading() }; obstructs() {
			visit(reader, obstructs)
		}
	}
	for rest := word % overflowReader &^ x.mark; rest != 0; rest &= rest - 1 {
		consider(bits.TrailingZeros64(rest), func() bool { return c.Word.Load(t)&rest&-rest != 0 })
	}
	if word < overflowReader {
		return
	}
	for peer := range x.engine.roster.Peers(t) {
		if peer.mark == overflowReader && peer.hasRead(c) { // a peer that has not read c may have no attempt yet
			consider(peer.thread.ID(), func() bool { return peer.hasRead(c) })
		}
	}
}

// overrule gets the manager's permission to abort each reader of c. This attempt may still have to wait
// for a later reader or give way to it, so overrule aborts no reader yet.
func (x *visible) overrule(c *stm.Cell) {
	x.overruled.Reset()
	x.forEachReader(c, func(reader stm.Attempt, obstructs func() bool) {
		if x.thread.Consult(stm.Conflict{Cause: stm.CauseReadWrite, Cell: c, Rival: reader}, obstructs) {
			x.overruled.Append(reader)
		}
	})
}

// evict is called once c is acquired, and returns when no other active attempt has read c. Any later
// reader will see the locator. A reader may have registered after overrule, and evict asks the manager
// about that reader too. Aborting it without asking, as the original does, could starve even the oldest
// transaction under greedy.
func (x *visible) evict(c *stm.Cell) {
	t := x.thread
	for _, reader := range x.overruled.Entries {
		t.Kill(stm.Conflict{Cell: c, Rival: reader})
	}
	x.forEachReader(c, func(reader stm.Attempt, obstructs func() bool) {
		if conflict := (stm.Conflict{Cause: stm.CauseReadWrite, Cell: c, Rival: reader}); t.Consult(conflict, obstructs) {
			t.Kill(conflict)
		}
	})
}

func (x *visible) Commit() {
	x.acquireRest()
	x.drawStamp(x.acquired > 0)
	x.thread.Seal()
	x.release(true)
	x.unregister()
}

func (x *visible) Abort() {
	x.release(false)
	x.unregister()
}

func (x *visible) unregister() {
	x.overruled.Reset()
	for _, c := range x.reads.Entries {
		c.Word.Add(x.thread, -x.mark)
	}
	if x.reads.Reset(); x.mark == overflowReader {
		x.mu.Lock()
		x.table.Reset()
		x.mu.Unlock()
	}
}
