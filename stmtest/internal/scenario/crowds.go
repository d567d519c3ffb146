package scenario

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A siege is short writers that move amounts between the two halves of some Vars.
type siege struct {
	t       *probe.T
	mem     probe.Memory
	vars    probe.Ints
	commits atomic.Int64
}

func (s *siege) write(ctx context.Context, random *rand.Rand) {
	for half := len(s.vars) / 2; ctx.Err() == nil; runtime.Gosched() {
		from, to := &s.vars[random.IntN(half)], &s.vars[half+random.IntN(half)]
		err := s.mem.Try(ctx, probe.Update, func(tx *stm.Tx) error {
			*from.Edit(tx)--
			*to.Edit(tx)++
			return nil
		})
		if err == nil {
			s.commits.Add(1)
		} else if !errors.Is(err, context.Canceled) {
			s.t.Must(err)
		}
	}
}

// admit pauses until a writer has begun and committed, or seems to be blocked. So the writers get their turn
// inside the long transaction on any machine. The more attempts the long transaction has lost, the less likely
// it is that the writers are blocked, so admit then waits longer.
func (s *siege) admit(attempt int64) {
	target := s.commits.Load() + siegeWriters + 1
	probe.Within(int(min(attempt, 40))*pause/4, func() bool { return s.commits.Load() >= target })
}

const (
	siegeWriters = 2
	// The long transaction counts as starved after fewAttempts, or after manyAttempts if the engine declares
	// StarvationFree.
	fewAttempts, manyAttempts = 20, 2000
)

func starvation(mode probe.Mode) func(*probe.T) string {
	return func(t *probe.T) string {
		const rounds = 3
		n := accesses(t, 50_000) &^ 1
		sizef(t, "%s reads, %d writers", probe.Count(n), siegeWriters)
		s := &siege{t: t, mem: t.Open(), vars: make(probe.Ints, n)}
		t.Doing("%v over %s Vars, against %d writers of two Vars each", mode, probe.Count(n), siegeWriters)
		s.mem.InChunks(probe.Update, n, func(tx *stm.Tx, i int) { s.vars[i].Set(tx, 0) })
		ctx, stop := context.WithCancel(t.Ctx)
		defer stop()
		writers := t.Go(func() {
			t.Parallel(siegeWriters, func(w int) { s.write(ctx, rand.New(rand.NewPCG(uint64(t.Seed), uint64(w)))) })
		})
		worst := int64(0)
		for range rounds {
			s.admit(1)
			worst = max(worst, s.endure(mode))
		}
		stop()
		t.Wait(writers)
		var sum int64
		for _, value := range s.mem.Values(s.vars) {
			sum += value
		}
		if sum != 0 {
			t.Failf("afterwards the Vars sum to %d, want 0", sum)
		}
		return fmt.Sprintf("committed %d times, by attempt %d at worst, among %s short commits", rounds, worst, probe.Count(s.commits.Load()))
	}
}

// endure runs the long transaction, and returns how many attempts it took.
func (s *siege) endure(mode probe.Mode) int64 {
	t, half, commitsBefore := s.t, len(s.vars)/2, s.commits.Load()
	limit := int64(fewAttempts)
	if t.Traits.StarvationFree {
		limit = manyAttempts
	}
	starved := func(how string) {
		t.Weakf(!t.Traits.StarvationFree, "it starves: %s while the writers committed %s times", how, probe.Count(s.commits.Load()-commitsBefore))
	}
	var (
		attempts, stretches atomic.Int64
		sum                 int64
	)
	done := t.Go(func() {
		s.mem.Commit(mode, func(tx *stm.Tx) {
			if attempts.Add(1) > limit {
				starved(fmt.Sprintf("it was aborted %s times in a row", probe.Count(limit)))
			}
			sum = 0
			for i := range s.vars {
				if i == half {
					s.admit(attempts.Load())
				}
				if i%1024 == 0 {
					stretches.Add(1)
				}
				if mode == probe.Update && i%64 == 0 {
					sum += *s.vars[i].Edit(tx)
				} else {
					sum += s.vars[i].Get(tx)
				}
			}
		})
		if sum != 0 {
			t.Failf("it committed with a sum of %d, though every commit keeps that at 0", sum)
		}
	})
	// It may also starve without aborting, behind a lock that favours the writers.
	for reached, commits := stretches.Load(), s.commits.Load(); !probe.Closed(done, 2*probe.Patience); {
		if now := stretches.Load(); now != reached {
			reached, commits = now, s.commits.Load()
		} else if s.commits.Load() > commits+10_000 {
			starved("it stood still")
		}
		if t.Ctx.Err() != nil {
			runtime.Goexit()
		}
	}
	return attempts.Load()
}

func manyReaders(t *probe.T) string {
	n := t.Scaled(1000, 200)
	t.Sizef("%s readers", probe.Count(n))
	t.Doing("%s readers each read x and pause, a writer increments x and y, and they read y", probe.Count(n))
	mem, vars := t.Open(), make(probe.Ints, 2)
	x, y := &vars[0], &vars[1]
	var inside atomic.Int64
	// The later half of the readers is released last. A writer that keeps track of only the first readers then
	// commits while the later readers are still paused.
	gates := [2]chan struct{}{make(chan struct{}), make(chan struct{})}
	readers := t.Go(func() {
		t.Parallel(n, func(int) {
			var (
				place      int64
				sawX, sawY int64
			)
			mem.Commit(probe.ReadOnly, func(tx *stm.Tx) {
				if sawX = x.Get(tx); place == 0 {
					place = inside.Add(1)
					t.Wait(gates[2*(place-1)/int64(n)])
				}
				if sawY = y.Get(tx); sawX != sawY && !t.Traits.Isolation.AllowsZombies() {
					t.Failf("reader number %d saw x=%d and y=%d, though the engine declares %s", place, sawX, sawY, t.Traits.Isolation)
				}
			})
			if sawX != sawY {
				t.Failf("reader number %d committed with x=%d and y=%d", place, sawX, sawY)
			}
		})
	})
	together := int64(0)
	for together < int64(n) && probe.Within(probe.Patience, func() bool { t.Progress(); return inside.Load() > together }) {
		together = inside.Load()
	}
	writer := t.Rival(pause, func() { mem.Commit(probe.Update, func(tx *stm.Tx) { *x.Edit(tx)++; *y.Edit(tx)++ }) })
	writer.Interject()
	close(gates[0])
	probe.Closed(t.Go(writer.Wait), pause)
	close(gates[1])
	t.Wait(readers)
	writer.Wait()
	mem.Expect(vars, probe.All(1))
	// One at a time is a global lock, which is slow but has no limit to run into.
	if together > 1 && together < int64(n) {
		t.Failf("only %d could read x at once, so the engine has a cap on readers or threads", together)
	}
	return fmt.Sprintf("%s inside at once", probe.Count(together))
}
