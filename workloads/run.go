package workloads

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/explain"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Run builds the benchmark's data, runs c on it and verifies the outcome. It returns an error for a Config that
// [Resolve] refuses. Any later failure, even an engine's panic, is reported in the record's status.
//
// A panic gives [record.StatusCrashed]. But if an operation panicked and the data then proves to be damaged, the
// status is [record.StatusInvalid].
//
// When ctx ends, Run returns promptly with what was done: as [record.StatusTimeout] for a
// deadline, and otherwise as [record.StatusInterrupted]. A transaction that cannot be
// cancelled, such as one that holds a baseline's locks, is then left to end by itself.
func Run(ctx context.Context, c Config) (Record, error) { return Options{}.Run(ctx, c) }

// Resolve is like the function [Resolve], for a run with these options.
func (o Options) Resolve(c Config) (Config, error) {
	s, err := newSetup(c, o, new(Resolver))
	return s.config, err
}

// Run is like the function [Run], with these options.
func (o Options) Run(ctx context.Context, c Config) (Record, error) {
	r, err := newRunner(c, o)
	if err != nil {
		return Record{}, err
	}
	if c.MemLimit > 0 {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(c.MemLimit))
	}
	return r.run(ctx), nil
}

// A runner is one run. Only Run's goroutine touches record.
type runner struct {
	// done is the share of the current step that is done. Only the replay sets it above 0.
	done atomic.Float64 // first, for alignment on 32-bit machines

	setup
	host      host
	mem       *stm.Memory
	record    Record
	data      Data
	builtSize int         // the size that a Counter reported after the build
	clients   []Client    // by thread, unless the data is a Program
	log       *replayLog  // nil without a replay
	writers   []logWriter // by thread
	// logRoom is how many operations a dealer may deal under Config.SeqReplay.
	logRoom int64
	limits
	// grace is how long transactions get to end once the run has failed or been interrupted. It is short because the
	// lock baselines cannot cancel a body, and Ctrl-C must not wait for the body to finish.
	grace time.Duration
	// checkTook is the time on which checkLimit is based. It is the build's time at first, and then the first check's.
	// A job has no first check, so it uses the time of its build plus its run.
	checkTook time.Duration
}

func newRunner(c Config, o Options) (*runner, error) {
	s, err := newSetup(c, o, new(Resolver))
	if err != nil {
		return nil, err
	}
	c = s.config
	r := &runner{setup: s, record: s.newRecord(), logRoom: s.roomInLog(), grace: 250 * time.Millisecond}
	if err := r.startLog(); err != nil {
		return nil, err
	}
	if r.host = (thisMachine{s.pinned()}); s.model != nil {
		r.host = r.newSimulator(s.model)
	}
	options := r.host.options()
	if c.Explain {
		options = append(options, explain.Options(r.host.clock())...)
	}
	if r.log != nil {
		options = append(options, stm.WithStamps())
		r.writers = slices.Repeat([]logWriter{{log: r.log}}, c.Threads)
	}
	if r.mem, err = r.open(options...); err != nil {
		return nil, err
	}
	r.limits = r.newLimits(r.mem.Traits())
	return r, nil
}

func (r *runner) run(ctx context.Context) Record {
	rec := &r.record
	rec.Started = time.Now().Format(time.RFC3339)
	f := r.prepare(ctx)
	builtPeak := system.PeakRSS()
	var last measurement
	if f == nil && r.config.Warmup > 0 {
		last, f = r.runInterval(ctx, intervalPlan{phase: PhaseWarmup, duration: r.config.Warmup})
	}
	if f == nil {
		if last, f = r.measure(ctx); last.explanation != nil {
			last.explanation.export(&r.setup, last.elapsed)
		}
	}
	rec.Memory.PeakRSSBytes = max(builtPeak, r.peakWithoutLog()) // before the replay builds a second structure

	switch {
	case f == nil:
		f = r.verify(ctx)
	case r.config.Job || ctx.Err() != nil:
	case f.unfinished(): // the data can still be verified, and invalid outranks a timeout
		f = cmp.Or(r.verify(ctx), f)
	case f.failure == record.FailurePanic && last.engineIntact && !r.mem.Traits().NoRollback:
		// The operation was rolled back. It may have tripped over data that the engine had damaged.
		if _, damage := r.check(ctx, "after "+f.cause); damage != nil && damage.status == record.StatusInvalid {
			f = damage
		}
	}
	if f == nil && r.options.OnDrawing != nil {
		f = r.draw(ctx)
	}
	r.host.complete(rec, f)
	if f != nil {
		rec.Status, rec.Failure, rec.Cause = f.status, f.failure, f.cause
		return *rec
	}
	rec.Status = record.StatusOK
	showThroughput(rec)
	return *rec
}

// peakWithoutLog returns the peak resident size, less the replay's log. Subtracting the log's present size assumes
// that the peak was recent, which holds for a heap that the collector keeps cycling.
func (r *runner) peakWithoutLog() uint64 {
	peak := system.PeakRSS()
	if r.log != nil {
		logged := min(r.mem.Stats().Commits, uint64(len(r.log.entries)))
		peak -= min(peak, logged*uint64(entryBytes))
	}
	return peak
}

// prepare builds the data and the clients, and checks a mix's data.
func (r *runner) prepare(ctx context.Context) *fault {
	var took time.Duration
	if f := r.step(ctx, PhaseBuild, r.stall(1, 1), func(ctx context.Context) *fault {
		began := time.Now()
		data, err := r.plan.build(ctx, r.mem, r.config.Threads)
		r.data, took = data, time.Since(began)
		return faultOf(err, record.StatusCrashed, record.FailureError, "building")
	}); f != nil {
		return f
	}
	r.record.BuildS, r.checkTook = took.Seconds(), took

	began := time.Now()
	if r.config.Job {
		r.record.Memory.BuiltHeapBytes = collect()
	} else {
		found, f := r.check(ctx, "after the build")
		if f != nil {
			return f
		}
		r.record.Census.Start, r.record.Memory.BuiltHeapBytes, r.checkTook = found.census, found.heap, time.Since(began)
		r.builtSize = found.size
	}
	if r.plan.program {
		return nil
	}
	var f *fault
	protect(func() *fault {
		for range r.config.Threads {
			r.clients = append(r.clients, r.data.(Instance).NewClient())
		}
		return nil
	}, func(panicked *fault) { f = panicked })
	return f
}

// A finding is what a check learns of sound data.
type finding struct {
	outcome Outcome
	census  record.Census
	size    int
	heap    uint64
}

// checkLimit is how long a check may take. Without a limit, a lock that the engine never released would block the
// check for ever.
func (r *runner) checkLimit() time.Duration { return r.patience + 100*r.checkTook }

// check tests the invariants and the count of updates, and takes the census and the live heap.
func (r *runner) check(ctx context.Context, when string) (finding, *fault) {
	var found finding
	if f := r.step(ctx, PhaseCheck, r.checkLimit(), func(ctx context.Context) *fault {
		var err error
		if found.outcome, err = r.data.Check(ctx); err != nil {
			return faultOf(err, record.StatusInvalid, record.FailureInvariant, when)
		}
		if c, ok := r.data.(Counter); ok {
			found.census, found.size = c.Census()
		}
		found.heap = collect()
		return faultOf(checkOutcome(found.outcome), record.StatusCrashed, record.FailureError, "the benchmark's outcome")
	}); f != nil {
		return finding{}, f
	}
	return found, nil
}

func (r *runner) verify(ctx context.Context) *fault {
	rec := &r.record
	if r.config.Job && !rec.Simulated() {
		r.checkTook += time.Duration(rec.ElapsedS * float64(time.Second))
	}
	found, f := r.check(ctx, "after the run")
	if f != nil {
		return f
	}
	rec.Census.End, rec.Memory.LiveHeapBytes, rec.Verified = found.census, found.heap, record.VerifiedUpdates
	switch {
	case r.log == nil:
	case r.log.overflowed():
		// Only a program can outrun the log of a run that asked for the replay.
		rec.ReplayLogFull = rec.ReplayLogFull || r.config.SeqReplay
	default:
		var replayed bool
		if f := r.step(ctx, PhaseReplay, r.checkLimit()+r.longestOp, func(ctx context.Context) (f *fault) {
			replayed, f = r.replay(ctx)
			return f
		}); f != nil {
			return f
		}
		if replayed {
			rec.Verified = record.VerifiedReplay
		}
	}
	rec.Outcome = found.outcome
	return nil
}

func (r *runner) draw(ctx context.Context) *fault {
	var svg bytes.Buffer
	f := r.step(ctx, PhaseCheck, r.checkLimit(), func(ctx context.Context) *fault {
		return faultOf(r.data.(Drawer).Draw(ctx, &svg), record.StatusCrashed, record.FailureError, "drawing")
	})
	if f == nil {
		r.options.OnDrawing(svg.Bytes())
	}
	return f
}

// step runs work on a goroutine of its own, so that neither a panic nor a transaction that ignores its context can
// keep the run from ending. It gives up once work has made no headway for longer than limit. After a fault, work
// may still be running, so the caller must not read anything that work writes.
func (r *runner) step(ctx context.Context, phase Phase, limit time.Duration, work func(context.Context) *fault) *fault {
	r.done.Store(0)
	r.progress(phase, 0)
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan *fault, 1)
	go protect(func() *fault { return work(running) }, func(f *fault) { ended <- f })

	heart, stall := system.NewHeartbeat(), stallWatch{}
	for progress, beat := time.Tick(progressEvery), time.Tick(system.BeatEvery); ; {
		select {
		case f := <-ended:
			if f != nil && ctx.Err() != nil {
				return stopped(ctx, phase)
			} else if f != nil && f.failure == record.FailurePanic {
				f.cause = fmt.Sprintf("%s phase: %s", phase, f.cause)
			}
			return f
		case <-progress:
			r.progress(phase, r.done.Load())
		case <-beat:
			if heart.Beat(); stall.length(r.headway(phase), heart.Awake()) > limit {
				return &fault{record.StatusTimeout, record.FailureHang, fmt.Sprintf("the %s phase, with no other transaction running, was stuck for %v", phase, limit.Round(time.Second))}
			}
		case <-ctx.Done():
			select {
			case <-ended:
			case <-time.After(r.grace):
			}
			return stopped(ctx, phase)
		}
	}
}

// headway returns a number that changes while a step makes progress. A build's commits count as progress. A check's
// commits do not, since a check could follow damaged data in a circle.
func (r *runner) headway(phase Phase) float64 {
	if phase == PhaseBuild {
		return float64(r.mem.Stats().Commits)
	}
	return r.done.Load()
}

func (r *runner) progress(phase Phase, done float64) {
	if r.options.OnProgress != nil {
		r.options.OnProgress(phase, done)
	}
}
