package workloads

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

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// A Calibration says what [Calibrate] is to measure. The zero Calibration is everything.
type Calibration struct {
	// Engines get factors. The default is every registered one that is not hidden.
	Engines []string
	// Duration is about how long it may take, and defaults to 100 seconds. With less,
	// operations get fewer samples, or none. Time that the machine disturbs does not count.
	Duration time.Duration
	// Note, if set, is told of each step, and of each engine that fails or gets no time.
	Note func(string)
}

// Calibrate measures this machine, and returns the content of a file for [Config.Model].
// It needs two cores, with nothing else running on them, and otherwise fails with [ErrDisturbed].
//
// It times the same operations on one real thread and on one virtual core. On the engine
// none, the difference is their own work. On each engine, the ratio is then its factor.
// No engine runs on more than one thread, so the model's speed-ups are predictions.
func Calibrate(ctx context.Context, c Calibration) ([]byte, error) {
	env := CurrentEnv()
	if min(env.Cores, env.GOMAXPROCS) < 2 || env.CPUQuota > 0 && env.CPUQuota < 2 {
		return nil, errors.New("calibrating takes two cores, between which to move a cache line")
	}
	k := &calibrator{Calibration: c, quiet: newQuiet(env), began: time.Now()}
	k.Duration = cmp.Or(c.Duration, 100*time.Second)
	if err := k.plan(); err != nil {
		return nil, err
	}
	k.model.Machine = fmt.Sprintf("%s, %d cores, %s/%s, %s", cmp.Or(env.CPU, "unknown processor"), env.Cores, env.OS, env.Arch, env.Go)
	return k.run(ctx)
}

type calibrator struct {
	Calibration
	quiet quiet
	began time.Time
	// work has the engine none on each structure, and factors each engine on each benchmark.
	work, factors []*sampler
	model         sim.Model
}

func (k *calibrator) run(ctx context.Context) ([]byte, error) {
	if err := k.measure(ctx); err != nil {
		return nil, err
	}
	unfitted := k.fit(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(k.model.Work) == 0 {
		return nil, fmt.Errorf("no operation was measured in %v", k.Duration)
	}
	k.noteUnfitted(unfitted)
	return k.model.File(), nil
}

// The shares of the time by which the real rounds, and the simulations after them, must end.
const (
	measuredBy, fittedBy = 0.55, 1
	mostRounds           = 21
)

func (k *calibrator) plan() error {
	add := func(to *[]*sampler, c Config) error {
		s, err := newSampler(c)
		*to = append(*to, s)
		return err
	}
	var benchmarks []Benchmark
	for _, b := range Benchmarks() {
		if _, err := (Config{STM: "none", Benchmark: b}).Resolve(); err != nil {
			k.note("%s is left out, since it does not run on one thread with its defaults: %v", b, err)
			continue
		}
		benchmarks = append(benchmarks, b)
		sizes := []oo7.Size{""}
		if b == OO7 { // the only one whose operations change with its size
			sizes = oo7.Sizes()
		}
		for _, size := range sizes {
			if err := add(&k.work, Config{STM: "none", Benchmark: b, Size: size}); err != nil {
				return err
			}
		}
	}
	if len(k.Engines) == 0 {
		for _, d := range stm.Engines() {
			if !d.Hidden {
				k.Engines = append(k.Engines, d.Name)
			}
		}
	}
	// If time runs out, that costs every engine its last benchmarks, and not the last engines all of theirs.
	for _, b := range benchmarks {
		for _, engine := range k.Engines {
			if err := add(&k.factors, Config{STM: engine, Benchmark: b}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *calibrator) note(format string, args ...any) {
	if k.Note != nil {
		k.Note(fmt.Sprintf(format, args...))
	}
}

// spent is the time that counts against the Duration.
func (k *calibrator) spent() time.Duration { return time.Since(k.began) - k.quiet.wasted }

func (k *calibrator) left(by float64) time.Duration {
	return time.Duration(by*float64(k.Duration)) - k.spent()
}

// allowance is how long the first of some samplers may take, if all must end within left.
// Most take far less than an equal part.
func allowance(left time.Duration, samplers []*sampler) time.Duration {
	large := 0
	for _, s := range samplers {
		if s.slow() {
			large++
		}
	}
	return min(left/2, 2*left/time.Duration(max(large, 1)))
}

// measure takes all real times, in interleaved rounds, since a machine's speed drifts.
func (k *calibrator) measure(ctx context.Context) error {
	var (
		costs []sim.Costs
		all   = slices.Concat(k.work, k.factors)
		took  time.Duration
		limit = allowance(k.left(measuredBy)/3, all)
	)
	for round := 0; round == 0 || round < mostRounds && took < k.left(measuredBy); round++ {
		k.note("measuring, round %d", round+1)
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
	k.model.Costs = sim.MeanCosts(costs)
	return nil
}

// addRound times the sampler's cards once more, undisturbed.
func (k *calibrator) addRound(ctx context.Context, s *sampler, limit time.Duration) error {
	var (
		timings []timing
		ok      bool
	)
	err := k.quiet.repeat(ctx, func() (time.Duration, error) {
		return k.quiet.undisturbed(1, func() { timings, ok = k.pass(ctx, s, nil, limit) })
	})
	if ok && err == nil {
		s.rounds = append(s.rounds, timings)
	}
	return err
}

// fit simulates what was measured. It returns the samplers that had too little time to give a number.
func (k *calibrator) fit(ctx context.Context) (unfitted []*sampler) {
	k.model.Format, k.model.Work, k.model.Factors = sim.Format, map[string]sim.Table{}, map[string]map[string]sim.Table{}
	all := slices.Concat(k.work, k.factors)
	k.note("fitting each operation's work, and each engine's factors")
	for i, s := range all {
		c, model := s.config, &sim.Model{Costs: k.model.Costs}
		isWork := i < len(k.work)
		if !isWork {
			model.Work = k.model.Work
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
			k.model.Work[c.structureName()] = table
		case k.model.Factors[c.STM] == nil:
			k.model.Factors[c.STM] = map[string]sim.Table{string(c.Benchmark): table}
		default:
			k.model.Factors[c.STM][string(c.Benchmark)] = table
		}
	}
	return unfitted
}

// noteUnfitted names each engine that had no time, on some benchmarks or on all.
func (k *calibrator) noteUnfitted(unfitted []*sampler) {
	var work []string
	benchmarks := map[string][]string{} // by engine
	for _, s := range unfitted {
		if c := s.config; slices.Contains(k.work, s) {
			work = append(work, c.structureName())
		} else {
			benchmarks[c.STM] = append(benchmarks[c.STM], string(c.Benchmark))
		}
	}
	if work != nil {
		k.note("no time for the work of %s, which is guessed from the rest", strings.Join(work, ", "))
	}
	for _, engine := range slices.Sorted(maps.Keys(benchmarks)) {
		if k.model.HasFactors(engine) {
			k.note("no time for %s on %s: its factors there are guessed from the rest", engine, strings.Join(benchmarks[engine], ", "))
		} else {
			k.note("no time for %s: it has no factors", engine)
		}
	}
	if unfitted != nil {
		k.note("more time than %v, or fewer engines, would measure those", k.Duration)
	}
}

// pass is sampler.run, and gives a sampler up once it has failed.
func (k *calibrator) pass(ctx context.Context, s *sampler, model *sim.Model, limit time.Duration) ([]timing, bool) {
	if s.failed || ctx.Err() != nil || limit <= 0 {
		return nil, false
	}
	timings, f := s.run(ctx, model, limit)
	if s.failed = f != nil; s.failed && ctx.Err() == nil {
		k.note("%s is left out on %s: %s", s.config.STM, s.config.structureName(), f.cause)
	}
	return timings, !s.failed
}
