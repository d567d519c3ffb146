package stm

import (
	"fmt"
	"reflect"
	"sync"
)

// Points are the hook by which an adapted STM shows the steps inside its own code, so that
// the explorer and the stress checks can switch goroutines there. The adapter gets them
// from [Settings]. They are nil unless a tool asks, and then each call is a test for nil.
//
// Call them only on the goroutine that is in one of the adapter's methods.
type Points struct {
	step  func(address any, write bool)
	pause func()
	// alone says that the tool runs one goroutine at a time, so that none may block.
	alone bool
}

// WithPoints gives an adapter [Points] that call step, as for [Observer.Step], and
// pause, for each round of a wait.
func WithPoints(step func(address any, write bool), pause func()) Option {
	return func(o *options) { o.points = &Points{step: step, pause: pause} }
}

// WithSerialPoints is [WithPoints] for a tool that runs one goroutine at a time, under which [Points.Sleep] waits.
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

// Sleep precedes a wait on a channel or a condition variable, as in Retry. Blocking there would stop an explorer, which
// has suspended the waker. So under an explorer Sleep returns only once woken reports that the wait will not block.
// Under any other tool it is just a point, and the library sleeps as it always does.
func (p *Points) Sleep(woken func() bool) {
	if p == nil {
		return
	}
	for p.step(nil, false); p.alone && !woken(); {
		p.pause()
	}
}

// Lock is mu.Lock for a mutex that is held across other points. Blocking on it would stop
// an explorer, which has suspended its holder. Precede the unlock with Store(mu).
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
