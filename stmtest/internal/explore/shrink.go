package explore

import (
	"context"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

const (
	// shrinkWork bounds the work of shrinking. shrinkTime bounds its time, if the search had a deadline.
	// Shrinking that is cut short still has a failure to show, only a larger one.
	shrinkWork = 30_000_000
	shrinkTime = 4 * time.Second
	// shrinkSchedules is how many schedules a smaller program gets to fail in, by each search.
	shrinkSchedules = 2000
	// shrinkBound is the most preemptions that shrinking tries exhaustively.
	shrinkBound = 3
)

// shrink returns a finding of the same kind with, as far as it can, fewer
// operations, then fewer preemptions, then fewer switches. It also returns its work.
func shrink(ctx context.Context, target Target, f finding, s Search) (_ finding, work int64) {
	mostWork, mostTime := int64(shrinkWork), shrinkTime
	if f.kind == notOpaque { // an announced weakness is not worth the wait
		mostWork, mostTime = mostWork/8, mostTime/8
	}
	if !s.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, mostTime)
		defer cancel()
	}
	over := func() bool { return ctx.Err() != nil || work >= mostWork }
	refind := func(next Program, strictlyFair bool) bool {
		again := Search{
			Preemptions: min(s.Preemptions, shrinkBound), Seed: s.Seed, strictlyFair: strictlyFair,
			MaxSchedules: shrinkSchedules, MaxWork: mostWork - work, wantsOpacity: f.kind == notOpaque,
		}
		if over() {
			return false
		}
		report, found := again.run(ctx, target, next)
		if work += report.Work; found.kind == sound && !strictlyFair && report.Covered < s.Preemptions {
			again.Random, again.Preemptions = true, s.Preemptions
			report, found = again.run(ctx, target, next)
			work += report.Work
		}
		if found.kind != f.kind {
			return false
		}
		// On the same program, only a simpler schedule is progress.
		if script, ok := next.(*Script); ok && script != f.program || len(found.switches) < len(f.switches) {
			f = found
		}
		return true
	}
	if script, ok := f.program.(*Script); ok {
		program.Shrink(script.Program, func(less *program.Program) bool { return refind(&Script{less}, false) })
	}
	refind(f.program, false)
	refind(f.program, true)
	for i := len(f.switches) - 1; i >= 0 && !over(); i-- {
		m, without := newMachine(target, f.program), slices.Delete(slices.Clone(f.switches), i, i+1)
		var p problem
		if m.guard(ctx, func() { p = m.run(&recorded{without}) }).kind != sound {
			work += waitWork
		} else if work += m.work; p.kind == f.kind {
			f.problem, f.switches = p, m.switches()
			i = min(i, len(f.switches))
		}
	}
	return f, work
}
