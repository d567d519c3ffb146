package explore

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A stream is one kind of generated program, with how far each program is searched. The streams share the work
// equally.
//
// Most faults need a particular program but only a preemption or two. So searching many programs a little
// finds more than exhausting a few.
type stream struct {
	mix program.Mix
	// Each program gets an exhaustive search with up to bound preemptions, which is cut off after schedules
	// runs. It then gets draws more runs by random priorities.
	bound            int
	schedules, draws int64
	work             int64
}

func streamsFor(can program.Features) []*stream {
	two, cheap := program.Exactly(2), can&(program.Blind|program.Colliding|program.Failing|program.Undoing)
	return []*stream{
		{mix: program.Mix{Goroutines: two, Vars: two}, bound: 1, schedules: 100},
		{mix: program.Mix{Sometimes: can &^ program.Repeating}, bound: 1, schedules: 150, draws: 24},
		{mix: program.Mix{Goroutines: two, Vars: two, Transactions: program.Exactly(1), Words: program.Range{Least: 2, Most: 3}, Sometimes: cheap}, bound: 2, schedules: 400},
	}
}

// ExploreGenerated searches one generated program after another, until a program fails or the search reaches a
// limit. The programs may have any word that the engine can run. They never run out, so s must have a limit.
func ExploreGenerated(ctx context.Context, target Target, s Search) (Report, error) {
	mem, err := target.Engine.Open(target.Options...)
	if err != nil {
		return Report{}, err
	}
	report, abilities := Report{Covered: -1}, abilitiesOf(mem)
	if abilities.Directly.Has(program.Sleeping) && !target.sleepsAtPoints() {
		abilities.Directly &^= program.Sleeping
		report.LeftOut = sleepsUnseen
	}
	var (
		streams = streamsFor(abilities.Any())
		random  = rand.New(rand.NewPCG(uint64(s.Seed), 0))
		seen    = map[string]bool{}
		found   finding
	)
	for !s.over(ctx, report.Schedules, report.Work) && (found.kind == sound || found.kind == notOpaque) {
		from := slices.MinFunc(streams, func(a, b *stream) int { return cmp.Compare(a.work, b.work) })
		script := &Script{from.mix.Generate(random)}
		text := script.String()
		if from.work += scheduleWork; seen[text] || abilities.Lack(script.Features) != "" || script.Features.Includes(s.Avoid...) {
			continue // at a price, so that a stream which has run out gives way
		}
		seen[text] = true
		report.Programs++
		for _, part := range from.searches(s, random.Int64()) {
			more, next := part.run(ctx, target, script)
			report.add(more)
			from.work += more.Work
			if next.kind == unrepeatable && !part.Random {
				s.Random = true // whose schedules need not repeat
			} else if next.kind != sound && (next.kind != notOpaque || found.kind == sound && !s.OwnLevel) {
				if found = next; next.kind != notOpaque {
					break
				}
			}
		}
	}
	_, err = s.conclude(ctx, target, found, &report)
	return report, err
}

// searches returns the searches for one program, within what the whole search allows.
func (from *stream) searches(whole Search, seed int64) []Search {
	exhaustive := Search{Preemptions: min(whole.Preemptions, from.bound), Unreduced: whole.Unreduced, MaxSchedules: from.schedules}
	drawn := Search{Preemptions: whole.Preemptions, Random: true, Seed: seed, MaxSchedules: from.draws}
	switch {
	case whole.Random:
		drawn.MaxSchedules = from.schedules / 2
		return []Search{drawn}
	case from.draws == 0:
		return []Search{exhaustive}
	}
	return []Search{exhaustive, drawn}
}
