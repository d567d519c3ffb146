package stm

import (
	"fmt"
	"reflect"
	"sync"
)

// Points let an adapted STM mark scheduling points inside its own code, so that the explorer and the
// stress checks can switch goroutines there. The adapter gets them from [Settings]. The pointer is nil
// unless a tool asks for points, and a call on a nil pointer costs only a test for nil. For example, a
// library precedes each load with a point:
//
//	points.Load(&v.lock)
//	before := v.lock.Load()
//
// Call the methods only on a goroutine that is inside one of the adapter's methods. A library that
// should not import this package can take the methods as an interface.
type Points struct {
	step  func(address any, write bool)
	pause func()
	// alone says that the tool runs one goroutine at a time, so that none may block.
	alone bool
}

// WithPoints gives an adapter [Points]. They call step before each access, with the arguments of
// [Observer.Step], and call pause in each round of a wait.
func WithPoints(step func(address any, write bool), pause func()) Option {
	return func(o *options) { o.points = &Points{step: step, pause: pause} }
}

// WithSerialPoints is [WithPoints] for a tool that runs one goroutine at a time. Only under such a
// tool does [Points.Sleep] wait.
func WithSerialPoints(step func(address any, write bool), pause func()) Option {
	return func(o *options) { o.points = &Points{step, pause, true} }
}

// Load precedes a load of shared memory. The address is a pointer to what is loaded, or
// nil for a step that may touch anything.
func (p *Points) Load(address any) {
	if p != nil {
		p.before(address, false)
	}
}

// Store precedes whatever may change shared memory: a store, an addition, a
// compare-and-swap or an unlock.
func (p *Points) Store(address any) {
	if p != nil {
		p.before(address, true)
	}
}

// Wait belongs in each round of a loop that waits for another goroutine.
func (p *Points) Wait() {
	if p != nil {
		p.pause()
	}
}

// Sleep precedes a wait on a channel or a condition variable, as in Retry. woken reports whether that
// wait would return without blocking.
//
// An explorer has suspended the goroutine that would end the wait, so blocking would hang the
// explorer. Under an explorer, Sleep therefore returns only once woken returns true. Under any other
// tool Sleep is just a scheduling point, and the library sleeps as it always does.
func (p *Points) Sleep(woken func() bool) {
	if p == nil {
		return
	}
	for p.step(nil, false); p.alone && !woken(); {
		p.pause()
	}
}

// Lock replaces mu.Lock for a mutex that is held across other points. An explorer may have suspended
// the mutex's holder, so blocking on the mutex would hang the explorer. Precede the unlock with
// Store(mu).
func (p *Points) Lock(mu interface {
	sync.Locker
	TryLock() bool
}) {
	if p == nil {
		mu.Lock()
		return
	}
	for p.Store(mu); !mu.TryLock(); p.Store(mu) {
		p.pause()
	}
}

func (p *Points) before(address any, write bool) {
	if address != nil && reflect.TypeOf(address).Kind() != reflect.Pointer {
		panic(fmt.Sprintf("stm: a point needs a pointer or nil, not a value of type %T", address))
	}
	p.step(address, write)
}
