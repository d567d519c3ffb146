package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MinPairs is the fewest samples on each side for which a ratio has an interval. Student's t would
// give one for two, but two or three trials can agree closely by luck, as coarse figures often do.
const MinPairs = 4

// A Sample is one trial's figure. Trials with one seed did the same work at about the same time.
type Sample struct {
	Seed  int64
	Value float64
}

// Values returns the samples' figures.
func Values(samples []Sample) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.Value
	}
	return values
}

// Median returns that of the samples' figures, which is NaN if there are none.
func Median(samples []Sample) float64 { return Of(Values(samples)).Median }

// Ratio estimates some figures as a multiple of base's. Every speed-up and every change is such a ratio.
// A NaN stands for no measurement, and is left out.
//
// Samples are paired by seed, which takes out whatever the seed and the moment do to both sides alike.
// The estimate is the median of the pairs' ratios. Its interval is Student's t on their logarithms,
// where a halving and a doubling are equally far from no change. The distribution-free interval of
// [Of] would be the whole range of six ratios, which is too wide to show that a quiet cell is unchanged.
// The price of the narrower interval is that it assumes roughly normal noise in the logarithms.
//
// With too few seeds in common, the estimate is the ratio of the medians, and the interval is Welch's.
// A zero has no logarithm, so samples that hold one get a distribution-free interval after all.
func Ratio(samples, base []Sample) Estimate {
	samples, base = measured(samples), measured(base)
	if ratios := pairUp(samples, base); len(ratios) >= min(len(samples), len(base), MinSamples) {
		return paired(ratios)
	}
	return unpaired(Values(samples), Values(base))
}

func measured(samples []Sample) []Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return math.IsNaN(s.Value) })
}

// pairUp divides each sample by one of base with its seed, and uses none of base twice.
func pairUp(samples, base []Sample) (ratios []float64) {
	partners := map[int64][]float64{}
	for _, s := range base {
		partners[s.Seed] = append(partners[s.Seed], s.Value)
	}
	for _, s := range samples {
		if p := partners[s.Seed]; len(p) > 0 {
			ratios, partners[s.Seed] = append(ratios, s.Value/p[0]), p[1:]
		}
	}
	return ratios
}

func paired(ratios []float64) Estimate {
	e := Of(ratios)
	mean, variance := meanLog(sample(ratios).Values, e.Median)
	if e.N < MinPairs || !Finite(variance) {
		return e
	}
	return e.around(mean, variance, float64(e.N-1))
}

func unpaired(values, base []float64) Estimate {
	a, b := Of(values), Of(base)
	e := Point(a.Median/b.Median, min(a.N, b.N))
	meanA, varianceA := meanLog(values, a.Median)
	meanB, varianceB := meanLog(base, b.Median)
	switch variance := varianceA + varianceB; {
	case e.N >= MinPairs && Finite(variance):
		freedom := variance * variance / (varianceA*varianceA/float64(a.N-1) + varianceB*varianceB/float64(b.N-1))
		return e.around(meanA-meanB, variance, freedom)
	case e.N >= MinSamples && !math.IsNaN(a.Lo/b.Hi+a.Hi/b.Lo):
		e.Lo, e.Hi = a.Lo/b.Hi, a.Hi/b.Lo
	}
	return e
}

// meanLog returns the mean logarithm of the values as multiples of their median, and the variance of
// that mean. Dividing by the median first keeps rounding from giving equal values a spread.
func meanLog(values []float64, median float64) (mean, variance float64) {
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(v / median)
	}
	mean, variance = stat.MeanVariance(logs, nil)
	return mean, variance / float64(len(logs))
}

// around gives e the interval of a mean from [meanLog]. An outlier pulls the mean and leaves the
// median where it is, so the interval is stretched to hold the median too.
func (e Estimate) around(mean, variance, freedom float64) Estimate {
	reach := 0.0
	if variance > 0 {
		reach = critical(freedom) * math.Sqrt(variance)
	}
	e.Lo, e.Hi = e.Median*math.Exp(min(mean-reach, 0)), e.Median*math.Exp(max(mean+reach, 0))
	return e
}

// critical is how many standard errors an interval reaches to each side.
func critical(freedom float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile((1 + confidence) / 2)
}

// SamplesToClear estimates how many samples on each side would narrow a [Ratio]'s interval until it leaves
// out the bar, four times in five, if the ratio and the noise stay as they are. It is 0 if most are too few.
func (e Estimate) SamplesToClear(bar float64, most int) int {
	const power = 0.8
	if e.N < MinPairs {
		return 0
	}
	noise := math.Log(e.Hi/e.Lo) / 2 / critical(float64(e.N-1)) * math.Sqrt(float64(e.N))
	distance := math.Abs(math.Log(e.Median / bar))
	needs := func(errors float64) float64 {
		return math.Pow((errors+distuv.UnitNormal.Quantile(power))*noise/distance, 2)
	}
	// Student's t is wider than the normal distribution, so the search starts at what that would need.
	for n := max(math.Ceil(needs(distuv.UnitNormal.Quantile((1+confidence)/2))), float64(e.N+1)); n <= float64(most); n++ {
		if n >= needs(critical(n-1)) {
			return int(n)
		}
	}
	return 0
}
