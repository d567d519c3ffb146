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
	// Trials are those of the study's cells, and FaultTrials those of the faulty engines.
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
	// own are the trials of this lab's machine, and others the labs of a simulated study's other machines.
	own    []record.Record
	others []*lab

	results  *table.Table
	resolved map[cell]cell
	asked    []cell               // resolved
	found    map[cell]*table.Cell // for each of those
	// current has the cells that the current finding has asked for, and claimed those of them that its claims rest on.
	current, claimed map[cell]bool
}

func (s *Study) newLab(m Measurements) *lab {
	trials := s.byMachine(m.Trials)
	l := s.labOf(trials[s.model])
	l.Measurements = m
	for _, model := range s.otherModels {
		l.others = append(l.others, s.on(model).labOf(trials[model]))
	}
	return l
}

func (s *Study) labOf(trials []record.Record) *lab {
	planned := slices.DeleteFunc(trials, func(r record.Record) bool {
		return r.Sweep == nil || r.Sweep.Repetition < 1 || r.Sweep.Repetition > s.Count
	})
	return &lab{
		Study: s, own: planned, results: table.OfPlan(planned), found: map[cell]*table.Cell{},
		resolved: map[cell]cell{}, current: map[cell]bool{}, claimed: map[cell]bool{},
	}
}

// hasResult is false for a trial of the cell that failed.
func (c cell) hasResult(status record.Status, failure record.Failure) bool {
	// The study expects a T1 under incremental validation to run out of time, so that is a result.
	outlasted := c.onlyT1 && c.incremental() && status == record.StatusTimeout && failure == record.FailureDeadline
	// A livelock is a result too, and no fault of the engine's: some managers promise no progress.
	return status == record.StatusOK || outlasted || failure == record.FailureLivelock
}

func countLivelocks(trials []table.Trial) (n int) {
	for _, t := range trials {
		if t.Failure == record.FailureLivelock {
			n++
		}
	}
	return n
}

// rateOf is NaN for a trial that ran out of time.
func rateOf(t table.Trial) float64 {
	if t.Failure == record.FailureLivelock {
		return 0
	}
	return t.Values[table.Throughput]
}

// ask notes that a finding needs the cell, and returns it as its records have it.
func (l *lab) ask(c cell) cell {
	key, known := l.resolved[c]
	if !known {
		key = c // one that does not resolve is refused, with the reason, when the plan is made
		config := l.config(c)
		config.Model = "" // its file may be gone, and is no part of a cell
		if resolved, err := workloads.Resolve(config); err == nil {
			config, key = resolved, cellOf(resolved)
		}
		if l.resolved[c] = key; l.found[key] == nil {
			l.asked, l.found[key] = append(l.asked, key), l.results.Find(config)
		}
	}
	l.current[key] = true
	return key
}

// trialsOf returns the trials of all the cells.
func (l *lab) trialsOf(cells map[cell]bool) (trials []table.Trial) {
	for c := range cells {
		trials = append(trials, l.found[c].AllTrials()...)
	}
	return trials
}

// flagOf is the reason to doubt these trials, if there is one.
func flagOf(trials []table.Trial) plots.Flag {
	var skewed, disturbed bool
	for _, t := range trials {
		skewed, disturbed = skewed || t.Skewed, disturbed || t.Disturbed
	}
	return report.PlotFlag(skewed, disturbed)
}

// figures takes one figure from each of the given trials of a cell that has a result. If the cell has an invalid trial, none has.
func (l *lab) figures(c cell, trials []table.Trial, figure func(table.Trial) float64) samples {
	s := l.each(func(int) float64 { return math.NaN() })
	for _, t := range trials {
		if c.hasResult(t.Status, t.Failure) && !l.found[c].IsInvalid() {
			s[t.Repetition-1] = figure(t)
		}
	}
	return s
}

// measure returns one figure of each of a cell's trials that a claim may rest on.
func (l *lab) measure(c cell, figure func(table.Trial) float64) samples {
	c = l.ask(c)
	l.claimed[c] = true
	return l.figures(c, l.found[c].Admitted(), figure)
}

func (l *lab) rate(c cell) samples { return l.measure(c, rateOf) }

// point is a cell's throughput for a figure, which shows it with its flag.
func (l *lab) point(x float64, c cell) plots.Point {
	c = l.ask(c)
	trials := l.found[c].AllTrials()
	p := report.At(x, l.figures(c, trials, rateOf).estimate())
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
