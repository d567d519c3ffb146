package perform

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// Abilities are the features of programs that an engine can run. There are two ways to run a program: in a
// Memory, or directly on an adapted STM.
type Abilities struct {
	// Directly is empty for a native engine.
	InMemory, Directly program.Features
}

// AbilitiesOf returns the abilities of an opened engine.
func AbilitiesOf(mem *stm.Memory) (a Abilities) {
	const (
		basic  = program.Blind | program.Varying | program.Starved | program.Repeating | program.Crowded
		ending = program.Failing | program.Panicking
	)
	traits, l := mem.Traits(), mem.Library()
	a.InMemory = basic | ending | program.Colliding
	if !traits.NoRollback {
		a.InMemory |= program.Undoing
	}
	if l == nil {
		if !traits.NoRollback {
			a.InMemory |= program.Cancelling
		}
		return a
	}
	a.Directly = basic
	for _, option := range []struct {
		has     bool
		feature program.Features
	}{
		{traits.RollsBack, ending | program.Undoing},
		{l.RunContext != nil, program.Cancelling},
		{l.Retry != nil, program.Sleeping},
		{l.Retry != nil && l.Select != nil, program.Choosing},
		{l.Retry != nil && (l.RetryFor != nil || l.RunContext != nil), program.Timing},
		{l.OnCommit != nil || l.OnAbort != nil, program.Hooking},
		{l.LoadOutside != nil, program.ReadingOutside | program.WritingOutside},
		{l.LoadPrivate != nil, program.Privatizing},
	} {
		if option.has {
			a.Directly |= option.feature
		}
	}
	return a
}

// Any returns the features that the engine has by one way or the other.
func (a Abilities) Any() program.Features { return a.InMemory | a.Directly }

// Ways reports by which ways the engine can run a program with the features.
func (a Abilities) Ways(f program.Features) (inMemory, directly bool) {
	return f&^a.InMemory == 0, a.Directly != 0 && f&^a.Directly == 0
}

// Lack says why the engine cannot run a program with the features, or is empty if it can.
func (a Abilities) Lack(f program.Features) string {
	if inMemory, directly := a.Ways(f); inMemory || directly {
		return ""
	}
	missing := f &^ a.Any()
	if a.Directly == 0 && missing.Has(program.Undoing|program.Cancelling) {
		return "the engine cannot undo or cancel a body"
	}
	if a.Directly == 0 {
		return "the engine is not an adapter"
	}
	for _, option := range []struct {
		feature program.Features
		name    string
	}{
		{program.Sleeping, "stm.Retrier"},
		{program.Choosing, "stm.Retrier and stm.Selector"},
		{program.Cancelling, "stm.ContextRunner"},
		{program.Timing, "stm.TimedRetrier or stm.ContextRunner"},
		{program.Hooking, "stm.CommitHooker or stm.AbortHooker"},
		{program.ReadingOutside | program.WritingOutside, "stm.OutsideAccessor"},
		{program.Privatizing, "stm.Privatizer"},
	} {
		if missing.Has(option.feature) {
			return "the adapter does not implement " + option.name
		}
	}
	if (f &^ a.Directly).Has(program.Failing | program.Panicking) {
		return "the adapter does not declare RollsBack"
	}
	return "some of its words need the bridge, and others need the adapter itself"
}
