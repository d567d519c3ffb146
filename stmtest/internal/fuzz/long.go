package fuzz

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Long check runs one generated program, whose goroutines run at once and have many transactions.
// It is too large to shrink, but a failure lists only the attempts at fault.
type Long struct {
	Vars, Transactions int
	Pace               Pace
	// Demand and Directly are as in a [Campaign].
	Demand   stm.Isolation
	Directly bool
}

// Run is the check.
func (l Long) Run(t *probe.T) string {
	const goroutines = 4
	each := t.Scaled(l.Transactions, 50)
	f := Campaign{Directly: l.Directly, Mixes: []program.Mix{{}}}.start(t)
	can := f.abilities.InMemory
	if l.Directly {
		can = f.abilities.Directly
	}
	if can &= program.Failing | program.Undoing; can.Includes(f.avoid...) {
		can = 0
	}
	p := program.Mix{
		Goroutines: program.Exactly(goroutines), Transactions: program.Exactly(each), Vars: program.Exactly(l.Vars),
		Words: program.Range{Least: 2, Most: 5}, Readers: 33, Always: can,
	}.Generate(f.random)
	t.Doing("%d goroutines on %d Vars", goroutines, l.Vars)
	m := manner{pace: l.Pace, direct: l.Directly, lowThresholds: l.Pace == Shaken}
	if found := f.try(trial{program: p, manner: m, demand: l.Demand}, f.random); found != nil {
		t.Fail(probe.Outcome{Kind: probe.Failure(found.Oracle == perform.Weakness), Detail: found.Text + found.whereabouts, Cause: found.Cause})
	}
	detail := fmt.Sprintf("%s: %s transactions in %s attempts", t.Traits.Isolation, probe.Count(goroutines*each), probe.Count(len(f.judge.History)-1))
	switch {
	case l.Pace != Shaken || !t.Adapted:
	case f.hooked.Load():
		detail += ", with yields at the library's own points"
	default:
		detail += ", with yields only between accesses, as the library calls no stm.Points"
	}
	return detail + f.remark()
}
