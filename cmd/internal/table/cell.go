package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Trial is what a report keeps of a record.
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

	// The table of trials shows these for each, and the other tables at most a count.
	Repetition        int
	Status            record.Status
	Cause, Started    string
	Verified          string // the check that it passed
	Host, Kernel      string
	Skewed, Unsettled bool
	Starved           []string
}

// A Cell holds the trials of one configuration on like machines.
type Cell struct {
	CellKey
	Platform *Platform
	Work     *Work
	Baseline *Cell // or nil
	// Line is its series, or else the one that stands for all which differ from that only in the selection's X.
	Line Series

	measurements
	// Figureless are the trials that are not among the measurements.
	Figureless []Trial

	failures            map[string]int // by cause
	Failed, interrupted int
	// invalid counts those of the failed trials in which a check found a wrong result.
	invalid     int
	Starved     map[string]int // trials, by operation
	workGuessed bool
	plans       []string // the sweeps that ran its trials
	// planned is the most repetitions that any of those asked for, and the trials begin at firstRepetition.
	planned, firstRepetition int
	plan                     string // the one that asked for most
	// Unfinished says that one of its sweeps lacks trials, of this cell or of any other.
	Unfinished bool
	// Disturbed counts trials. Of those, the excused ran out of time, which is not counted as the engine's failure.
	Disturbed, Excused int
}

// measurements are all that the trials whose status is ok contribute to their cell. A cell with an invalid
// trial has none: its engine can give a wrong result there, and may owe its speed in the other trials to the same fault.
type measurements struct {
	Trials   []Trial
	Commits  float64
	Causes   map[string]float64
	Latency  map[string]*Latency // by category
	Apart    map[string]*apart   // likewise
	Outcomes map[string][]float64
	// Timeline is that of the trial with the lowest seed, which in a sweep is the first.
	Timeline     []record.Sample
	timelineSeed int64
	Explanation  *Explanation // or nil

	Unsettled, notVerified, Skewed int
	worstSkew                      float64
}

// A Latency has each trial's figures, in seconds.
type Latency struct{ P50, P99, Longest []float64 }

func (c *Cell) Label() string { return c.Platform.Looks[c.Series].Label }

// Origin is the machine and the build that made the cell.
func (c *Cell) Origin() machine.Key { return c.Platform.Builds[c.Series.Build-1] }

// Config is what the cell's trials ran, but for their seeds.
func (c *Cell) Config() record.Config {
	config := c.Work.Config
	c.Series.Into(&config)
	config.Threads = c.Threads
	return config
}

// AllTrials returns the trials that have figures, and then the rest.
func (c *Cell) AllTrials() []Trial { return slices.Concat(c.Trials, c.Figureless) }

// ended counts the trials that were not interrupted.
func (c *Cell) ended() int { return len(c.Trials) + len(c.Figureless) - c.interrupted }

// Interleaved is false if two measured cells are known to come from different builds or sweeps.
func (c *Cell) Interleaved(other *Cell) bool {
	shared := slices.ContainsFunc(c.plans, func(plan string) bool { return slices.Contains(other.plans, plan) })
	return c.Simulated() || c.Origin() == other.Origin() && (shared || c.plans == nil || other.plans == nil)
}

// Slowed reports whether explaining took time from the cell's trials. In a simulation it takes none.
func (c *Cell) Slowed() bool { return c.Work.Config.Explain && !c.Simulated() }

func (c *Cell) add(r *record.Record) {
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
	if r.Status == record.StatusInvalid {
		c.invalid++
		for _, earlier := range c.Trials {
			c.addFigureless(earlier)
		}
		c.measurements = measurements{}
	}
	if r.Status == record.StatusOK && c.invalid == 0 {
		c.addMeasurements(r, t)
	} else {
		c.addFigureless(t)
	}
	c.workGuessed = c.workGuessed || r.Simulation != nil && r.Simulation.WorkGuessed
	for _, name := range r.Starved {
		tally(&c.Starved, name, 1)
	}
	switch {
	case r.Status == record.StatusOK:
		if r.Disturbed {
			c.Disturbed++
		}
	case r.Status == record.StatusInterrupted:
		c.interrupted++
	case r.Status == record.StatusTimeout && r.Disturbed:
		c.Disturbed++
		c.Excused++
	default:
		c.Failed++
		cause := string(r.Status)
		if t.Cause != "" {
			cause += ": " + t.Cause
		}
		tally(&c.failures, cause, 1)
	}
}

func (c *Cell) addFigureless(t Trial) {
	t.Values, t.apart = measure(nil), nil
	c.Figureless = append(c.Figureless, t)
}

// tally makes the map when it is first needed, since most cells have no use for most of theirs.
func tally[N int | float64](m *map[string]N, key string, n N) {
	if *m == nil {
		*m = map[string]N{}
	}
	(*m)[key] += n
}

func (c *Cell) addMeasurements(r *record.Record, t Trial) {
	if len(c.Trials) == 0 {
		c.Latency = map[string]*Latency{}
	}
	if len(c.Trials) == 0 || r.Config.Seed < c.timelineSeed {
		c.Timeline, c.timelineSeed = r.Timeline, r.Config.Seed
	}
	c.Trials = append(c.Trials, t)
	if r.Time != nil {
		if c.Explanation == nil {
			c.Explanation = NewExplanation()
		}
		c.Explanation.Add(r)
	}
	c.addOwnFigures(r)
	c.Commits += float64(r.Commits)
	for cause, n := range r.Aborts.Causes {
		tally(&c.Causes, cause, float64(n))
	}
	for _, s := range r.Categories {
		if s.Succeeded+s.Failed == 0 {
			continue // no latency, which is not a latency of zero
		}
		l := c.Latency[s.Name]
		if l == nil {
			l = new(Latency)
			c.Latency[s.Name] = l
		}
		l.P50, l.P99, l.Longest = append(l.P50, float64(s.P50NS)/1e9), append(l.P99, float64(s.P99NS)/1e9), append(l.Longest, float64(s.MaxNS)/1e9)
	}
	if t.Skewed {
		c.Skewed, c.worstSkew = c.Skewed+1, max(c.worstSkew, t.skew)
	}
	if t.Unsettled {
		c.Unsettled++
	}
	if r.Verified == record.Unverified {
		c.notVerified++
	}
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

// Checks names those that the trials with figures passed.
func (c *Cell) Checks() []string {
	return Distinct(c.Trials, func(t Trial) string { return t.Verified })
}

func (c *Cell) values(m Metric) []float64        { return Values(c.Trials, m) }
func (c *Cell) Estimate(m Metric) stats.Estimate { return stats.Of(c.values(m)) }
func (c *Cell) Median(m Metric) float64          { return c.Estimate(m).Median }

func AnyHas(cells []*Cell, m Metric) bool {
	return slices.ContainsFunc(cells, func(c *Cell) bool {
		return slices.ContainsFunc(c.Trials, func(t Trial) bool { return !math.IsNaN(t.Values[m]) })
	})
}

// An apart is what a cell's trials say of a category that is reported apart.
type apart struct {
	Background  bool
	MaxAttempts int
	// Longest is in seconds, and counts those that never finished too.
	Longest float64
}

func (c *Cell) addOwnFigures(r *record.Record) {
	for _, s := range r.Categories {
		if !s.Apart {
			continue
		}
		if c.Apart == nil {
			c.Apart = map[string]*apart{}
		}
		if c.Apart[s.Name] == nil {
			c.Apart[s.Name] = &apart{Background: s.Background}
		}
		a := c.Apart[s.Name]
		a.MaxAttempts = max(a.MaxAttempts, s.MaxAttempts)
		a.Longest = max(a.Longest, float64(max(s.MaxNS, s.UnfinishedAgeNS))/1e9)
	}
	for name, number := range r.Outcome {
		if c.Outcomes == nil {
			c.Outcomes = map[string][]float64{}
		}
		value, err := number.Float64()
		if err != nil {
			value = math.NaN()
		}
		c.Outcomes[name] = append(c.Outcomes[name], value)
	}
}

// apartRate is NaN if the trial does not report the category apart. More is added to the count.
func (t Trial) apartRate(category string, more float64) float64 {
	succeeded, reported := t.apart[category]
	if !reported {
		return math.NaN()
	}
	return (succeeded + more) / t.Values[Elapsed]
}

func (c *Cell) ApartRates() map[string][]float64 {
	rates := map[string][]float64{}
	for _, t := range c.Trials {
		for name := range t.apart {
			rates[name] = append(rates[name], t.apartRate(name, 0))
		}
	}
	return rates
}

func (c *Cell) Simulated() bool { return c.Platform.Key.Simulated() }
