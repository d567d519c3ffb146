package workloads

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/explain"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// An interval is one stretch of running the mix: the warm-up, or an iteration.
type interval struct {
	mem *stm.Memory
	// dealer serves the workers that are not in the background.
	dealer *dealer
	// program is nil unless the benchmark is a Program, whose threads take no cards. completed counts the threads that
	// have run the program to its end.
	program    Program
	barrier    *barrier
	completed  atomic.Int32
	expected   int64 // Plan.Transactions
	workers    []*worker
	histograms []histogramSet
	account    *explain.Account // nil unless the run is explained
	// labels has the profiler's labels for each operation, or is nil.
	labels []context.Context
	// clock is the host's clock, and origin its time when the interval began.
	clock    func() time.Duration
	origin   time.Duration
	deadline time.Duration
	// lost ends when a worker crashes or the run's own context ends. running is derived from lost, and is the context
	// of the mix's transactions. inBackground is derived from running, and is the context of the transactions in the
	// background.
	inBackground, running, lost context.Context
	stopBackground, stop, fail  context.CancelFunc
	// drains says that the operations in flight at the deadline are left to finish.
	drains bool
	// least is how many operations must be dealt, even past the deadline.
	least int64
	// late is set at the deadline, so that a worker which skips most readings of the clock notices the deadline.
	late atomic.Bool
	// working counts the workers that have not ended, and foreground only those that also run the mix.
	working, foreground atomic.Int32
	done                chan struct{} // closed by the last worker to end

	// Only the host touches these fields. gaveUp is set once the host has stopped the workers for passing a limit.
	stall  stallWatch
	gaveUp *fault
}

// now is the time since the interval began, as the calling worker has it.
func (iv *interval) now() time.Duration { return iv.clock() - iv.origin }

// progress is the share of p that is done at the given time.
func (iv *interval) progress(p intervalPlan, now time.Duration) float64 {
	done := float64(now) / float64(iv.deadline)
	if iv.program != nil {
		done = max(done, float64(iv.finished())/float64(cmp.Or(iv.expected, math.MaxInt64)))
	} else if p.fixed {
		done = max(done, float64(iv.dealer.dealt())/float64(max(p.ops, 1)))
	} else if !iv.dealtEnough() {
		done = min(done, float64(iv.dealer.dealt())/float64(iv.least))
	}
	return min(done, 1)
}

func (iv *interval) dealtEnough() bool { return iv.dealer.dealt() >= iv.least }

// timeUp is called at the deadline by the host, and by each worker that stops for it.
func (iv *interval) timeUp() {
	if iv.late.Store(true); !iv.drains {
		iv.stop()
	} else if iv.dealtEnough() {
		iv.stopBackground()
	}
}

// giveUp stops the workers, and keeps the first reason.
func (iv *interval) giveUp(failure record.Failure, format string, after time.Duration) {
	if iv.gaveUp == nil {
		iv.gaveUp = &fault{record.StatusTimeout, failure, fmt.Sprintf(format, after.Round(time.Millisecond))}
		iv.stop()
	}
}

// giveUpIfOverdue ends a timed run whose operations are still not done long after its deadline.
func (iv *interval) giveUpIfOverdue(now, limit time.Duration) {
	if iv.drains && now-iv.deadline > limit {
		iv.giveUp(record.FailureDeadline, "by %v after the deadline", limit)
	}
}

// finished counts the finished operations of the mix.
func (iv *interval) finished() (n uint64) {
	for _, w := range iv.workers {
		succeeded, failed := w.progress()
		n += succeeded + failed
	}
	return n
}

// giveUpIfStalled ends the interval if no operation of the mix has finished for longer than limit.
func (iv *interval) giveUpIfStalled(now, limit time.Duration) {
	switch length := iv.stall.length(float64(iv.finished()), now); {
	case length <= limit:
	case iv.hasBackground() && !iv.drains:
		iv.giveUp(record.FailureStarved, "and then none for %v, while the threads in the background went on", length)
	default:
		iv.giveUp(record.FailureLivelock, "and then none for %v", length)
	}
}

func (iv *interval) hasBackground() bool { return iv.workers[len(iv.workers)-1].background }

// An intervalPlan says what an interval runs.
type intervalPlan struct {
	phase Phase
	// stream picks the sequence of operations. Each interval has a sequence of its own, so that what is measured does
	// not depend on how far the warm-up got.
	stream   uint64
	duration time.Duration // 0 for no limit
	// fixed says that the interval must get through ops operations.
	fixed bool
	ops   int64
}

const progressEvery = 200 * time.Millisecond

func (r *runner) newInterval(p intervalPlan) *interval {
	room := int64(math.MaxInt64)
	if r.config.SeqReplay {
		room = r.logRoom
	}
	quota := room
	if p.fixed {
		quota = p.ops
	}
	iv := &interval{
		mem:        r.mem,
		dealer:     r.newDealer(r.config.Seed, p.stream, quota),
		histograms: newHistogramSets(len(r.mix), min(r.config.Threads, runtime.GOMAXPROCS(0))),
		clock:      r.host.clock(),
		deadline:   math.MaxInt64,
		done:       make(chan struct{}),
		drains:     p.phase == PhaseMeasure && !p.fixed,
	}
	if iv.drains {
		iv.least = min(quota, leastOps(r.mix, r.config.Threads))
	}
	if p.duration > 0 {
		iv.deadline = p.duration
	}
	if r.plan.program {
		iv.program, iv.barrier, iv.expected = r.data.(Program), newBarrier(r.config.Threads, r.host.newGate), r.plan.Transactions
	}
	iv.account = r.newAccount()
	if r.options.ProfileLabels {
		for _, op := range r.mix {
			iv.labels = append(iv.labels, pprof.WithLabels(context.Background(), pprof.Labels("operation", op.Name)))
		}
	}
	// The last threads go to the background.
	foreground := r.config.Threads - backgroundThreads(r.mix)
	dealers := slices.Repeat([]*dealer{iv.dealer}, foreground)
	for i, op := range r.mix {
		if op.background() {
			dealers = append(dealers, slices.Repeat([]*dealer{newBackgroundDealer(r.mix, i, r.config.Seed, p.stream, room)}, op.Threads)...)
		}
	}
	for i := range r.config.Threads {
		w := &worker{
			background: i >= foreground, samples: r.samples(), deadline: iv.deadline,
			histograms: &iv.histograms[i%len(iv.histograms)], hand: dealers[i].newHand(r.handSize(dealers[i].limit)), kinds: newKinds(r.mix),
			tallies: make([]tally, len(r.mix)), gaps: gaps{estimated: make([]times, len(r.mix)), withWork: r.plan.program}, latencies: make([]latency, 0, latencyBatch),
		}
		if r.plan.program {
			w.thread = r.host.thread(r.newThread(r.mem, i, r.config.Threads, &w.report))
		} else {
			w.client = r.host.client(r.clients[i])
			w.grower, _ = r.clients[i].(Grower)
			w.noteGrowth()
		}
		if r.log != nil {
			w.log = &r.writers[i]
		}
		if iv.account != nil {
			w.recorder = iv.account.Recorders[i]
		}
		iv.workers = append(iv.workers, w)
	}
	iv.working.Store(int32(len(iv.workers)))
	iv.foreground.Store(int32(foreground))
	return iv
}

// samples reports whether workers may leave operations untimed. A virtual clock costs nothing to read.
func (r *runner) samples() bool {
	c := &r.config
	return r.plan.Brief && !c.Histograms && !c.Explain && c.SimulatedCores == 0
}

// handSize is how many operations a worker claims at once: enough to make claiming
// cheap, and too few to leave one worker with much to do while the others idle.
func (r *runner) handSize(limit int64) int64 {
	size := int64(r.plan.batch())
	if r.config.Job || anyLong(r.mix) {
		size = 1
	}
	return max(1, min(size, limit/int64(16*r.config.Threads)))
}

// A thread shuffles every deck from which it has a card. With a small batch, that shuffling would be a visible cost
// beside brief operations, so their batch is larger.
const defaultBatch, briefBatch = 256, 2048

func (p Plan) batch() int {
	most := defaultBatch
	if p.Brief {
		most = briefBatch
	}
	return min(max(cmp.Or(p.Batch, most), 1), most)
}

// runInterval runs the workers, and returns what they did even if there is a fault.
func (r *runner) runInterval(ctx context.Context, p intervalPlan) (measurement, *fault) {
	r.progress(p.phase, 0)
	iv := r.newInterval(p)
	iv.lost, iv.fail = context.WithCancel(ctx)
	defer iv.fail()
	iv.running, iv.stop = context.WithCancel(iv.lost)
	defer iv.stop()
	iv.inBackground, iv.stopBackground = context.WithCancel(iv.running)
	defer iv.stopBackground()

	m, f := r.host.run(ctx, r, iv, p)
	finished := int64(m.all.Succeeded + m.all.Failed)
	logFull := r.config.SeqReplay && iv.program == nil && slices.ContainsFunc(iv.workers, func(w *worker) bool {
		return w.hand.dealer.left.Load() == 0 && (w.background || !p.fixed && finished == r.logRoom)
	})
	dealt := max(p.ops, iv.least, finished+int64(m.all.Unfinished))
	workLeft, done := finished < dealt, fmt.Sprintf("%d of %d operations were done", finished, dealt)
	if iv.program != nil {
		workLeft, done = int(iv.completed.Load()) < len(iv.workers), fmt.Sprintf("the job was unfinished, with %d operations done", finished)
	}
	shortfall := func(failure record.Failure, when string) *fault {
		return &fault{record.StatusTimeout, failure, done + " " + when}
	}
	switch short := f == nil && workLeft && p.phase == PhaseMeasure; {
	case ctx.Err() != nil:
		f = stopped(ctx, p.phase)
	case short && iv.gaveUp != nil:
		f = shortfall(iv.gaveUp.failure, iv.gaveUp.cause)
	case short && logFull:
		f = shortfall(record.FailureDeadline, fmt.Sprintf("in %v, when the threads in the background had filled the replay's log", m.elapsed.Round(time.Millisecond)))
	case short:
		f = shortfall(record.FailureDeadline, fmt.Sprint("in ", p.duration))
	case logFull && !p.fixed && p.phase == PhaseMeasure:
		r.record.ReplayLogFull = true
	}
	return m, f
}

// measured calls work between the callbacks that mark the measured interval, and
// returns how far the meters moved.
func (r *runner) measured(p intervalPlan, work func()) meters {
	if p.phase == PhaseMeasure && r.options.OnStart != nil {
		r.options.OnStart()
	}
	before := r.readMeters()
	work()
	after := r.readMeters()
	if p.phase == PhaseMeasure && r.options.OnStop != nil {
		r.options.OnStop()
	}
	return after.since(before)
}
