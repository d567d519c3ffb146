package stm

import (
	"context"
	"time"

	"github.com/petermattis/goid"
)

// Each call adds about a twentieth to the cost of a small transaction. So a transaction that commits
// at its first attempt calls only run, attempt, its body and its engine. The work that only a tool, an
// adapter or an engine without opacity needs lies behind one flag, Thread.hooked.

// run is the retry loop that every engine shares. Nothing here may let body
// escape, or each call would allocate its closure.
func (m *Memory) run(ctx context.Context, body func(*Tx) error, readOnly bool, opts []TxOption) error {
	goroutine := goid.Get()
	lease, _ := ctx.(*Lease)
	if lease == nil || lease.memory != m || lease.goroutine != goroutine || lease.thread == nil {
		return m.runOnLoan(ctx, body, readOnly, opts)
	}
	t, brief := lease.thread, lease.brief
	t.refuseNesting()
	var (
		locks  lockRequest
		report = &t.unseen
	)
	for _, o := range opts {
		if locks |= o.locks; o.report != nil {
			report = o.report
		}
	}
	t.readOnly, t.locks, t.aborts = readOnly, locks, 0
	t.announceEpoch()

	began := untimed
	if !brief {
		if err := t.ctx.Err(); err != nil {
			*report = Report{}
			return err
		}
		began = t.reading(report)
	}
	*report = Report{Attempts: 1}
	for {
		if t.hooked {
			t.beforeAttempt(began)
		}
		if t.attempt(body, readOnly, brief) {
			if t.stamps {
				report.Order = t.order()
			}
			return nil
		}
		var err error
		if began, err = t.afterFailure(began, report); err != nil {
			return err
		}
	}
}

// untimed stands for the start of an attempt that was not timed.
const untimed time.Duration = -1

// reading reads the clock, if the transaction has a use for it.
func (t *Thread) reading(report *Report) time.Duration {
	if report != &t.unseen && t.rollsBack || t.observer.Phase != nil {
		return t.now()
	}
	return untimed
}

// attempt runs body once. When it returns or panics, the engine holds nothing.
func (t *Thread) attempt(body func(*Tx) error, readOnly, brief bool) (committed bool) {
	tx := t.tx
	tx.attemptState = t.fresh
	defer func() {
		if tx.running {
			if tx.doomed {
				// The outcome of a doomed attempt is decided already, so any panic of its body is
				// dropped. The panics of other attempts pass untouched, with their stack.
				_ = recover()
			}
			tx.thread.rollBack()
		}
	}()

	if !t.contenderAtRest {
		t.startContender()
	}
	if t.rollsBack {
		// Rivals learn of the attempt only from its later stores, which cannot overtake this one.
		t.status.StoreRelease(t, t.nextNumber())
		t.engine.Begin(readOnly)
	} else {
		t.lock(readOnly, brief)
	}

	var err error
	if t.hooked {
		err = t.runHookedBody(body)
	} else {
		err = callBody(body, tx)
	}
	if tx.doomed {
		return false
	}
	if err != nil {
		t.lost, t.failure = Conflict{}, err
		return false
	}
	if !brief && t.rollsBack {
		t.checkContext()
	}
	t.enter(PhaseCommit)
	t.engine.Commit()

	if tx.close(); tx.wrote || t.hooked {
		t.end(true)
	}
	t.commits.Inc()
	if !t.contenderAtRest {
		t.beforeManager()
		t.contender.Commit()
	}
	return true
}

// callBody exists so that [CallsBody] can recognise its frame on a stack. It is inlined.
func callBody(body func(*Tx) error, tx *Tx) error { return body(tx) }

// beforeAttempt runs the hooks that precede an attempt.
func (t *Thread) beforeAttempt(began time.Duration) {
	if t.observer.Phase != nil {
		t.changePhaseAt(PhaseBody, began)
	}
	if t.spent = 0; t.aborts == 0 {
		t.budget = firstBudget
	}
	if t.memory.checks {
		// The checker reads whole values, which the named locks need not cover, so the attempt locks
		// everything. The attempt also gets a new Tx, so that a Tx kept past its attempt never becomes
		// valid again.
		t.locks, t.tx = 0, t.newTx()
	}
	if t.provenance != nil {
		t.provenance.began = t.moment()
	}
	if t.observer.Begin != nil {
		t.observer.Begin(t.readOnly)
	}
}

func (t *Thread) startContender() {
	t.beforeManager()
	t.contender.Start(t.aborts > 0)
	t.contenderAtRest = t.passive && t.aborts == 0
}

// lock begins a lock baseline's attempt. Begin may block for a long time. Meanwhile the lock's holder
// may fail and break the Memory, or the context may end, so both are checked afterwards.
func (t *Thread) lock(readOnly, brief bool) {
	if t.engine.Begin(readOnly); t.memory.broken.Load() {
		t.Fail(ErrBroken)
	}
	if !brief {
		t.checkContext()
	}
}

func (t *Thread) rollBack() {
	t.tx.close()
	t.enter(PhaseRollback)
	if t.rollsBack {
		t.status.Store(t, t.number|uint64(Aborted))
	} else if t.tx.wrote {
		t.memory.broken.Store(true) // before the locks go, so that the next holder sees it
	}
	if t.undo.inUse {
		t.undo.restore(t)
	}
	t.engine.Abort()
	if t.provenance != nil {
		t.provenance.close(discarded)
	}
	t.end(false)
}

// end follows an attempt, once the engine holds nothing.
func (t *Thread) end(committed bool) {
	if t.undo.inUse {
		t.undo.reset()
	}
	if t.limbo.held != nil {
		t.limbo.close(t.memory, committed)
	}
	if t.observer.End != nil {
		var lost Conflict
		if t.doomed() {
			lost = t.lost
		}
		t.observer.End(committed, lost)
	}
}

// order returns the Report.Order of the transaction that has just committed.
func (t *Thread) order() uint64 {
	order := 2 * t.engine.(Stamper).Stamp()
	if !t.tx.wrote {
		order++ // just after the last commit that it saw
	}
	return order
}

// afterFailure follows an attempt that did not commit. If the transaction must end, it returns the
// error. Otherwise it backs off, and returns the time at which the next attempt begins.
func (t *Thread) afterFailure(began time.Duration, report *Report) (next time.Duration, err error) {
	cause, failure, winner := t.lost.Cause, t.failure, t.winner
	if t.forgetFailure(); failure != nil {
		return untimed, failure
	}
	report.Aborts++
	ended := t.reading(report)
	if began != untimed {
		report.Wasted += ended - began
	}
	err = t.backOff(t.aborted(cause), winner)
	next = t.reading(report)
	if report.Paused += next - ended; err != nil {
		return untimed, err
	}
	report.Attempts++
	if t.bridge == nil { // an adapted STM may have begun its next attempt already
		t.announceEpoch()
	}
	return next, nil
}

// aborted records an abort and returns how long to back off.
func (t *Thread) aborted(cause Cause) time.Duration {
	t.aborts++
	t.abortsMu.Lock()
	if t.abortsByCause == nil {
		t.abortsByCause = map[Cause]uint64{}
	}
	t.abortsByCause[cause]++
	t.abortsMu.Unlock()
	if t.contender == nil {
		return 0
	}
	t.reportOpens()
	t.beforeManager()
	return t.contender.Abort()
}
