package stm

import "context"

// A Lease keeps one [Thread] for one goroutine, as a worker of a benchmark does for its whole run.
// Without a lease each transaction borrows a thread, which costs more than a small transaction does.
//
// A Lease is also a context, which wraps the context that it was made from. So a benchmark's code only
// passes its context on, and need not know about leases. A transaction finds the thread fastest if its
// context is the Lease itself. Any other goroutine may use the Lease as a context too, and then
// borrows a thread as usual.
type Lease struct {
	context.Context
	memory    *Memory // nil if the thread is hooked: each transaction must then go through runOnLoan
	goroutine int64

	// Only the lease's goroutine uses these fields.
	thread *Thread // nil once released
	brief  bool
}

// Lease lends the calling goroutine a thread until the goroutine calls [Lease.Release]. Meanwhile the
// thread counts as active. Lease panics inside a transaction, or if the goroutine has a lease already.
func (m *Memory) Lease(ctx context.Context) *Lease {
	t := m.threads.take(m)
	if t.lease != nil {
		panic("stm: the goroutine has a lease on this Memory already")
	}
	t.ctx, t.lease = ctx, &Lease{Context: ctx, goroutine: t.borrower.Load(), thread: t}
	if !t.hooked {
		t.lease.memory = m
	}
	return t.lease
}

// SetBrief lets transactions whose context is the lease skip two steps, each as costly as a small
// body. They do not read the clock as they start, so [Report.Wasted] leaves out the first attempt. And
// they check for cancellation only in a wait, at a restart, and every hundred or so accesses.
func (l *Lease) SetBrief(brief bool) { l.brief = brief }

// Release returns the thread. The lease's own goroutine calls it, once, outside any transaction.
func (l *Lease) Release() {
	t := l.thread
	l.thread, t.lease = nil, nil
	t.giveBack()
}

// runOnLoan runs a transaction under a loan, which is a lease for that one transaction.
func (m *Memory) runOnLoan(ctx context.Context, body func(*Tx) error, readOnly bool, opts []TxOption) error {
	t := m.threads.take(m)
	defer t.endLoan()
	t.ctx, t.loan.goroutine = ctx, t.borrower.Load()
	return m.run(&t.loan, body, readOnly, opts)
}

// endLoan follows the transaction, however that ended.
func (t *Thread) endLoan() {
	if t.bridge != nil {
		t.bridge.finish()
	}
	t.enter(betweenTransactions)
	if t.provenance != nil && len(t.provenance.made) > 0 {
		t.provenance.close(t.moment())
	}
	if t.doomed() || t.failure != nil {
		t.forgetFailure()
	}
	t.giveBack()
}

// giveBack ends a loan or a lease. After a loan, a leased thread goes back to its lease.
func (t *Thread) giveBack() {
	if t.lease != nil {
		t.ctx = t.lease.Context
		return
	}
	t.ctx = nil
	t.memory.threads.give(t)
}
