package sweep

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/energy"
	"github.com/stmbench7-go/stmbench7/cmd/internal/filelock"
	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Options say how to run a plan. They may change between a sweep and its resumption.
type Options struct {
	Shard Shard
	// Command is the command line to keep in each record.
	Command string
	// Timeout is when a trial counts as hung. Zero derives it from the trial's length.
	Timeout time.Duration
	// MaxRSS, unless zero, caps each trial's resident size, in bytes.
	MaxRSS int64
	// ResumeAnyway adds to records from an unlike machine or build.
	ResumeAnyway bool
	// Extend adds to the records of any plan, and of any build on a like machine.
	Extend bool
	// Renew names the engines whose records count as done only if they are from this build.
	Renew []string
	// Note is told what the user should know, a line at a time, and Progress is
	// called before each step. Either may be nil.
	Note     func(string)
	Progress func(Progress)

	// Tests put these in place of the system's.
	sysfs string
	locks filelock.System
}

// Progress is how far a sweep has come.
type Progress struct {
	// Done counts the trials in the file, those of earlier runs too, out of Total.
	Done, Total int
	// Doing names the step that begins now.
	Doing string
	// Left is the estimate for what remains, corrected by the times so far.
	Left time.Duration
}

// idleRest is how long the idle power is measured.
const idleRest = 2 * time.Second

// A sweeper is one call of [Plan.Run].
type sweeper struct {
	Options
	plan    *Plan
	env     record.Env
	file    *resultsFile
	pending []trial
	running int // trials that are no longer pending, and not yet in the file
	total   int
	// minima holds the heap search of each configuration that has had one.
	minima map[string]minimum
	// noEnergy is why energy cannot be measured, if so.
	noEnergy  error
	idleWatts float64
	// These keep a note from being repeated for every trial that it fits.
	sawNoCollection bool
	// stayedDisturbed counts the latest trials in a row that no rerun helped.
	stayedDisturbed int
	// ahead and behind are the estimates for the work to come and the work done,
	// and took is what that really took, all in seconds.
	ahead, behind, took float64
}

// Run runs those trials of the plan that the file at path lacks, and adds each record
// before another trial starts. It returns all the file's records. A trial that
// fails is a record and no error; one that ctx interrupts is left for the next run.
//
// The program must call [Serve] when it is started with the argument [TrialCommand].
func (p *Plan) Run(ctx context.Context, path string, o Options) ([]record.Record, error) {
	trials, err := p.trials(o.Shard)
	if err != nil {
		return nil, err
	}
	s := &sweeper{Options: o, plan: p, env: workloads.CurrentEnv(), pending: trials, minima: map[string]minimum{}}
	s.total, s.sysfs = len(s.pending), cmp.Or(o.sysfs, energy.Sysfs)
	admit := func(r *record.Record) error { return p.belongs(r, path) }
	if o.Extend {
		admit = func(*record.Record) error { return nil }
	}
	if s.file, err = openResults(path, o.locks, admit); err != nil {
		return nil, FileError{err}
	}
	defer s.file.close()
	if err := s.resume(path); err != nil {
		return nil, FileError{err}
	}
	if !s.file.out.Locked {
		s.notef("the file system of %s has no locks, so this sweep stops if another adds to the file", path)
	}
	if err := s.file.mend(); err != nil {
		return nil, err
	}
	probes := probeLog{path: p.probeLogPath(path), owner: p.fingerprint()}
	if err := s.runPending(ctx, &probes); err != nil {
		return s.file.Records, err
	}
	probes.remove() // the records now hold every minimum
	return s.file.Records, nil
}

// Files returns all that [Plan.Run] reads and writes, given the same path.
func (p *Plan) Files(path string) (uses outfile.Uses) {
	for _, c := range p.cells {
		for _, input := range outfile.InputsOf(c.Config) {
			if !slices.Contains(uses, input) {
				uses = append(uses, input)
			}
		}
	}
	return slices.Concat(uses, outfile.Updated("the results file", path), outfile.Updated("the heap search's log", p.probeLogPath(path)))
}

func (s *sweeper) runPending(ctx context.Context, probes *probeLog) error {
	if len(s.pending) == 0 {
		return nil
	}
	for _, t := range s.pending {
		s.ahead += s.plan.estimateTrial(t.Cell)
	}
	if err := s.findMinima(ctx, probes); err != nil {
		return err
	}
	if !s.plan.simulated {
		s.measureIdle(ctx)
	}
	if s.plan.preheat > 0 {
		s.progress("preheating", s.plan.preheat)
		preheat(ctx, s.plan.preheat)
	}
	return s.runTrials(ctx)
}

// runTrials keeps every lane busy. After an error it starts no more, and ends those that run.
func (s *sweeper) runTrials(ctx context.Context) (err error) {
	type outcome struct {
		trial
		record record.Record
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, last := make(chan outcome), time.Now()
	for {
		for ; err == nil && len(s.pending) > 0 && s.running < s.plan.lanes; s.pending, s.running = s.pending[1:], s.running+1 {
			t := s.pending[0]
			s.progress(t.String(), 0)
			go func() {
				rest(ctx, s.plan.cooldown)
				rec, err := s.runTrial(ctx, t)
				outcomes <- outcome{t, rec, err}
			}()
		}
		if s.running == 0 {
			return err
		}
		o := <-outcomes
		s.running--
		s.learn(s.plan.estimateTrial(o.Cell), time.Since(last))
		if last = time.Now(); o.err == nil && err == nil {
			s.remark(o.trial, o.record)
			o.record.Sweep.FileTrials = len(s.file.Records) + 1 + s.running + len(s.pending)
			o.err = s.file.add(o.record)
		}
		if err = cmp.Or(err, o.err); err != nil {
			cancel()
		}
	}
}

// remark tells of a trial whose record needs a second look.
func (s *sweeper) remark(t trial, r record.Record) {
	switch c := r.Convergence; {
	case r.Status != record.StatusOK:
		s.notef("%v, repetition %d: %s: %s", t.Cell, t.repetition, r.Status, r.Cause)
	case c != nil && !c.Settled:
		s.notef("%v, repetition %d: did not settle in %d iterations (variation %s)", t.Cell, t.repetition, len(c.Iterations), stats.Percent(c.CV))
	}
	if r.Disturbed {
		s.notef("%v, repetition %d: recorded as disturbed: the machine took %s of its time", t.Cell, t.repetition, stats.Percent(r.LostShare))
	}
	if r.Status == record.StatusOK && r.Heap != nil && r.Memory.GCCycles == 0 && !s.sawNoCollection {
		s.sawNoCollection = true
		s.notef("%v: the run was too short to fill its heap, so its figure has no cost of collection; a longer one would", t.Cell)
	}
}

// measureIdle takes the baseline for energy, or finds that there is none to measure.
func (s *sweeper) measureIdle(ctx context.Context) {
	meter, err := energy.Open(s.sysfs)
	if err == nil {
		s.progress("measuring idle power", s.plan.cooldown+idleRest+s.plan.preheat)
		rest(ctx, s.plan.cooldown)
		s.idleWatts, err = meter.Idle(ctx, idleRest)
	}
	if s.noEnergy = err; err != nil && ctx.Err() == nil {
		s.notef("energy is not measured (%v); CPU seconds an operation are reported instead", err)
	}
}

// learn takes in how long a part of the work took, to tell how good the estimates are.
func (s *sweeper) learn(estimate float64, took time.Duration) {
	s.ahead, s.behind, s.took = s.ahead-estimate, s.behind+estimate, s.took+took.Seconds()
}

// progress reports a step. Extra is time that the estimates do not cover.
func (s *sweeper) progress(doing string, extra time.Duration) {
	if s.Progress == nil {
		return
	}
	left := s.ahead
	if s.behind > 0 {
		left *= s.took / s.behind
	}
	s.Progress(Progress{Done: s.total - len(s.pending) - s.running, Total: s.total, Doing: doing, Left: seconds(left) + extra})
}

func (s *sweeper) notef(format string, args ...any) {
	if s.Note != nil {
		s.Note(fmt.Sprintf(format, args...))
	}
}

func rest(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

// preheat keeps every core busy, so that the first trials do not get a cold
// processor's higher clock and lower leakage.
func preheat(ctx context.Context, length time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	var cores sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		cores.Go(func() {
			for work := []string{""}; ctx.Err() == nil; {
				work[0] = digest(work)
			}
		})
	}
	cores.Wait()
}
