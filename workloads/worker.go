package workloads

import (
	"context"
	"errors"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/explain"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A cacheLinePad keeps what one worker writes away from what its neighbour in memory uses.
type cacheLinePad [128]byte

// A worker is one thread for one interval.
type worker struct {
	_          cacheLinePad
	client     Client
	grower     Grower // or nil
	dealer     *dealer
	background bool
	deadline   time.Duration // the interval's
	histograms *histogramSet
	hand       []card            // only run uses it
	report     stm.Report        // likewise
	started    time.Duration     // others read it only once the worker has ended
	recorder   *explain.Recorder // only run uses it; nil unless the run is explained

	// The host reads these while the worker runs. A stale value only moves an operation
	// into the next sample. A worker in the background leaves the first two at zero.
	succeeded, failed atomic.Uint64
	grown             atomic.Int64
	running           atomic.Int32 // one more than the index of the operation in flight, or 0

	// mu guards the rest. It is contended only when an interval is summed up
	// without waiting for a worker that is stuck in a transaction.
	mu           sync.Mutex
	tallies      []tally // by operation
	latencies    []latency
	log          *logWriter    // nil without a replay
	began        time.Duration // when the operation in flight did, as near as is known
	ended        time.Duration // when the worker did; 0 until then
	fault        *fault
	bodyPanicked bool
	_            cacheLinePad
}

// A tally is what has become of one operation, or of several.
type tally struct {
	record.Counts
	aborts                uint64
	maxAttempts           int
	total, wasted, paused time.Duration
	slowest, oldest       time.Duration // of the finished ones, and of the unfinished
	// starving is the longest that one with many aborts had been losing, of those in flight at the end.
	starving time.Duration
}

// starvingAborts is how many aborts in a row it takes before an operation can be
// called starved. A long one that lost once or twice is only unlucky.
const starvingAborts = 10

func (t *tally) attempted(r *stm.Report, took time.Duration) {
	t.total += took
	t.maxAttempts = max(t.maxAttempts, r.Attempts)
	t.aborts += uint64(r.Aborts)
	t.wasted += r.Wasted
	t.paused += r.Paused
}

func (t *tally) cutShort(r *stm.Report, age time.Duration) {
	t.attempted(r, age)
	t.Unfinished++
	t.oldest = max(t.oldest, age)
	t.inFlightAtEnd(r)
}

// inFlightAtEnd is for an operation that was running when the time was up, or was cancelled.
func (t *tally) inFlightAtEnd(r *stm.Report) {
	if r.Aborts >= starvingAborts {
		t.starving = max(t.starving, r.Wasted+r.Paused)
	}
}

func (t *tally) merge(o tally) {
	t.Succeeded += o.Succeeded
	t.Failed += o.Failed
	t.Unfinished += o.Unfinished
	t.attempted(&stm.Report{Attempts: o.maxAttempts, Wasted: o.wasted, Paused: o.paused}, o.total)
	t.aborts += o.aborts
	t.slowest, t.oldest, t.starving = max(t.slowest, o.slowest), max(t.oldest, o.oldest), max(t.starving, o.starving)
}

// latencyBatch is how many latencies a worker collects before it adds them to its histograms.
const latencyBatch = 256

// run is the worker loop, for every engine and benchmark. It reads the clock once
// an operation, allocates nothing, and shares nothing between batches.
func (w *worker) run(ctx context.Context, iv *interval) *fault {
	mix := iv.dealer.mix
	if w.recorder != nil {
		ctx = w.recorder.Attach(ctx)
	}
	for began := w.started; !w.timeIsUp(iv, began); {
		hand := w.dealer.deal(w.hand)
		if len(hand) == 0 {
			return nil
		}
		began = iv.now()
		for _, c := range hand {
			w.running.Store(int32(c.op() + 1))
			if w.recorder != nil {
				w.recorder.Start(c.op())
			}
			if iv.labels != nil {
				pprof.SetGoroutineLabels(iv.labels[c.op()])
			}
			w.report.Attempts = 0
			result, err := w.client.Do(ctx, mix[c.op()].number, c.seed(), &w.report)
			var ended time.Duration
			if w.recorder != nil && err == nil {
				ended = w.recorder.Ended() - iv.origin
			} else {
				ended = iv.now()
			}
			switch {
			case err == nil && w.report.Attempts > 0:
			case err == nil:
				return &fault{record.StatusCrashed, record.FailureError, "the benchmark ran no transaction with stm.Observe(report), so its aborts cannot be counted"}
			case errors.Is(err, ErrInvalid):
				return &fault{record.StatusInvalid, record.FailureInvariant, err.Error()}
			case ctx.Err() != nil && errors.Is(err, ctx.Err()):
				w.cancelled(c, ended-began)
				return nil
			default:
				return &fault{record.StatusCrashed, record.FailureError, err.Error()}
			}
			last := w.timeIsUp(iv, ended)
			if w.finished(c, result, began, ended, last) {
				ended = iv.now()
			}
			if began = ended; last {
				break
			}
		}
	}
	iv.timeUp() // the timer may be late when every processor is busy
	return nil
}

// timeIsUp reads nothing shared before the deadline.
func (w *worker) timeIsUp(iv *interval, now time.Duration) bool {
	return now >= w.deadline && iv.dealtEnough()
}

// finished counts a committed operation, which is the worker's last if it ended after the time was up.
// It reports whether the counting took long enough to matter to the next operation's latency.
func (w *worker) finished(c card, result Result, began, ended time.Duration, last bool) (slow bool) {
	if w.grower != nil {
		if grown := int64(w.grower.Grown()); grown != w.grown.Load() {
			w.grown.Store(grown)
		}
	}
	w.mu.Lock()
	t, took := &w.tallies[c.op()], ended-began
	t.attempted(&w.report, took)
	t.slowest = max(t.slowest, took)
	if last {
		t.inFlightAtEnd(&w.report)
	}
	count, progress := &t.Succeeded, &w.succeeded
	if result.Failed {
		count, progress = &t.Failed, &w.failed
	}
	if *count++; !w.background {
		progress.Add(1)
	}
	w.began = ended
	if w.log != nil {
		w.log.add(c, result, w.report.Order)
	}
	w.latencies = append(w.latencies, newLatency(c.op(), took))
	if slow = len(w.latencies) == latencyBatch; slow {
		w.flush()
	}
	w.mu.Unlock()
	return slow
}

// flush needs mu.
func (w *worker) flush() {
	w.histograms.add(w.latencies)
	w.latencies = w.latencies[:0]
}

func (w *worker) cancelled(c card, age time.Duration) {
	if w.report.Attempts == 0 {
		return // it never began
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tallies[c.op()].cutShort(&w.report, age)
}

// work runs the loop, and survives whatever the engine does to its goroutine.
func (w *worker) work(iv *interval) {
	ctx := iv.running
	if w.background {
		ctx = iv.inBackground
	}
	w.started = iv.now()
	protect(func() *fault { return w.run(ctx, iv) }, func(f *fault) {
		if op := w.running.Load(); f != nil && op > 0 {
			f.cause = iv.dealer.mix[op-1].Name + ": " + f.cause
		}
		w.mu.Lock()
		w.fault, w.ended, w.bodyPanicked = f, max(1, iv.now()), f != nil && panickedInBody()
		w.mu.Unlock()
		if f != nil {
			iv.fail()
		}
		// The background runs for just as long as the mix is dealt.
		if w.background || iv.foreground.Dec() == 0 {
			if iv.drains && iv.now() < iv.deadline { // the replay's log is full
				iv.dealer.close()
			}
			iv.timeUp()
		}
		if iv.working.Dec() == 0 {
			close(iv.done)
		}
	})
}
