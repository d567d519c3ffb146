// Package multiversion registers the engine multiversion, this project's own.
// It is built for what STMBench7 punishes: long transactions among short ones.
//
// It has three parts:
//
//   - Updaters follow SwissTM's protocol (stm/internal/swiss).
//   - A read-only transaction reads the snapshot at which it began. It keeps no
//     read set and never aborts, because a commit hands it each version that it
//     could still need (snapshot.go).
//   - An updater that is starving gets the sole right to commit (sole.go).
//
// The simpler design, a list of old versions in each cell, must be swept for
// cells that are never written again, and one slow reader pins every version
// made since it began. Here old versions belong to the readers instead: each
// holds at most one for a cell, and they go when it ends.
package multiversion

import (
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/internal/logs"
	"github.com/stmbench7-go/stmbench7/stm/internal/swiss"
	"github.com/stmbench7-go/stmbench7/stm/internal/vlock"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "multiversion",
		Summary:        "readers see a snapshot and never abort; a starving updater commits alone",
		DefaultManager: "two-phase",
		New:            func(s stm.Settings) stm.Engine { return &engine{settings: s} },
	})
}

type engine struct {
	settings stm.Settings
	// peers lists every descriptor. It only grows, and a thread is in it before
	// its first transaction begins.
	peers   atomic.Pointer[[]*transaction]
	clock   vlock.Clock
	tickets stm.Word // the last ticket drawn by a starving updater
	sole    stm.Word // the ticket that has the sole right to commit, or 0
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true, StarvationFree: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &transaction{thread: t, engine: e, updater: swiss.New(t, &e.clock, e.settings)}
	var peers []*transaction
	if known := e.peers.Load(); known != nil {
		peers = *known
	}
	e.peers.Store(new(append(peers, x)))
	return x
}

// updater is embedded so that its Write is the engine's, with no call between.
type updater = swiss.Transaction

type transaction struct {
	updater
	thread   *stm.Thread
	readOnly bool
	snapshot uint64 // of a read-only attempt
	engine   *engine

	replaced logs.Table[stm.Version] // a reader's old versions, unpacked from its mailbox
	audience []listener              // a committer's scratch space
	lost     int                     // the work lost by this transaction's aborted attempts
	isSole   bool

	// Peers read these three.
	announced stm.Word // snapshot+1 while a read-only attempt runs, else 0
	ticket    stm.Word // while queueing for the sole right, else 0
	mailbox   stm.Pointer[delivery]
	_         [64]byte
}

func (x *transaction) Begin(readOnly bool) {
	x.readOnly = readOnly
	switch {
	case readOnly:
		x.takeSnapshot()
	case x.starving():
		x.becomeSole()
		x.updater.BeginSole()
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
	x.resign()
}

func (x *transaction) Abort() {
	if x.readOnly {
		x.dropSnapshot()
		return
	}
	x.lost += abortWeight + x.updater.Reads() + x.updater.Writes()
	x.updater.Abort()
	x.resign()
}

func (x *transaction) Stamp() uint64 {
	if x.readOnly {
		return x.snapshot
	}
	return x.updater.Stamp()
}
