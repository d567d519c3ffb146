package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
)

// A check is stalled while no transaction ends. In a huge check, an attempt that gets further than the
// attempts before it also counts as progress. This file tells a deadlock from a livelock, and both from slow
// work.

// An activity is what one thread has been doing.
type activity struct {
	aborts atomic.Uint64
	// reach counts the current attempt's advances. furthest is the highest reach of any attempt of this
	// transaction.
	reach    atomic.Int64
	furthest int64
	inside   atomic.Bool // a transaction has begun and not ended
}

// activities has the activity of each thread of every Memory that a check has opened.
type activities struct {
	mu      sync.Mutex
	threads []*activity
	causes  map[stm.Cause]uint64 // of the aborts since the stall began
}

func (t *T) observe(thread *stm.Thread) stm.Observer {
	a, all := new(activity), &t.activities
	all.mu.Lock()
	defer all.mu.Unlock()
	all.threads = append(all.threads, a)
	o := stm.Observer{
		Begin: func(bool) {
			if thread.Aborts() == 0 {
				a.furthest = 0
			}
			a.inside.Store(true)
		},
		End: func(_ bool, lost stm.Conflict) {
			if a.reach.Store(0); lost.Cause == "" {
				a.inside.Store(false)
				return
			}
			a.aborts.Inc()
			t.CountAbort(lost.Cause)
		},
	}
	if t.huge {
		o.Advance = func() {
			if reach := a.reach.Inc(); reach > a.furthest {
				a.furthest = reach
				t.Progress()
			}
		}
	}
	return o
}

// CountAbort notes an abort. Taking the lock would synchronize the check's threads with each other, so aborts
// are counted only during a stall.
func (t *T) CountAbort(cause stm.Cause) {
	if all := &t.activities; t.stalled.Load() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.causes[cause]++
	}
}

// A stall is a stretch with no progress.
type stall struct {
	// ticks is its length, and sleep the part in which nothing seemed to run.
	ticks, sleep int
	// aborts has each thread's count from when the stall was noticed.
	aborts map[*activity]uint64
}

func (t *T) noticeStall() map[*activity]uint64 {
	all, aborts := &t.activities, map[*activity]uint64{}
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, a := range all.threads {
		aborts[a] = a.aborts.Load()
	}
	all.causes = map[stm.Cause]uint64{}
	t.stalled.Store(true)
	return aborts
}

// watch waits for the outcome, and supplies an outcome if the check has stopped. A hang's report says where
// the goroutines are, so the check's context must not end before watch returns.
//
// These limits are all in own time:
//
//   - A stall of Patience is a hang. In a huge check, that holds only if every goroutine is asleep.
//   - A stall of half the Backstop is a hang if the transactions only abort and wait.
//   - With no Timeout, a stall of the whole Backstop leaves the check undecided.
//   - With no Timeout, a check that crawls is undecided too. Each report of progress earns a tick, and the
//     check may use a Backstop more than it has earned.
func (t *T) watch() Outcome {
	const (
		stride  = 10 // ticks between looks, so that looking costs next to no CPU time
		noticed = 10 * stride
	)
	look, clock := time.NewTicker(stride*Tick), owntime.Start(stride*Tick)
	defer look.Stop()
	var (
		deadline <-chan time.Time
		backstop = int(t.Backstop / Tick)
		seen     uint64
		s        stall
	)
	if t.Timeout > 0 {
		deadline = time.After(t.Timeout)
	}
	undecided := func(format string, args ...any) Outcome {
		return Outcome{Kind: Undecided, Detail: t.describe(fmt.Sprintf(format, args...))}
	}
	for {
		select {
		case o := <-t.outcome:
			return o
		case <-t.Ctx.Done():
			return undecided("%v", context.Cause(t.Ctx))
		case <-deadline:
			return undecided("out of time after %v", t.Timeout)
		case <-look.C:
		}
		if t.raced() {
			return Outcome{Kind: Failed}
		}
		passed, now := stride*clock.Tick(), t.progress.Load()
		if passed == 0 {
			continue
		}
		used := t.ticks.Add(int64(passed))
		if now != seen {
			if deadline == nil && used > int64(now)+int64(backstop) {
				return undecided("it is too slow to finish, and was stopped after %v of its own time; a timeout can allow it more", time.Duration(used)*Tick)
			}
			seen, s = now, stall{}
			t.stalled.Store(false)
			continue
		}
		if s.ticks += passed; s.ticks >= noticed && s.aborts == nil {
			s.aborts = t.noticeStall()
		}
		if t.huge && !owntime.Asleep() {
			s.sleep /= 2 // not 0: a timer may wake a waiter just as this one looks
		} else {
			s.sleep += stride
		}
		switch {
		case s.sleep >= Patience, s.ticks%(backstop/2) < passed && t.onlyAbortsAndWaits(s):
			return t.hung(s)
		case deadline == nil && s.ticks >= backstop:
			return undecided("it computed for %v and got no further; a timeout can allow it more%s", t.Backstop, t.Whereabouts())
		}
	}
}

// onlyAbortsAndWaits reports whether some transaction is running, and none may be at slow but
// honest work, such as a huge commit.
func (t *T) onlyAbortsAndWaits(s stall) bool {
	const manyAborts, samples = 3, 5
	running, standing, large := 0, 0, false
	t.activities.mu.Lock()
	for _, a := range t.activities.threads {
		if !a.inside.Load() {
			continue
		}
		if running++; a.aborts.Load()-s.aborts[a] < manyAborts {
			standing++
			large = large || a.reach.Load() > 0 || t.Traits.NoRollback
		}
	}
	t.activities.mu.Unlock()
	if running == 0 || !large && s.ticks >= Patience || standing == 0 {
		return running > 0
	}
	// A goroutine that waits in a loop is caught between two rounds now and then.
	waited := 0
	for range samples {
		waiting := 0
		for _, c := range t.Goroutines() {
			if c.Waiting {
				waiting += c.Count
			}
		}
		if waiting >= standing {
			waited++
		}
		time.Sleep(Tick)
	}
	return waited > samples/2
}

func (t *T) hung(s stall) Outcome {
	t.activities.mu.Lock()
	causes := maps.Clone(t.activities.causes)
	t.activities.mu.Unlock()
	cause, diagnosis := "deadlock", "a deadlock or an endless wait, with no abort meanwhile"
	if len(causes) > 0 {
		cause, diagnosis = "livelock", "a livelock, with "+Aborts(causes)+" meanwhile"
	}
	length := time.Duration(s.ticks) * Tick
	return Outcome{Kind: Failed, Cause: cause, Detail: t.describe(fmt.Sprintf("hung: no transaction ended in %v: %s%s", length, diagnosis, t.Whereabouts()))}
}

// Aborts gives counts by cause as "12 aborts (stale 10, killed 2)".
func Aborts(causes map[stm.Cause]uint64) string {
	var (
		total uint64
		each  []string
	)
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		total += causes[cause]
		each = append(each, fmt.Sprintf("%s %s", cause, Count(causes[cause])))
	}
	if total == 0 {
		return "no abort"
	}
	return fmt.Sprintf("%s aborts (%s)", Count(total), strings.Join(each, ", "))
}
