package rstm

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/internal/logs"
)

// Visible reads. A reader registers in the cell and then looks for a locator; a
// writer installs its locator and then looks for readers. One sees the other, and
// a writer commits only once all its readers have ended or been aborted. So an
// attempt that is still alive has a consistent view, and never validates.
//
// A cell's Word has a bit for each of the first threads, as in the original.
// Above those bits it counts the readers from all other threads, the crowd, each
// of which keeps a table of its cells for writers to search.
const (
	readerBits  = 38
	crowdReader = 1 << readerBits
)

type crowd struct {
	members atomic.Pointer[[]*visible] // only grows
}

type visible struct {
	writer
	// mark is what registering adds to a cell's Word: a bit, or crowdReader.
	mark uint64
	// reads is indexed, and guarded by mu, only in the crowd.
	reads logs.Table[struct{}]
	mu    sync.Mutex
	_     [64]byte
}

func newVisible(w writer) *visible {
	x := &visible{writer: w, mark: 1 << min(w.thread.ID(), readerBits)}
	if x.mark == crowdReader {
		members := []*visible{x}
		if known := w.engine.crowd.members.Load(); known != nil {
			members = append(*known, x)
		}
		w.engine.crowd.members.Store(&members)
	}
	return x
}

func (x *visible) Begin(bool) {}

func (x *visible) Read(c *stm.Cell) stm.Version {
	if len(x.writes.Entries) > 0 {
		if loc := x.ownWrite(c); loc != nil {
			x.thread.CheckAlive()
			return loc.own
		}
	}
	v, fresh := x.open(c, stm.CauseReadWrite)
	if fresh {
		x.thread.OpenedForRead()
	}
	return v
}

func (x *visible) open(c *stm.Cell, cause stm.Cause) (v stm.Version, fresh bool) {
	t := x.thread
	// A writer that acquired since an earlier read is waiting for this attempt or
	// has aborted it, so a repeated read need not look for one.
	if fresh = !x.registered(c); fresh {
		x.settle(c, cause) // first, so as not to obstruct an owner that it will wait for
		x.register(c)
		x.settle(c, cause)
	}
	v = c.Current(t)
	t.CheckAlive() // after the load: whoever replaced v aborted this attempt first
	return v, fresh
}

func (x *visible) registered(c *stm.Cell) bool {
	if x.mark != crowdReader {
		return c.Word.Load(x.thread)&x.mark != 0
	}
	return x.reads.Find(c) != nil // only this thread writes the table
}

func (x *visible) register(c *stm.Cell) {
	if x.mark != crowdReader {
		x.reads.Append(logs.Entry[struct{}]{Cell: c})
	} else {
		x.mu.Lock()
		x.reads.Insert(c, struct{}{})
		x.mu.Unlock()
	}
	c.Word.Add(x.thread, x.mark)
}

// hasRead is registered for a member of the crowd, as asked by another thread.
func (x *visible) hasRead(c *stm.Cell) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.reads.Find(c) != nil
}

func (x *visible) Write(c *stm.Cell, draft stm.Draft) (own stm.Version) {
	switch loc := x.ownWrite(c); {
	case loc != nil:
		own = loc.own
	case x.lazy:
		old, _ := x.open(c, stm.CauseWriteWrite)
		own = x.acquireLater(c, old, draft)
	default:
		own = x.acquireNow(c, draft)
		x.evictReaders(c)
	}
	x.thread.CheckAlive()
	return own
}

// evictReaders returns when no other active attempt has read c, which is acquired.
func (x *visible) evictReaders(c *stm.Cell) {
	t := x.thread
	word := c.Word.Load(t)
	for rest := word % crowdReader &^ x.mark; rest != 0; rest &= rest - 1 {
		x.evict(bits.TrailingZeros64(rest), func() bool { return c.Word.Load(t)&rest&-rest != 0 })
	}
	if others := word / crowdReader; others == 0 || others == 1 && x.mark == crowdReader && x.registered(c) {
		return
	}
	for _, member := range *x.engine.crowd.members.Load() {
		if member != x && member.hasRead(c) { // one that has not may not have started yet
			x.evict(member.thread.ID(), func() bool { return member.hasRead(c) })
		}
	}
}

// evict deals with one reader. A later attempt of its thread will see the locator.
func (x *visible) evict(id int, reading func() bool) {
	t := x.thread
	reader := t.AttemptOf(id)
	obstructs := func() bool { return reader.Status(t) == stm.Active && reading() }
	for obstructs() {
		t.Contend(reader, stm.CauseReadWrite, obstructs)
	}
}

func (x *visible) Commit() {
	x.acquireRest(x.evictReaders)
	if x.engine.settings.Stamps {
		x.drawStamp()
	}
	x.thread.Seal()
	x.release(true)
	x.unregister()
}

func (x *visible) Abort() {
	x.release(false)
	x.unregister()
}

func (x *visible) unregister() {
	for _, read := range x.reads.Entries {
		read.Cell.Word.Add(x.thread, -x.mark)
	}
	if x.mark == crowdReader {
		x.mu.Lock()
		defer x.mu.Unlock()
	}
	x.reads.Reset()
}
