package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// from numbers the values' seeds, from the first on.
func from(first int64, values ...float64) (samples []Sample) {
	for i, v := range values {
		samples = append(samples, Sample{first + int64(i), v})
	}
	return samples
}

func TestAPairedRatioHasStudentsInterval(t *testing.T) {
	// The ratios' logarithms to base 2 are 0, 0, 1, 1, 2 and 2. The table's t for 5 degrees of freedom is 2.5706.
	e := Ratio(from(1, 10, 200, 6, 80, 20, 2400), from(1, 10, 200, 3, 40, 5, 600))
	reach := 2.5706 * math.Sqrt(0.8/6)
	assert.InDeltaSlice(t, []float64{2, math.Exp2(1 - reach), math.Exp2(1 + reach), 6}, []float64{e.Median, e.Lo, e.Hi, float64(e.N)}, 1e-3)
}

func TestAnUnpairedRatioHasWelchsInterval(t *testing.T) {
	// Equal variances give 10 degrees of freedom, for which the table's t is 2.2281.
	e := Ratio(from(1, 3, 3, 6, 6, 12, 12), from(4, 1, 1, 2, 2, 4, 4))
	reach := 2.2281 * math.Sqrt(2*0.8/6)
	assert.InDeltaSlice(t, []float64{3, 3 * math.Exp2(-reach), 3 * math.Exp2(reach)}, []float64{e.Median, e.Lo, e.Hi}, 1e-3)
}

func TestRatiosAtTheEdges(t *testing.T) {
	inf, nan, ones := math.Inf(1), math.NaN(), from(1, 1, 1, 1, 1, 1, 1)
	for name, c := range map[string]struct{ got, want Estimate }{
		"no spread":           {Ratio(from(1, 3, 6, 9, 12), from(1, 1, 2, 3, 4)), Estimate{3, 3, 3, 4}},
		"no spread, unpaired": {Ratio(from(9, 3, 3, 3, 3), ones), Estimate{3, 3, 3, 4}},
		"three pairs":         {Ratio(from(1, 3, 3, 3, nan), ones), Point(3, 3)},
		"three, unpaired":     {Ratio(from(9, 3, 3, 3), ones), Point(3, 3)},
		"one zero":            {Ratio(from(1, 0, 2, 2, 2, 2, 3), ones), Estimate{2, 0, 3, 6}},
		"one zero, unpaired":  {Ratio(from(9, 0, 2, 2, 2, 2, 3), ones), Estimate{2, 0, 3, 6}},
		"over zeros":          {Ratio(ones, from(1, 0, 0, 0, 0, 0, 0.5)), Estimate{inf, 2, inf, 6}},
		"zero over zero":      {Ratio(from(1, 0, 2, 2, 2, 2), from(1, 0, 1, 1, 1, 1)), Estimate{2, 2, 2, 4}},
	} {
		assert.Equal(t, c.want, c.got, name)
	}
	assert.Equal(t, None, Ratio(nil, ones).Format(Times))
}

func TestAFewLargeGainsDoNotCarryTheIntervalPastTheMedian(t *testing.T) {
	var samples, base []Sample
	for seed := range int64(30) {
		samples, base = append(samples, Sample{seed, []float64{0.9, 0.9, 5}[seed%3]}), append(base, Sample{seed, 1})
	}
	assert.Equal(t, 0.9, Ratio(samples, base).Lo)
}

func TestTheIntervalHoldsTheTruth95TimesIn100(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noisy := func(first int64, mean float64) []Sample {
		samples := from(first, make([]float64, 6)...)
		for i := range samples {
			samples[i].Value = mean * math.Exp(0.1*random.NormFloat64())
		}
		return samples
	}
	for _, firstSeed := range []int64{1, 100} {
		held := 0.0
		for range 2000 {
			if e := Ratio(noisy(firstSeed, 3), noisy(1, 1)); e.Lo <= 3 && 3 <= e.Hi {
				held++
			}
		}
		assert.InDelta(t, 0.95, held/2000, 0.015)
	}
}

func TestSamplesToClear(t *testing.T) {
	// Power tables give 34 pairs for an effect of half a standard deviation.
	reach := 2.5706 * 0.1 / math.Sqrt(6)
	e := Estimate{Median: 1, Lo: math.Exp(-reach), Hi: math.Exp(reach), N: 6}
	assert.Equal(t, 34, e.SamplesToClear(math.Exp(-0.05), 1000))
	assert.Zero(t, e.SamplesToClear(math.Exp(-0.05), 33))
	assert.Zero(t, e.SamplesToClear(1, 1000), "the ratio is at the bar")
	assert.Zero(t, Point(1, 6).SamplesToClear(0.5, 1000))
}
