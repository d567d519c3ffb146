package workloads

import (
	"context"
	"errors"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/release"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/explain"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A cacheLinePad keeps what one worker writes away from what its neighbour in memory uses.
type cacheLinePad [128]byte

// A worker is one thread for one interval.
type worker struct {
	_          cacheLinePad
	client     Client  // nil in a program
	thread     *Thread // nil unless in a program
	grower     Grower  // or nil
	background bool
	samples    bool          // it may leave operations untimed
	deadline   time.Duration // the interval's deadline
	histograms *histogramSet
	started    time.Duration // others read it only once the worker has ended

	// Only run uses these.
	hand      hand
	report    stm.Report
	recorder  *explain.Recorder // nil unless the run is explained
	log       *logWriter        // nil without a replay
	now       time.Duration     // the latest reading of the clock
	untimed   bool              // an untimed operation has finished since that reading
	justEnded bool              // that reading is so recent that it can serve as the next operation's start

	// The host reads these while the worker runs. A stale value only moves an operation into the next sample.
	kinds   []kind // by operation
	grown   atomic.Int64
	running release.Uint64 // one more than the index of the operation in flight, or 0

	// mu guards the rest. It is contended only when an interval is summed up
	// without waiting for a worker that is stuck in a transaction.
	mu           sync.Mutex
	tallies      []tally // by operation, without the counts that kinds has
	gaps         gaps
	latencies    []latency
	began        time.Duration // when the operation in flight began, as near as is known
	ended        time.Duration // when the worker ended; 0 until then
	atBarriers   time.Duration
	fault        *fault
	bodyPanicked bool
	_            cacheLinePad
}

// A kind has a worker's counters for one kind of operation. An untimed operation needs no other counter.
type kind struct {
	succeeded, failed release.Uint64
	number            int // its index in the plan
	stride
}

// newKinds pads the slice at both ends, which keeps other workers' counters off its cache lines.
func newKinds(mix []Operation) []kind {
	const room = 3
	kinds := make([]kind, room+len(mix)+room)[room:][:len(mix)]
	for i, op := range mix {
		kinds[i].number = op.number
	}
	return kinds
}

// progress counts the finished operations of the mix, and so is zero for a worker in the background.
func (w *worker) progress() (succeeded, failed uint64) {
	for i := 0; i < len(w.kinds) && !w.background; i++ {
		succeeded, failed = succeeded+w.kinds[i].succeeded.Load(), failed+w.kinds[i].failed.Load()
	}
	return succeeded, failed
}

// latencyBatch is how many latencies a worker collects before it adds them to its histograms.
const latencyBatch = 256

// run is the worker loop, for every engine and benchmark. It allocates nothing, and touches the shared dealer only
// when its hand is empty. It reads the clock once for each operation, or less often if it samples.
func (w *worker) run(ctx context.Context, iv *interval) *fault {
	if w.recorder != nil {
		ctx = w.recorder.Attach(ctx)
	}
	lease := iv.mem.Lease(ctx)
	defer lease.Release()
	if w.thread != nil {
		return w.runProgram(lease, iv)
	}
	for w.now = w.started; !w.timeIsUp(iv); {
		cards := w.hand.draw()
		if len(cards) == 0 {
			return nil
		}
		w.justEnded = false
		for _, c := range cards {
			k := &w.kinds[c.op()]
			timed := k.skip == 0 || iv.late.Load()
			lease.SetBrief(!timed)
			w.running.Store(uint64(c.op() + 1))
			w.report.Attempts = 0
			if timed || iv.labels != nil {
				w.starting(iv, c.op(), timed)
			}
			result, err := w.client.Do(lease, k.number, c.seed(), &w.report)
			if err != nil || w.report.Attempts == 0 {
				return w.stopped(ctx, c, err, iv.now())
			}
			if result.Failed {
				k.failed.Inc()
			} else {
				k.succeeded.Inc()
			}
			if w.log != nil {
				w.log.add(c, result, w.report.Order)
			}
			if !timed {
				if k.skip, w.untimed, w.justEnded = k.skip-1, true, false; w.report.Aborts == 0 {
					continue
				}
			}
			if w.finished(iv, c.op(), timed) {
				break
			}
		}
	}
	iv.timeUp() // the timer may be late when every processor is busy
	return nil
}

// starting is called before an operation that is timed or profiled.
func (w *worker) starting(iv *interval, op int, timed bool) {
	if timed && !w.justEnded {
		w.setClock(iv.now())
	}
	if w.recorder != nil {
		w.recorder.Start(op)
	}
	if iv.labels != nil {
		pprof.SetGoroutineLabels(iv.labels[op])
	}
}

// setClock notes a reading of the clock, which ends a gap if there is one.
func (w *worker) setClock(now time.Duration) {
	if w.untimed {
		w.mu.Lock()
		w.gaps.add(now - w.now)
		w.mu.Unlock()
	}
	w.now, w.untimed = now, false
}

// timeIsUp reads nothing shared before the deadline.
func (w *worker) timeIsUp(iv *interval) bool { return w.now >= w.deadline && iv.dealtEnough() }

// finished records a committed operation that was timed or had aborts, and reports whether it was the worker's last.
func (w *worker) finished(iv *interval, op int, timed bool) (last bool) {
	began := w.now
	if w.recorder != nil {
		w.setClock(w.recorder.Ended() - iv.origin)
	} else {
		w.setClock(iv.now())
	}
	last = w.timeIsUp(iv)
	w.noteGrowth()

	w.mu.Lock()
	defer w.mu.Unlock()
	t := &w.tallies[op]
	if t.attempted(&w.report); last {
		t.inFlightAtEnd(&w.report)
	}
	if w.began = w.now; timed {
		w.addLatency(op, w.now-began)
	}
	if w.justEnded = len(w.latencies) < latencyBatch; !w.justEnded {
		w.flush()
	}
	return last
}

// addLatency records a timed operation. The caller must hold mu.
func (w *worker) addLatency(op int, took time.Duration) {
	t, k := &w.tallies[op], &w.kinds[op]
	own, weight := timesOf(&w.report, took), k.weight()
	t.add(own)
	t.timed, t.slowest = t.timed+1, max(t.slowest, took)
	w.gaps.estimated[op].add(own.scaled(float64(weight - 1)))
	w.latencies = append(w.latencies, newLatency(op, weight, took))
	k.restart(w.now, w.samples && t.timed >= firstTimed)
}

func (w *worker) noteGrowth() {
	if w.grower != nil {
		if grown := int64(w.grower.Grown()); grown != w.grown.Load() {
			w.grown.Store(grown)
		}
	}
}

// flush moves the collected latencies into the histograms. The caller must hold mu.
func (w *worker) flush() {
	w.histograms.add(w.latencies)
	w.latencies = w.latencies[:0]
}

// stopped says why an operation did not commit as it should. It returns nil if ctx cancelled the operation.
func (w *worker) stopped(ctx context.Context, c card, err error, now time.Duration) *fault {
	if err == nil {
		return &fault{record.StatusCrashed, record.FailureError, "the benchmark ran no transaction with stm.Observe(report), so its aborts cannot be counted"}
	}
	f := faultOfOperation(ctx, err)
	if f == nil {
		w.cancelled(c.op(), now)
	}
	return f
}

// faultOfOperation returns nil if err only says that ctx has ended.
func faultOfOperation(ctx context.Context, err error) *fault {
	switch {
	case errors.Is(err, ErrInvalid):
		return &fault{record.StatusInvalid, record.FailureInvariant, err.Error()}
	case ctx.Err() == nil || !errors.Is(err, ctx.Err()):
		return &fault{record.StatusCrashed, record.FailureError, err.Error()}
	}
	return nil
}

// cancelled counts the operation in flight as unfinished.
func (w *worker) cancelled(op int, now time.Duration) {
	if w.report.Attempts > 0 { // or it never began
		w.mu.Lock()
		defer w.mu.Unlock()
		w.tallies[op].cutShort(&w.report, now-w.now)
	}
}

// counted returns the worker's complete tallies. The caller must hold mu.
func (w *worker) counted() []tally {
	tallies := slices.Clone(w.tallies)
	for op := range tallies {
		tallies[op].Succeeded, tallies[op].Failed = w.kinds[op].succeeded.Load(), w.kinds[op].failed.Load()
	}
	w.gaps.complete(tallies)
	return tallies
}

// work runs the loop, and records the worker's end even if the engine panics or calls runtime.Goexit.
func (w *worker) work(iv *interval) {
	ctx := iv.running
	if w.background {
		ctx = iv.inBackground
	}
	w.started = iv.now()
	protect(func() *fault {
		defer w.noteGrowth()
		return w.run(ctx, iv)
	}, func(f *fault) {
		w.setClock(iv.now())
		if op := w.running.Load(); f != nil && op > 0 {
			f.cause = iv.dealer.mix[op-1].Name + ": " + f.cause
		}
		w.mu.Lock()
		w.fault, w.ended, w.bodyPanicked = f, max(1, w.now), f != nil && panickedInBody()
		w.mu.Unlock()
		if f != nil {
			iv.fail()
		}
		if iv.barrier != nil {
			iv.barrier.leave()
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
