package sweep

import (
	"math"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Times here are in seconds, since the longest plans overflow a Duration.

// overhead is the rough time to start a process, build the data and check it twice.
func overhead(c record.Config) float64 {
	keys, _ := strconv.ParseFloat(c.Params["keys"], 64) // 0 for a benchmark that has none
	bySize := map[oo7.Size]float64{oo7.Small: 0.08, oo7.Default: 0.6, oo7.Large: 6}
	return max(0.02, bySize[oo7.Size(c.Params["size"])], 6e-7*keys)
}

const (
	// guessedOpsPerS stands in for the throughput, which only a run can tell.
	guessedOpsPerS = 5000
	// guessedJob is the time of a fixed job, and guessedSimulatedJob that of simulating one.
	guessedJob, guessedSimulatedJob = 1, 10
	// guessedProbes counts those of a heap search that run to their end.
	guessedProbes = 7
	// guessedSlowdown is how much longer a simulation takes than each of its cores would.
	guessedSlowdown = 8
)

// estimate guesses how long one run of c takes.
func estimate(c record.Config) float64 {
	measured := c.Duration.Seconds()
	work, warmup := float64(c.Ops)/guessedOpsPerS, c.Warmup.Seconds()
	if c.SimulatedCores != 0 {
		measured, warmup = measured*slowdown(c), warmup*slowdown(c)
		if c.Benchmark != workloads.OO7 {
			work /= 50
		} else if c.Params["traversals"] == "on" {
			work *= 20
		} else {
			work *= 2
		}
	}
	if c.Job {
		if work = guessedJob; c.SimulatedCores != 0 {
			work = guessedSimulatedJob
		}
	}
	if work > 0 && (c.Duration == 0 || work < measured) {
		measured = work
	}
	if c.Converge != nil {
		measured *= float64(min(2*c.Converge.Window, c.Converge.MaxIterations))
	}
	total := overhead(c) + warmup + measured
	if c.SeqReplay || !c.NoReplay && (c.Benchmark == workloads.OO7 || c.Job) && c.SimulatedCores == 0 {
		total *= 2
	}
	return total
}

func slowdown(c record.Config) float64 {
	return guessedSlowdown * float64(min(c.Threads, c.SimulatedCores))
}

// estimateTrial is a trial's part in the time of the whole sweep.
func (p *Plan) estimateTrial(c *Cell) float64 {
	return (p.cooldown.Seconds() + estimate(c.Config)) / float64(p.lanes)
}

func estimateSearch(c *Cell) float64 { return guessedProbes * estimate(probeConfig(c.Config)) }

// A Size is how much work there is to do.
type Size struct {
	// Trials leaves out those that are Done.
	Repetitions, Trials, Done int
	// Time is a guess.
	Time time.Duration
}

// Size is that of the whole plan.
func (p *Plan) Size() Size {
	size, _ := p.Left(nil, Options{}) // only a shard can be wrong
	return size
}

// Left is the size of what [Plan.Run] would add to a file that holds the records.
func (p *Plan) Left(records []record.Record, o Options) (Size, error) {
	trials, err := p.trials(o.Shard)
	if err != nil {
		return Size{}, err
	}
	size := Size{Repetitions: len(slices.CompactFunc(slices.Clone(trials), func(a, b trial) bool { return a.repetition == b.repetition })), Done: len(trials)}
	trials = missing(trials, records, o.Renew)
	size.Trials, size.Done = len(trials), size.Done-len(trials)
	total := p.preheat.Seconds()
	searched := make(map[string]bool)
	for _, t := range trials {
		total += p.estimateTrial(t.Cell)
		if t.HeapMultiple != 0 && !searched[t.configID] {
			searched[t.configID] = true
			total += estimateSearch(t.Cell)
		}
	}
	size.Time = seconds(total)
	return size, nil
}

// deadline is when a run of c counts as hung. It is far beyond any sound run, since
// a slow engine on a busy machine must still get its figure.
func deadline(c record.Config) time.Duration {
	if c.SimulatedCores != 0 {
		return seconds(math.Inf(1)) // it ends by its own budget, and a limit would make its result depend on the load
	}
	measured := c.Duration.Seconds()
	if c.Duration == 0 {
		measured = max(600, float64(c.Ops)/100)
	}
	if c.Duration == 0 && c.Job {
		measured = 3600 // nothing says how large it is
	}
	warmup := c.Warmup.Seconds()
	if !c.NoReplay { // one thread may repeat the work of all
		repeats := float64(1 + min(c.Threads, runtime.NumCPU()))
		warmup, measured = warmup*repeats, measured*repeats
	}
	running := workloads.DrainLimit(c).Seconds() + measured
	if c.Converge != nil {
		running *= float64(c.Converge.MaxIterations)
	}
	running += warmup
	return seconds(60 + 100*overhead(c) + 2*running)
}

func seconds(s float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(s, century) * float64(time.Second))
}
