package cli

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/stmtest"
)

const (
	// defaultWork is an engine's budget, in millions of steps, unless the user sets a limit.
	defaultWork = 100
	// overdraft is how many times that the standard search may use. Every sound engine must finish
	// it, and an adapted STM with points of its own needs four times the budget.
	overdraft = 10
)

// A budget is what one engine and manager may use. A limit of zero is none.
type budget struct {
	// work is in the unit of stmtest.Exploration.Work. needed is the higher limit that
	// holds until each program has a verdict, for as long as all of them pass.
	work, needed int64
	time         time.Duration
}

// An exploration shares one engine's budget among the programs.
type exploration struct {
	target exploreTarget
	search stmtest.Search
	budget budget
	began  time.Time
	// limit is the work that may have been spent by the end of the present stage.
	spent, limit int64
}

func newExploration(target exploreTarget, search stmtest.Search, b budget) *exploration {
	return &exploration{target: target, search: search, budget: b, began: time.Now(), limit: b.needed}
}

// An explored program has the result of its deepest search.
type explored struct {
	stmtest.Exploration
	program stmtest.Program
	// atBound is how many of the schedules that search ran under its last bound, or 0 if that is not known.
	atBound int64
}

// results reports one for each program, in order. If deepen is set, none comes before the last is known.
func (x *exploration) results(ctx context.Context, programs []stmtest.Program, deepen bool, report func(*explored)) error {
	var held []*explored
	release := func() {
		for _, e := range held {
			report(e)
		}
		held = nil
	}
	defer release() // after an error too
	for i, program := range programs {
		// What a program leaves of its share goes to those after it. An exhaustive
		// search may overdraw, since most need very little.
		shares := len(programs) - i
		if !x.search.Random {
			shares = min(shares, 2)
		}
		e, err := x.run(ctx, program, x.search.Preemptions, shares)
		if err != nil {
			return err
		}
		if e.Unexpected() || e.Verdict == stmtest.Undecided {
			x.limit = min(x.limit, x.spent+x.budget.work)
		}
		// After a failure there is no need to look further, or to keep the user waiting.
		if held, deepen = append(held, e), deepen && !e.Unexpected(); !deepen {
			release()
		}
	}
	return x.deepen(ctx, held)
}

// share returns the search with one share of what is left as its limits, and whether anything is left.
func (x *exploration) share(shares int) (s stmtest.Search, ok bool) {
	s, ok = x.search, true
	if x.budget.work > 0 {
		s.MaxWork = (x.limit - x.spent) / int64(shares)
		ok = s.MaxWork > 0
	}
	if x.budget.time > 0 {
		s.Budget = (x.budget.time - time.Since(x.began)) / time.Duration(shares)
		ok = ok && s.Budget > 0
	}
	return s, ok
}

// shareOfGenerated is share for the generated programs, which never run out. Their work comes on
// top of the budget, so that they take none from a search that must be finished.
func (x *exploration) shareOfGenerated() (s stmtest.Search, ok bool) {
	s, _ = x.share(2)
	s.MaxWork = x.budget.work / 2
	return s, x.budget.time == 0 || s.Budget > 0
}

// run searches for one share of what is left.
func (x *exploration) run(ctx context.Context, program stmtest.Program, preemptions, shares int) (*explored, error) {
	e := &explored{program: program, Exploration: stmtest.Exploration{Preemptions: -1, Result: stmtest.Result{
		STM: x.target.engine.Name, Name: program.Name(), Verdict: stmtest.Undecided, Detail: "0 schedules, not exhausted: the budget was spent",
	}}}
	search, ok := x.share(shares)
	generated := isGenerated(program.Name())
	if generated {
		search, ok = x.shareOfGenerated()
	}
	if ok {
		search.Preemptions = preemptions
		var err error
		if e.Exploration, err = stmtest.Explore(ctx, x.target.engine, program, search, x.target.options...); err != nil {
			return nil, usage(err)
		}
		if !generated {
			x.spent += e.Work
		}
	}
	return e, ctx.Err()
}

// deepen raises the programs' bounds by one at a time, until the budget is spent or one fails. A bound
// that is not finished leaves the verdict of the last that was.
func (x *exploration) deepen(ctx context.Context, all []*explored) error {
	// Most faults need few preemptions, so a small program gets only a little ahead of a large one.
	cost := func(e *explored) float64 { return float64(e.Schedules) * math.Pow(4, float64(e.Preemptions)) }
	open := slices.DeleteFunc(slices.Clone(all), func(e *explored) bool { return !e.Exhausted })
	for x.limit = x.budget.work; len(open) > 0; { // a spent budget closes them all
		e := slices.MinFunc(open, func(a, b *explored) int { return cmp.Compare(cost(a), cost(b)) })
		deeper, err := x.run(ctx, e.program, e.Preemptions+1, min(len(open), 2))
		if err != nil {
			return err
		}
		// A search repeats the lower bounds first. If the new one added nothing, no higher one will.
		deeper.atBound = deeper.Schedules - e.Schedules
		if !deeper.Exhausted || deeper.atBound == e.atBound || deeper.Preemptions == stmtest.MaxPreemptions {
			open = slices.DeleteFunc(open, func(other *explored) bool { return other == e })
		}
		if deeper.Exhausted || deeper.Unexpected() {
			*e = *deeper
		}
		if deeper.Unexpected() {
			break
		}
	}
	return nil
}
