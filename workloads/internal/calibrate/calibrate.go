// Package calibrate fits a model of the simulator to this machine.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Calibrator times the same operations on one real thread and on one virtual core.
type Calibrator struct {
	// Work has the engine none on each structure, and Factors each engine on each benchmark.
	Work, Factors []*Sampler
	// Model is what has been measured and fitted so far.
	Model sim.Model

	env      record.Env
	duration time.Duration
	note     func(string)
	quiet    quiet
	began    time.Time
}

// New returns a Calibrator with no samplers yet, which is to take about the given time. The function note may be nil.
func New(env record.Env, duration time.Duration, note func(string)) *Calibrator {
	machine := fmt.Sprintf("%s, %d cores, %s/%s, %s", cmp.Or(env.CPU, "unknown processor"), env.Cores, env.OS, env.Arch, env.Go)
	return &Calibrator{Model: sim.Model{Machine: machine}, env: env, duration: duration, note: note, quiet: newQuiet(env), began: time.Now()}
}

// Run measures and fits, and returns the model's file.
func (k *Calibrator) Run(ctx context.Context) ([]byte, error) {
	if env := k.env; min(env.Cores, env.GOMAXPROCS) < 2 || env.CPUQuota > 0 && env.CPUQuota < 2 {
		return nil, errors.New("calibrating takes two cores, between which to move a cache line")
	}
	if err := k.measure(ctx); err != nil {
		return nil, err
	}
	unfitted := k.Fit(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(k.Model.Work) == 0 {
		return nil, fmt.Errorf("no operation was measured in %v", k.duration)
	}
	k.noteUnfitted(unfitted)
	return k.Model.File(), nil
}

// The shares of the time by which the real rounds, and the simulations after them, must end.
const (
	measuredBy, fittedBy = 0.55, 1
	mostRounds           = 21
)

// Note tells the user of a step, or of something that is left out.
func (k *Calibrator) Note(format string, args ...any) {
	if k.note != nil {
		k.note(fmt.Sprintf(format, args...))
	}
}

// spent is the time that counts against the duration.
func (k *Calibrator) spent() time.Duration { return time.Since(k.began) - k.quiet.wasted }

func (k *Calibrator) left(by float64) time.Duration {
	return time.Duration(by*float64(k.duration)) - k.spent()
}

// allowance is how long the first of some samplers may take, if all must end within left.
// Most take far less than an equal part.
func allowance(left time.Duration, samplers []*Sampler) time.Duration {
	large := 0
	for _, s := range samplers {
		if s.Slow {
			large++
		}
	}
	return min(left/2, 2*left/time.Duration(max(large, 1)))
}

// measure takes all real times, in interleaved rounds, since a machine's speed drifts.
func (k *Calibrator) measure(ctx context.Context) error {
	var (
		costs []sim.Costs
		all   = slices.Concat(k.Work, k.Factors)
		took  time.Duration
		limit = allowance(k.left(measuredBy)/3, all)
	)
	for round := 0; round == 0 || round < mostRounds && took < k.left(measuredBy); round++ {
		k.Note("measuring, round %d", round+1)
		began := k.spent()
		for i, s := range all {
			if i%16 == 0 {
				runtime.GC()
				c, err := k.quiet.costs(ctx)
				if err != nil {
					return err
				}
				costs = append(costs, c)
			}
			if err := k.addRound(ctx, s, limit); err != nil {
				return err
			}
		}
		took = k.spent() - began
	}
	k.Model.Costs = sim.MeanCosts(costs)
	return nil
}

// addRound times the sampler's operations once more, undisturbed.
func (k *Calibrator) addRound(ctx context.Context, s *Sampler, limit time.Duration) error {
	var (
		timings []Timing
		ok      bool
	)
	err := k.quiet.repeat(ctx, func() (time.Duration, error) {
		return k.quiet.undisturbed(1, func() { timings, ok = k.pass(ctx, s, nil, limit) })
	})
	if ok && err == nil {
		s.Rounds = append(s.Rounds, timings)
	}
	return err
}

// Fit simulates what was measured. It returns the samplers that had too little time to give a number.
func (k *Calibrator) Fit(ctx context.Context) (unfitted []*Sampler) {
	k.Model.Format, k.Model.Work, k.Model.Factors = sim.Format, map[string]sim.Table{}, map[string]map[string]sim.Table{}
	all := slices.Concat(k.Work, k.Factors)
	k.Note("fitting each operation's work, and each engine's factors")
	for i, s := range all {
		model := &sim.Model{Costs: k.Model.Costs}
		isWork := i < len(k.Work)
		if !isWork {
			model.Work = k.Model.Work
		}
		virtual, _ := k.pass(ctx, s, model, allowance(k.left(fittedBy), all[i:]))
		if s.failed {
			continue
		}
		table := sim.Table{}
		for op, t := range s.compare(virtual) {
			if isWork {
				table[op] = sim.Rounded((t.real-t.virtual)/max(t.accesses, 1), sim.LeastCost, sim.MostCost)
			} else {
				table[op] = sim.Rounded(t.real/t.virtual, sim.LeastFactor, sim.MostFactor)
			}
		}
		switch {
		case len(table) == 0:
			unfitted = append(unfitted, s)
		case isWork:
			k.Model.Work[s.Structure] = table
		case k.Model.Factors[s.Engine] == nil:
			k.Model.Factors[s.Engine] = map[string]sim.Table{s.Benchmark: table}
		default:
			k.Model.Factors[s.Engine][s.Benchmark] = table
		}
	}
	return unfitted
}

// noteUnfitted names each engine that had no time, on some benchmarks or on all.
func (k *Calibrator) noteUnfitted(unfitted []*Sampler) {
	var work []string
	benchmarks := map[string][]string{} // by engine
	for _, s := range unfitted {
		if slices.Contains(k.Work, s) {
			work = append(work, s.Structure)
		} else {
			benchmarks[s.Engine] = append(benchmarks[s.Engine], s.Benchmark)
		}
	}
	if work != nil {
		k.Note("no time for the work of %s, which is guessed from the rest", strings.Join(work, ", "))
	}
	for _, engine := range slices.Sorted(maps.Keys(benchmarks)) {
		if k.Model.HasFactors(engine) {
			k.Note("no time for %s on %s: its factors there are guessed from the rest", engine, strings.Join(benchmarks[engine], ", "))
		} else {
			k.Note("no time for %s: it has no factors", engine)
		}
	}
	if unfitted != nil {
		k.Note("more time than %v, or fewer engines, would measure those", k.duration)
	}
}

// pass is Sampler.Run, and gives a sampler up once it has failed.
func (k *Calibrator) pass(ctx context.Context, s *Sampler, model *sim.Model, limit time.Duration) ([]Timing, bool) {
	if s.failed || ctx.Err() != nil || limit <= 0 {
		return nil, false
	}
	timings, err := s.Run(ctx, model, limit)
	if s.failed = err != nil; s.failed && ctx.Err() == nil {
		k.Note("%s is left out on %s: %s", s.Engine, s.Structure, err)
	}
	return timings, !s.failed
}
