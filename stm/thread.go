package stm

import (
	"context"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/release"
)

// A Thread runs one transaction at a time, for whichever goroutine has borrowed it. It gives an engine
// the services that all engines share: aborting, cancellation, waiting and the contention manager.
// Only the thread's own Transaction may call its methods.
//
// A method that "unwinds" ends the attempt by panicking, and does not return.
type Thread struct {
	// borrower is idle, retired, or the ID of the goroutine that has the thread. It
	// comes first, for alignment on 32-bit machines.
	borrower atomic.Int64
	commits  release.Uint64
	// since is the epoch at which the borrower's attempt began, or an earlier one.
	since release.Uint64

	// Fixed at creation.
	stepped          bool // the observer has a Step. Explaining clears it for a moment
	observesAccesses bool // the observer needs every access to take the slow path
	// hooked says that attempts need the retry loop's hooks, because there is a tool, an adapter or an
	// engine that allows zombies.
	hooked         bool
	rollsBack      bool // the engine lacks Traits.NoRollback
	stamps         bool // WithStamps
	passive        bool // the contender is a contention.Passive
	countsReads    bool // the manager hears of reads
	inlines        bool // accesses may skip the call to the engine
	bypassesReads  bool // inlines, and the manager need not hear of each read
	bypassesWrites bool
	id             int
	memory         *Memory
	engine         Transaction
	contender      contention.Contender // nil if no manager applies
	fresh          attemptState
	tally          contention.Tally // the contender, if it counts reads in that way
	identified     Transaction
	validator      Validator   // nil only if the engine is opaque
	bridge         adaptedLoop // nil unless the engine is an adapter
	provenance     *provenance // nil unless WithProvenance

	// Owned by the borrower.
	tx       *Tx
	ctx      context.Context
	lease    *Lease // nil if the thread is lent for one transaction
	locks    lockRequest
	readOnly bool
	// contenderAtRest says that there is no contender, or that its Start and Commit have nothing to do.
	contenderAtRest bool
	releasing       bool   // kept only if the observer has a Step
	label           Label  // of the next attempt
	transactions    uint32 // those that the thread has run, roughly
	aborts          int    // of this transaction
	number          uint64 // of this attempt, with its label, as in status
	budget          uint64 // accesses allowed before a zombie is suspected
	spent           uint64 // accesses of this attempt, roughly
	loan            Lease  // of a transaction that came with no lease that it could use
	unseen          Report // of a transaction that was given no Observe
	// Once an attempt has failed, either lost says why it must restart, or failure says why the
	// transaction must end.
	lost          Conflict
	failure       error
	winner        winner
	nextHash      uint32
	firstVersions firstVersions
	limbo         limbo
	undo          undoLog
	lastBorrower  int64 // the key under which threads.latest may hold the thread
	phase         Phase // kept only if the observer asks
	phaseBegan    time.Duration
	awaited       Conflict // likewise

	// status is number|Status. The thread writes it, and a rival aborts the attempt by a
	// compare-and-swap on it. If an observer will ask who aborted the attempt, the rival sets killedBy
	// first.
	status   Word
	killedBy atomic.Pointer[kill]

	observer Observer // fixed at creation

	abortsMu      sync.Mutex
	abortsByCause map[Cause]uint64

	_ [64]byte // keeps the next thread off these cache lines
}

func newThread(m *Memory, id int) *Thread {
	t := &Thread{id: id, memory: m, rollsBack: !m.traits.NoRollback, stamps: m.settings.Stamps, inlines: m.settings.Inline, nextHash: uint32(id) * 0x9E3779B1}
	t.borrower.Store(retired)
	t.loan = Lease{memory: m, thread: t}
	t.firstVersions = firstVersions{mayShare: !m.traits.WritesInPlace && !m.checks, atOnce: m.collisions}
	o := &t.observer
	for _, observe := range m.observers {
		o.add(observe(t))
	}
	if m.provenance {
		t.keepProvenance()
	}
	t.stepped = o.Step != nil
	t.observesAccesses = t.stepped || o.Read != nil || o.Write != nil || o.Copy != nil
	if m.manager != nil {
		t.contender = m.manager.NewContender()
		t.countsReads = !m.settings.Manager.IgnoresReads
		_, t.passive = t.contender.(contention.Passive)
	}
	t.contenderAtRest = t.contender == nil
	if t.countsReads {
		t.tally, _ = t.contender.(contention.Tally)
	}
	t.tx = t.newTx()
	t.engine = m.engine.NewTransaction(t)
	if t.tx.engine = t.engine; t.identified != nil && t.identified != t.engine { // a wrapper must see every access
		t.inlines = false
	}
	t.bypassesReads = t.inlines && (!t.countsReads || t.tally != nil)
	t.bypassesWrites = t.inlines && t.bypassesWrites
	t.hooked = len(m.observers) > 0 || m.provenance || t.bridge != nil || m.zombies
	t.fresh = t.freshState()
	if v, ok := t.engine.(Validator); ok {
		t.validator = v
	}
	return t
}

// ID returns the thread's number. A Memory numbers its threads from 0, and has about as many threads
// as the most transactions that it has run at once.
func (t *Thread) ID() int { return t.id }

// Context returns the running transaction's context, in which an [Observer] can find
// what the transaction's caller has left for it.
func (t *Thread) Context() context.Context { return t.ctx }

// Contender returns the contention manager's view of the thread, or nil if no manager applies.
func (t *Thread) Contender() contention.Contender { return t.contender }

// Aborts returns how many attempts of this transaction have been aborted.
func (t *Thread) Aborts() int { return t.aborts }

// Locks returns the lock classes that the transaction reads and writes. If the transaction named no
// classes, the result covers everything.
func (t *Thread) Locks() (read, write LockSet) {
	switch {
	case t.locks != 0:
		return LockSet(t.locks), LockSet(t.locks >> 32)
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
func (t *Thread) Abort(cause Cause) { t.AbortOn(Conflict{Cause: cause}) }

// AbortOn is Abort for an engine that knows the cell or the rival, which an
// [Observer] then hears of.
func (t *Thread) AbortOn(c Conflict) {
	if c.Cause == "" {
		c.Cause = CauseConflict
	}
	if t.provenance != nil {
		c = t.withProvenance(c)
	}
	t.doom(c, nil)
	panic(unwind{})
}

// Fail unwinds the attempt, and the transaction ends with err, which is not nil.
func (t *Thread) Fail(err error) {
	t.doom(Conflict{}, err)
	panic(unwind{})
}

func (t *Thread) doom(lost Conflict, failure error) {
	t.lost, t.failure, t.tx.doomed = lost, failure, true
	t.tx.shut()
}

func (t *Thread) doomed() bool { return t.tx.doomed }

// forgetFailure drops what would keep a cell or an error alive.
func (t *Thread) forgetFailure() { t.lost, t.failure, t.winner = Conflict{}, nil, winner{} }

// Poll unwinds if the context has ended or a rival has aborted the attempt. The thread polls by itself
// every hundred or so accesses, and in every wait. An engine need only call Poll in a long loop of its
// own.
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
