package rstm

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/internal/logs"
)

// The validation modes. Writers cannot see an invisible reader, so it must find
// out for itself that what it has read still holds.
const (
	// byCounter validates at an open only if some writer has tried to commit
	// since the last validation (Spear, Marathe, Scherer and Scott, 2006).
	byCounter = "counter"
	// incrementally validates at every open, which is quadratic.
	incrementally = "incremental"
	// atCommit validates once, at the end, and so is not opaque.
	atCommit = "commit"
)

type invisible struct {
	writer
	counted, incremental bool
	validAt              uint64 // the commit counter before the last validation
	reads                logs.ReadSet[logs.Sighting]
	_                    [64]byte
}

func newInvisible(w writer) *invisible {
	s := w.engine.settings
	x := &invisible{writer: w, counted: s.Validation == byCounter, incremental: s.Validation == incrementally}
	x.reads = logs.NewReadSet[logs.Sighting](x.incremental || !s.Manager.IgnoresReads)
	return x
}

func (x *invisible) Begin(bool) {
	if x.counted {
		x.validAt = x.commits.Load(x.thread)
	}
}

// Read makes no call in the common case. The processor can then overlap the cache
// misses of successive reads, which are most of their cost.
func (x *invisible) Read(c *stm.Cell) stm.Version {
	t := x.thread
	if len(x.writes.Entries) > 0 {
		if loc := x.ownWrite(c); loc != nil {
			t.CheckAlive()
			return loc.own
		}
	}
	if stm.Meta[locator](c).Load(t) != nil {
		x.settle(c, stm.CauseReadWrite)
	}
	// The cell had no locator a moment ago, so this has been its value since then.
	read := logs.Sighting{Cell: c, Version: c.Current(t)}
	fresh := x.reads.TryAdd(read) || x.reads.Add(c, read)
	if x.acquired > 0 || x.incremental || x.counted && x.commits.Load(t) != x.validAt {
		x.afterOpen(fresh)
	}
	if fresh {
		t.OpenedForRead()
	}
	return read.Version
}

// afterOpen keeps the attempt consistent, as far as the mode asks. Meeting a
// logged version again shows the body nothing new, so that needs no validation.
func (x *invisible) afterOpen(fresh bool) {
	t := x.thread
	if x.counted {
		// A writer counts itself after it has acquired and before it commits, so a
		// counter that has not moved means that no version has changed.
		if now := x.commits.Load(t); now != x.validAt {
			x.mustValidate()
			x.validAt = now
		}
	} else if x.incremental && fresh {
		x.mustValidate()
	}
	if x.acquired > 0 {
		t.CheckAlive() // the acquired cells are not in the read set: this stands for them
	}
}

func (x *invisible) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if loc := x.ownWrite(c); loc != nil {
		x.thread.CheckAlive()
		return loc.own
	}
	if x.lazy {
		x.settle(c, stm.CauseWriteWrite)
		read := logs.Sighting{Cell: c, Version: c.Current(x.thread)}
		x.afterOpen(x.reads.Add(c, read))
		return x.acquireLater(c, read.Version, draft)
	}
	own := x.acquireNow(c, draft)
	x.afterOpen(true)
	return own
}

func (x *invisible) mustValidate() {
	x.thread.Poll()
	if !x.readsHold() {
		x.thread.Abort(stm.CauseValidation)
	}
}

// readsHold fails on a cell that an active rival has acquired. Otherwise two
// transactions could each validate what the other is about to commit.
func (x *invisible) readsHold() bool {
	t := x.thread
	for _, read := range x.reads.Entries {
		if loc := stm.Meta[locator](read.Cell).Load(t); loc != nil && loc.owner != t.Attempt() {
			if status := loc.owner.Status(t); status == stm.Active || status == stm.Sealed && loc.own != read.Version {
				return false
			}
		}
		if read.Cell.Current(t) != read.Version {
			return false
		}
	}
	return true
}

// reopenReads is the only validation of an attempt that wrote nothing, and puts an
// active owner to the contention manager. Failing on one would livelock: a long
// reader aborts a writer, which at once acquires the same cells again. Passing one
// would be wrong, since it may have validated already.
func (x *invisible) reopenReads() {
	for _, read := range x.reads.Entries {
		if x.settle(read.Cell, stm.CauseReadWrite); read.Cell.Current(x.thread) != read.Version {
			x.thread.Abort(stm.CauseValidation)
		}
	}
}

func (x *invisible) Validate() bool {
	return x.readsHold() && x.thread.Attempt().Status(x.thread) == stm.Active
}

func (x *invisible) Commit() {
	x.acquireRest(func(*stm.Cell) {})
	wrote, stamps := x.acquired > 0, x.engine.settings.Stamps
	switch {
	case x.counted && !wrote:
		x.stamp = x.validAt
	case x.counted:
		if x.drawStamp(); x.stamp != x.validAt+1 {
			x.mustValidate()
		}
	case stamps:
		x.drawStamp()
		x.mustValidate()
	case wrote:
		x.mustValidate()
	case !x.incremental:
		x.reopenReads()
	}
	if wrote {
		x.thread.Seal()
	}
	x.release(true)
	x.reads.Reset()
}

func (x *invisible) Abort() {
	x.release(false)
	x.reads.Reset()
}
