package stm

import (
	"context"
	"errors"
	"math/bits"
	stdatomic "sync/atomic"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/contention"
)

// ErrBroken is returned by a Memory with [Traits.NoRollback] once a body has failed after a
// write, since that write cannot be undone.
var ErrBroken = errors.New("stm: memory is unusable: a transaction failed after writing in place")

// A Memory runs transactions on one engine. Any number of goroutines may share it.
type Memory struct {
	id         memoryID
	settings   Settings
	traits     Traits
	zombies    bool // its isolation allows them
	checks     bool
	collisions bool
	recycles   bool
	provenance bool
	engine     Engine
	manager    contention.Manager // nil if none applies
	observers  []func(*Thread) Observer
	threadID   func() int // nil unless WithThreadIDs
	broken     atomic.Bool
	yield      func()
	threads    threads
	moments    stdatomic.Int64 // see Thread.moment
}

// A memoryID is a Memory's serial number with its bits reversed and the lowest bit set. A cell stores
// the ID XORed with its own address, and Cell.owner XORs the address out again.
//
// An unused cell thus yields its address, which is even and so is no ID. A copy of a used cell yields
// the ID XORed with two addresses. Serial numbers are small, so reversing them leaves the middle and
// low bits unused, and the two addresses almost always differ in those bits.
type memoryID uint32

// noMemory is the owner of no cell, used or not.
const noMemory memoryID = 2

var memoriesOpened atomic.Uint32

func newMemoryID() memoryID { return memoryID(bits.Reverse32(memoriesOpened.Inc()) | 1) }

func (id memoryID) issued() bool { return bits.Reverse32(uint32(id&^1)) <= memoriesOpened.Load() }

// Settings returns the options in force.
func (m *Memory) Settings() Settings { return m.settings }

// Traits returns what the engine guarantees under those options.
func (m *Memory) Traits() Traits { return m.traits }

// Atomically runs body as one transaction, again and again until it commits.
//
// If body returns an error, the transaction is rolled back and Atomically returns the error. After a
// panic or runtime.Goexit, the transaction is rolled back and the panic or Goexit continues. When ctx
// ends, the transaction ends promptly with ctx's error.
//
// A lock baseline cannot roll back. It looks at ctx only before body starts. If a body fails there
// after a write, all later transactions return [ErrBroken].
//
// Transactions do not nest. Atomically panics, before it does anything, if it is called inside a body
// on the same Memory and the same goroutine.
func (m *Memory) Atomically(ctx context.Context, body func(*Tx) error, opts ...TxOption) error {
	return m.run(ctx, body, false, opts)
}

// ReadOnly is Atomically for a body that writes nothing, which most engines run
// faster. A write panics.
func (m *Memory) ReadOnly(ctx context.Context, body func(*Tx) error, opts ...TxOption) error {
	return m.run(ctx, body, true, opts)
}

// A TxOption configures one transaction. The zero TxOption does nothing.
type TxOption struct {
	locks  lockRequest
	report *Report
}

// A LockSet is a set of lock classes, one for each bit. The program decides what
// each class covers, except for [LockStructure].
type LockSet uint32

// LockStructure is the class that every transaction reads. Writing it excludes all others.
const LockStructure LockSet = 1

// A lockRequest has the classes written in its top half, and the classes read in its bottom half. It
// is 0 if the transaction named no locks.
type lockRequest uint64

// Locks names the classes that the body reads and writes. The medium-grained baseline locks just those
// classes, and STMs ignore them. A transaction without this option locks everything.
func Locks(read, write LockSet) TxOption {
	return TxOption{locks: lockRequest(write)<<32 | lockRequest(read|LockStructure)}
}

// A Report is what happened to one transaction.
type Report struct {
	// Attempts counts the attempts begun, and Aborts those lost to a conflict.
	Attempts, Aborts int
	// Wasted is the time spent in aborted attempts, and Paused the time between attempts.
	Wasted, Paused time.Duration
	// Order is set on commit under [WithStamps]. Running the committed
	// transactions one at a time by rising Order gives the same results. Only
	// transactions that wrote nothing share a value.
	Order uint64
}

// Observe fills in r, however the transaction ends. A nil r does nothing.
func Observe(r *Report) TxOption { return TxOption{report: r} }

// Stats count what a Memory has done since it was opened. A transaction that
// ends by error, panic or cancellation is neither a commit nor an abort.
type Stats struct {
	Commits uint64
	Aborts  map[Cause]uint64
}

// Stats sums the threads' counters. It may be called while transactions run.
func (m *Memory) Stats() Stats {
	s := Stats{Aborts: map[Cause]uint64{}}
	for _, t := range m.threads.list() {
		s.Commits += t.commits.Load()
		t.abortsMu.Lock()
		for cause, n := range t.abortsByCause {
			s.Aborts[cause] += n
		}
		t.abortsMu.Unlock()
	}
	return s
}
