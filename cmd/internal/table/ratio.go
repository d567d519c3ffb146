package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// This file says which trials a ratio may rest on, for every command that takes one.

// admits reports whether a trial of the cell may be set against another cell's. One invalid or skewed
// trial rules the whole cell out, since its others are no fair sample: they had the better luck.
func (c *Cell) admits(disturbed bool) bool { return c.invalid+c.Skewed == 0 && !disturbed }

// Comparable returns the trials that are ok and that the cell admits.
func (c *Cell) Comparable() []Trial {
	return slices.DeleteFunc(slices.Clone(c.Trials), func(t Trial) bool { return !c.admits(t.Disturbed) })
}

// Admitted is like [Cell.Comparable], but keeps the trials that failed, for a caller to whom a failure is a result.
func (c *Cell) Admitted() []Trial {
	return slices.DeleteFunc(c.AllTrials(), func(t Trial) bool { return !c.admits(t.Disturbed) })
}

// samples takes a figure from each comparable trial that has one, in the order of their seeds.
func (c *Cell) samples(figure func(Trial) float64) (samples []stats.Sample) {
	for _, t := range c.Comparable() {
		if v := figure(t); !math.IsNaN(v) {
			samples = append(samples, stats.Sample{Seed: t.Seed, Value: v})
		}
	}
	slices.SortStableFunc(samples, func(a, b stats.Sample) int { return cmp.Compare(a.Seed, b.Seed) })
	return samples
}

// Speeds are the figures that a speed-up rests on: a mix's throughputs, or the inverses of a job's times.
func (c *Cell) Speeds() []stats.Sample {
	return c.samples(func(t Trial) float64 { return t.speed })
}

// ApartSamples are a category's rates, had each trial finished so many more of its operations.
func (c *Cell) ApartSamples(category string, more float64) []stats.Sample {
	return c.samples(func(t Trial) float64 { return t.apartRate(category, more) })
}

// Over is c's speed as a multiple of base's, which may be nil.
func (c *Cell) Over(base *Cell) stats.Estimate {
	if base == nil {
		return stats.Of(nil)
	}
	return stats.Ratio(c.Speeds(), base.Speeds())
}

// FirstOverReported is the first iteration's throughput as a multiple of the reported one's.
func (c *Cell) FirstOverReported() stats.Estimate {
	var first, reported []stats.Sample
	for _, t := range c.Trials {
		first = append(first, stats.Sample{Seed: t.Seed, Value: t.Values[FirstThroughput]})
		reported = append(reported, stats.Sample{Seed: t.Seed, Value: t.Values[Throughput]})
	}
	return stats.Ratio(first, reported)
}
