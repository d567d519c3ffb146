package dctl

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// Irrevocability. A transaction that has been aborted too often queues for a token, and then runs by
// two-phase locking while the other transactions go on. It takes a read lock, in the cell's Meta, on
// every cell that it opens. If a rival holds the cell's write lock, it waits. Any other attempt that
// meets a read lock aborts, and so never waits for the irrevocable attempt. There is therefore no
// deadlock, and no conflict aborts the irrevocable attempt. It can still fail or be cancelled.
//
// Invariant:
//
//	I3. The irrevocable attempt sets the read lock and then looks at the write lock. A writer takes
//	    the write lock and then looks at the read lock, before it writes. So at least one of the two
//	    sees the other.

// The position field of a held write lock (see [parts.HeldBy]) says which kind of attempt holds it.
const (
	revocable = iota
	irrevocable
)

func (x *transaction) beginIrrevocable() {
	x.ticket.Take()
	x.readLock = new(x.thread.Attempt())
}

// giveWay aborts this attempt if the irrevocable attempt has opened c.
func (x *transaction) giveWay(c *stm.Cell, cause stm.Cause) {
	if rival := stm.Meta[stm.Attempt](c).Load(x.thread); rival != nil {
		x.thread.AbortOn(stm.Conflict{Cause: cause, Cell: c, Rival: *rival})
	}
}

func (x *transaction) readIrrevocably(c *stm.Cell) stm.Version {
	t := x.thread
	if lock := stm.Meta[stm.Attempt](c); lock.Load(t) == nil {
		x.reads.Append(c)
		lock.Store(t, x.readLock)
		x.awaitFree(c, stm.CauseReadWrite)
	}
	return c.Current(t)
}

func (x *transaction) awaitFree(c *stm.Cell, cause stm.Cause) (word uint64) {
	x.thread.AwaitOn(stm.Conflict{Cause: cause, Cell: c}, func() bool {
		word = c.Word.Load(x.thread)
		return !parts.IsHeld(word)
	})
	return word
}

func (x *transaction) writeIrrevocably(c *stm.Cell, draft stm.Draft) stm.Version {
	t, v := x.thread, x.readIrrevocably(c)
	lock := parts.HeldBy(t, irrevocable)
	if c.Word.Load(t) == lock {
		return v
	}
	own := draft.From(v)
	// A rival may still take the write lock for a moment, before it sees the read lock.
	for !c.Word.CompareAndSwap(t, x.awaitFree(c, stm.CauseWriteWrite), lock) {
	}
	x.locked.Append(c)
	t.WriteThrough(c, own)
	return own
}

func (x *transaction) commitIrrevocable() {
	t := x.thread
	if x.stamps {
		x.stamp = x.commits.Of(t, len(x.locked.Entries) > 0)
	}
	x.release(x.clock.Load(t) + 1)
}

// endIrrevocable frees the read locks and the token. The write locks must have been freed already.
func (x *transaction) endIrrevocable() {
	for _, c := range x.reads.Entries {
		stm.Meta[stm.Attempt](c).StoreRelease(x.thread, nil)
	}
	x.ticket.Release()
}
