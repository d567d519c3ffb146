package paper

import (
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// samples hold a value for each repetition, or NaN. Values of one repetition come
// from the same seed and about the same time.
type samples []float64

func (l *lab) each(value func(r int) float64) samples {
	s := make(samples, l.Count)
	for r := range s {
		s[r] = value(r)
	}
	return s
}

func (s samples) estimate() stats.Estimate { return stats.Of(s) }

// over estimates s as a multiple of base. A ratio could have an interval on fewer repetitions
// than a median can, but the study asks the same number of all its claims.
func (s samples) over(base samples) stats.Estimate {
	e := stats.Ratio(s.bySeed(), base.bySeed())
	if e.N < stats.MinSamples {
		return stats.Point(e.Median, e.N)
	}
	return e
}

func (s samples) bySeed() []stats.Sample {
	seeded := make([]stats.Sample, len(s))
	for r, value := range s {
		seeded[r] = stats.Sample{Seed: int64(r), Value: value}
	}
	return seeded
}

// per divides within each repetition. It is for a quotient, such as a spread, that is then ranked or set over another.
func (l *lab) per(s, base samples) samples {
	return l.each(func(r int) float64 { return s[r] / base[r] })
}

// elsewhere is the median of the repetitions other than r, if there are any.
func (s samples) elsewhere(r int) float64 {
	if len(s) == 1 {
		return s[0]
	}
	return stats.Of(slices.Concat(s[:r], s[r+1:])).Median
}

// best gives, for each repetition, the value of the candidate that is highest in
// the other repetitions. Taking each repetition's own highest would turn noise
// into a difference between equals.
func (l *lab) best(candidates ...samples) samples { return l.pick(1, candidates, candidates) }

// worst is the counterpart of best.
func (l *lab) worst(candidates ...samples) samples { return l.pick(-1, candidates, candidates) }

// pick ranks the candidates by one figure, and gives the winner's value of another.
func (l *lab) pick(sign float64, ranks, values []samples) samples {
	return l.each(func(r int) float64 {
		value, top := math.NaN(), math.Inf(-1)
		for i, s := range ranks {
			switch rank := sign * s.elsewhere(r); {
			case math.IsNaN(rank):
				return math.NaN() // the missing one may be the best
			case i == 0 || rank > top:
				value, top = values[i][r], rank
			}
		}
		return value
	})
}
