package faulty

import (
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// TicToc (Yu, Pavlo, Sanchez and Devadas, 2016) has no clock. Each version holds from the logical time of its
// write to a read time, and a commit works out its own time from the versions that it has used.
//
//  1. A read notes the version's two times, and checks nothing.
//  2. A commit locks what it writes. Its time is after their read times, and not before the write time of anything read.
//  3. It extends each read's version to that time, unless the version has been replaced or a rival has locked it.
//
// So a commit can take a time before that of an unrelated one which has already returned. The engine is
// serializable, but not strictly.
type tictoc struct{ flaw flaw }

// A lease is a cell's Word: the write time in 31 bits, the read time in the 31 below, and a lock above them.
type lease uint64

const leaseBits, leaseLocked = 31, lease(1) << 63

func leaseOf(written, read uint64) lease { return lease(written<<leaseBits | read) }
func (l lease) written() uint64          { return uint64(l&^leaseLocked) >> leaseBits }
func (l lease) read() uint64             { return uint64(l) & (1<<leaseBits - 1) }

func (e tictoc) Traits() stm.Traits {
	traits := stm.Traits{Acquire: stm.Lazy, Reads: stm.Invisible, Progress: stm.Blocking, Isolation: stm.Serializability}
	if e.flaw == tictocOrder {
		traits.Isolation = stm.StrictSerializability
	}
	return traits
}

func (e tictoc) NewTransaction(t *stm.Thread) stm.Transaction { return &tictocTx{tictoc: e, thread: t} }

type tictocTx struct {
	tictoc
	thread *stm.Thread
	reads  parts.Log[parts.Entry[lease]]
	writes parts.Table[stm.Version]
	locked int // how many of writes are
}

func (*tictocTx) Begin(bool) {}

func (x *tictocTx) lease(c *stm.Cell) lease { return lease(c.Word.Load(x.thread)) }

func (x *tictocTx) Read(c *stm.Cell) (v stm.Version) {
	if own := x.writes.Find(c); own != nil {
		return *own
	}
	var seen lease
	x.thread.Await(func() bool {
		seen, v = x.lease(c), c.Current(x.thread)
		return seen < leaseLocked && x.lease(c) == seen
	})
	x.reads.Append(parts.Entry[lease]{Cell: c, Value: seen})
	return v
}

func (x *tictocTx) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if x.writes.Find(c) == nil {
		x.writes.Insert(c, draft.From(x.Read(c)))
	}
	return x.Read(c)
}

func (x *tictocTx) Commit() {
	t, time := x.thread, x.earliest()
	for _, w := range x.writes.Entries {
		now := x.lease(w.Cell)
		if now >= leaseLocked || !w.Cell.Word.CompareAndSwap(t, uint64(now), uint64(now|leaseLocked)) {
			t.Abort(stm.CauseWriteWrite)
		}
		x.locked, time = x.locked+1, max(time, now.read()+1)
	}
	if !x.holdsAt(time) {
		t.Abort(stm.CauseValidation)
	}
	for _, w := range x.writes.Entries {
		w.Cell.Publish(t, w.Value)
		w.Cell.Word.Store(t, uint64(leaseOf(time, time)))
	}
	x.locked = 0
	x.Abort()
}

func (x *tictocTx) earliest() (time uint64) {
	for _, r := range x.reads.Entries {
		time = max(time, r.Value.written())
	}
	return time
}

// Validate gives the reads a place in the order, as the commit of a reader does.
func (x *tictocTx) Validate() bool { return x.holdsAt(x.earliest()) }

func (x *tictocTx) holdsAt(time uint64) bool {
	return !slices.ContainsFunc(x.reads.Entries, func(r parts.Entry[lease]) bool { return r.Value.read() < time && !x.extend(r, time) })
}

func (x *tictocTx) extend(r parts.Entry[lease], time uint64) bool {
	for {
		switch now := x.lease(r.Cell); {
		case now.written() != r.Value.written():
			return false
		case now.read() >= time:
			return true
		case now >= leaseLocked:
			return x.locked > 0 && x.writes.Find(r.Cell) != nil
		case x.flaw == tictocExtension || r.Cell.Word.CompareAndSwap(x.thread, uint64(now), uint64(leaseOf(now.written(), time))):
			return true
		}
	}
}

func (x *tictocTx) Abort() {
	for _, w := range x.writes.Entries[:x.locked] {
		w.Cell.Word.Store(x.thread, uint64(x.lease(w.Cell)&^leaseLocked))
	}
	x.locked = 0
	x.reads.Reset()
	x.writes.Reset()
}
