package conformance

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// These races aim at the short windows inside Retry and inside an outside access. If a library calls no
// points, only a rival on another processor can get into those windows.

// A waker is a way to write a variable.
type waker struct {
	name  string
	write func(t *probe.T, f *perform.LibraryFixture, value int64)
}

var (
	byCommit = waker{"a commit", func(t *probe.T, f *perform.LibraryFixture, value int64) {
		commit(t, f, probe.Update, func(at perform.Accessor) { at.Edit(x, func(int64) int64 { return value }) })
	}}
	fromOutside = waker{"an outside write", func(_ *probe.T, f *perform.LibraryFixture, value int64) { f.Outside().Set(x, value) }}
)

// raceSleeper aims writes at the moment inside the STM at which a waiter is falling asleep. The
// writer spins, since after a sleep of its own it would always come too late.
func raceSleeper(k waker) func(*probe.T) string {
	return func(t *probe.T) string {
		t.Doing("%s sets x again and again, each time just as a waiter for that value retries", k.name)
		f, turns := inLibrary(t, 1), int64(t.Scaled(10_000, 100))
		var wanted atomic.Int64
		done := t.Go(func() {
			for turn := range turns {
				commit(t, f, probe.Update, func(at perform.Accessor) {
					content := at.Get(x) > turn
					if wanted.Store(turn + 1); !content {
						at.(perform.LibraryAttempt).Retry(0)
					}
				})
			}
		})
		// A waiter that polls between naps never falls asleep for good, so there is no moment to aim at. Each
		// turn would also take a whole nap. So the race ends early once most turns are that slow.
		const nap, manyNaps = probe.Tick / 2, 500
		for turn, naps := int64(0), 0; ; turn++ {
			woke, began := func() bool { return wanted.Load() > turn || probe.Closed(done, 0) }, time.Now()
			for spins := 0; spins < 2000 && wanted.Load() <= turn; spins++ {
			}
			if !probe.Within(probe.Patience*9/10, woke) {
				t.Blamef("lost wake-up", "a wake-up was lost in turn %s: the waiter still sleeps, though x is %d", probe.Count(turn), turn)
			}
			if time.Since(began) > nap {
				naps++
			}
			if turn == turns || naps > manyNaps && naps > int(turn/2) {
				k.write(t, f, turns)
				t.Wait(done)
				return probe.Count(turn) + " raced wake-ups"
			}
			for range rand.IntN(1 << rand.IntN(10)) {
				wanted.Load()
			}
			k.write(t, f, turn+1)
		}
	}
}

// raceOutsider has one goroutine commit flat out, while another accesses the same variables from outside.
func raceOutsider(t *probe.T) string {
	commits := int64(t.Scaled(50_000, 1000))
	beside := func(outsider func(at perform.Accessor, round int64)) {
		f := inLibrary(t, 2)
		// On a busy machine the two may seldom run at once. So the writer goes on, up to a limit,
		// until the outsider has often found that a commit came between two of its rounds.
		var made, overlaps atomic.Int64
		written := t.Go(func() {
			for n := int64(0); n < commits || n < 20*commits && overlaps.Load() < commits/5; n = made.Add(1) {
				commit(t, f, probe.Update, func(at perform.Accessor) { at.Edit(x, perform.Increment); at.Edit(y, perform.Increment) })
			}
		})
		// The outsider takes breaks, or its writes could keep the commits from ever getting through.
		for round, seen := int64(1), int64(0); !probe.Closed(written, 0); round++ {
			if latest := made.Load(); latest != seen {
				seen = latest
				overlaps.Add(1)
			}
			if outsider(f.Outside(), round); round%256 == 0 {
				t.StopIfOver()
				probe.Yield()
			}
		}
	}
	if t.Traits.Isolation != stm.Serializability { // which lets two reads go back in time
		t.Doing("a writer adds one to both x and y, again and again, while they are read from outside")
		beside(func(at perform.Accessor, round int64) {
			one := int(round % 2)
			if first, second := at.Get(one), at.Get(1-one); second < first {
				t.Blamef("torn outside reads", "one read gave %c=%d, and the next gave %c=%d from before that commit", "xy"[one], first, "yx"[one], second)
			}
		})
	}
	t.Doing("a writer adds one to x, again and again, while x is raised from outside")
	beside(func(at perform.Accessor, round int64) {
		if round%16 != 0 {
			return
		}
		if at.Set(x, round<<32); at.Get(x) < round<<32 {
			t.Blamef("lost update", "an outside write was lost: a commit that had read the value before it overwrote it")
		}
	})
	return fmt.Sprintf("at least %s raced commits", probe.Count(2*commits))
}
