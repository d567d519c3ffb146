package reported

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A waiter stands for one sleep of a transaction that has retried.
type waiter struct {
	changed atomic.Bool
	signal  chan struct{} // has room for one, so that it keeps a signal that comes before the sleep
}

func (*library) Retry(*attempt) error { return errRetry }

func (*library) RetryFor(a *attempt, limit time.Duration) error {
	deadline, begun := a.deadlines[limit]
	if !begun {
		if a.deadlines == nil {
			a.deadlines = map[time.Duration]time.Time{}
		}
		deadline = time.Now().Add(limit)
		a.deadlines[limit] = deadline
	}
	if a.deadline.IsZero() || deadline.Before(a.deadline) {
		a.deadline = deadline
	}
	return errRetry
}

// sleep returns nil once a variable that the attempt read has been written. It registers before it
// looks at the variables, and a writer publishes before it looks for waiters, so one sees the other.
func (l *library) sleep(ctx context.Context, a *attempt) error {
	w := &waiter{signal: make(chan struct{}, 1)}
	if l.flaw == earlySignal {
		w.signal = make(chan struct{}) // like a condition variable, it reaches only a sleeper
	}
	reads := slices.DeleteFunc(a.journal, func(e entry) bool { return !e.read })
	l.register(w, reads)
	defer l.withdraw(w, reads)

	// The lock waits out a commit of which the attempt may have seen half.
	if err := l.lock(ctx); err != nil {
		return err
	}
	stale := slices.ContainsFunc(reads, func(e entry) bool { return l.load(&e.v.current) != e.seen })
	l.unlock()
	if l.points.Load(&w.changed); stale || w.changed.Load() {
		return nil
	}

	var expired <-chan time.Time
	if !a.deadline.IsZero() {
		timer := time.NewTimer(time.Until(a.deadline))
		defer timer.Stop()
		expired = timer.C
	}
	l.points.Store(&w.signal)
	select {
	case <-w.signal:
		return nil
	case <-expired:
		return stm.ErrTimeout
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *library) register(w *waiter, reads []entry) {
	l.points.Store(&l.mu)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range reads {
		e.v.waiters = append(e.v.waiters, w)
	}
}

func (l *library) withdraw(w *waiter, reads []entry) {
	l.points.Store(&l.mu)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range reads {
		if e.v.waiters = slices.DeleteFunc(e.v.waiters, func(other *waiter) bool { return other == w }); len(e.v.waiters) == 0 {
			e.v.waiters = nil
		}
	}
}

func (l *library) wake(written ...*variable) {
	if len(written) == 0 {
		return
	}
	var waiters []*waiter
	l.points.Load(&l.mu)
	l.mu.Lock()
	for _, v := range written {
		waiters = append(waiters, v.waiters...)
	}
	l.mu.Unlock()
	for _, w := range waiters {
		l.points.Store(&w.changed)
		w.changed.Store(true)
		l.points.Store(&w.signal)
		select {
		case w.signal <- struct{}{}:
		default:
		}
	}
}
