package explore

import (
	"context"
	"math/rand/v2"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// Most faults need a particular program but only one preemption. So the work goes further on many
// programs, each searched a little, than on a few that are exhausted.
const (
	generatedBound     = 1
	generatedSchedules = 200 // at that bound
	generatedDraws     = 24  // by random priorities
)

// ExploreGenerated searches one generated program after another, with every word that the engine
// can run, until one fails or the search reaches a limit. It must have one.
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
		mix    = program.Mix{Sometimes: abilities.Any() &^ program.Repeating}
		random = rand.New(rand.NewPCG(uint64(s.Seed), 0))
		found  finding
	)
	for !s.over(ctx, report.Schedules, report.Work) && (found.kind == sound || found.kind == notOpaque) {
		script := &Script{mix.Generate(random)}
		if abilities.Lack(script.Features) != "" {
			continue
		}
		report.Programs++
		for _, part := range s.partsForOneProgram(random.Int64()) {
			more, next := part.run(ctx, target, script)
			report.add(more)
			if next.kind == unrepeatable && !part.Random {
				s.Random = true // whose schedules need not repeat
			} else if next.kind != sound && (found.kind == sound || next.kind != notOpaque) {
				if found = next; next.kind != notOpaque {
					break
				}
			}
		}
	}
	_, err = s.conclude(ctx, target, found, &report)
	return report, err
}

func (s Search) partsForOneProgram(seed int64) []Search {
	exhaustive := Search{Preemptions: min(s.Preemptions, generatedBound), Unreduced: s.Unreduced, MaxSchedules: generatedSchedules}
	drawn := Search{Preemptions: s.Preemptions, Random: true, Seed: seed, MaxSchedules: generatedDraws}
	if s.Random {
		return []Search{drawn}
	}
	return []Search{exhaustive, drawn}
}
