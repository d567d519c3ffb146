package workloads

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"go.uber.org/atomic"
)

// An interval is one stretch of running the mix: the warm-up, or an iteration.
type interval struct {
	dealer     *dealer
	workers    []*worker
	histograms []histogramSet
	start      time.Time
	deadline   time.Duration
	// stop cancels the workers' transactions. fail does too, and says that a worker has crashed.
	stop, fail context.CancelFunc
	working    atomic.Int32
	done       chan struct{} // closed by the last worker to end
}

func (iv *interval) now() time.Duration { return time.Since(iv.start) }

// A plan says what an interval runs.
type plan struct {
	phase Phase
	// stream picks the sequence, so that what is measured does not depend on how far the warm-up got.
	stream   int
	duration time.Duration // 0 for no limit
	ops      int64         // likewise
}

const progressEvery = 200 * time.Millisecond

func (r *runner) newInterval(p plan) *interval {
	limit := int64(math.MaxInt64)
	if p.ops > 0 {
		limit = p.ops
	} else if r.config.SeqReplay {
		limit = r.logRoom
	}
	iv := &interval{
		dealer:     newDealer(r.mix, r.config.Seed, p.stream, limit),
		histograms: newHistogramSets(len(r.mix), min(len(r.clients), runtime.GOMAXPROCS(0))),
		deadline:   math.MaxInt64,
		done:       make(chan struct{}),
	}
	if p.duration > 0 {
		iv.deadline = p.duration
	}
	for i, c := range r.clients {
		w := &worker{
			client: c, histograms: &iv.histograms[i%len(iv.histograms)], hand: make([]card, r.handSize(limit)),
			tallies: make([]tally, len(r.mix)), latencies: make([]latency, 0, latencyBatch),
		}
		w.grown.Store(int64(c.grown()))
		if r.logs != nil {
			w.log = &r.logs[i]
		}
		iv.workers = append(iv.workers, w)
	}
	iv.working.Store(int32(len(iv.workers)))
	return iv
}

// handSize is how many operations a worker claims at once: enough to make claiming
// cheap, and too few to leave one worker with much to do while the others idle.
func (r *runner) handSize(limit int64) int64 {
	size := int64(256)
	if r.config.Benchmark == OO7 {
		size = 8
	}
	for _, op := range r.mix {
		if op.long {
			size = 1
		}
	}
	return max(1, min(size, limit/int64(16*len(r.clients))))
}

// runInterval runs the workers, and returns what they did even if there is a fault.
func (r *runner) runInterval(ctx context.Context, p plan) (measurement, *fault) {
	r.progress(p.phase, 0)
	iv := r.newInterval(p)
	lost, fail := context.WithCancel(ctx)
	defer fail()
	running, stop := context.WithCancel(lost)
	defer stop()
	iv.stop, iv.fail = stop, fail

	gate := make(chan struct{})
	for _, w := range iv.workers {
		go func() {
			<-gate
			w.work(running, iv)
		}()
	}
	if p.phase == PhaseMeasure && r.config.OnStart != nil {
		r.config.OnStart()
	}
	line := newTimeline(iv.workers, r.record.Census.Start.size())
	before := r.readMeters()
	heart := newHeartbeat()
	iv.start = heart.began
	if p.duration > 0 {
		defer time.AfterFunc(p.duration, iv.stop).Stop()
	}
	close(gate)
	r.await(lost, iv, p, line, heart)
	heart.beat()
	after := r.readMeters()
	if p.phase == PhaseMeasure && r.config.OnStop != nil {
		r.config.OnStop()
	}

	m, f := iv.sum(r.config.Histograms)
	m.meters, m.timeline = after.since(before), line.finish(m.elapsed)
	m.suspended = min(heart.suspended, m.elapsed)
	finished := int64(m.all.Succeeded + m.all.Failed)
	switch {
	case ctx.Err() != nil:
		f = stopped(ctx, p.phase)
	case f == nil && finished < p.ops:
		f = &fault{StatusTimeout, FailureDeadline, fmt.Sprintf("%d of %d operations were done in %v", finished, p.ops, p.duration)}
	case r.config.SeqReplay && p.phase == PhaseMeasure && p.ops == 0 && finished == r.logRoom:
		r.record.ReplayLogFull = true
	}
	return m, f
}

// await keeps the timeline until the workers have ended or are given up on. It takes
// no lock that a worker holds and has no part in stopping them on time.
func (r *runner) await(lost context.Context, iv *interval, p plan, line *timeline, heart *heartbeat) {
	// A body that holds its locks cannot be cancelled, and runs to its end however long that takes.
	canHang := p.duration > 0 && !r.mem.Traits().NoRollback
	var giveUp, progress <-chan time.Time
	if r.config.OnProgress != nil {
		progress = time.Tick(progressEvery)
	}
	sample := time.NewTimer(line.every)
	defer sample.Stop()
	for ended, beat := lost.Done(), time.Tick(beatEvery); ; {
		select {
		case <-iv.done:
			return
		case <-giveUp:
			return
		case <-beat:
			if heart.beat(); canHang && heart.awake() > p.duration+r.patience {
				return
			}
		case <-ended:
			ended, giveUp = nil, time.After(r.grace)
		case <-sample.C:
			line.sample(iv.now())
			sample.Reset(line.every)
		case <-progress:
			done := float64(iv.now()) / float64(iv.deadline)
			if p.ops > 0 {
				done = max(done, 1-float64(iv.dealer.left.Load())/float64(p.ops))
			}
			r.progress(p.phase, min(done, 1))
		}
	}
}
