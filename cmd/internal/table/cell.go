package table

import (
	"cmp"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A CellKey tells a cell from the others of its work.
type CellKey struct {
	Series  Series
	Threads int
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
	// figureless are the trials that are not among the measurements.
	figureless []Trial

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

// Label is what the reader sees of the cell's series.
func (c *Cell) Label() string { return c.Platform.Label(c.Series) }

// Style is that of the cell's series.
func (c *Cell) Style() plots.Style { return c.Platform.Style(c.Series) }

// Name gives the cell's label and its threads.
func (c *Cell) Name() string { return c.Label() + ", " + ThreadsOf(c) }

// Listed is a name that can stand between commas.
func (c *Cell) Listed() string { return c.Label() + " at " + ThreadsOf(c) }

// ThreadsOf gives a cell's thread count in words.
func ThreadsOf(c *Cell) string { return stats.Count(c.Threads, "thread") }

// Simulated reports whether the cell's figures are predicted, and not measured.
func (c *Cell) Simulated() bool { return c.Platform.Key.Simulated() }

// Unfactored reports whether the cell was simulated by a model that knows other engines better than this one.
func (c *Cell) Unfactored() bool { return c.Platform.unfactored[c.Series.Variant] }

// IsInvalid reports whether a check found a wrong result in any of the cell's trials.
func (c *Cell) IsInvalid() bool { return c.invalid > 0 }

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
func (c *Cell) AllTrials() []Trial { return slices.Concat(c.Trials, c.figureless) }

// ended counts the trials that were not interrupted.
func (c *Cell) ended() int { return len(c.Trials) + len(c.figureless) - c.interrupted }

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
	c.figureless = append(c.figureless, t)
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

// Checks names the checks that the trials with figures passed.
func (c *Cell) Checks() []string {
	return Distinct(c.Trials, func(t Trial) string { return t.Verified })
}

// Estimate summarizes a metric over the trials that have figures.
func (c *Cell) Estimate(m Metric) stats.Estimate { return stats.Of(Values(c.Trials, m)) }

// Median is that of [Cell.Estimate].
func (c *Cell) Median(m Metric) float64 { return c.Estimate(m).Median }
