package stm

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/clock"
)

// longestNap bounds how late a parked thread sees the end of its wait.
const longestNap = time.Millisecond

// shortestPause is the least that a round of waiting takes, with its reading of the clock.
const shortestPause = 20 * time.Nanosecond

// now reads the observer's clock, if it has one.
func (t *Thread) now() time.Duration {
	if t.observer.Now != nil {
		return t.observer.Now()
	}
	return clock.Now()
}

// jitter returns a random time between half of limit and all of it. Without jitter, two rivals could
// stay in step for ever.
func (t *Thread) jitter(limit time.Duration) time.Duration {
	if limit <= 0 || limit == contention.UntilDone {
		return limit
	}
	random := t.observer.Random
	if random == nil {
		random = rand.Int64N
	}
	return limit - time.Duration(random(int64(limit/2+1)))
}

// Await waits, by the Memory's wait policy, until done returns true. It unwinds
// if the context ends or a rival aborts the attempt first.
func (t *Thread) Await(done func() bool) { t.AwaitOn(Conflict{}, done) }

// AwaitOn is [Thread.Await] for an engine that knows what it waits for. An [Observer] can then get c
// from [Thread.Awaited]. AwaitOn does not consult the contention manager.
func (t *Thread) AwaitOn(c Conflict, done func() bool) { t.await(&c, contention.UntilDone, done) }

// AwaitFor is [Thread.Await] with a time limit, and reports whether done returned true.
func (t *Thread) AwaitFor(limit time.Duration, done func() bool) bool {
	return t.await(new(Conflict), limit, done)
}

func (t *Thread) await(c *Conflict, limit time.Duration, done func() bool) bool {
	if done() {
		return true
	}
	t.Poll()
	return t.wait(c, limit, done) || done()
}

// wait is pauseUntil inside an attempt.
func (t *Thread) wait(c *Conflict, limit time.Duration, done func() bool) bool {
	before := t.beginWait(c)
	ok := t.pauseUntil(limit, func() bool {
		if done() {
			return true
		}
		t.Poll()
		return false
	})
	t.enter(before)
	return ok
}

// backOff waits before a restart, and returns the context's error if it ends.
// Even with no delay it pauses once, so that a rival without a core gets one.
func (t *Thread) backOff(delay time.Duration, w winner) error {
	t.enter(PhaseBackoff)
	cancelled := func() bool { return t.ctx.Err() != nil }
	if t.memory.settings.Wait != "" || t.observer.Pause != nil {
		t.pauseUntil(t.jitter(delay), cancelled)
	}
	if w != (winner{}) && !w.ended(t) {
		t.pauseUntil(t.jitter(w.limit), func() bool { return cancelled() || w.ended(t) })
	}
	return t.ctx.Err()
}

// pauseUntil pauses at least once, and reports whether done returned true within limit.
func (t *Thread) pauseUntil(limit time.Duration, done func() bool) bool {
	if limit <= 0 {
		t.pause(Pause{})
		return false
	}
	timed := limit != contention.UntilDone
	var began, paused time.Duration
	if timed {
		began = t.now()
	}
	for round, left := 0, limit; ; round++ {
		p := Pause{round, left}
		expired := t.pause(p)
		if timed {
			// A clock may tick only once a millisecond, and a backoff of a microsecond must not wait
			// for the next tick. So the pauses' least lengths count as elapsed time too.
			paused += t.leastLength(p)
			left = limit - max(t.now()-began, paused)
			if expired || left <= 0 {
				return false
			}
		}
		if done() {
			return true
		}
	}
}

// leastLength is a time that p has surely taken, whatever the clock says.
func (t *Thread) leastLength(p Pause) time.Duration {
	switch {
	case t.observer.Pause != nil:
		return 0 // the observer owns time
	case t.memory.settings.Wait == contention.Park:
		return p.Nap()
	}
	return shortestPause
}

// pause waits for one round, in the way that the wait policy says.
func (t *Thread) pause(p Pause) (expired bool) {
	if t.observer.Pause != nil {
		return t.observer.Pause(p)
	}
	switch t.memory.settings.Wait {
	case contention.Spin:
	case contention.Park:
		time.Sleep(p.Nap())
	default:
		t.memory.yield()
	}
	return false
}

// LockMutex takes mu, blocking the goroutine whatever the wait policy is. An engine uses it in place
// of mu.Lock or mu.RLock, so that an [Observer] sees the wait. The wait cannot be cancelled.
func (t *Thread) LockMutex(mu *sync.RWMutex, exclusive bool) { t.LockClasses(0, mu, exclusive) }

// LockClasses is [Thread.LockMutex] for the mutex that guards the given classes. An [Observer] can
// then get the classes from [Thread.Awaited].
func (t *Thread) LockClasses(classes LockSet, mu *sync.RWMutex, exclusive bool) {
	if t.observer.Lock != nil {
		before := t.beginWait(overLock(classes, exclusive)) // the observer may be the one that waits
		t.observer.Lock(mu, exclusive)
		t.enter(before)
	}
	if !tryLock(mu, exclusive) {
		before := t.beginWait(overLock(classes, exclusive))
		lock(mu, exclusive)
		t.enter(before)
	}
}

func overLock(classes LockSet, exclusive bool) *Conflict {
	if exclusive {
		return &Conflict{Cause: "exclusive", Lock: classes}
	}
	return &Conflict{Cause: "shared", Lock: classes}
}

func tryLock(mu *sync.RWMutex, exclusive bool) bool {
	if exclusive {
		return mu.TryLock()
	}
	return mu.TryRLock()
}

func lock(mu *sync.RWMutex, exclusive bool) {
	if exclusive {
		mu.Lock()
	} else {
		mu.RLock()
	}
}

// UnlockMutex undoes [Thread.LockMutex].
func (t *Thread) UnlockMutex(mu *sync.RWMutex, exclusive bool) {
	if exclusive {
		mu.Unlock()
	} else {
		mu.RUnlock()
	}
	if t.observer.Unlock != nil {
		t.observer.Unlock(mu, exclusive)
	}
}
