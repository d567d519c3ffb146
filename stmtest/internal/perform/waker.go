package perform

import (
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A program may leave transactions asleep for good reason. One more goroutine, the waker, sees to it that
// every run ends all the same. Whenever all the others sleep, it reads the Vars and asks the model:
//
//  1. If some sleeper would get through on that state, the engine owes it a wake-up. The waker
//     does nothing that could hide the loss, so the run hangs unless that sleeper returns.
//  2. Otherwise it sets a Var that a sleeper waits for.
//
// An STM may wake a sleeper for nothing, and may even poll.

// sleepers returns the calls that are asleep in a retry. If some goroutine can go on with no help, it returns
// nil and false.
func (r *Run) sleepers() (asleep []*call, allIdle bool) {
	for id := range r.Program.Goroutines {
		switch c := r.actors[id].current(); {
		case c == nil:
		case c.asleep.Load() && !c.Timed && !c.cancelled.Load():
			asleep = append(asleep, c)
		default:
			return nil, false
		}
	}
	return asleep, true
}

func (a *actor) wakeSleepers() {
	r := a.run
	idle := func() bool { _, allIdle := r.sleepers(); return allIdle }
	for r.Host.Await(a.id, idle) && r.Faults.Load() == nil {
		returns := r.returns.Load()
		if asleep, allIdle := r.sleepers(); allIdle && asleep == nil {
			return
		}
		values, ok := a.readAll()
		asleep, allIdle := r.sleepers()
		if !ok {
			return
		}
		if !allIdle || r.returns.Load() != returns { // the values may be out of date
			continue
		}
		wanted := -1
		for _, c := range asleep {
			v, retries := c.Awaits(program.StateOf(values))
			if !retries {
				r.overdue.Store(&Fault{Hang, "lost wake-up", fmt.Sprintf("a wake-up was lost: %s (%v) still sleeps, though %s", c.name(), c.Transaction, describe(values))})
				wanted = -1
				break
			}
			wanted = max(wanted, v)
		}
		if wanted >= 0 {
			a.do(program.Word{Verb: program.Write, Var: wanted})
		} else if r.Host.Await(a.id, func() bool { return r.returns.Load() != returns }) {
			r.overdue.Store(nil)
		}
	}
}

func (a *actor) readAll() (values []int64, ok bool) {
	c := a.do(everyVar(a.run.Program, program.Read)...)
	if c.lastEnding() != completed {
		return nil, false
	}
	for _, op := range c.attempts[len(c.attempts)-1].Ops {
		values = append(values, op.Value)
	}
	return values, true
}

func everyVar(p *program.Program, verb program.Verb) []program.Word {
	words := make([]program.Word, p.Vars)
	for v := range words {
		words[v] = program.Word{Verb: verb, Var: v}
	}
	return words
}

func describe(values []int64) string {
	var each []string
	for v, value := range values {
		each = append(each, fmt.Sprintf("%s=%d", history.VarName(v), value))
	}
	return strings.Join(each, ", ")
}

// Overdue explains a hang by naming a call that should have returned, or returns nil if it knows of none. The
// run's goroutines may still be running.
func (r *Run) Overdue() *Fault {
	for id := range r.Program.Goroutines {
		c := r.actors[id].current()
		if c == nil {
			continue
		}
		if victim := c.awaited.Load(); victim != nil {
			return &Fault{Hang, "cancellation", fmt.Sprintf("%s was cancelled, but does not return while %s stays in its body", victim.name(), c.name())}
		}
		if c.Timed && c.asleep.Load() {
			return &Fault{Hang, "timeout", fmt.Sprintf("%s (%v) still sleeps, long after its limit of %v", c.name(), c.Transaction, retryLimit)}
		}
	}
	return r.overdue.Load()
}
