package stm

import (
	"context"
	"time"
)

var epoch = time.Now()

// now reads the monotonic clock alone, at half the price of time.Now.
func now() time.Duration { return time.Since(epoch) }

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

	timed := report != &unseen && !m.traits.InPlace
	var began time.Duration
	if timed {
		began = now()
	}
	for {
		report.Attempts++
		err := t.attempt(body)
		switch {
		case t.failure != nil:
			return t.failure
		case t.cause == "" && err != nil:
			return err
		case t.cause == "":
			report.Order = t.committed()
			return nil
		}
		report.Aborts++
		ended := now()
		err = t.backOff(t.aborted())
		if timed {
			report.Wasted += ended - began
			began = now()
			report.Paused += began - ended
		}
		if err != nil {
			return err
		}
		// An adapted STM may have begun its next attempt already.
		if _, adapted := t.engine.(foreign); m.recycles && !adapted {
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
	if t.checker != nil {
		t.checker.verify()
	}
	if err != nil {
		return err
	}
	if !t.memory.traits.InPlace {
		t.checkContext()
	}
	t.engine.Commit()
	committed = true
	return nil
}

func (t *Thread) begin() {
	t.cause, t.failure, t.wrote, t.spent = "", nil, false, 0
	if t.checker != nil {
		t.tx = new(Tx) // so that a Tx kept too long is never valid again
	}
	t.tx.open(t)
	inPlace := t.memory.traits.InPlace
	t.zeros.reset(!inPlace && t.checker == nil)
	if t.contender != nil {
		t.beforeManager()
		t.contender.Start(t.aborts > 0)
	}
	if !inPlace {
		t.activate()
	}
	t.engine.Begin(t.readOnly)
	if inPlace {
		// Begin may have blocked for a long time, behind a body that then failed.
		if t.memory.broken.Load() {
			t.Fail(ErrBroken)
		}
		t.checkContext()
	}
}

func (t *Thread) end(committed bool) {
	t.tx.shut()
	t.tx.thread = nil
	if t.checker != nil {
		t.checker.reset()
	}
	if !committed {
		t.rollBack()
	}
	if t.bin.shelves != nil {
		t.bin.close(t.memory, committed)
	}
}

func (t *Thread) rollBack() {
	if !t.memory.traits.InPlace {
		t.status.Store(t, t.number|uint64(Aborted))
	} else if t.wrote {
		t.memory.broken.Store(true) // before the locks go, so that the next holder sees it
	}
	t.engine.Abort()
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
	t.abortsByCause[t.cause]++
	t.abortsMu.Unlock()
	if t.contender == nil {
		return 0
	}
	t.beforeManager()
	return t.contender.Abort()
}

// leave ends the transaction, however it ended, and returns the thread.
func (t *Thread) leave() {
	if f, ok := t.engine.(foreign); ok {
		f.finish()
	}
	t.ctx, t.failure = nil, nil
	t.memory.threads.give(t)
}
