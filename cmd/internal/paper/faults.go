package paper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Scenario is the result of one crash scenario on one engine.
type Scenario = stmtest.Result

// control is the sound engine that must pass whatever a faulty one fails.
const control = "tl2"

// faultCells run each size fault on each of the study's benchmarks.
func (s *Study) faultCells() (configs []record.Config) {
	for _, engine := range append(faulty.SizeFaults(), control) {
		for _, b := range studied {
			config := s.config(cell{engine: engine, threads: s.contended, benchmark: b, mix: record.ReadWrite})
			delete(config.Params, "traversals")
			configs = append(configs, config)
		}
	}
	return configs
}

// runOf returns an engine's trial on a benchmark, which has no status if it is missing.
func (l *lab) runOf(engine string, b record.Benchmark) record.Record {
	for _, r := range l.FaultTrials {
		if r.Config.STM == engine && r.Config.Benchmark == b {
			return r
		}
	}
	return record.Record{}
}

// runOutcome is the outcome of the claim that a run passes. Running out of time decides nothing,
// and nor does a kill from outside.
func runOutcome(r record.Record) outcome {
	if r.Failure == record.FailureKilled {
		return open
	}
	switch r.Status {
	case record.StatusOK:
		return holds
	case record.StatusCrashed, record.StatusInvalid:
		return fails
	}
	return open
}

// caught is the outcome of the claim that a scenario catches the engine, with the scenario.
func (l *lab) caught(engine string) (outcome, Scenario) {
	passed := 0
	for _, s := range l.Scenarios {
		switch {
		case s.STM != engine:
		case s.Unexpected():
			if slices.ContainsFunc(l.Scenarios, func(c Scenario) bool { return c.STM == control && c.Name == s.Name && c.Verdict == stmtest.Pass }) {
				return holds, s
			}
		case s.Verdict != stmtest.Undecided:
			passed++
		}
	}
	if passed == len(stmtest.Scenarios()) {
		return fails, Scenario{}
	}
	return open, Scenario{}
}

// all is a claim that every one of the outcomes holds. Those that are open widen its interval.
func all(quantity string, outcomes []outcome) claim {
	n := map[outcome]float64{}
	for _, o := range outcomes {
		n[o]++
	}
	total := float64(len(outcomes))
	e := stats.Estimate{Median: n[holds], Lo: n[holds], Hi: n[holds] + n[open], N: len(outcomes) - int(n[open])}
	return claim{quantity: quantity, Estimate: e, bar: total - 1, format: func(v float64) string { return fmt.Sprintf("%g of %g", v, total) }}
}

var crashFinding = finding{
	number: 2, name: "crashes", minCores: 1, measuredOnly: true,
	statement: "STMs that pass microbenchmarks crash here",
	rule: "The engines are the five seeded size faults, which model what the study met in real STMs: this shows that such faults are exposed, not that any real STM has one. " +
		"Each must pass all three microbenchmarks, and fail an OO7 run or a crash scenario that tl2 passes. Scenarios are tried in order until one catches it. Running out of time decides nothing.",
	analyse: func(l *lab) analysis {
		t := document.NewTable("engine", "list", "hash", "rbtree", "OO7", "first scenario that it fails", "what the scenario saw")
		var passes, crashes []outcome
		for _, engine := range faulty.SizeFaults() {
			row, small := []string{engine}, holds
			for _, b := range micros {
				r := l.runOf(engine, b)
				if o := runOutcome(r); small != fails && o != holds {
					small = o
				}
				row = append(row, describeRun(r))
			}
			large, scenario := l.caught(engine)
			r := l.runOf(engine, workloads.OO7)
			switch run := runOutcome(r); {
			case run == fails && runOutcome(l.runOf(control, workloads.OO7)) == holds:
				large = holds
			case run != holds && large == fails:
				large = open
			}
			saw, _, _ := strings.Cut(scenario.Detail, "\n")
			t.Add(append(row, describeRun(r), cmp.Or(scenario.Name, stats.None), saw)...)
			passes, crashes = append(passes, small), append(crashes, large)
		}
		return analysis{tables: []*document.Table{t}, claims: []claim{
			all("faulty engines that fail here", crashes), all("faulty engines that pass the microbenchmarks", passes),
		}}
	},
}

func describeRun(r record.Record) string {
	if r.Failure != "" {
		return fmt.Sprintf("%s (%s)", r.Status, r.Failure)
	}
	return cmp.Or(string(r.Status), stats.None)
}
