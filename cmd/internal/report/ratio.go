package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// This file says which trials a ratio may rest on, for every command that takes one.

// admits reports whether a trial of the cell may be set against another cell's. One invalid or skewed
// trial rules the whole cell out, since its others are no fair sample: they had the better luck.
func (c *cell) admits(disturbed bool) bool { return c.invalid+c.skewed == 0 && !disturbed }

// comparable returns the trials that are ok and that the cell admits.
func (c *cell) comparable() []trial {
	return slices.DeleteFunc(slices.Clone(c.trials), func(t trial) bool { return !c.admits(t.disturbed) })
}

// samples takes a figure from each comparable trial that has one, in the order of their seeds.
func (c *cell) samples(figure func(trial) float64) (samples []stats.Sample) {
	for _, t := range c.comparable() {
		if v := figure(t); !math.IsNaN(v) {
			samples = append(samples, stats.Sample{Seed: t.seed, Value: v})
		}
	}
	slices.SortStableFunc(samples, func(a, b stats.Sample) int { return cmp.Compare(a.Seed, b.Seed) })
	return samples
}

func (c *cell) speeds() []stats.Sample {
	return c.samples(func(t trial) float64 { return t.values[speed] })
}

// apartSamples are a category's rates, had each trial finished so many more of its operations.
func (c *cell) apartSamples(category string, more float64) []stats.Sample {
	return c.samples(func(t trial) float64 { return t.apartRate(category, more) })
}

// over is c's speed as a multiple of base's, which may be nil.
func (c *cell) over(base *cell) stats.Estimate {
	if base == nil {
		return stats.Of(nil)
	}
	return stats.Ratio(c.speeds(), base.speeds())
}

// firstOverReported is the first iteration's throughput as a multiple of the reported one's.
func (c *cell) firstOverReported() stats.Estimate {
	var first, reported []stats.Sample
	for _, t := range c.trials {
		first = append(first, stats.Sample{Seed: t.seed, Value: t.values[firstThroughput]})
		reported = append(reported, stats.Sample{Seed: t.seed, Value: t.values[throughput]})
	}
	return stats.Ratio(first, reported)
}

func cellFrom(records []workloads.Record) *cell {
	c := new(cell)
	for i := range records {
		c.add(&records[i])
	}
	return c
}

// Speeds takes all the records of one cell, and returns the figures that a report's speed-up would rest on.
func Speeds(records []workloads.Record) []stats.Sample { return cellFrom(records).speeds() }

// Admitted is like [Speeds], for a caller that needs other figures. It keeps failed trials too.
func Admitted(records []workloads.Record) []workloads.Record {
	c := cellFrom(records)
	return slices.DeleteFunc(slices.Clone(records), func(r workloads.Record) bool { return !c.admits(r.Disturbed) })
}
