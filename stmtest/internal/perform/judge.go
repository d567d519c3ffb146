package perform

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// Finish is called after the goroutines have ended. It writes every Var, which shows the final state and runs
// into any lock that was left behind.
func (r *Run) Finish() {
	if r.Faults.Load() == nil {
		r.actors[len(r.actors)-1].do(everyVar(r.Program, program.Write)...)
	}
}

// A Judge decides on finished runs. Its zero value works, and it keeps its buffers from one run to the next.
type Judge struct {
	// History is that of the latest run.
	History []history.Attempt

	checker history.Checker
	sources []source
}

// A source is where an attempt of the history came from.
type source struct {
	call    *call
	attempt *attempt
}

// Verdict returns what was wrong with a run, or nil. The fault is a Weakness if the history meets the
// isolation that the engine declares, but not the demanded isolation.
func (j *Judge) Verdict(r *Run, demanded stm.Isolation) *Fault {
	if f := r.Faults.Load(); f != nil {
		return f
	}
	j.gather(r)
	for _, s := range j.sources {
		if s.attempt.flaw != "" && s.attempt.Outcome != history.Aborted {
			return &Fault{Isolation, "wrong choice", fmt.Sprintf("%s (%v): %s", s.call.name(), s.call.Transaction, s.attempt.flaw)}
		}
	}
	if j.check(r, stm.Opacity).Anomaly == "" { // which is every other level too
		return j.judgeStamps(r)
	}
	for i, s := range j.sources {
		if j.History[i].Name = s.call.name(); s.attempt.try > 1 {
			j.History[i].Name += fmt.Sprint(" try ", s.attempt.try)
		}
	}
	levels := []stm.Isolation{r.Traits.Isolation}
	switch {
	case r.Traits.Isolation == stm.Opacity: // an anomaly among commits says more
		levels = []stm.Isolation{stm.StrictSerializability, stm.Opacity}
	case r.Traits.Isolation == stm.Serializability && len(r.Program.Goroutines) == 1:
		levels = []stm.Isolation{stm.StrictSerializability}
	}
	for _, level := range levels {
		if report := j.check(r, level); report.Anomaly == history.TooManyOrders {
			return &Fault{Undecided, "", string(report.Anomaly) + ": run a smaller program"}
		} else if report.Anomaly != "" {
			return &Fault{Isolation, breachOf(level), report.String()}
		}
	}
	if f := j.judgeStamps(r); f != nil || demanded == r.Traits.Isolation {
		return f
	}
	if report := j.check(r, demanded); report.Anomaly != "" && report.Anomaly != history.TooManyOrders {
		return &Fault{Weakness, breachOf(demanded), fmt.Sprintf("the engine declares only %s, and %v", r.Traits.Isolation, report)}
	}
	return nil
}

// breachOf returns the Cause of a breach of the level. One flaw shows as many different anomalies, so the
// Cause does not name the anomaly.
func breachOf(level stm.Isolation) string { return "breach of " + string(level) }

func (j *Judge) gather(r *Run) {
	j.History, j.sources = j.History[:0], j.sources[:0]
	add := func(c *call) {
		for k := range c.attempts {
			at := &c.attempts[k]
			at.Begin, at.End, at.Alone = c.first, c.last, c.actor.isLast()
			j.History, j.sources = append(j.History, at.Attempt), append(j.sources, source{c, at})
		}
	}
	for id := range r.actors {
		a := &r.actors[id]
		for i := range a.calls {
			add(&a.calls[i])
		}
		for _, c := range a.own {
			add(c)
		}
	}
}

func (j *Judge) check(r *Run, level stm.Isolation) history.Report {
	if r.Program.Features.Has(program.Blind | program.Privatizing) {
		return history.CheckByValue(j.History, level)
	}
	return j.checker.Check(j.History, level)
}

// judgeStamps repeats the committed attempts in the order that the engine reported.
func (j *Judge) judgeStamps(r *Run) *Fault {
	if !r.Stamps {
		return nil
	}
	committed := slices.DeleteFunc(slices.Clone(j.sources), func(s source) bool { return s.attempt.Outcome != history.Committed })
	slices.SortStableFunc(committed, func(a, b source) int { return cmp.Compare(a.call.report.Order, b.call.report.Order) })
	state := make([]int64, r.Fixture.Size())
	for _, s := range committed {
		for _, op := range s.attempt.Ops {
			if op.Write {
				state[op.Var] = op.Value
			} else if op.Value != state[op.Var] {
				return &Fault{Isolation, "wrong stamp", fmt.Sprintf("the stamps are not a serialization order: %s, at place %d, %s where that order gives %d",
					s.call.name(), s.call.report.Order, op, state[op.Var])}
			}
		}
	}
	return nil
}
