package tl2

import "github.com/stmbench7-go/stmbench7/stm"

// A tableTransaction finds each cell's lock in a table. It has a Read of its own, so that reads without
// a table need not test where the lock is.
type tableTransaction struct{ transaction }

// Begin turns inlined reads off, because they would look at the cell's own Word and not at the table.
func (x *tableTransaction) Begin(readOnly bool) {
	x.transaction.Begin(readOnly)
	x.thread.Bypass(0, nil)
}

func (x *tableTransaction) Read(c *stm.Cell) stm.Version {
	if len(x.writes.Entries) > 0 {
		if w := x.writes.Find(c); w != nil {
			return w.own
		}
	}
	v := x.load(c, x.locks.Of(c), stm.CauseReadWrite)
	if !x.readOnly {
		x.reads.Append(c)
	}
	x.thread.OpenedForRead()
	return v
}

// publishUnderTable publishes every cell before it frees any lock, because one lock may cover several
// cells.
func (x *transaction) publishUnderTable(writeVersion uint64) {
	t := x.thread
	for _, w := range x.writes.Entries {
		x.locks.Publish(t, w.Cell, w.Value.own, writeVersion)
	}
	for _, w := range x.writes.Entries {
		if w.Value.tookLock() {
			x.locks.Of(w.Cell).StoreRelease(t, writeVersion)
		}
	}
}
