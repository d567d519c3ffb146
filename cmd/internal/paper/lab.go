package paper

import (
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Measurements are all that the experiments gave. Any part may be missing.
type Measurements struct {
	// Trials are those of [Study.Cells], and FaultTrials those of the faulty engines.
	Trials, FaultTrials []record.Record `json:"-"`
	// TrialsFile and FaultsFile hold those, in the study's folder.
	TrialsFile, FaultsFile string
	Profile                []workloads.OperationProfile
	Scenarios              []Scenario
}

// A lab answers the findings' questions, and remembers what they asked.
type lab struct {
	*Study
	Measurements
	records  map[cell][]record.Record
	admitted map[cell][]record.Record // those that a ratio may rest on
	resolved map[cell]cell
	asked    []cell // resolved
	// current has the cells that the current finding has asked for, and claimed those of them that its claims rest on.
	current, claimed map[cell]bool
}

func (s *Study) newLab(m Measurements) *lab {
	l := &lab{
		Study: s, Measurements: m, records: map[cell][]record.Record{}, admitted: map[cell][]record.Record{},
		resolved: map[cell]cell{}, current: map[cell]bool{}, claimed: map[cell]bool{},
	}
	for _, r := range m.Trials {
		if c := cellOf(r.Config); r.Sweep != nil && r.Sweep.Repetition >= 1 && r.Sweep.Repetition <= s.Count {
			l.records[c] = append(l.records[c], r)
		}
	}
	for c, records := range l.records {
		l.admitted[c] = table.Admitted(records)
	}
	return l
}

// livelocked is a result, and no fault of the engine's: some managers promise no progress.
func livelocked(r *record.Record) bool { return r.Failure == record.FailureLivelock }

// outlasted reports a T1 under incremental validation that ran out of time. The study expects that, so it is a result too.
func outlasted(r *record.Record) bool {
	c := cellOf(r.Config)
	return c.onlyT1 && c.incremental() && r.Status == record.StatusTimeout && r.Failure == record.FailureDeadline
}

// hasResult is false for a trial that failed.
func hasResult(r *record.Record) bool {
	return r.Status == record.StatusOK || livelocked(r) || outlasted(r)
}

func countLivelocks(trials []record.Record) (n int) {
	for i := range trials {
		if livelocked(&trials[i]) {
			n++
		}
	}
	return n
}

func rateOf(r *record.Record) float64 {
	switch {
	case livelocked(r):
		return 0
	case outlasted(r):
		return math.NaN()
	}
	return *r.OpsPerS
}

// ask notes that a finding needs the cell, and returns it as its records have it.
func (l *lab) ask(c cell) cell {
	key, known := l.resolved[c]
	if !known {
		key = c // one that does not resolve is refused, with the reason, when the plan is made
		config := l.config(c)
		config.Model = "" // its file may be gone, and is no part of a cell
		if config, err := workloads.Resolve(config); err == nil {
			key = cellOf(config)
		}
		if l.resolved[c] = key; !slices.Contains(l.asked, key) {
			l.asked = append(l.asked, key)
		}
	}
	l.current[key] = true
	return key
}

// trialsOf returns the trials of all the cells.
func (l *lab) trialsOf(cells map[cell]bool) (trials []record.Record) {
	for c := range cells {
		trials = append(trials, l.records[c]...)
	}
	return trials
}

// flagOf is the reason to doubt these trials, if there is one.
func flagOf(trials []record.Record) plots.Flag {
	var skewed, disturbed bool
	for i := range trials {
		skewed, disturbed = skewed || trials[i].Skewed, disturbed || trials[i].Disturbed
	}
	return report.PlotFlag(skewed, disturbed)
}

func invalid(r record.Record) bool { return r.Status == record.StatusInvalid }

// figures takes one figure from each of a cell's trials that has a result. If one is invalid, none has.
func (l *lab) figures(trials []record.Record, figure func(*record.Record) float64) samples {
	s := l.each(func(int) float64 { return math.NaN() })
	if slices.ContainsFunc(trials, invalid) {
		return s
	}
	for i := range trials {
		if r := &trials[i]; hasResult(r) {
			s[r.Sweep.Repetition-1] = figure(r)
		}
	}
	return s
}

// measure returns one figure of each of a cell's trials that a claim may rest on.
func (l *lab) measure(c cell, figure func(*record.Record) float64) samples {
	c = l.ask(c)
	l.claimed[c] = true
	return l.figures(l.admitted[c], figure)
}

func (l *lab) rate(c cell) samples { return l.measure(c, rateOf) }

// point is a cell's throughput for a figure, which shows it with its flag.
func (l *lab) point(x float64, c cell) plots.Point {
	trials := l.records[l.ask(c)]
	p := report.At(x, l.figures(trials, rateOf).estimate())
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
