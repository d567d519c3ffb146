package reported

import (
	"cmp"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// The engine is a native multiversion STM. It is opaque, and its readers never abort.
//
//  1. Each commit issues a ticket. An attempt counts itself as a reader of the current
//     ticket, and sees the state as of that commit.
//  2. A commit holds the one lock. It validates its reads, adds what it replaces to each
//     cell's history, publishes, and only then makes its ticket current.
//  3. The history that a commit added is trimmed once no earlier ticket has a reader.
type engine struct {
	flaw    flaw
	current stm.Pointer[ticket] // nil stands for first
	first   ticket
	busy    stm.Word // the lock
	untidy  stm.Word // 1 if there may be history to trim
	oldest  *ticket  // guarded by the lock
}

type ticket struct {
	stamp   uint64
	readers stm.Word
	later   *ticket   // guarded by the lock
	changes []*change // guarded by the lock
}

// A change is one step of a cell's history, which starts at the cell's Meta with the latest.
type change struct {
	cell     *stm.Cell
	stamp    uint64
	replaced stm.Version
	older    stm.Pointer[change]
	newer    *change // guarded by the lock
}

func newEngine(f flaw) *engine {
	e := &engine{flaw: f}
	e.oldest = &e.first
	return e
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Lazy, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction { return &transaction{engine: e, t: t} }

type transaction struct {
	*engine
	t        *stm.Thread
	ticket   *ticket // nil between attempts
	stamp    uint64  // the snapshot's, and after a commit with writes, that commit's
	readOnly bool
	locked   bool
	reads    parts.Log[*stm.Cell]
	writes   parts.Table[stm.Version]
}

func (x *transaction) latest() *ticket { return cmp.Or(x.current.Load(x.t), &x.first) }

func (x *transaction) Begin(readOnly bool) {
	for {
		x.ticket = x.latest()
		x.ticket.readers.Add(x.t, 1)
		// If the ticket is still current, trimming has not passed it, and now cannot.
		if x.flaw == lateTicket || x.latest() == x.ticket {
			break
		}
		x.ticket.readers.Add(x.t, ^uint64(0))
		x.untidy.Store(x.t, 1)
	}
	x.stamp, x.readOnly = x.ticket.stamp, readOnly
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	if own := x.writes.Find(c); own != nil {
		return *own
	}
	if !x.readOnly {
		x.reads.Append(c)
	}
	// A commit extends the history before it publishes, so a version that is too new has its change there.
	v := c.Current(x.t)
	for h := stm.Meta[change](c).Load(x.t); h != nil && h.stamp > x.stamp; h = h.older.Load(x.t) {
		v = h.replaced
	}
	return v
}

func (x *transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if own := x.writes.Find(c); own != nil {
		return *own
	}
	own := draft.From(x.Read(c))
	x.writes.Insert(c, own)
	return own
}

func (x *transaction) Commit() {
	if len(x.writes.Entries) > 0 {
		x.t.Await(x.tryLock)
		for _, c := range x.reads.Entries {
			if h := stm.Meta[change](c).Load(x.t); h != nil && h.stamp > x.stamp {
				x.t.Abort(stm.CauseReadWrite)
			}
		}
		x.publish()
	}
	x.end()
}

func (x *transaction) Abort()        { x.end() }
func (x *transaction) Stamp() uint64 { return x.stamp }

func (x *transaction) publish() {
	last := x.latest()
	next := &ticket{stamp: last.stamp + 1}
	for _, w := range x.writes.Entries {
		h, history := &change{cell: w.Cell, stamp: next.stamp, replaced: w.Cell.Current(x.t)}, stm.Meta[change](w.Cell)
		if older := history.Load(x.t); older != nil {
			older.newer = h
			h.older.Store(x.t, older)
		}
		history.Store(x.t, h)
		w.Cell.Publish(x.t, w.Value)
		next.changes = append(next.changes, h)
	}
	last.later, x.stamp = next, next.stamp
	x.current.Store(x.t, next)
}

func (x *transaction) end() {
	x.reads.Reset()
	x.writes.Reset()
	if x.locked {
		x.unlock()
	}
	if x.ticket != nil {
		if x.ticket.readers.Add(x.t, ^uint64(0)) == 0 && x.latest() != x.ticket {
			x.untidy.Store(x.t, 1)
		}
		x.ticket = nil
	}
	// If a rival has the lock, it comes here after unlocking, and trims in this thread's place.
	for x.untidy.Load(x.t) == 1 && x.tryLock() {
		x.untidy.Store(x.t, 0)
		x.trim()
		x.unlock()
	}
}

func (x *transaction) trim() {
	for old := x.oldest; old.later != nil && old.readers.Load(x.t) == 0; old = x.oldest {
		x.oldest, old.later = old.later, nil
		for _, h := range x.oldest.changes {
			if h.newer == nil {
				stm.Meta[change](h.cell).Store(x.t, nil)
			} else {
				h.newer.older.Store(x.t, nil)
			}
		}
		x.oldest.changes = nil
	}
}

func (x *transaction) tryLock() bool {
	x.locked = x.locked || x.busy.Load(x.t) == 0 && x.busy.CompareAndSwap(x.t, 0, 1)
	return x.locked
}

func (x *transaction) unlock() {
	x.locked = false
	x.busy.Store(x.t, 0)
}
