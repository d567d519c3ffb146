// Package stats summarizes samples, estimates the ratio of two, and writes numbers
// for people. Every interval and every figure that the command prints comes from here.
package stats

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// MinSamples is the fewest samples whose median has a 95% interval.
const MinSamples = 6

const confidence = 0.95

// An Estimate is the median of N samples, with its 95% interval. With too few
// samples Lo and Hi are infinite, and with none the median is NaN.
type Estimate struct {
	Median, Lo, Hi float64
	N              int
}

// Point is an estimate from n samples that has no interval.
func Point(median float64, n int) Estimate {
	return Estimate{Median: median, Lo: math.Inf(-1), Hi: math.Inf(1), N: n}
}

// Of summarizes the values, and assumes no distribution. A NaN stands for no measurement, and is left out.
// The interval of 6 values is their whole range, and that of 10 runs from the second to the ninth.
func Of(values []float64) Estimate {
	s := sample(values)
	n := len(s.Values)
	if n == 0 {
		return Point(math.NaN(), 0)
	}
	// benchmath's median interpolates, which makes NaN of a ratio that is infinite.
	e := Point(s.Values[(n-1)/2]/2+s.Values[n/2]/2, n)
	if n >= MinSamples {
		summary := benchmath.AssumeNothing.Summary(s, confidence)
		e.Lo, e.Hi = summary.Lo, summary.Hi
	}
	return e
}

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.DeleteFunc(slices.Clone(values), math.IsNaN), &benchmath.DefaultThresholds)
}

// HasInterval reports whether there were samples enough for an interval.
func (e Estimate) HasInterval() bool { return !math.IsInf(e.Lo, -1) }

// Interval gives the bounds in the given format, or a dash.
func (e Estimate) Interval(format func(float64) string) string {
	if !e.HasInterval() {
		return None
	}
	return format(e.Lo) + " to " + format(e.Hi)
}

// Format gives the median, followed by the interval if there is one.
func (e Estimate) Format(format func(float64) string) string {
	if !e.HasInterval() {
		return format(e.Median)
	}
	return fmt.Sprintf("%s (%s)", format(e.Median), e.Interval(format))
}
