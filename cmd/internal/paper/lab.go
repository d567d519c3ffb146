package paper

import (
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// Measurements are all that the experiments gave. Any part may be missing.
type Measurements struct {
	// Trials are those of [Study.Cells], and FaultTrials those of the faulty engines.
	Trials, FaultTrials []workloads.Record `json:"-"`
	// TrialsFile and FaultsFile hold those, in the study's folder.
	TrialsFile, FaultsFile string
	Profile                []workloads.OperationProfile
	Scenarios              []Scenario
}

// A lab answers the findings' questions, and remembers what they asked.
type lab struct {
	*Study
	Measurements
	trials   map[cell][]*workloads.Record // by repetition; nil unless ok or livelocked
	resolved map[cell]cell
	asked    []cell // resolved
	// flagged and livelocks tell of the cells that the current finding has asked for.
	flagged   map[plots.Flag]bool
	livelocks int
}

func (s *Study) newLab(m Measurements) *lab {
	l := &lab{Study: s, Measurements: m, trials: map[cell][]*workloads.Record{}, resolved: map[cell]cell{}, flagged: map[plots.Flag]bool{}}
	for i := range m.Trials {
		r := &m.Trials[i]
		if r.Status != workloads.StatusOK && !livelocked(r) || r.Sweep == nil || r.Sweep.Repetition < 1 || r.Sweep.Repetition > s.Count {
			continue
		}
		c := cellOf(r.Config)
		if l.trials[c] == nil {
			l.trials[c] = make([]*workloads.Record, s.Count)
		}
		l.trials[c][r.Sweep.Repetition-1] = r
	}
	return l
}

// livelocked is a simulated trial's result, and no fault of the engine's. A real one would be timed, and finish nothing.
func livelocked(r *workloads.Record) bool { return r.Failure == workloads.FailureLivelock }

func countLivelocks(trials []*workloads.Record) (n int) {
	for _, r := range trials {
		if r != nil && livelocked(r) {
			n++
		}
	}
	return n
}

func rateOf(r *workloads.Record) float64 {
	if livelocked(r) {
		return 0
	}
	return *r.OpsPerS
}

// trialsOf returns a cell's trials by repetition, each nil unless it has a rate.
func (l *lab) trialsOf(c cell) []*workloads.Record {
	key, known := l.resolved[c]
	if !known {
		key = c // one that does not resolve is refused, with the reason, when the plan is made
		config := l.config(c)
		config.Model = "" // its file may be gone, and is no part of a cell
		if config, err := config.Resolve(); err == nil {
			key = cellOf(config)
		}
		if l.resolved[c] = key; !slices.Contains(l.asked, key) {
			l.asked = append(l.asked, key)
		}
	}
	if trials := l.trials[key]; trials != nil {
		return trials
	}
	return make([]*workloads.Record, l.Count)
}

// flagOf is the reason to doubt a cell with these trials, if there is one.
func flagOf(trials []*workloads.Record) plots.Flag {
	var skewed, disturbed bool
	for _, r := range trials {
		if r != nil {
			_, s := r.Skew()
			skewed, disturbed = skewed || s, disturbed || r.Disturbed
		}
	}
	return report.PlotFlag(skewed, disturbed)
}

// measure returns one figure of each of a cell's trials, for a claim to rest on. It
// leaves out a trial that was disturbed, and all of them if any is skewed.
func (l *lab) measure(c cell, figure func(*workloads.Record) float64) samples {
	trials := l.trialsOf(c)
	flag := flagOf(trials)
	l.flagged[flag], l.livelocks = true, l.livelocks+countLivelocks(trials)
	return l.each(func(r int) float64 {
		if t := trials[r]; t != nil && !t.Disturbed && flag != plots.Skewed {
			return figure(t)
		}
		return math.NaN()
	})
}

func (l *lab) rate(c cell) samples { return l.measure(c, rateOf) }

// point is a cell's throughput for a figure, which shows it with its flag.
func (l *lab) point(x float64, c cell) plots.Point {
	trials := l.trialsOf(c)
	var rates samples
	for _, t := range trials {
		if t != nil {
			rates = append(rates, rateOf(t))
		}
	}
	p := report.At(x, rates.estimate())
	p.Flag = flagOf(trials)
	return p
}

// score is the geometric mean of the cells' throughputs over the mixes, at the contended thread count.
func (l *lab) score(cells ...cell) samples {
	var all []samples
	for _, c := range cells {
		for _, mix := range l.mixes {
			all = append(all, l.rate(c.at(l.contended).in(mix)))
		}
	}
	return l.each(func(r int) float64 {
		sum := 0.0
		for _, s := range all {
			sum += math.Log(s[r])
		}
		return math.Exp(sum / float64(len(all)))
	})
}

func (l *lab) scores(cells []cell) []samples {
	all := make([]samples, len(cells))
	for i, c := range cells {
		all[i] = l.score(c)
	}
	return all
}

// samples hold a value for each repetition, or NaN. Values of one repetition come
// from the same seed and about the same time, so ratios are taken within it.
type samples []float64

func (l *lab) each(value func(r int) float64) samples {
	s := make(samples, l.Count)
	for r := range s {
		s[r] = value(r)
	}
	return s
}

func (s samples) over(t samples) samples {
	ratios := make(samples, len(s))
	for r := range s {
		ratios[r] = s[r] / t[r]
	}
	return ratios
}

func (s samples) estimate() stats.Estimate { return stats.Of(s) }

// elsewhere is the median of the repetitions other than r, if there are any.
func (s samples) elsewhere(r int) float64 {
	if len(s) == 1 {
		return s[0]
	}
	return stats.Of(slices.Concat(s[:r], s[r+1:])).Median
}

// best gives, for each repetition, the value of the candidate that is highest in
// the other repetitions. Taking each repetition's own highest would turn noise
// into a difference between equals.
func (l *lab) best(candidates ...samples) samples { return l.pick(1, candidates) }

// worst is the counterpart of best.
func (l *lab) worst(candidates ...samples) samples { return l.pick(-1, candidates) }

func (l *lab) pick(sign float64, candidates []samples) samples {
	return l.each(func(r int) float64 {
		value, top := math.NaN(), math.Inf(-1)
		for i, s := range candidates {
			switch rank := sign * s.elsewhere(r); {
			case math.IsNaN(rank):
				return math.NaN() // the missing one may be the best
			case i == 0 || rank > top:
				value, top = s[r], rank
			}
		}
		return value
	})
}
