package plots

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
)

// setAxis gives a its range and about the given number of ticks.
func setAxis(a *plot.Axis, axis Axis, values []float64, ticks int) {
	if len(values) == 0 {
		values = []float64{1}
	}
	ticks = max(ticks, 3)
	lo, hi := slices.Min(values), slices.Max(values)
	positive := lo > 1e-100
	var at []float64
	a.Label.Text = axis.Label
	switch {
	case axis.Scale == Steps:
		at = steps(a, values, positive && hi >= 8*lo, 2*ticks)
	case positive && (axis.Scale == Log || axis.Scale == Auto && hi >= 50*lo):
		a.Label.Text += ", log scale"
		at = decades(a, lo, hi, ticks)
	default:
		at = evenly(a, min(lo, 0), max(hi, 0), ticks)
	}
	format := axis.Format
	if format == nil {
		format = short
	}
	var marks plot.ConstantTicks
	for _, v := range at {
		marks = append(marks, plot.Tick{Value: v, Label: format(v)})
	}
	a.Tick.Marker = marks
}

// steps puts a tick at each value that has room for one.
func steps(a *plot.Axis, values []float64, log bool, most int) (at []float64) {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	lo, hi := values[0], values[len(values)-1]
	if log {
		pad := math.Pow(hi/lo, 0.06)
		a.Min, a.Max, a.Scale = lo/pad, hi*pad, plot.LogScale{}
	} else {
		pad := max((hi-lo)*0.1, math.Abs(hi)*0.01, 0.01)
		a.Min, a.Max = lo-pad, hi+pad
	}
	for _, v := range values {
		if len(at) == 0 || a.Norm(v)-a.Norm(at[len(at)-1]) > 0.6/float64(most) {
			at = append(at, v)
		}
	}
	return at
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
	return at
}

func short(v float64) string {
	units := []string{"", "k", "M", "G", "T"}
	for math.Abs(v) >= 1000 && len(units) > 1 {
		v, units = v/1000, units[1:]
	}
	return strconv.FormatFloat(v, 'g', 4, 64) + units[0]
}
