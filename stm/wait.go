package stm

import (
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
)

// longestNap bounds how late a parked thread sees the end of its wait.
const longestNap = time.Millisecond

// Await waits, by the Memory's wait policy, until done returns true. It unwinds
// if the context ends or a rival aborts the attempt first.
func (t *Thread) Await(done func() bool) {
	for round := 0; !done(); round++ {
		t.Poll()
		t.pause(round, contention.UntilDone)
	}
}

// awaitFor is Await with a limit. It pauses at least once.
func (t *Thread) awaitFor(limit time.Duration, done func() bool) {
	if limit == contention.UntilDone {
		t.Await(done)
		return
	}
	t.pauseFor(limit, func() bool {
		t.Poll()
		return done()
	})
}

// backOff waits before a restart, and returns the context's error if it ends.
// Even with no delay it pauses once, so that a rival without a core gets one.
func (t *Thread) backOff(delay time.Duration) error {
	if t.memory.settings.Wait != "" || t.explored {
		t.pauseFor(delay, func() bool { return t.ctx.Err() != nil })
	}
	return t.ctx.Err()
}

// pauseFor pauses until done, for a random time between half of limit and all
// of it. Without that jitter, two rivals could stay in step for ever.
func (t *Thread) pauseFor(limit time.Duration, done func() bool) {
	if limit <= 0 || t.explored {
		t.pause(0, 0)
		return
	}
	limit -= rand.N(limit/2 + 1)
	for round, start, left := 0, now(), limit; left > 0; round, left = round+1, limit-(now()-start) {
		if t.pause(round, left); done() {
			return
		}
	}
}

// pause gives up the processor once, as far as the policy does at all. round
// counts the earlier pauses of this wait, and left is the time that it has left.
func (t *Thread) pause(round int, left time.Duration) {
	if t.explored {
		t.scheduler.Pause(left != contention.UntilDone)
		return
	}
	switch t.memory.settings.Wait {
	case contention.Spin:
	case contention.Park:
		time.Sleep(max(min(time.Microsecond<<min(round, 10), longestNap, left), time.Microsecond))
	default:
		runtime.Gosched()
	}
}
