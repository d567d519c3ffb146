// Package dstm2 registers the engine dstm2: the shadow factory of DSTM2 (Herlihy,
// Luchangco and Moir, 2006), with eager acquire and visible reads.
//
// An object is changed in place, and a shadow copy keeps its old value in case the writer aborts. Each
// object names its last writer and its readers, under a monitor that is held for one access at a time
// (header.go). An attempt does not remove its name when it ends. The next attempt to open the object
// sees that it has ended.
//
//  1. Every access enters the monitor. An active writer is a conflict for the contention manager.
//  2. A read adds the attempt to the readers, reusing the entry of a reader that has ended.
//  3. A write also asks the manager about each active reader. Once no active reader is left, it makes
//     the shadow copy, and names the attempt as the writer.
//  4. Commit is one compare-and-swap of the status word, however much the attempt has opened.
//
// Invariants:
//
//	I1. An object that has an active writer has no other active reader or writer. So an attempt that
//	    is still active has a consistent view, and never validates.
//	I2. A value is changed in place only while no other body that has opened it is running.
//
// The monitor has its costs. No read is inlined, and readers of one object take its cache line from
// each other. An object takes 64 more bytes from its first use, and keeps room for the most readers
// that it has had at once.
//
// Differences from Sun's Java, as it is in github.com/Qingbao/log4DSTM2:
//
//   - The original needs no I2, because its bodies touch fields only inside the monitor. Here a body
//     keeps a pointer to the value, and an aborted body may use that pointer until its next access. The
//     next two differences follow from this.
//   - An aborted writer restores its own shadow copies while its rivals wait. In the original, the next
//     opener restores the object. Under polka and karma, two long writers of one object can therefore
//     abort each other for a long time: each waits for the other's rollback, and is then aborted by the
//     other's restart.
//   - While an aborted reader is still running, a writer does not wait. It changes a copy, and leaves
//     the old value to the reader.
//   - Shadow copies are in the thread's undo log, and not in the object. An Edit of a value that has a
//     Clone method copies the value, and writes the copy through.
//   - The original's default manager waits longer and longer, and aborts the victim after 23 waits. It
//     is not offered here.
//   - There is no early release.
//   - The original has a rule that reads acquire after eight aborts. Each attempt there counts aborts
//     from zero, so the rule never applies, and it is left out.
package dstm2

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "dstm2",
		Summary:        "writes in place with a shadow copy, a monitor and a list of readers for each object",
		DefaultManager: "polka",
		New:            func(s stm.Settings) stm.Engine { return &engine{stamps: s.Stamps} },
	})
}

type engine struct {
	stamps  bool
	commits stm.StampCounter
}

// Traits does not claim freedom from starvation under any manager, because new readers may arrive while
// a writer aborts the earlier readers.
func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Visible, Progress: stm.Blocking, Opaque: true, UndoLog: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &transaction{engine: e, thread: t}
	x.self.by = x
	t.Identify(x)
	return x
}

type transaction struct {
	*engine
	thread *stm.Thread
	self   opener // the current attempt
	wrote  bool
	stamp  uint64
	// activeReaders has the readers that stood in the way of the latest tryWrite.
	activeReaders parts.Log[stm.Attempt]

	_ [64]byte
	// running is the current attempt's serial, until the attempt has committed or been rolled back. It
	// is then 0. Rivals read it.
	running stm.Word
	_       [64]byte
}

func (x *transaction) Begin(bool) {
	x.self.serial++
	x.wrote = false
	x.running.StoreRelease(x.thread, x.self.serial) // a release will do: rivals learn the serial only from a later store
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	t := x.thread
	h := x.enterPastWriter(c, stm.CauseReadWrite)
	opens := h.writer != x.self
	if opens {
		h.addReader(x.self)
	}
	v := c.Current(t)
	x.leave(c)
	t.CheckAlive() // after the load: whoever overwrote an earlier read aborted this attempt first
	if opens {
		t.OpenedForRead()
	}
	return v
}

func (x *transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	for t := x.thread; ; {
		if own, acquired := x.tryWrite(c, draft); own != (stm.Version{}) {
			t.CheckAlive() // as in Read, since the body sees the old value
			if acquired {
				t.OpenedForWrite()
			}
			return own
		}
		x.contendWithReaders(c)
	}
}

// tryWrite returns the version that the body may change, and whether this is the attempt's
// first write of c. If c has active readers, it lists them and returns the zero Version.
func (x *transaction) tryWrite(c *stm.Cell, draft stm.Draft) (own stm.Version, acquired bool) {
	t := x.thread
	h := x.enterPastWriter(c, stm.CauseWriteWrite)
	defer x.leave(c) // a Clone may panic
	if h.writer == x.self {
		return c.Current(t), false
	}
	switch x.sortReaders(h); {
	case len(x.activeReaders.Entries) > 0:
		return stm.Version{}, false
	case h.hasReaderBut(x.self): // that reader has been aborted, but may still be using the value (I2)
		own = draft.From(c.Current(t))
		t.WriteThrough(c, own)
	default:
		own = t.WriteInPlace(c, draft)
	}
	h.writer, x.wrote = x.self, true
	return own, true
}

// enterPastWriter is step 1. It returns inside c's monitor, once no other attempt is c's writer.
func (x *transaction) enterPastWriter(c *stm.Cell, cause stm.Cause) *header {
	for t := x.thread; ; {
		h := x.enter(c)
		writer := h.writer
		if writer == x.self || writer == (opener{}) {
			return h
		}
		rival, status := writer.status(t)
		if status == stm.Over {
			h.writer = opener{}
			return h
		}
		x.leave(c)
		// Consult waits for an aborted writer, which has yet to restore the value.
		conflict := stm.Conflict{Cause: cause, Cell: c, Rival: rival}
		if t.Consult(conflict, func() bool { return writer.isRunning(t) && rival.Status(t) != stm.Sealed }) {
			t.Kill(conflict)
		}
	}
}

// sortReaders drops the readers that have ended, and puts the other threads' active readers in
// activeReaders.
func (x *transaction) sortReaders(h *header) {
	kept := h.readers[:0]
	for _, reader := range h.readers {
		if reader != x.self {
			attempt, status := reader.status(x.thread)
			if status == stm.Over {
				continue
			}
			if status == stm.Active {
				x.activeReaders.Append(attempt)
			}
		}
		kept = append(kept, reader)
	}
	h.readers = kept
}

// contendWithReaders asks the manager about each active reader. The manager may make this attempt give
// way to the last reader, so no reader is aborted until the manager has decided about them all.
func (x *transaction) contendWithReaders(c *stm.Cell) {
	t, readers := x.thread, x.activeReaders.Entries
	overruled := readers[:0]
	for _, reader := range readers {
		conflict := stm.Conflict{Cause: stm.CauseReadWrite, Cell: c, Rival: reader}
		if t.Consult(conflict, func() bool { return reader.Status(t) == stm.Active }) {
			overruled = append(overruled, reader)
		}
	}
	for _, reader := range overruled {
		t.Kill(stm.Conflict{Cell: c, Rival: reader})
	}
	x.activeReaders.Reset()
}

func (x *transaction) Commit() {
	t := x.thread
	if x.stamps {
		x.stamp = x.commits.Of(t, x.wrote) // before the seal, which lets rivals in
	}
	t.Seal()
	x.running.StoreRelease(t, 0)
}

// Abort only announces that the attempt has ended, because the undo log has been played back already.
func (x *transaction) Abort() {
	x.activeReaders.Reset()
	x.running.StoreRelease(x.thread, 0)
}

func (x *transaction) Stamp() uint64 { return x.stamp }
