package conformance

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/fuzz"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

func preemption(t *probe.T) string {
	raced := ""
	if t.Adapted {
		raced = "; " + race(t)
	}
	return fuzz.Long{Vars: 4, Transactions: 1000, Pace: fuzz.Shaken, Demand: stm.Opacity}.Run(t) + raced
}

// race runs the shortest transactions flat out on the library, on two goroutines. If the library calls no
// points, only a real interruption can open a window between two of its instructions. So the goroutines must
// spend most of their time inside the library.
func race(t *probe.T) string {
	each := t.Scaled(100_000, 1000)
	return probe.Count(raceWriters(t, each)+raceReader(t, each)) + " raced directly"
}

// raceWriters gives each writer some attempts, and returns how many committed.
func raceWriters(t *probe.T, each int) int {
	t.Doing("two writers each set their variable to one more than the higher, directly and with no pause")
	a := inLibrary(t, 2)
	var commits atomic.Int64
	t.Parallel(2, func(writer int) {
		attempts, committed := 0, int64(0)
		body := func(at perform.Accessor) error {
			attempts++
			next := max(at.Get(x), at.Get(y)) + 1
			if at.Set(writer, next); t.Traits.Isolation == stm.SnapshotIsolation { // which only a write in common makes conflict
				at.Set(1-writer, next)
			}
			return nil
		}
		for ; attempts < each; committed++ {
			t.Must(try(t, a, probe.Update, body))
		}
		commits.Add(committed)
	})
	if higher := slices.Max(valuesOf(t, a)); higher != commits.Load() {
		t.Failf("the higher is %s after %s commits, so two of them missed each other", probe.Count(higher), probe.Count(commits.Load()))
	}
	return int(commits.Load())
}

// raceReader keeps a reader inside Load for as much of the time as it can. The writer's commits are far enough
// apart to leave the reader there, yet so close that a commit falls within any interruption of the reader.
// raceReader returns the number of commits.
func raceReader(t *probe.T, each int) (commits int) {
	const loads, gap = 128, 3 * time.Microsecond
	t.Doing("a writer adds one to both x and y, directly, while a reader loads y and then x, again and again")
	a := inLibrary(t, 2)
	var over atomic.Bool
	written := t.Go(func() {
		defer over.Store(true)
		body := func(at perform.Accessor) error {
			at.Edit(x, perform.Increment)
			at.Edit(y, perform.Increment)
			return nil
		}
		for ; commits < each && !over.Load(); commits++ {
			t.Must(try(t, a, probe.Update, body))
			for began := time.Now(); time.Since(began) < gap; {
			}
		}
	})
	var first, last int64
	body := func(at perform.Accessor) error {
		first = at.Get(y)
		last = first
		for n := 0; n < loads && last == first; n++ {
			last = at.Get(x)
		}
		if last != first && !t.Traits.Isolation.AllowsZombies() {
			t.Failf("the reader saw y=%d and x=%d, though the adapter declares %s", first, last, t.Traits.Isolation)
		}
		return nil
	}
	for n := 0; n < each && !over.Load(); n++ {
		if t.Must(try(t, a, probe.Mode(n%2 == 0), body)); last != first {
			t.Failf("the reader committed with y=%d and x=%d, so it saw part of a commit", first, last)
		}
	}
	over.Store(true)
	t.Wait(written)
	return commits
}
