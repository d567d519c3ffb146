package fuzz

import (
	"runtime"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/clock"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

const (
	// quiet is how long the running goroutine may take no step before it counts as blocked. For an interjection it is longQuiet.
	quiet, longQuiet = 25 * time.Microsecond, 300 * time.Microsecond
	// mostSpin is how long the watcher looks without sleeping.
	mostSpin = time.Millisecond
	// leastRounds is how often the watcher must have looked at a stalled run before the run counts as hung.
	leastRounds = 20
	// After mostAcquittals looks in a row have found no goroutine spinning, the watcher stops looking.
	mostAcquittals = 8
)

// waste is the time that an engine has cost a stage's runs by spinning.
type waste struct {
	// spun is the CPU time in which goroutines that spin in the engine kept the watcher off every processor.
	spun time.Duration
	// acquittals counts the times in a row that the watcher was kept off, but not by such goroutines.
	acquittals int
}

// A watcher is the check's own goroutine during a run. It lets another goroutine go when the running one is blocked, and notices a hang.
type watcher struct {
	*director
	t *probe.T
	*waste

	// The counts of steps and of ended transactions, with when each was last seen to change or was looked at.
	steps, progress int64
	stepped, ticked time.Duration

	own             *owntime.Clock // nil unless no transaction has ended for a tick
	stalled, rounds int
}

// watch returns once the goroutines have ended or the run has a fault. It returns false if, before that,
// no transaction ends for so many ticks.
func (w *watcher) watch(patience int) bool {
	var nap *time.Timer
	w.stepped, w.ticked, w.own, w.stalled = clock.Now(), clock.Now(), nil, 0
	for w.live.Load() > 0 && w.run.Faults.Load() == nil {
		now := clock.Now()
		if w.relieve(now) {
			continue
		}
		if now-w.ticked >= probe.Tick {
			if w.ticked = now; w.t.Ctx.Err() != nil {
				break
			}
			if w.tick(); w.stalled >= patience && w.rounds >= leastRounds {
				return false
			}
		}
		if now-w.stepped < mostSpin && w.stalled == 0 && (w.interjecting.Load() > 0 || w.hasParked()) {
			w.yield(now)
			continue
		}
		if nap == nil {
			nap = time.NewTimer(probe.Tick)
			defer nap.Stop()
		}
		select {
		case <-w.changed:
		case <-nap.C:
			nap.Reset(probe.Tick)
		}
	}
	w.noteProgress()
	return true
}

// yield gives up the processor, and notes any time that is lost to goroutines that spin in the engine. It
// looks at their stacks only if the process computed for a whole time slice during the yield. A yield that is
// slow only because the machine is busy takes no CPU time. Looking is slow, so it stops after mostAcquittals.
func (w *watcher) yield(now time.Duration) {
	const slice = 5 * time.Millisecond
	cpu := owntime.CPU()
	runtime.Gosched()
	if clock.Now()-now <= slice || w.acquittals >= mostAcquittals {
		return
	}
	switch took := min(clock.Now()-now, owntime.CPU()-cpu); {
	case took <= slice:
	case slices.ContainsFunc(w.t.Goroutines(), func(c probe.Crowd) bool { return c.Computing }):
		w.spun, w.acquittals = w.spun+took, 0
	default:
		w.acquittals++
	}
}

func (w *watcher) noteSteps(now time.Duration) {
	if latest := w.director.steps.Load(); latest != w.steps {
		w.steps, w.stepped = latest, now
	}
}

// relieve reports whether it has let a parked goroutine go.
func (w *watcher) relieve(now time.Duration) bool {
	w.noteSteps(now)
	still, interjecting := now-w.stepped, w.interjecting.Load() > 0
	if interjecting && still > longQuiet {
		w.endInterjections()
	}
	return (w.free.Load() || still > quiet && !interjecting) && w.handOver(nil)
}

func (w *watcher) noteProgress() (some bool) {
	latest := w.run.Progress()
	if latest == w.progress {
		return false
	}
	w.t.ProgressBy(latest - w.progress)
	w.progress, w.own, w.stalled, w.rounds = latest, nil, 0, 0
	return true
}

// tick counts the own time in which no transaction has ended.
func (w *watcher) tick() {
	switch {
	case w.noteProgress():
	case w.own == nil:
		w.own = owntime.Start(probe.Tick)
		w.attempts.Store(0)
	default:
		before := w.stalled
		w.stalled, w.rounds = w.stalled+w.own.Tick(), w.rounds+1
		w.t.ProgressBy(int64(w.stalled/100 - before/100)) // or the check's own watchdog would speak first
		// The process's time may have gone to other tests. After a turn in the scheduler's queue, the run has had its own.
		runtime.Gosched()
	}
}
