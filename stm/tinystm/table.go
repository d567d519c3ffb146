package tinystm

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// A tableTransaction finds each cell's lock in a table. It has a Read and a Write of its own, so that
// accesses without a table need not test where the lock is.
//
// A held lock's word points to the write that took the lock. Any other cell under that lock is called a
// sharer. No rival can commit to a sharer, and by I2 its version is within the snapshot. So an access
// to a sharer needs no check, and no entry in the read set.
//
// The original chains the writes under each lock, and walks the chain. With few locks
// that is quadratic in the size of the write set, so here the sharers are in a hash table.
type tableTransaction struct{ transaction }

// Begin leaves inlined reads off, because they would look at the cell's own Word and not at the table.
func (x *tableTransaction) Begin(readOnly bool) {
	x.snapshot, x.readOnly = x.clock.Load(x.thread), readOnly
}

func (x *tableTransaction) Read(c *stm.Cell) stm.Version {
	for t, lock := x.thread, x.locks.Of(c); ; {
		word, own := x.open(c, lock, stm.CauseReadWrite)
		if own != (stm.Version{}) {
			return own
		}
		if v := c.Current(t); lock.Load(t) == word {
			if !x.readOnly && !parts.IsHeld(word) {
				x.reads.Append(c)
			}
			t.OpenedForRead()
			return v
		}
	}
}

func (x *tableTransaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	for t, lock := x.thread, x.locks.Of(c); ; {
		word, own := x.open(c, lock, stm.CauseWriteWrite)
		if own != (stm.Version{}) {
			return own
		}
		switch own = draft.From(c.Current(t)); {
		case parts.IsHeld(word):
			x.sharers.Insert(c, own)
		case lock.CompareAndSwap(t, word, parts.HeldBy(t, len(x.writes.Entries))):
			x.writes.Append(write{c, own, word})
		default:
			continue
		}
		x.locks.NoteAcquired(t, c)
		t.OpenedForWrite()
		return own
	}
}

// open returns the word of c's lock, once the lock is either held by this attempt, or free and within
// the snapshot. It also returns the attempt's private version of c, if there is one.
func (x *tableTransaction) open(c *stm.Cell, lock *stm.Word, cause stm.Cause) (word uint64, own stm.Version) {
	t := x.thread
	if len(x.writes.Entries) > 0 {
		t.CheckAlive()
	}
	for word = lock.Load(t); word > x.snapshot; word = lock.Load(t) {
		if parts.IsOwn(t, word) {
			return word, x.written(c, parts.Position(word))
		}
		x.overcome(c, word, cause)
	}
	return word, stm.Version{}
}

// written returns the private version of c, if any. position is that of the write that took c's lock.
func (x *tableTransaction) written(c *stm.Cell, position int) stm.Version {
	if w := &x.writes.Entries[position]; w.cell == c {
		return w.own
	}
	if sharer := x.sharers.Find(c); sharer != nil {
		return *sharer
	}
	return stm.Version{}
}

// publishUnderTable publishes the sharers first, because the locks that it then frees cover them too.
func (x *transaction) publishUnderTable(stamp uint64) {
	t := x.thread
	for _, sharer := range x.sharers.Entries {
		x.locks.Publish(t, sharer.Cell, sharer.Value, stamp)
	}
	for _, w := range x.writes.Entries {
		x.locks.Publish(t, w.cell, w.own, stamp)
		x.locks.Of(w.cell).StoreRelease(t, stamp)
	}
	x.sharers.Reset()
}
