package stm

import (
	"context"
	"time"
)

// run is the retry loop that every engine shares. Nothing here may let body
// escape, or each call would allocate its closure.
func (m *Memory) run(ctx context.Context, body func(*Tx) error, readOnly bool, opts []TxOption) error {
	var (
		locks  lockRequest
		unseen Report
		report = &unseen
	)
	for _, o := range opts {
		// The checker reads whole values, which the named locks need not cover.
		if o.locks.named && !m.checks {
			locks = lockRequest{locks.read | o.locks.read, locks.write | o.locks.write, true}
		}
		if o.report != nil {
			report = o.report
		}
	}
	*report = Report{}
	if err := ctx.Err(); err != nil {
		return err
	}

	t := m.threads.take(m)
	defer t.leave()
	t.ctx, t.readOnly, t.locks, t.aborts, t.budget = ctx, readOnly, locks, 0, firstBudget

	timed := report != &unseen && !m.traits.NoRollback || t.observer.Phase != nil
	var began time.Duration
	if timed {
		began = t.now()
	}
	for {
		report.Attempts++
		if t.observer.Phase != nil {
			t.changePhaseAt(PhaseBody, began)
		}
		err := t.attempt(body)
		switch {
		case t.failure != nil:
			return t.failure
		case t.lost.Cause == "" && err != nil:
			return err
		case t.lost.Cause == "":
			report.Order = t.committed()
			return nil
		}
		report.Aborts++
		var ended time.Duration
		if timed {
			ended = t.now()
		}
		err = t.backOff(t.aborted())
		if timed {
			report.Wasted += ended - began
			began = t.now()
			report.Paused += began - ended
		}
		if err != nil {
			return err
		}
		// An adapted STM may have begun its next attempt already.
		if m.recycles && t.bridge == nil {
			t.since.Store(m.threads.epoch.Load())
		}
	}
}

// attempt runs body once. When it returns or panics, the engine holds nothing.
func (t *Thread) attempt(body func(*Tx) error) error {
	committed := false
	defer func() {
		if t.doomed() {
			// Whatever a doomed body panics with, it has no say any more.
			// Other panics pass untouched, with their stack.
			_ = recover()
		}
		t.end(committed)
	}()

	t.begin()
	err := t.runBody(body)
	if t.doomed() {
		return nil
	}
	if t.observer.returned != nil {
		t.observer.returned()
	}
	if err != nil {
		return err
	}
	if !t.memory.traits.NoRollback {
		t.checkContext()
	}
	t.enter(PhaseCommit)
	t.engine.Commit()
	committed = true
	return nil
}

func (t *Thread) begin() {
	m := t.memory
	t.wrote, t.spent, t.reportedOpens = false, 0, 0
	if m.checks {
		t.tx = new(Tx) // so that a Tx kept too long is never valid again
	}
	t.tx.open(t)
	t.firstVersions.reset(!m.traits.WritesInPlace && !m.checks, m.collisions)
	if t.provenance != nil {
		t.provenance.began = t.moment()
	}
	if t.observer.Begin != nil {
		t.observer.Begin(t.readOnly)
	}
	if t.contender != nil {
		t.beforeManager()
		t.contender.Start(t.aborts > 0)
	}
	if !m.traits.NoRollback {
		t.activate()
	}
	t.engine.Begin(t.readOnly)
	if m.traits.NoRollback {
		// Begin may have blocked for a long time, behind a body that then failed.
		if m.broken.Load() {
			t.Fail(ErrBroken)
		}
		t.checkContext()
	}
}

func (t *Thread) end(committed bool) {
	t.tx.shut()
	t.tx.thread = nil
	if !committed {
		t.rollBack()
	}
	if t.undo.inUse {
		t.undo.reset()
	}
	if t.limbo.held != nil {
		t.limbo.close(t.memory, committed)
	}
	if t.observer.End != nil {
		if t.failure != nil {
			t.lost = Conflict{} // it does not count as an abort
		}
		t.observer.End(committed, t.lost)
	}
}

func (t *Thread) rollBack() {
	t.enter(PhaseRollback)
	if !t.memory.traits.NoRollback {
		t.status.Store(t, t.number|uint64(Aborted))
	} else if t.wrote {
		t.memory.broken.Store(true) // before the locks go, so that the next holder sees it
	}
	if t.undo.inUse {
		t.undo.restore(t)
	}
	t.engine.Abort()
	if t.provenance != nil {
		t.provenance.close(discarded)
	}
}

// committed records a commit and returns its Report.Order.
func (t *Thread) committed() uint64 {
	t.commits.Inc()
	if t.contender != nil {
		t.beforeManager()
		t.contender.Commit()
	}
	if !t.memory.settings.Stamps {
		return 0
	}
	order := 2 * t.engine.(Stamper).Stamp()
	if !t.wrote {
		order++ // just after the last commit that it saw
	}
	return order
}

// aborted records an abort and returns how long to back off.
func (t *Thread) aborted() time.Duration {
	t.aborts++
	t.abortsMu.Lock()
	if t.abortsByCause == nil {
		t.abortsByCause = map[Cause]uint64{}
	}
	t.abortsByCause[t.lost.Cause]++
	t.abortsMu.Unlock()
	t.lost = Conflict{}
	if t.contender == nil {
		return 0
	}
	t.reportOpens()
	t.beforeManager()
	return t.contender.Abort()
}

// leave ends the transaction, however it ended, and returns the thread.
func (t *Thread) leave() {
	if t.bridge != nil {
		t.bridge.finish()
	}
	t.enter(betweenTransactions)
	if t.provenance != nil && len(t.provenance.made) > 0 {
		t.provenance.close(t.moment())
	}
	if t.doomed() {
		t.failure, t.lost, t.winner = nil, Conflict{}, winner{}
	}
	t.ctx = nil
	t.memory.threads.give(t)
}
