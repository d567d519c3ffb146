package faulty

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A waiter is a transaction that has retried. It stays registered until the transaction ends.
type waiter struct {
	wake, gone chan struct{}
	on         []*variable
	deadline   time.Time // of its first timed retry
	again      func()    // only a flaw uses it
}

func (*library) Retry(*attempt) error { return errRetry }

func (*library) RetryFor(a *attempt, limit time.Duration) error {
	a.limit = min(cmp.Or(a.limit, limit), limit)
	return errRetry
}

// sleep registers the waiter before it looks at the variables. A writer publishes before it looks for waiters.
// So at least one of the two sees the other, and no wake-up is lost.
func (l *library) sleep(ctx context.Context, w *waiter, a *attempt) error {
	if l.flaw == keptMutex {
		l.points.Store(&l.serial)
		l.serial.Unlock()
		defer l.points.Lock(&l.serial)
	}
	l.register(w, a.reads)
	if l.flaw != lostWakeUp && slices.ContainsFunc(a.reads, func(v *variable) bool { return !a.sees(l.lockOf(v)) }) {
		return nil
	}
	if l.flaw == deafSleeper {
		ctx = context.Background()
	}
	var expired <-chan time.Time
	if first := w.deadline.IsZero(); a.limit > 0 && (first || l.flaw != lostTimeout) {
		if first {
			w.deadline = time.Now().Add(a.limit)
		}
		expired = time.After(time.Until(w.deadline))
	}
	l.points.Sleep(func() bool { return len(w.wake) > 0 || ctx.Err() != nil })
	select {
	case <-w.wake:
	case <-ctx.Done():
	case <-expired:
		return stm.ErrTimeout
	}
	return nil
}

func (l *library) register(w *waiter, reads []*variable) {
	l.points.Store(&l.mu)
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.wake == nil {
		w.wake, w.gone = make(chan struct{}, 1), make(chan struct{})
	}
	for _, v := range reads {
		if !slices.Contains(v.waiters, w) {
			v.waiters, w.on = append(v.waiters, w), append(w.on, v)
		}
	}
}

// dismiss follows the end of the waiter's transaction.
func (l *library) dismiss(w *waiter, body func(*attempt) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if close(w.gone); l.flaw == rerunWaiter {
		w.again = func() { _, _ = l.once(new(attempt), body) }
	}
	for _, v := range w.on {
		if !l.wakersUnregister() {
			v.waiters = slices.DeleteFunc(v.waiters, func(other *waiter) bool { return other == w })
		}
	}
	w.on = nil
}

// wakersUnregister says that only a write takes the waiters off a variable.
func (l *library) wakersUnregister() bool { return l.flaw == lingeringWaiter || l.flaw == rerunWaiter }

func (l *library) wake(v *variable) {
	var again []func()
	defer func() { call(again) }()
	l.points.Store(&l.mu)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range v.waiters {
		if w.again != nil {
			again, w.again = append(again, w.again), nil
		}
		select {
		case w.wake <- struct{}{}:
		default:
			if l.flaw == staleWaiter {
				// It hands over every wake-up, to be sure that none is lost.
				go func() {
					select {
					case w.wake <- struct{}{}:
					case <-w.gone:
					}
				}()
			}
		}
	}
	if l.wakersUnregister() {
		v.waiters = nil
	}
}
