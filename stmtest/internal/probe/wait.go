package probe

import (
	"iter"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
)

const (
	// A Tick is that much of the process's own time, however long a busy machine makes it last.
	Tick = time.Millisecond
	// Patience is how many ticks may pass before something that takes microseconds
	// counts as never happening.
	Patience = 3000
)

// wakes is the loop of a wait that sleeps for a tick in each round. Whatever keeps the waiter from waking may
// also hold up what it waits for. So the loop ends only after both that many ticks of own time and that many
// rounds.
func wakes(ticks int) iter.Seq[int] {
	return func(yield func(int) bool) {
		clock, own := owntime.Start(Tick), 0
		for round := 0; min(round, own) < ticks && yield(round); round++ {
			own += clock.Tick()
		}
	}
}

// Within reports whether happened became true within some ticks.
func Within(ticks int, happened func() bool) bool {
	for range 4 { // most things need only a turn on this processor
		if happened() {
			return true
		}
		runtime.Gosched()
	}
	for range wakes(ticks) {
		if time.Sleep(Tick); happened() {
			return true
		}
	}
	return false
}

// Yield gives up the processor a random number of times, so that rivals fall out of step.
func Yield() {
	for range 1 + rand.IntN(16) {
		runtime.Gosched()
	}
}

// Closed reports whether done is closed, or closes within some ticks.
func Closed(done <-chan struct{}, ticks int) bool {
	select {
	case <-done:
		return true
	default:
		if ticks == 0 {
			return false
		}
	}
	timer := time.NewTicker(Tick)
	defer timer.Stop()
	for range wakes(ticks) {
		select {
		case <-done:
			return true
		case <-timer.C:
		}
	}
	return false
}

// Eventually reports whether done closes before the check would count as hung.
func (t *T) Eventually(done <-chan struct{}) bool {
	const parts = 10
	for range parts {
		if t.Progress(); Closed(done, Patience/parts) {
			return true
		}
	}
	return false
}

// A Rival runs while another transaction is paused in its body. An engine may make the rival wait for that
// transaction instead, so the pause is limited. Ending the pause too soon can hide a fault, but never invent
// one.
type Rival struct {
	// Blocked says that the rival had not finished when the pause ended.
	Blocked bool

	t     *T
	ticks int
	run   func()
	done  <-chan struct{}
}

// Rival prepares run, for a pause of at most some ticks.
func (t *T) Rival(ticks int, run func()) *Rival { return &Rival{t: t, ticks: ticks, run: run} }

// Interject starts the rival and pauses for it. Later calls do nothing.
func (r *Rival) Interject() {
	if r.Started() {
		return
	}
	started := make(chan struct{})
	r.done = r.t.Go(func() { close(started); r.run() })
	<-started
	r.Blocked = !r.Finished(r.ticks)
}

// Started reports whether Interject has been called.
func (r *Rival) Started() bool { return r.done != nil }

// Finished reports whether the rival has run to its end, or does within some ticks.
func (r *Rival) Finished(ticks int) bool { return r.Started() && Closed(r.done, ticks) }

// Wait returns once the rival has run.
func (r *Rival) Wait() {
	r.Interject()
	r.t.Wait(r.done)
}
