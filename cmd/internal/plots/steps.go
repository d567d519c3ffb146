package plots

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// This file lays out an axis that has a tick at each of its values.

func (s Scale) ticksEachValue() bool { return s == Steps || s == Ranks }

// setSteps gives a its range and its ticks, on a length of room.
func setSteps(a *plot.Axis, axis Axis, values []float64, room vg.Length) {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	lo, hi := values[0], values[len(values)-1]
	switch {
	case axis.Scale == Steps && crowdLow(values, 8):
		pad := math.Pow(hi/lo, 0.06)
		a.Min, a.Max, a.Scale = lo/pad, hi*pad, plot.LogScale{}
	case axis.Scale == Steps && lo == 0 && len(values) > 1 && crowdLow(values[1:], logSpan):
		least := values[1]
		a.Min, a.Max, a.Scale = -0.3*least, hi*math.Pow(hi/least, 0.06), symlog{least, math.Log(hi/least) / 4}
	default:
		pad := max((hi-lo)*0.1, math.Abs(hi)*0.01, 1e-100)
		a.Min, a.Max = lo-pad, hi+pad
	}

	format := axis.Format
	if format == nil {
		format = exactly(values)
	}
	ticks := make(plot.ConstantTicks, len(values))
	for i, v := range values {
		ticks[i] = plot.Tick{Value: v, Label: fit(tickText, format(v), room)}
	}
	// A few crowded labels move down a line or two. Of many, some are left out.
	labelled, all := placeLabels(a, ticks, room, []string{"", "\n", "\n\n"})
	if !all || len(ticks) > 10 {
		labelled, _ = placeLabels(a, ticks, room, []string{""})
	}
	a.Tick.Marker = labelled
}

// crowdLow reports whether some sorted values span the factor, and their middle is nearer to the middle of a
// logarithmic axis than to that of a linear one. That holds for 1, 2, 4 and 8, and not for 10, 60 and 90.
func crowdLow(values []float64, factor float64) bool {
	n := len(values)
	lo, middle, hi := values[0], (values[(n-1)/2]+values[n/2])/2, values[n-1]
	return positive(lo) && hi >= factor*lo && middle <= (math.Sqrt(lo*hi)+(lo+hi)/2)/2
}

// A symlog scale is logarithmic from the least value above zero, and linear below it, where it takes a length of gap.
type symlog struct{ least, gap float64 }

// Normalize implements [plot.Normalizer].
func (s symlog) Normalize(lo, hi, x float64) float64 {
	at := func(v float64) float64 {
		if v < s.least {
			return (v/s.least - 1) * s.gap
		}
		return math.Log(v / s.least)
	}
	return (at(x) - at(lo)) / (at(hi) - at(lo))
}

// placeLabels starts each label with the first of the line breaks under which it overlaps no other, and reports whether all fit.
// The two ends of the axis get their labels first.
func placeLabels(a *plot.Axis, ticks plot.ConstantTicks, room vg.Length, breaks []string) (placed plot.ConstantTicks, all bool) {
	placed, all = slices.Clone(ticks), true
	taken := map[string][]vg.Rectangle{}
	for turn := range ticks {
		tick := &placed[(turn+len(ticks)-1)%len(ticks)]
		box := around(vg.Point{X: vg.Length(a.Norm(tick.Value)) * room}, vg.Point{X: tickText.Width(tick.Label)/2 + 1.5, Y: 1})
		line := slices.IndexFunc(breaks, func(b string) bool { return !slices.ContainsFunc(taken[b], overlaps(box)) })
		if line < 0 {
			tick.Label, all = "", false
			continue
		}
		tick.Label, taken[breaks[line]] = breaks[line]+tick.Label, append(taken[breaks[line]], box)
	}
	return placed, all
}

// exactly writes sorted values with no rounding. If the last is long, round ones are shortened, as in 16Ki or 200k.
func exactly(values []float64) func(float64) string {
	base, suffixes := 1024.0, []string{"", "Ki", "Mi", "Gi"}
	if slices.ContainsFunc(values, func(v float64) bool { return v >= 1000 && math.Mod(v, base) != 0 }) || math.Mod(values[len(values)-1], 1000) == 0 {
		base, suffixes = 1000, []string{"", "k", "M", "G"}
	}
	return func(v float64) string {
		power := 0
		for ; values[len(values)-1] >= 10_000 && v >= base && math.Mod(v, base) == 0 && power+1 < len(suffixes); power++ {
			v /= base
		}
		return humanize.Commaf(v) + suffixes[power]
	}
}
