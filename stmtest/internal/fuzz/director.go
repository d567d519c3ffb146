package fuzz

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

const (
	// The director's switches distort waits and backoffs, and so might keep up a livelock that real threads
	// would not. So after mostSwitches it lets the goroutines run freely.
	mostSwitches = 300
	// An interjection counts as blocked after manyWaits or manySteps.
	manyWaits, manySteps = 16, 512
)

// A director is the [perform.Host] of one run on real goroutines.
//
//  1. It lets one goroutine run, and keeps the others parked.
//  2. At each step it switches to another by chance, and at each wait or restart nearly always.
//  3. If the running goroutine goes quiet, it may be blocked on a mutex or a channel of the engine's,
//     so the watcher (watcher.go) lets another run as well.
//
// The explorer has nothing like rule 3, which lets the director run any engine. If the watcher wrongly takes a
// goroutine for blocked, two goroutines run at once, which is a legal schedule too. So load can hide a fault,
// but never invent one.
type director struct {
	steps, moments, attempts atomic.Int64

	run *perform.Run
	// seed decides the switches. On average there is one switch in wordOdds words, and one in stepOdds steps
	// of the engine.
	seed               uint64
	wordOdds, stepOdds uint64
	yielder            *probe.Yielder

	// free says that a goroutine is now parked only if it calls Await.
	free, abandoned atomic.Bool
	live            atomic.Int32
	// interjecting counts the interjections under way. waited counts the steps since the latest interjection
	// began, and a round of a wait counts as many steps.
	interjecting, waited atomic.Int32
	changed              chan struct{} // wakes the watcher

	mu            sync.Mutex
	parked        []*parked
	switches      int
	interjections []interjection
}

type parked struct {
	wake  chan struct{}
	until func() bool // nil if it can go on at any time
}

// draw returns a number below n, by the SplitMix64 hash of the step, so that goroutines need share no generator.
func (d *director) draw(step int64, n uint64) uint64 {
	z := d.seed + uint64(step)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return (z ^ z>>31) % n
}

// start makes a parked goroutine, which calls f when it is first given its turn.
func (d *director) start(f func()) {
	p := &parked{wake: make(chan struct{})}
	d.parked = append(d.parked, p)
	d.spawn(func() { <-p.wake; f() }, true)
}

// spawn runs f on a new goroutine. If handsOver is set, the goroutine wakes a parked goroutine when it ends.
func (d *director) spawn(f func(), handsOver bool) {
	d.live.Add(1)
	go func() {
		returned := false
		defer func() {
			if p := recover(); p != nil {
				d.run.Failf(perform.Crash, "panic", "panic: %v%s", p, probe.PanicSite())
			} else if !returned {
				d.run.Failf(perform.Crash, "Goexit", "the engine called runtime.Goexit")
			}
			if d.steps.Add(1); d.live.Add(-1) == 0 || handsOver && !d.handOver(nil) {
				d.signal()
			}
		}()
		f()
		returned = true
	}()
}

func (d *director) signal() {
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// handOver wakes a parked goroutine that can go on, and reports whether there was one. If self is not nil,
// handOver parks self in that goroutine's place. If self awaits a condition, it is parked even if nobody was
// woken.
func (d *director) handOver(self *parked) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	var ready []int
	for i, p := range d.parked {
		if p.until == nil || d.abandoned.Load() || p.until() {
			ready = append(ready, i)
		}
	}
	if ready != nil {
		i := ready[d.draw(-d.steps.Add(1), uint64(len(ready)))]
		close(d.parked[i].wake)
		d.parked = slices.Delete(d.parked, i, i+1)
		if d.switches++; d.switches == mostSwitches {
			d.free.Store(true)
		}
	}
	if self != nil && (ready != nil || self.until != nil) {
		d.parked = append(d.parked, self)
		if d.signal(); d.abandoned.Load() {
			close(self.wake)
			d.parked = d.parked[:len(d.parked)-1]
		}
	}
	return ready != nil
}

// switchAway parks the caller, if another goroutine can take its turn.
func (d *director) switchAway() bool {
	self := &parked{wake: make(chan struct{})}
	if !d.handOver(self) {
		return false
	}
	<-self.wake
	return true
}

// step is a point at which the director switches one time in odds.
func (d *director) step(odds uint64) {
	switch step := d.steps.Add(1); {
	case d.abandoned.Load():
		d.linger()
	case d.interjecting.Load() > 0:
		d.interjectionWaits(1)
	case d.free.Load():
		// It mostly runs on, and sometimes stays away for a rival's whole transaction.
		if d.draw(step, 8) == 0 {
			d.yielder.Yield(1 << (d.draw(-step, 16) / 5))
		}
	case d.draw(step, odds) == 0:
		d.switchAway()
	}
}

// linger is called at each step of an abandoned run. If the ended context does not soon get the goroutine out
// of the engine, linger blocks the goroutine for good.
func (d *director) linger() {
	const grace = 20_000
	if runtime.Gosched(); d.attempts.Add(1) > grace {
		select {}
	}
}

// GiveWay is one round of a wait, or a backoff. It usually switches to another goroutine. Now and then the
// caller goes on instead, as when a timeout expires while the owner stands still.
func (d *director) GiveWay() {
	step := d.steps.Add(1)
	switch {
	case d.abandoned.Load():
		d.linger()
	case d.interjecting.Load() > 0:
		d.interjectionWaits(manySteps / manyWaits)
		runtime.Gosched()
	case d.free.Load():
		probe.Yield()
	case d.draw(step, 8) == 0 || d.switchAway():
	case d.draw(-step, 8) == 0: // what it waits for may be running, and need this processor
		runtime.Gosched()
	}
}

func (d *director) Step(int, bool) { d.step(d.wordOdds) }

func (d *director) Attempt(_, number int) {
	if d.steps.Add(1); number > 0 {
		d.attempts.Add(1)
		d.GiveWay()
	}
}

func (d *director) Await(_ int, done func() bool) bool {
	for !done() && !d.abandoned.Load() {
		self := &parked{make(chan struct{}), done}
		d.handOver(self)
		<-self.wake
	}
	return !d.abandoned.Load()
}

func (d *director) Begin(int) int64 { return d.moments.Add(1) }

func (d *director) End(_ int, began int64) (first, last int64) { return began, d.moments.Add(1) }

// An interjection stands for a goroutine that runs while its parent waits. Nobody is parked meanwhile. The
// channel gets true if the goroutine arrives, and false if it seems to be blocked. Only the first value
// counts.
type interjection chan bool

func (in interjection) end(arrived bool) {
	select {
	case in <- arrived:
	default:
	}
}

func (d *director) Interject(f func(arrived func())) bool {
	in := make(interjection, 1)
	d.mu.Lock()
	d.interjections = append(d.interjections, in)
	d.mu.Unlock()
	d.waited.Store(0)
	d.steps.Add(1)
	d.interjecting.Add(1)
	d.signal()
	defer d.interjecting.Add(-1)
	arrived := func() { in.end(true) }
	d.spawn(func() { defer arrived(); f(arrived) }, false)
	return !d.abandoned.Load() && <-in
}

func (d *director) interjectionWaits(steps int32) {
	if d.waited.Add(steps) > manySteps {
		d.endInterjections()
	}
}

func (d *director) endInterjections() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, in := range d.interjections {
		in.end(false)
	}
	d.interjections = nil
}

func (d *director) hasParked() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.parked) > 0
}

// abandon lets every goroutine go, once the run's context has ended.
func (d *director) abandon() {
	d.attempts.Store(0)
	d.abandoned.Store(true)
	d.endInterjections()
	for d.handOver(nil) {
	}
}
