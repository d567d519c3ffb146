package stm

import (
	"context"
	"sync"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/contention"
)

// A Thread runs one transaction at a time, for whichever goroutine has borrowed
// it. It is the engine's way to everything that engines share: aborting,
// cancellation, waiting and the contention manager. Only its own Transaction may
// call its methods.
//
// A method that "unwinds" ends the attempt by panicking, and does not return.
type Thread struct {
	// These two come first, for alignment on 32-bit machines.
	commits atomic.Uint64
	// since is idle, or the epoch at which the borrower's attempt began.
	since atomic.Uint64

	// Fixed at creation.
	explored       bool
	countsReads    bool
	bypassesWrites bool
	id             int
	memory         *Memory
	scheduler      Scheduler
	engine         Transaction
	contender      contention.Contender // nil if no manager applies
	checker        *checker             // nil unless WithChecks

	// Owned by the borrower.
	tx       *Tx
	ctx      context.Context
	locks    lockRequest
	readOnly bool
	aborts   int    // of this transaction
	budget   uint64 // accesses allowed before a zombie is suspected
	spent    uint64 // accesses of this attempt, roughly
	number   uint64 // of this attempt, shifted as in status
	wrote    bool
	cause    Cause // why the attempt must restart, once it must
	failure  error // why the transaction must end, once it must
	nextHash uint32
	zeros    zeros
	bin      bin
	stepwise stepwiseBypass // used only under a Scheduler

	// status is number|Status. The thread writes it, and rivals abort it by
	// compare-and-swap.
	status Word

	abortsMu      sync.Mutex
	abortsByCause map[Cause]uint64

	_ [64]byte // keeps the next thread off these cache lines
}

func newThread(m *Memory, id int) *Thread {
	t := &Thread{
		id: id, memory: m, scheduler: m.scheduler, explored: m.scheduler != nil,
		tx: &new(paddedTx).Tx, nextHash: uint32(id) * 0x9E3779B1,
	}
	if m.manager != nil {
		t.contender = m.manager.NewContender()
		t.countsReads = !m.settings.Manager.IgnoresReads
	}
	if m.checks {
		t.checker = &checker{inPlace: m.traits.InPlace}
	}
	t.engine = m.engine.NewTransaction(t)
	return t
}

// paddedTx keeps two threads' fuel, written at every access, off one cache line.
type paddedTx struct {
	Tx
	_ [80]byte
}

// ID numbers the threads of a Memory from 0. There are about as many as there
// have been transactions running at once.
func (t *Thread) ID() int { return t.id }

// Aborts returns how many attempts of this transaction have been aborted.
func (t *Thread) Aborts() int { return t.aborts }

// Locks returns the lock classes that the transaction reads and writes. If it
// named none, they cover everything.
func (t *Thread) Locks() (read, write LockSet) {
	switch {
	case t.locks.named:
		return t.locks.read | LockStructure, t.locks.write
	case t.readOnly:
		return ^LockSet(0), 0
	default:
		return 0, LockStructure
	}
}

// unwind is the private panic that ends an attempt. The reason is in the Thread.
type unwind struct{}

func (unwind) Error() string { return "stm: the attempt has ended; do not recover this panic" }

// Abort unwinds the attempt, and the transaction restarts.
func (t *Thread) Abort(cause Cause) {
	if cause == "" {
		cause = CauseConflict
	}
	t.cause = cause
	t.tx.shut()
	panic(unwind{})
}

// Fail unwinds the attempt, and the transaction ends with err, which is not nil.
func (t *Thread) Fail(err error) {
	t.failure = err
	t.tx.shut()
	panic(unwind{})
}

func (t *Thread) doomed() bool { return t.cause != "" || t.failure != nil }

// Poll unwinds if the context has ended or a rival has aborted the attempt. It
// is called every few accesses and in every wait; an engine need only call it in
// a long loop of its own.
func (t *Thread) Poll() {
	t.checkContext()
	if t.contender != nil {
		t.CheckAlive()
	}
}

func (t *Thread) checkContext() {
	if err := t.ctx.Err(); err != nil {
		t.Fail(err)
	}
}

// OpenedForRead tells the contention manager that the attempt has read one more object.
func (t *Thread) OpenedForRead() {
	if t.countsReads {
		t.opened(false)
	}
}

// OpenedForWrite tells the contention manager that the attempt has written one more object.
func (t *Thread) OpenedForWrite() {
	if t.contender != nil {
		t.opened(true)
	}
}

func (t *Thread) opened(write bool) {
	t.beforeManager()
	t.contender.Open(write)
}
