package workloads

import (
	"cmp"
	"context"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/clock"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/placement"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A host gives a run's workers their processors and their clock.
type host interface {
	// options are what the Memory must be opened with.
	options() []stm.Option
	// clock returns a function that reads the calling thread's time, from an arbitrary origin.
	clock() func() time.Duration
	// client returns the Client that a worker is to call: c itself, or a wrapper around c.
	client(c Client) Client
	// thread readies a program's thread for this host, and returns it.
	thread(t *Thread) *Thread
	// newGate returns what threads wait on at a barrier.
	newGate() gate
	// run runs the workers, and sums up what they did. It does not wait long for them once ctx has ended.
	run(ctx context.Context, r *runner, iv *interval, p intervalPlan) (measurement, *fault)
	// complete makes the host's final changes to the record. f is the run's fault, or nil.
	complete(rec *Record, f *fault)
}

// thisMachine is the host of a real run.
type thisMachine struct {
	pinned []placement.Processor // by worker, or nil
}

func (thisMachine) client(c Client) Client   { return c }
func (thisMachine) thread(t *Thread) *Thread { return t }
func (thisMachine) newGate() gate            { return make(channelGate) }

func (thisMachine) complete(rec *Record, f *fault) {
	// A busy machine can cause a low throughput or a missed deadline. It excuses no other failure.
	rec.Disturbed = rec.LostShare >= system.DisturbedShare && (f == nil || f.failure == record.FailureDeadline)
}

func (h thisMachine) run(_ context.Context, r *runner, iv *interval, p intervalPlan) (measurement, *fault) {
	start, placed := make(chan struct{}), make(chan error)
	for i, w := range iv.workers {
		go func() {
			unpin, err := h.pin(i)
			if placed <- err; err == nil {
				defer unpin()
			}
			<-start
			w.work(iv)
		}()
	}
	var refused error
	for range iv.workers {
		refused = cmp.Or(refused, <-placed)
	}
	if refused != nil {
		iv.fail()
	}
	var (
		line  = newTimeline(iv.workers, r.builtSize, 20*time.Millisecond)
		heart *system.Heartbeat
	)
	meters := r.measured(p, func() {
		heart = system.NewHeartbeat()
		iv.origin = iv.clock()
		if p.duration > 0 {
			defer time.AfterFunc(p.duration, iv.timeUp).Stop()
		}
		close(start)
		r.await(iv, p, line, heart)
		heart.Beat()
	})
	m, f := iv.sum(iv.now(), r.config.Histograms)
	m.meters, m.timeline = meters, line.finish(m.elapsed)
	m.suspended = min(heart.Suspended, m.elapsed)
	return m, cmp.Or(faultOf(refused, record.StatusCrashed, record.FailureError, "pinning"), f)
}

func (thisMachine) clock() func() time.Duration { return clock.Now }

// await waits until the workers have ended or are given up on. Meanwhile it samples the timeline, keeps the
// heartbeat and enforces the limits. It takes no lock that a worker holds, and the workers do not rely on it to
// stop at the deadline.
func (r *runner) await(iv *interval, p intervalPlan, line *timeline, heart *system.Heartbeat) {
	var (
		stallLimit = r.stall(r.config.Threads, min(r.record.Env.Cores, r.record.Env.GOMAXPROCS))
		// A lock baseline cannot cancel a body, so there the limit is raised to let the body finish.
		hangLimit = r.patience
		cancelled stallWatch
	)
	if r.mem.Traits().NoRollback {
		hangLimit = stallLimit
	}
	var giveUp, progress <-chan time.Time
	if r.options.OnProgress != nil {
		progress = time.Tick(progressEvery)
	}
	sample := time.NewTimer(line.every)
	defer sample.Stop()
	for ended, beat := iv.lost.Done(), time.Tick(system.BeatEvery); ; {
		select {
		case <-iv.done:
			return
		case <-giveUp:
			return
		case <-beat:
			heart.Beat()
			switch now := heart.Awake(); {
			case iv.running.Err() != nil:
				if cancelled.length(1, now) > hangLimit {
					return
				}
			case now > p.duration: // until then, the deadline is limit enough
				iv.giveUpIfOverdue(now, r.drain)
				iv.giveUpIfStalled(now-p.duration, stallLimit)
			}
		case <-ended:
			ended, giveUp = nil, time.After(r.grace)
		case <-sample.C:
			line.sample(iv.now())
			sample.Reset(line.every)
		case <-progress:
			r.progress(p.phase, iv.progress(p, iv.now()))
		}
	}
}
