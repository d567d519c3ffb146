package table

import (
	"cmp"
	"fmt"
	"math"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Trial is what a table keeps of a record.
type Trial struct {
	Seed      int64
	Succeeded uint64
	ElapsedS  float64 // even if it failed
	Failure   record.Failure
	Disturbed bool
	Values    [len(Metrics)]float64 // NaN where it was not measured
	// speed is what comparisons go by: a mix's throughput, or the inverse of a job's time.
	speed float64
	skew  float64
	apart map[string]float64 // the operations that succeeded, in each category that is reported apart

	// The CSV file of trials has these for each, and a cell at most a count.
	Repetition        int
	Status            record.Status
	Cause, Started    string
	Verified          string // the check that it passed
	Host, Kernel      string
	Skewed, Unsettled bool
	Starved           []string
}

func trialOf(r *record.Record) Trial {
	t := Trial{
		Seed: r.Config.Seed, Succeeded: r.Ops.Succeeded, ElapsedS: r.ElapsedS, Failure: r.Failure, Disturbed: r.Disturbed,
		Repetition: cmp.Or(r.Sweep, new(record.Trial)).Repetition,
		Status:     r.Status, Cause: fmt.Sprintf("%.300s", r.Cause), Started: r.Started, Verified: fmt.Sprintf("%.40s", r.Verified), Host: r.Env.Host, Kernel: r.Env.Kernel,
		Unsettled: r.Convergence != nil && !r.Convergence.Settled, Starved: r.Starved, Values: measure(nil),
	}
	if r.Status != record.StatusOK {
		return t
	}
	t.Values, t.Skewed, t.skew = measure(r), r.Skewed, cmp.Or(r.Skew, math.Inf(1))
	if t.speed = t.Values[Throughput]; r.Config.Job {
		t.speed = 1 / t.Values[Elapsed]
	}
	for _, s := range r.Categories {
		if s.Apart {
			tally(&t.apart, s.Name, float64(s.Succeeded))
		}
	}
	return t
}

// Values returns each trial's value of a metric.
func Values(trials []Trial, m Metric) []float64 {
	values := make([]float64, len(trials))
	for i := range trials {
		values[i] = trials[i].Values[m]
	}
	return values
}

// Distinct lists the texts that the trials have, each once.
func Distinct(trials []Trial, of func(Trial) string) []string {
	texts := map[string]bool{}
	for _, t := range trials {
		texts[of(t)] = true
	}
	delete(texts, "")
	return SortedKeys(texts)
}
