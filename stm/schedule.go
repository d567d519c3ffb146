package stm

import "github.com/stmbench7-go/stmbench7/contention"

// A Scheduler decides the order in which a Memory's threads take their steps. It
// is the simplest kind of [Observer]; ordinary programs have none. Its methods are
// called on the goroutine that is about to act, and return when that goroutine may go on.
type Scheduler interface {
	// Goroutine identifies the caller by a small number, which becomes its Thread's ID.
	Goroutine() int
	// Step is [Observer.Step].
	Step(object any, write bool)
	// Pause stands for a wait, in place of real time. After a timed pause the
	// caller has something new to do in any case; after an untimed one, only if
	// what it last read has changed.
	Pause(timed bool)
}

// WithScheduler runs every thread of the Memory under s, in place of any Scheduler
// that an earlier option gave.
func WithScheduler(s Scheduler) Option { return func(o *options) { o.scheduler = s } }

// observeWith turns the scheduler into what it stands for.
func (o *options) observeWith(s Scheduler) {
	WithThreadIDs(s.Goroutine)(o)
	WithObserver(func(*Thread) Observer {
		return Observer{Step: s.Step, Pause: func(p Pause) bool {
			timed := p.Left != contention.UntilDone
			s.Pause(timed)
			return timed
		}}
	})(o)
}

// Point is a scheduling point before an access to shared memory that does not go
// through a [Word], [Pointer] or [Cell]. It must not be reached with a mutex held.
func (t *Thread) Point() { t.beforeStore(nil) }

// beforeLoad stays out of line so that the loads which call it can be inlined.
//
//go:noinline
func (t *Thread) beforeLoad(object any) { t.observer.Step(object, false) }

func (t *Thread) beforeStore(object any) {
	if points && t.stepped {
		t.observer.Step(object, true)
	}
}

// beforeManager precedes every call of the contender. All count as writes to one
// object, since any of them may use what the manager's contenders share.
func (t *Thread) beforeManager() {
	if points && t.stepped {
		t.observer.Step(t.memory, true)
	}
}
