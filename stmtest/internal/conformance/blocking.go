package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// Blocking, after Harris, Marlow, Peyton Jones and Herlihy, "Composable Memory Transactions".
// An STM may wake a waiter for nothing, and may even poll. It must never leave one asleep.

// A feature is one of an adapter's optional interfaces.
type feature string

const (
	retrying  feature = "stm.Retrier"
	selecting feature = "stm.Selector"
	outsiders feature = "stm.OutsideAccessor"
)

// needing skips the check unless the adapter has the features.
func needing(run func(*probe.T) string, features ...feature) func(*probe.T) string {
	return func(t *probe.T) string {
		l := t.Library()
		has := map[feature]bool{retrying: l.Retry != nil, selecting: l.Select != nil, outsiders: l.StoreOutside != nil}
		for _, f := range features {
			if !has[f] {
				t.Skipf("the adapter does not implement %s", f)
			}
		}
		return run(t)
	}
}

// A waiter is a transaction that retries until it is content.
type waiter struct {
	t       *probe.T
	retries atomic.Int64
	done    <-chan struct{}
}

func startWaiter(t *probe.T, a *libraryFixture, mode probe.Mode, body func(*waiter, libraryAttempt)) *waiter {
	w := &waiter{t: t}
	w.done = t.Go(func() { commit(t, a, mode, func(at accessor) { body(w, at.(libraryAttempt)) }) })
	return w
}

func (w *waiter) retryUnless(content bool, at libraryAttempt) {
	if !content {
		w.retries.Add(1)
		at.retry()
	}
}

// untilSet is the body of a waiter for v to be at least value.
func untilSet(v int, value int64) func(*waiter, libraryAttempt) {
	return func(w *waiter, at libraryAttempt) { w.retryUnless(at.get(v) >= value, at) }
}

// sleeps returns once the waiter has retried, and has had time to fall asleep.
func (w *waiter) sleeps() {
	probe.Within(probe.Patience, func() bool { return w.retries.Load() > 0 || probe.Closed(w.done, 0) })
	if probe.Closed(w.done, pause) {
		w.t.Failf("Run returned, though the attempt had retried and nothing had changed")
	}
}

// wakes requires that the waiter ends, now that it has what it waits for.
func (w *waiter) wakes() {
	if !w.t.Eventually(w.done) {
		w.t.Failf("the wake-up was lost: the waiter still sleeps, after %d retries", w.retries.Load())
	}
}

// A waker is a way to write a variable.
type waker struct {
	name  string
	write func(t *probe.T, a *libraryFixture, v int, value int64)
}

var (
	byCommit = waker{"a commit", func(t *probe.T, a *libraryFixture, v int, value int64) {
		commit(t, a, probe.Update, func(at accessor) { at.edit(v, func(int64) int64 { return value }) })
	}}
	fromOutside = waker{"an outside write", func(_ *probe.T, a *libraryFixture, v int, value int64) { outsider{a}.set(v, value) }}
)

// A longing is a body that retries until one of x, y and z is set. It calls last just before
// the retry that is to put it to sleep.
type longing struct {
	what string
	mode probe.Mode
	body func(w *waiter, at libraryAttempt, last func())
}

// wake sets each of the three in turn: between the waiter's reads and its retry, and once it sleeps.
// Nothing else may have changed afterwards.
func (k waker) wake(t *probe.T, l longing) {
	for _, v := range []int{x, y, z} {
		for _, when := range []string{"between its reads and its retry", "while it sleeps"} {
			t.Doing("a waiter in Run(readOnly %t) %s, and %s sets %s %s", bool(l.mode), l.what, k.name, history.VarName(v), when)
			a, early := newLibraryFixture(t, 4), when != "while it sleeps"
			writer, paused := t.Rival(pause, func() { k.write(t, a, v, 1) }), make(chan struct{})
			w := startWaiter(t, a, l.mode, func(w *waiter, at libraryAttempt) {
				l.body(w, at, func() {
					if early && !writer.Started() {
						writer.Interject()
						close(paused)
					}
				})
			})
			if early {
				t.Wait(paused)
			} else {
				w.sleeps()
			}
			writer.Wait()
			w.wakes()
			want := make([]int64, a.size())
			if want[v] = 1; !slices.Equal(valuesOf(t, a), want) {
				t.Failf("afterwards the variables hold %v, want %v: only an attempt that retried wrote any other", valuesOf(t, a), want)
			}
		}
	}
}

// scratch is a variable that only attempts which retry write.
const scratch = 3

func anySet(at libraryAttempt) bool { return at.get(x)+at.get(y)+at.get(z) > 0 }

var longings = []longing{
	{"reads x, y and z", probe.ReadOnly, func(w *waiter, at libraryAttempt, last func()) {
		content := anySet(at)
		last()
		w.retryUnless(content, at)
	}},
	{"reads x, y and z, and overwrites y and v3", probe.Update, func(w *waiter, at libraryAttempt, last func()) {
		if !anySet(at) {
			at.set(y, 5)
			at.edit(scratch, increment)
			last()
			w.retryUnless(false, at)
		}
	}},
}

func (k waker) check(t *probe.T) string {
	for _, l := range longings {
		k.wake(t, l)
	}

	t.Doing("four waiters sleep until x is 2, and %s sets it to 1 and then 2", k.name)
	a := newLibraryFixture(t, 2)
	var waiters []*waiter
	for range 4 {
		waiters = append(waiters, startWaiter(t, a, probe.Update, untilSet(x, 2)))
	}
	for value := range int64(2) {
		for _, w := range waiters {
			w.sleeps()
		}
		k.write(t, a, x, value+1)
	}
	polls := ""
	for _, w := range waiters {
		if w.wakes(); w.retries.Load() > 10 {
			polls = "; waiters poll, and do not sleep"
		}
	}

	t.Doing("a waiter sleeps until x is set and then until y is, and %s sets each", k.name)
	a = newLibraryFixture(t, 2)
	w := startWaiter(t, a, probe.Update, func(w *waiter, at libraryAttempt) { w.retryUnless(at.get(x) > 0 && at.get(y) > 0, at) })
	for _, v := range []int{x, y} {
		w.sleeps()
		k.write(t, a, v, 1)
	}
	w.wakes()

	shakenTurns, plainTurns := t.Scaled(1500, 100), t.Scaled(8000, 100)
	k.takeTurns(t, shakenTurns, shaken()...)
	k.takeTurns(t, plainTurns)
	return fmt.Sprintf("every waiter woke, also in %s turns of two goroutines%s", probe.Count(shakenTurns+plainTurns), polls)
}

// takeTurns aims writes at the moment inside the STM at which a waiter is falling asleep. The
// writer spins, since after a sleep of its own it would always come too late.
func (k waker) takeTurns(t *probe.T, turns int, opts ...stm.Option) {
	t.Doing("%s sets x again and again, each time just as a waiter for that value retries", k.name)
	a := newLibraryFixture(t, 1, opts...)
	var wanted atomic.Int64
	w := &waiter{t: t}
	w.done = t.Go(func() {
		for turn := range int64(turns) {
			commit(t, a, probe.Update, func(at accessor) {
				content := at.get(x) > turn
				wanted.Store(turn + 1)
				w.retryUnless(content, at.(libraryAttempt))
			})
		}
	})
	for turn := range int64(turns) {
		for spins := 0; spins < 2000 && wanted.Load() <= turn; spins++ {
		}
		if !probe.Within(probe.Patience*9/10, func() bool { return wanted.Load() > turn }) {
			t.Failf("the wake-up was lost in turn %s: the waiter still sleeps, though x is %d", probe.Count(turn), turn)
		}
		for range rand.IntN(1 << rand.IntN(10)) {
			wanted.Load()
		}
		k.write(t, a, x, turn+1)
	}
	w.wakes()
}

var outsideAccesses = []script{
	against(update(get(x), set(x)), outside(put(x, 1))),
	against(update(get(x), edit(y)), outside(put(x, 1)), outside(get(y))),
	against(readOnly(get(x), get(y)), outside(put(x, 1)), outside(put(y, 1))),
	against(update(get(x), get(y), edit(z)), outside(put(x, 1)), outside(put(y, 1))),
	against(update(edit(x), get(x), edit(x)), outside(get(x)), outside(put(x, 1))),
	against(failing(edit(x)), outside(get(x)), outside(put(x, 1))),
}

func outsideAccess(t *probe.T) string {
	detail := play(t, inLibrary, outsideAccesses, declared(t))
	// An outside write inside a commit is lost if it does not take the commit's lock.
	rounds := t.Scaled(1500, 50)
	for range rounds {
		cast := [][]program{{update(edit(x), edit(y)), update(edit(x))}, {outside(put(x, 1)), outside(get(x)), outside(put(x, 2))}}
		playAtOnce(t, inLibrary(t, 2, shaken()...), cast)
	}
	return fmt.Sprintf("%s; %s races", detail, probe.Count(rounds))
}

func abandonedWaiter(t *probe.T) string {
	const rounds = 24
	for _, e := range slices.Concat(exitByPanic[:1], exitByError) {
		t.Doing("a waiter for x is woken, and ends in %s", e.name)
		a, w := newLibraryFixture(t, 1), &waiter{t: t}
		w.done = e.suffer(t, a, probe.Update, func(at libraryAttempt) { untilSet(x, 1)(w, at) })
		w.sleeps()
		byCommit.write(t, a, x, 1)
		w.wakes()

		t.Doing("after a waiter for x was woken and ended in %s, %d commits write x", e.name, rounds)
		before, _ := countGoroutines(t)
		value := int64(2)
		for ; value < 2+rounds; value++ {
			byCommit.write(t, a, x, value)
		}
		requireNoGrowth(t, before, rounds/2, probe.Patience/6)

		t.Doing("after a waiter for x was woken and ended in %s, another waits for x", e.name)
		for range 4 {
			w := startWaiter(t, a, probe.Update, untilSet(x, value))
			w.sleeps()
			byCommit.write(t, a, x, value)
			w.wakes()
			value++
		}
	}
	return "later commits and waiters were not held up"
}
