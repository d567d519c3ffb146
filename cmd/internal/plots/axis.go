package plots

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// caption is the axis's label, which says if it is logarithmic.
func (a Axis) caption() string {
	if a.Scale == Log {
		return a.Label + ", log scale"
	}
	return a.Label
}

// setAxis gives a its range, and ticks about spacing apart on a length of room.
func setAxis(a *plot.Axis, axis Axis, values []float64, room, spacing vg.Length) {
	if len(values) == 0 {
		values = []float64{1}
	}
	if axis.Scale.ticksEachValue() {
		setSteps(a, axis, values, room)
		return
	}
	ticks, lo, hi := max(int(room/spacing), 5), slices.Min(values), slices.Max(values)
	format := axis.Format
	if format == nil {
		format = func(v float64) string { return stats.Trim(stats.Short(v)) }
	}
	var at []float64
	if axis.Scale == Log && positive(lo) {
		at = decades(a, lo, hi, ticks)
	} else {
		at = evenly(a, min(lo, 0), max(hi, 0), ticks)
	}
	var marks plot.ConstantTicks
	for _, v := range at {
		marks = append(marks, plot.Tick{Value: v, Label: fit(tickText, format(v), room)})
	}
	a.Tick.Marker = marks
}

// decades uses the finest pattern of ticks that gives no more than most.
func decades(a *plot.Axis, lo, hi float64, most int) (at []float64) {
	pad := max(math.Pow(hi/lo, 0.05), 1.1)
	a.Min, a.Max, a.Scale = lo/pad, hi*pad, plot.LogScale{}
	first, last := int(math.Floor(math.Log10(a.Min))), int(math.Ceil(math.Log10(a.Max)))
	patterns := [][]float64{{1, 1.2, 1.5, 2, 3, 4, 5, 6, 8}, {1, 1.5, 2, 3, 5, 7}, {1, 2, 5}, {1, 3}, {1}}
	for try := 0; try == 0 || len(at) > most; try++ {
		at = nil
		stride := max(1, try-len(patterns)+2)
		for e := first; e <= last; e++ {
			for _, m := range patterns[min(try, len(patterns)-1)] {
				if v := m * math.Pow10(e); e%stride == 0 && v >= a.Min && v <= a.Max {
					at = append(at, v)
				}
			}
		}
	}
	return at
}

// evenly spaces the ticks by 1, 2 or 5 times a power of ten.
func evenly(a *plot.Axis, lo, hi float64, most int) (at []float64) {
	if hi-lo < 1e-100 {
		hi = 1
	}
	pad := (hi - lo) * 0.05
	a.Min, a.Max = lo, hi+pad
	if lo < 0 {
		a.Min -= pad
	}
	rough := (a.Max - a.Min) / float64(most)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, m := range []float64{1, 2, 5, 10} {
		if m*step >= rough {
			step *= m
			break
		}
	}
	for i := int(math.Ceil(a.Min / step)); float64(i)*step <= a.Max; i++ {
		at = append(at, float64(i)*step)
	}
	if len(at) > 0 { // a label at the very end would shrink its panel, and leave it out of line with the others
		a.Max = max(a.Max, at[len(at)-1]+pad)
	}
	return at
}
