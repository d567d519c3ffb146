package faulty

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// The gate is an STM behind one readers-writer lock. An updater shuts it, waits for the readers
// to leave, and buffers its writes so that it can be rolled back.
type gate struct {
	flaw          flaw
	shut, readers stm.Word
}

func (*gate) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.UpFront, Reads: stm.Visible, Progress: stm.Blocking, Opaque: true}
}

func (g *gate) NewTransaction(t *stm.Thread) stm.Transaction { return &gateTx{gate: g, thread: t} }

type gateTx struct {
	*gate
	thread           *stm.Thread
	reading, writing bool
	writes           parts.Table[stm.Version]
}

func (x *gateTx) Begin(readOnly bool) {
	t := x.thread
	open := func() bool { return x.shut.Load(t) == 0 }
	for readOnly && !x.reading {
		t.Await(open)
		if x.readers.Add(t, 1); open() {
			x.reading = true
		} else {
			x.readers.Add(t, ^uint64(0))
		}
	}
	if !readOnly {
		t.Await(func() bool { x.writing = open() && x.shut.CompareAndSwap(t, 0, 1); return x.writing })
		t.Await(func() bool { n := x.readers.Load(t); return n == 0 || x.flaw == shortCount && uint8(n) == 0 })
	}
}

func (x *gateTx) Read(c *stm.Cell) stm.Version {
	if own := x.writes.Find(c); own != nil {
		return *own
	}
	return c.Current(x.thread)
}

func (x *gateTx) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if x.writes.Find(c) == nil {
		x.writes.Insert(c, draft.From(c.Current(x.thread)))
	}
	return x.Read(c)
}

func (x *gateTx) Commit() {
	for _, w := range x.writes.Entries {
		w.Cell.Publish(x.thread, w.Value)
	}
	x.Abort()
}

func (x *gateTx) Abort() {
	if x.reading {
		x.readers.Add(x.thread, ^uint64(0))
	}
	if x.writing {
		x.shut.Store(x.thread, 0)
	}
	x.reading, x.writing = false, false
	x.writes.Reset()
}
