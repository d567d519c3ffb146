package explore

import (
	"context"
	"slices"
	"time"
)

const (
	// shrinkTime bounds the shrinking. What it has by then is still a failure.
	shrinkTime = 4 * time.Second
	// shrinkSchedules is how many schedules a smaller program gets to fail in, by each search.
	shrinkSchedules = 2000
	// shrinkBound is the most preemptions that shrinking tries exhaustively.
	shrinkBound = 3
)

// shrink returns a finding of the same kind with, as far as it can, fewer
// operations, then fewer preemptions, then fewer switches.
func shrink(ctx context.Context, target Target, f finding, s Search) finding {
	deadline := time.Now().Add(shrinkTime)
	refind := func(program Program, strictlyFair bool) bool {
		again := Search{
			Preemptions: min(s.Preemptions, shrinkBound), Seed: s.Seed, strictlyFair: strictlyFair,
			Deadline: deadline, MaxSchedules: shrinkSchedules, wantsOpacity: f.kind == notOpaque,
		}
		if time.Now().After(deadline) {
			return false
		}
		report, found := again.run(ctx, target, program)
		if found.kind == sound && !strictlyFair && report.Covered < s.Preemptions {
			again.Random, again.Preemptions = true, s.Preemptions
			_, found = again.run(ctx, target, program)
		}
		if found.kind != f.kind {
			return false
		}
		// On the same program, only a simpler schedule is progress.
		if script, ok := program.(*Script); ok && script != f.program || len(found.switches) < len(f.switches) {
			f = found
		}
		return true
	}
	for script, ok := f.program.(*Script); ok; script = f.program.(*Script) {
		ok = slices.ContainsFunc(script.smaller(), func(less *Script) bool { return refind(less, false) })
	}
	refind(f.program, false)
	refind(f.program, true)
	for i := len(f.switches) - 1; i >= 0 && ctx.Err() == nil && time.Now().Before(deadline); i-- {
		m, without := newMachine(target, f.program), slices.Delete(slices.Clone(f.switches), i, i+1)
		var p problem
		if m.guard(ctx, func() { p = m.run(&recorded{without}) }).kind == sound && p.kind == f.kind {
			f.problem, f.switches = p, m.switches()
			i = min(i, len(f.switches))
		}
	}
	return f
}
