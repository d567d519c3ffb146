package rstm

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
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
	// reads has an entry for each open, repeats included. As in the original, a repeat is dropped only
	// by an open that validates, since that open goes through the whole list anyway.
	reads parts.Log[stm.ReadEntry]
	// still is always 0. Under atCommit, inlined reads watch it in place of the commit counter.
	still   stm.Word
	invalid stm.Conflict // what the latest Validate found
	_       [64]byte
}

func newInvisible(w writer) *invisible {
	mode := w.engine.settings.Validation
	return &invisible{writer: w, counted: mode == byCounter, incremental: mode == incrementally}
}

func (x *invisible) Begin(bool) {
	switch t := x.thread; {
	case x.counted:
		x.advance(x.commits.Load(t))
	case x.incremental:
		x.drawStamp(false)
	default:
		t.BypassWhile(&x.still, 0, &x.reads.Entries)
	}
}

// advance notes that the reads were valid with the commit counter at now.
func (x *invisible) advance(now uint64) {
	x.validAt = now
	if !x.lazy || len(x.writes.Entries) == 0 {
		x.thread.BypassWhile(&x.commits.Word, now, &x.reads.Entries)
	}
}

func (x *invisible) Read(c *stm.Cell) stm.Version {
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

func (x *invisible) open(c *stm.Cell, cause stm.Cause) stm.Version {
	t := x.thread
	if stm.Meta[locator](c).Load(t) != nil {
		x.settle(c, cause)
	}
	// The cell had no locator a moment ago, so by I1 v was its logical value at some time since then.
	v := c.Current(t)
	x.reads.Append(stm.ReadEntry{Cell: c, Version: v})
	if x.acquired > 0 || x.incremental || x.counted && x.commits.Load(t) != x.validAt {
		entries := x.afterOpen(c)
		if last := len(x.reads.Entries) - 1; entries > 1 {
			x.reads.Entries[last] = stm.ReadEntry{}
			x.reads.Entries = x.reads.Entries[:last]
		}
	}
	return v
}

// afterOpen keeps the attempt consistent, as far as the validation mode requires. If it validates, it
// returns how many entries the read set has for c.
func (x *invisible) afterOpen(c *stm.Cell) (entries int) {
	t := x.thread
	if x.counted {
		// A writer advances the counter after it has acquired and before it commits. So if the counter
		// has not moved, no version has changed.
		if now := x.commits.Load(t); now != x.validAt {
			entries = x.mustValidate(c)
			x.advance(now)
		}
	} else if x.incremental {
		x.drawStamp(false) // an attempt that writes nothing takes effect at its last validation
		entries = x.mustValidate(c)
	}
	if x.acquired > 0 {
		// Acquired cells are not in the read set. A rival must abort this attempt before it can change
		// an acquired cell, so checking the status word covers them.
		t.CheckAlive()
	}
	return entries
}

func (x *invisible) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if loc := x.ownWrite(c); loc != nil {
		x.thread.CheckAlive()
		return loc.own
	}
	if x.lazy {
		return x.acquireLater(c, x.open(c, stm.CauseWriteWrite), draft)
	}
	own := x.acquireNow(c, draft)
	x.afterOpen(nil)
	return own
}

// mustValidate calls check, and aborts the attempt on a conflict.
func (x *invisible) mustValidate(wanted *stm.Cell) (entries int) {
	t := x.thread
	t.Poll()
	t.Validating(func() {
		var conflict stm.Conflict
		entries, conflict = x.check(wanted)
		if conflict.Cause != "" {
			t.AbortOn(conflict)
		}
	})
	return entries
}

// check validates the read set, and counts the entries for the cell wanted. It stops at the first read
// that no longer holds. A read also fails if an active rival has acquired its cell. Otherwise two
// transactions could each validate a cell that the other is about to overwrite, and both commit.
func (x *invisible) check(wanted *stm.Cell) (entries int, conflict stm.Conflict) {
	t := x.thread
	for _, read := range x.reads.Entries {
		if loc := stm.Meta[locator](read.Cell).Load(t); loc != nil && loc.owner != t.Attempt() {
			if status := loc.owner.Status(t); status == stm.Active || status == stm.Sealed && loc.own != read.Version {
				return 0, stm.Conflict{Cause: stm.CauseValidation, Cell: read.Cell, Rival: loc.owner}
			}
		}
		if read.Cell.Current(t) != read.Version {
			return 0, stm.Conflict{Cause: stm.CauseValidation, Cell: read.Cell}
		}
		if read.Cell == wanted {
			entries++
		}
	}
	return entries, stm.Conflict{}
}

// reopenReads is the only validation of an attempt that wrote nothing, under atCommit. Unlike check, it
// asks the contention manager about a cell's active owner. Failing validation there would livelock: a
// long reader aborts a writer, which at once acquires the same cells again. Ignoring the owner would be
// wrong, because the owner may have validated already.
func (x *invisible) reopenReads() {
	for _, read := range x.reads.Entries {
		x.settle(read.Cell, stm.CauseReadWrite)
		if read.Cell.Current(x.thread) != read.Version {
			x.thread.AbortOn(stm.Conflict{Cause: stm.CauseValidation, Cell: read.Cell})
		}
	}
}

func (x *invisible) Validate() bool {
	_, x.invalid = x.check(nil)
	return x.invalid.Cause == "" && x.thread.Attempt().Status(x.thread) == stm.Active
}

func (x *invisible) Invalidated() (conflict stm.Conflict) {
	conflict, x.invalid = x.invalid, stm.Conflict{} // cleared, so that it does not keep the cell from the collector
	return conflict
}

func (x *invisible) Commit() {
	x.acquireRest()
	wrote := x.acquired > 0
	switch {
	case x.counted && !wrote:
		x.stamp = x.validAt
	case x.counted:
		if x.stamp = x.commits.Add(x.thread, 1); x.stamp != x.validAt+1 {
			x.mustValidate(nil)
		}
	case wrote:
		x.drawStamp(true)
		x.mustValidate(nil)
	case !x.incremental:
		x.drawStamp(false)
		x.thread.Validating(x.reopenReads)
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
