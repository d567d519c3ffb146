// Package multiversion registers this project's own engines, multiversion and adaptive
// (adaptive.go). They are built for what STMBench7 punishes: long transactions among short ones.
//
// multiversion has three parts:
//
//   - Updaters follow SwissTM's protocol (stm/parts/swiss).
//   - A read-only transaction reads the snapshot at which it began. A commit hands each running reader
//     the replaced versions that the reader could still need. So a reader keeps no read set and never
//     aborts. It waits only for a commit in progress on the very cell that it reads (snapshot.go).
//   - An updater that is starving becomes irrevocable (irrevocable.go).
//
// The file of each part opens with that part's invariants.
//
// A simpler design keeps a list of old versions in each cell. It needs a sweep to trim the cells that
// are never written again, and one slow reader pins every version made since it began. Here old
// versions belong to the readers instead. A reader holds at most one old version of a cell, and drops
// them all when it ends. The price is that each updating commit looks at every active thread.
package multiversion

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
	"github.com/stmbench7-go/stmbench7/stm/parts/swiss"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "multiversion",
		Summary:        "readers see a snapshot and never abort; a starving updater commits alone",
		DefaultManager: "two-phase",
		New:            func(s stm.Settings) stm.Engine { return &engine{lowThresholds: s.LowThresholds} },
	})
}

type engine struct {
	lowThresholds bool
	roster        parts.Roster[*transaction]
	clock         parts.Clock
	token         parts.Token // held by the irrevocable updater
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true, StarvationFree: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := new(transaction)
	e.enrol(x, t)
	t.Identify(x)
	return x
}

func (e *engine) enrol(x *transaction, t *stm.Thread) {
	x.thread, x.engine, x.updater = t, e, swiss.New(t, &e.clock)
	e.roster.Add(x)
	e.token.Enrol(&x.ticket, t)
}

// updater is embedded in transaction, so that writes reach SwissTM's Write with no call in between.
type updater = swiss.Transaction

type transaction struct {
	updater
	thread   *stm.Thread
	readOnly bool
	snapshot uint64 // of a read-only attempt
	engine   *engine

	replaced parts.Table[stm.Version] // a reader's old versions, unpacked from its mailbox
	readers  parts.Log[activeReader]  // the running readers that this commit has found
	lost     int                      // the work lost by this transaction's aborted attempts

	// Other threads read these three fields.
	announced stm.Word // snapshot+1 while a read-only attempt runs, else 0
	ticket    parts.Ticket
	mailbox   stm.Pointer[delivery]
	_         [64]byte
}

func (x *transaction) Begin(readOnly bool) { x.begin(readOnly, !readOnly && x.starving()) }

func (x *transaction) begin(readOnly, starving bool) {
	x.readOnly = readOnly
	switch {
	case readOnly:
		x.takeSnapshot()
	case starving:
		x.ticket.Take()
		x.updater.BeginIrrevocable()
	default:
		x.updater.Begin(false)
	}
}

func (x *transaction) Read(c *stm.Cell) stm.Version {
	if !x.readOnly {
		return x.updater.Read(c)
	}
	return x.readSnapshot(c)
}

func (x *transaction) Commit() {
	if x.readOnly {
		x.dropSnapshot()
		return
	}
	wrote := x.updater.Writes() > 0
	if wrote {
		x.lockReadersInTurn()
	}
	x.updater.Certify()
	if wrote {
		x.deliver()
	}
	x.updater.Publish()
	x.ticket.Release()
}

func (x *transaction) Abort() {
	if x.readOnly {
		x.dropSnapshot()
		return
	}
	x.lost += abortWeight/x.crowding() + x.updater.Reads() + x.updater.Writes()
	x.updater.Abort()
	x.ticket.Release()
}

func (x *transaction) Stamp() uint64 {
	if x.readOnly {
		return x.snapshot
	}
	return x.updater.Stamp()
}
