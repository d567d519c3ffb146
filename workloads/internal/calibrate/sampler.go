package calibrate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// A Sampler times one sequence of operations on one thread.
type Sampler struct {
	// Engine runs Benchmark. Structure is the name under which a model keeps the work on the benchmark's data.
	Engine               sim.Engine
	Benchmark, Structure string
	// Slow says that the operations take far longer than a microbenchmark's.
	Slow bool
	// Operations names each operation of the sequence, in order.
	Operations []string
	// Run times as many of the operations as it can within limit, on new data. If model is not nil, it simulates them.
	Run func(ctx context.Context, model *sim.Model, limit time.Duration) ([]Timing, error)
	// Rounds are the real times so far.
	Rounds [][]Timing

	failed bool
}

// A Timing is what one operation took.
type Timing struct {
	Took time.Duration
	// These are counted if it was simulated. Accesses includes the Writes.
	Attempts, Accesses, Writes uint64
}

// Since returns the difference between two readings of running totals.
func (t Timing) Since(before Timing) Timing {
	return Timing{t.Took - before.Took, t.Attempts - before.Attempts, t.Accesses - before.Accesses, t.Writes - before.Writes}
}

// warmUp is how many of the first operations are not counted. It is cut to a fifth of a short sequence.
const warmUp = 200

// totals are the sums over one operation's samples, in nanoseconds.
type totals struct{ real, virtual, attempts, accesses, writes float64 }

// compare returns each operation's real and virtual totals, over the samples that most rounds reached. The real
// total is the median over the rounds.
func (s *Sampler) compare(virtual []Timing) map[string]totals {
	if len(s.Rounds) == 0 {
		return nil
	}
	slices.SortFunc(s.Rounds, func(a, b []Timing) int { return cmp.Compare(len(b), len(a)) })
	samples := min(len(virtual), len(s.Rounds[len(s.Rounds)/2]))
	sums, byOp := map[string]totals{}, map[string][]float64{}
	for _, round := range s.Rounds {
		if len(round) < samples {
			break
		}
		clear(sums)
		for i := min(warmUp, len(s.Operations)/5); i < samples; i++ {
			t, v := sums[s.Operations[i]], virtual[i]
			sums[s.Operations[i]] = totals{
				t.real + float64(round[i].Took), t.virtual + float64(v.Took), t.attempts + float64(v.Attempts), t.accesses + float64(v.Accesses), t.writes + float64(v.Writes),
			}
		}
		for op, t := range sums {
			byOp[op] = append(byOp[op], t.real)
		}
	}
	for op, t := range sums {
		t.real = sim.Median(byOp[op])
		if sums[op] = t; t.virtual <= 0 {
			delete(sums, op)
		}
	}
	return sums
}
