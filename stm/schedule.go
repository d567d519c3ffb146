package stm

// A Scheduler decides the order in which a Memory's threads take their steps.
// It is the hook behind the schedule explorer; ordinary programs have none.
// Its methods are called on the goroutine that is about to act, and return
// when that goroutine may go on.
type Scheduler interface {
	// Goroutine identifies the caller by a small number, which becomes its Thread's ID.
	Goroutine() int
	// Step precedes an access to shared memory. Two steps commute unless they
	// name the same object and one writes. The object is a pointer: to the word
	// accessed, or to the Memory for its contention manager. Nil may be anything.
	Step(object any, write bool)
	// Pause stands for a wait, in place of real time. After a timed pause the
	// caller has something new to do in any case; after an untimed one, only if
	// what it last read has changed.
	Pause(timed bool)
}

// WithScheduler runs every thread of the Memory under s.
func WithScheduler(s Scheduler) Option {
	return func(o *options) { o.scheduler = s }
}

// Point is a scheduling point before an access to shared memory that does not go
// through a [Word], [Pointer] or [Cell]. It must not be reached with a mutex held.
func (t *Thread) Point() { t.beforeStore(nil) }

// beforeLoad stays out of line so that the loads which call it can be inlined.
//
//go:noinline
func (t *Thread) beforeLoad(object any) { t.scheduler.Step(object, false) }

func (t *Thread) beforeStore(object any) {
	if points && t.explored {
		t.scheduler.Step(object, true)
	}
}

// beforeManager precedes every call of the contender. All count as writes to one
// object, since any of them may use what the manager's contenders share.
func (t *Thread) beforeManager() {
	if points && t.explored {
		t.scheduler.Step(t.memory, true)
	}
}
