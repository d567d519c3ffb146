// Package calibrate fits a model of the simulator to this machine. The method is:
//
//  1. Time each kind of event by itself (costs.go).
//  2. Pin two threads, and time a cache line's transfer from one core to each of the others. Split those distances
//     into near and far at their widest gap (topology.go). Where threads cannot be pinned, all cores are taken to
//     be equally near.
//  3. Run the same operations on one real thread and on one virtual core. On the engine none, the difference
//     between the two times is the operations' own work.
//  4. Do the same on each engine, and fit the difference that remains as the engine's private work: a price for
//     each attempt, read and write (private.go).
//
// No engine runs on two threads, so every simulated speed-up is a prediction. A disturbed measurement is taken
// again, and its time does not count against the calibration's duration (quiet.go). Only Linux tells how long
// threads waited for a processor, so other systems notice fewer disturbances.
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
	// Work has the engine none on each structure, and Engines each engine on each benchmark.
	Work, Engines []*Sampler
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
	return &Calibrator{Model: sim.Model{Format: sim.Format, Machine: machine, Slowdown: 1}, env: env, duration: duration, note: note, quiet: newQuiet(env), began: time.Now()}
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

// The real rounds must end by the share measuredBy of the duration, and the simulations after them by the share fittedBy.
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

// allowance is how long the first of the samplers may take, if all must end within left. Most samplers take far
// less than an equal part, so only the slow ones are counted.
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
		measured []measurement
		all      = slices.Concat(k.Work, k.Engines)
		took     time.Duration
		limit    = allowance(k.left(measuredBy)/3, all)
	)
	for round := 0; round == 0 || round < mostRounds && took < k.left(measuredBy); round++ {
		k.Note("measuring, round %d", round+1)
		began := k.spent()
		for i, s := range all {
			if i%16 == 0 {
				runtime.GC()
				m, err := k.quiet.machine(ctx)
				if err != nil {
					return err
				}
				measured = append(measured, m)
			}
			if err := k.addRound(ctx, s, limit); err != nil {
				return err
			}
		}
		took = k.spent() - began
	}
	k.describeMachine(measured)
	return nil
}

// describeMachine gives the model the means of what was measured.
func (k *Calibrator) describeMachine(measured []measurement) {
	var (
		costs     []sim.Costs
		distances []float64
	)
	for _, m := range measured {
		costs = append(costs, m.costs)
	}
	for core := range measured[0].distances {
		var values []float64
		for _, m := range measured {
			values = append(values, m.distances[core])
		}
		distances = append(distances, trimmedMean(values))
	}
	k.Model.Costs = MeanCosts(costs)
	threadsPerCore := k.env.Topology.HardwareThreads / max(k.env.Topology.Cores, 1)
	if distances == nil {
		k.Note("all cores are taken to be equally near, since no two could be chosen to measure: %v", k.quiet.unpinnable)
		distances, threadsPerCore = slices.Repeat([]float64{k.Model.Costs.Move}, k.env.Cores-1), 1
	}
	t := topologyOf(distances, max(threadsPerCore, 1))
	k.Model.Topology = t
	k.Note("found groups=%d, group-cores=%d, threads-per-core=%d, near=%gns, far=%gns", t.Groups, t.GroupCores, t.ThreadsPerCore, t.Near, t.Far)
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
	k.Note("fitting each operation's work, and each engine's private work")
	var (
		all      = slices.Concat(k.Work, k.Engines)
		work     = map[string]sim.Table{}
		byEngine = map[string][]observation{}
		byKind   = map[sim.Kind][]observation{}
	)
	for i, s := range all {
		model, isWork := k.Model, i < len(k.Work)
		if !isWork {
			model.Work = work
		}
		virtual, _ := k.pass(ctx, s, &model, allowance(k.left(fittedBy), all[i:]))
		switch byOp := s.compare(virtual); {
		case s.failed:
		case len(byOp) == 0:
			unfitted = append(unfitted, s)
		case isWork:
			work[s.Structure] = sim.Table{}
			for op, t := range byOp {
				work[s.Structure][op] = sim.Rounded((t.real-t.virtual)/max(t.accesses, 1), sim.LeastCost, sim.MostCost)
			}
		default:
			observed := observe(byOp)
			byEngine[s.Engine.Variant], byKind[s.Engine.Kind] = append(byEngine[s.Engine.Variant], observed...), append(byKind[s.Engine.Kind], observed...)
		}
	}
	k.Model.Work, k.Model.Engines, k.Model.Kinds = work, map[string]sim.Private{}, maps.Clone(sim.BuiltIn().Kinds)
	for engine, observed := range byEngine {
		k.Model.Engines[engine] = fitPrivate(observed)
	}
	for kind := range k.Model.Kinds {
		if observed := byKind[kind]; observed != nil {
			k.Model.Kinds[kind] = fitPrivate(observed)
		}
	}
	// The operations' work was fitted on the engine none, so any private work found for that engine is noise.
	if _, measured := byEngine[k.Work[0].Engine.Variant]; measured {
		k.Model.Engines[k.Work[0].Engine.Variant] = sim.Private{}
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
			benchmarks[s.Engine.Variant] = append(benchmarks[s.Engine.Variant], s.Benchmark)
		}
	}
	if work != nil {
		k.Note("no time for the work of %s, which is guessed from the rest", strings.Join(work, ", "))
	}
	for _, engine := range slices.Sorted(maps.Keys(benchmarks)) {
		if _, measured := k.Model.Engines[engine]; measured {
			k.Note("no time for %s on %s: its private work is that on the rest", engine, strings.Join(benchmarks[engine], ", "))
		} else {
			k.Note("no time for %s: it has the private work of its kind", engine)
		}
	}
	if unfitted != nil {
		k.Note("more time than %v, or fewer engines, would measure those", k.duration)
	}
}

// pass calls the sampler's Run. Once a sampler has failed, pass skips it.
func (k *Calibrator) pass(ctx context.Context, s *Sampler, model *sim.Model, limit time.Duration) ([]Timing, bool) {
	if s.failed || ctx.Err() != nil || limit <= 0 {
		return nil, false
	}
	timings, err := s.Run(ctx, model, limit)
	if s.failed = err != nil; s.failed && ctx.Err() == nil {
		k.Note("%s is left out on %s: %s", s.Engine.Variant, s.Structure, err)
	}
	return timings, !s.failed
}
