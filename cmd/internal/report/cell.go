package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A metric is something measured once in each trial.
type metric int

const (
	throughput metric = iota
	withFailed
	elapsed
	// speed is what comparisons go by: a mix's throughput, or the inverse of a job's time.
	speed
	abortsPerCommit
	wastedShare
	cpuPerOp
	joulesPerOp
	watts
	idleWatts
	peakRSS
	liveHeap
	allocatedPerOp
	gcShare
	firstThroughput
	iterations
	minimumHeap
	metrics
)

// A trial is what a report keeps of a record.
type trial struct {
	seed      int64
	succeeded uint64
	disturbed bool
	values    [metrics]float64 // NaN where it was not measured
	skew      float64
	apart     map[string]float64 // the operations that succeeded, in each category that is reported apart

	// The table of trials shows these for each, and the other tables at most a count.
	repetition        int
	status            workloads.Status
	cause, started    string
	verified          string // the check that it passed
	host, kernel      string
	skewed, unsettled bool
	starved           []string
}

// A cell holds the trials of one configuration on like machines.
type cell struct {
	cellKey
	platform *platform
	work     *work
	baseline *cell // or nil

	measurements
	// figureless are the trials that are not among the measurements.
	figureless []trial

	failures            map[string]int // by cause
	failed, interrupted int
	// invalid counts those of the failed trials in which a check found a wrong result.
	invalid     int
	starved     map[string]int // trials, by operation
	workGuessed bool
	plans       []string // the sweeps that ran its trials
	// planned is the most repetitions that any of those asked for, and the trials begin at firstRepetition.
	planned, firstRepetition int
	plan                     string // the one that asked for most
	// unfinished says that one of its sweeps lacks trials, of this cell or of any other.
	unfinished bool
	// disturbed counts trials. Of those, the excused ran out of time, which is not counted as the engine's failure.
	disturbed, excused int
}

// measurements are all that the trials whose status is ok contribute to their cell. A cell with an invalid
// trial has none: its engine can give a wrong result there, and may owe its speed in the other trials to the same fault.
type measurements struct {
	trials   []trial
	commits  float64
	causes   map[string]float64
	latency  map[string]*latency // by category
	apart    map[string]*apart   // likewise
	outcomes map[string][]float64
	// timeline is that of the trial with the lowest seed, which in a sweep is the first.
	timeline     []workloads.Sample
	timelineSeed int64
	explanation  *explanation // or nil

	unsettled, notVerified, skewed int
	worstSkew                      float64
}

// A latency has each trial's figures, in seconds.
type latency struct{ p50, p99, longest []float64 }

func (c *cell) label() string { return c.platform.looks[c.series].label }

// origin is the machine and the build that made the cell.
func (c *cell) origin() machine.Key { return c.platform.builds[c.series.build-1] }

// ended counts the trials that were not interrupted.
func (c *cell) ended() int { return len(c.trials) + len(c.figureless) - c.interrupted }

// interleaved is false if two measured cells are known to come from different builds or sweeps.
func (c *cell) interleaved(other *cell) bool {
	shared := slices.ContainsFunc(c.plans, func(plan string) bool { return slices.Contains(other.plans, plan) })
	return c.simulated() || c.origin() == other.origin() && (shared || c.plans == nil || other.plans == nil)
}

// slowed reports whether explaining took time from the cell's trials. In a simulation it takes none.
func (c *cell) slowed() bool { return c.work.settings[setExplain] != "" && !c.simulated() }

func (c *cell) add(r *workloads.Record) {
	if r.Sweep != nil {
		const mostPlans = 64
		if len(c.plans) < mostPlans && !slices.Contains(c.plans, r.Sweep.Plan) {
			c.plans = append(c.plans, r.Sweep.Plan)
		}
		if r.Sweep.Count >= c.planned {
			c.planned, c.plan = r.Sweep.Count, r.Sweep.Plan
		}
		c.firstRepetition = min(cmp.Or(c.firstRepetition, r.Sweep.Repetition), r.Sweep.Repetition)
	}
	t := trialOf(r)
	if r.Status == workloads.StatusInvalid {
		c.invalid++
		for _, earlier := range c.trials {
			c.addFigureless(earlier)
		}
		c.measurements = measurements{}
	}
	if r.Status == workloads.StatusOK && c.invalid == 0 {
		c.addMeasurements(r, t)
	} else {
		c.addFigureless(t)
	}
	c.workGuessed = c.workGuessed || r.Simulation != nil && r.Simulation.WorkGuessed
	for _, name := range r.Starved {
		tally(&c.starved, name, 1)
	}
	switch {
	case r.Status == workloads.StatusOK:
		if r.Disturbed {
			c.disturbed++
		}
	case r.Status == workloads.StatusInterrupted:
		c.interrupted++
	case r.Status == workloads.StatusTimeout && r.Disturbed:
		c.disturbed++
		c.excused++
	default:
		c.failed++
		cause := string(r.Status)
		if t.cause != "" {
			cause += ": " + t.cause
		}
		tally(&c.failures, cause, 1)
	}
}

func (c *cell) addFigureless(t trial) {
	t.values, t.apart = unmeasured(), nil
	c.figureless = append(c.figureless, t)
}

func unmeasured() (values [metrics]float64) {
	for m := range values {
		values[m] = math.NaN()
	}
	return values
}

// tally makes the map when it is first needed, since most cells have no use for most of theirs.
func tally[N int | float64](m *map[string]N, key string, n N) {
	if *m == nil {
		*m = map[string]N{}
	}
	(*m)[key] += n
}

func (c *cell) addMeasurements(r *workloads.Record, t trial) {
	if len(c.trials) == 0 {
		c.latency = map[string]*latency{}
	}
	if len(c.trials) == 0 || r.Config.Seed < c.timelineSeed {
		c.timeline, c.timelineSeed = r.Timeline, r.Config.Seed
	}
	c.trials = append(c.trials, t)
	if r.Time != nil {
		if c.explanation == nil {
			c.explanation = newExplanation()
		}
		c.explanation.add(r)
	}
	c.addOwnFigures(r)
	c.commits += float64(r.Commits)
	for cause, n := range r.Aborts.Causes {
		tally(&c.causes, cause, float64(n))
	}
	for _, s := range r.Categories {
		if s.Succeeded+s.Failed == 0 {
			continue // no latency, which is not a latency of zero
		}
		l := c.latency[s.Name]
		if l == nil {
			l = new(latency)
			c.latency[s.Name] = l
		}
		l.p50, l.p99, l.longest = append(l.p50, float64(s.P50NS)/1e9), append(l.p99, float64(s.P99NS)/1e9), append(l.longest, float64(s.MaxNS)/1e9)
	}
	if t.skewed {
		c.skewed, c.worstSkew = c.skewed+1, max(c.worstSkew, t.skew)
	}
	if t.unsettled {
		c.unsettled++
	}
	if r.Verified == workloads.Unverified {
		c.notVerified++
	}
}

func trialOf(r *workloads.Record) trial {
	t := trial{
		seed: r.Config.Seed, succeeded: r.Ops.Succeeded, disturbed: r.Disturbed, repetition: cmp.Or(r.Sweep, new(workloads.Trial)).Repetition,
		status: r.Status, cause: fmt.Sprintf("%.300s", r.Cause), started: r.Started, verified: fmt.Sprintf("%.40s", r.Verified), host: r.Env.Host, kernel: r.Env.Kernel,
		unsettled: r.Convergence != nil && !r.Convergence.Settled, starved: r.Starved, values: unmeasured(),
	}
	v := &t.values
	if r.Status != workloads.StatusOK {
		return t
	}
	t.skew, t.skewed = r.Skew()
	for _, s := range r.Categories {
		if s.Apart {
			tally(&t.apart, s.Name, float64(s.Succeeded))
		}
	}
	ops := float64(r.Ops.Succeeded)
	v[throughput], v[withFailed] = orNaN(r.OpsPerS), orNaN(r.OpsPerSWithFailed)
	if v[elapsed], v[speed] = positive(r.ElapsedS), v[throughput]; r.Config.Job {
		v[speed] = 1 / v[elapsed]
	}
	v[abortsPerCommit], v[wastedShare] = float64(r.Aborts.Total)/positive(float64(r.Commits)), r.WastedShare
	v[cpuPerOp], v[gcShare] = positive(r.CPUS)/positive(ops), orNaN(r.Memory.GCCPUShare)
	v[peakRSS], v[liveHeap] = positive(float64(r.Memory.PeakRSSBytes)), positive(float64(r.Memory.LiveHeapBytes))
	if !r.Simulated() {
		v[allocatedPerOp] = float64(r.Memory.AllocatedBytes) / positive(ops)
	}
	if e := r.Energy; e != nil && e.Unavailable == "" {
		v[joulesPerOp], v[watts], v[idleWatts] = positive(e.JoulesPerOp), positive(e.Watts), positive(e.IdleWatts)
	}
	if c := r.Convergence; c != nil && len(c.Iterations) > 0 {
		v[firstThroughput], v[iterations] = orNaN(c.Iterations[0].OpsPerS), float64(len(c.Iterations))
	}
	if r.Heap != nil {
		v[minimumHeap] = positive(float64(r.Heap.MinimumBytes))
	}
	return t
}

func orNaN(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

// positive takes zero to mean that v was not measured.
func positive(v float64) float64 {
	if v <= 0 {
		return math.NaN()
	}
	return v
}

func values(trials []trial, m metric) []float64 {
	values := make([]float64, len(trials))
	for i := range trials {
		values[i] = trials[i].values[m]
	}
	return values
}

// distinct lists the texts that the trials have, each once.
func distinct(trials []trial, of func(trial) string) []string {
	texts := map[string]bool{}
	for _, t := range trials {
		texts[of(t)] = true
	}
	delete(texts, "")
	return sortedKeys(texts)
}

// checks names those that the trials with figures passed.
func (c *cell) checks() []string {
	return distinct(c.trials, func(t trial) string { return t.verified })
}

func (c *cell) values(m metric) []float64        { return values(c.trials, m) }
func (c *cell) estimate(m metric) stats.Estimate { return stats.Of(c.values(m)) }
func (c *cell) median(m metric) float64          { return c.estimate(m).Median }

func anyHas(cells []*cell, m metric) bool {
	return slices.ContainsFunc(cells, func(c *cell) bool {
		return slices.ContainsFunc(c.trials, func(t trial) bool { return !math.IsNaN(t.values[m]) })
	})
}
