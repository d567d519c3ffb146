package accuracy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// An Against sets a model beside curves that were measured elsewhere, in two rounds. The pilots simulate one thread
// of each curve. The trials then simulate every point, with the model's computing slowed or hastened so that one thread
// has the measured rate. Nothing else of a curve reaches the simulation.
//
// The simulated rates include the operations that failed by their own rules. There is no verdict. The curves may be
// of other implementations, so not all of the error is the model's.
type Against struct {
	options Options
	source  string
	curves  []Curve
}

// A trial has about as many steps on one thread as this, within the limits on its operations. That is
// enough for every bucket of a small hash table to be written many times, so that the caches are not cold.
const (
	trialSteps          = 8 << 20
	fewestOps, mostOps  = workloads.DefaultSimulatedOps, 400_000
	againstDefaultCount = 1
)

// NewAgainst takes the curves that the options choose from a file.
func NewAgainst(path string, o Options) (*Against, error) {
	all, err := ReadCurves(path)
	if err != nil {
		return nil, err
	}
	a := &Against{options: o, source: path}
	for _, c := range all {
		maps.DeleteFunc(c.Rates, func(threads int, _ []float64) bool {
			return threads > 1 && o.Threads != nil && !slices.Contains(o.Threads, threads)
		})
		if len(c.Rates) == 1 || o.Benchmarks != nil && !slices.Contains(o.Benchmarks, c.Config.Benchmark) {
			continue
		}
		if o.Engines == nil {
			a.curves = append(a.curves, c)
			continue
		}
		for _, name := range o.Engines { // whose parameters replace the file's
			v, err := variant.Parse(name)
			if err != nil {
				return nil, err
			}
			if chosen := c; v.Engine == c.Config.STM {
				chosen.Config.STMParams = maps.Clone(c.Config.STMParams)
				maps.Copy(chosen.Config.STMParams, v.Params())
				a.curves = append(a.curves, chosen)
			}
		}
	}
	if a.curves == nil {
		return nil, fmt.Errorf("%s has no row with more than 1 thread for the engines, benchmarks and thread counts that were chosen", path)
	}
	return a, nil
}

// config has a core for each thread, up to the machine's size.
func (a *Against) config(c Curve, threads int, model string, ops int64) record.Config {
	config := c.Config
	config.Threads, config.SimulatedCores = threads, min(threads, cmp.Or(a.options.Cores, workloads.MaxSimulatedCores))
	config.Model, config.ModelDigest, config.NoReplay = model, "", true
	if !config.Job {
		config.Ops = ops
	}
	return config
}

// Pilots plans the first round.
func (a *Against) Pilots() (*sweep.Plan, error) {
	spec := sweep.Spec{Count: 1}
	for _, c := range a.curves {
		spec.Cells = append(spec.Cells, a.config(c, 1, a.options.Model, fewestOps))
	}
	return sweep.NewPlan(spec)
}

// Trials plans the second round, from the records of the first. With no records, it is a plan of the same size.
func (a *Against) Trials(pilots []record.Record) (*sweep.Plan, error) {
	spec := sweep.Spec{Count: cmp.Or(a.options.Count, againstDefaultCount)}
	for _, c := range a.curves {
		model, ops, err := a.scale(c, pilots)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", a.source, c.line, err)
		}
		for _, threads := range slices.Sorted(maps.Keys(c.Rates)) {
			spec.Cells = append(spec.Cells, a.config(c, threads, model, ops))
		}
	}
	return sweep.NewPlan(spec)
}

// scale returns the model and the length for a curve's trials.
func (a *Against) scale(c Curve, pilots []record.Record) (model string, ops int64, _ error) {
	if pilots == nil {
		return a.options.Model, fewestOps, nil
	}
	found := recordsOf(pilots, c.Config, 1)
	if found == nil {
		return "", 0, errors.New("its curve has not been simulated on one thread")
	}
	pilot := found[0]
	if pilot.Status != record.StatusOK {
		return "", 0, fmt.Errorf("its curve cannot be simulated on one thread: %s: %s", pilot.Status, pilot.Cause)
	}
	model, err := workloads.Slowed(pilot.Config.Model, *pilot.OpsPerSWithFailed/median(c.Rates[1]))
	return model, min(max(fewestOps*trialSteps/int64(max(pilot.Simulation.Steps, 1)), fewestOps), mostOps), err
}

// recordsOf returns those that ran a curve's engine on its workload, on any machine and for any length.
func recordsOf(records []record.Record, c record.Config, threads int) (found []*record.Record) {
	for i := range records {
		if r := &records[i]; r.Config.Threads == threads && variant.Of(&r.Config) == variant.Of(&c) && workOf(r.Config) == workOf(c) {
			found = append(found, r)
		}
	}
	return found
}

func workOf(c record.Config) setting.Values {
	return setting.Of(&record.Record{Config: c}).In(setting.Subject, setting.Work)
}

// Compare takes the records of both rounds.
func (a *Against) Compare(pilots, trials []record.Record) *Errors {
	e := &Errors{Setting: []string{"Measured: " + a.source, "Simulated: " + machine.DescribeModel(&pilots[0])}, model: machine.Of(&pilots[0]).ShortModel()}
	for _, c := range a.curves {
		model, _, _ := a.scale(c, pilots) // Trials has checked it
		// rate is NaN unless every trial gave one.
		rate := func(threads int) float64 {
			var rates []float64
			for _, r := range recordsOf(trials, c.Config, threads) {
				if r.Config.Model != model {
					continue // it is another curve's, which a choice of parameters has made the same engine
				}
				if r.Status != record.StatusOK {
					return math.NaN()
				}
				rates = append(rates, *r.OpsPerSWithFailed)
			}
			return median(rates)
		}
		alone, simulatedAlone := median(c.Rates[1]), rate(1)
		for _, threads := range slices.Sorted(maps.Keys(c.Rates))[1:] {
			e.points = append(e.points, point{
				config: c.Config, threads: threads, engine: variant.Of(&c.Config).Changed().String(),
				measured: median(c.Rates[threads]) / alone, simulated: rate(threads) / simulatedAlone, measuredAlone: alone, simulatedAlone: alone,
			})
		}
	}
	return e
}

func median(values []float64) float64 { return stats.Of(values).Median }
