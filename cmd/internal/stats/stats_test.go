package stats

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnIntervalNeedsSixSamples(t *testing.T) {
	values := []float64{5, 1, 4, 2, 3, 60}
	assert.Equal(t, Estimate{Median: 3.5, Lo: 1, Hi: 60, N: 6}, Of(values))
	assert.Equal(t, []float64{5, 1, 4, 2, 3, 60}, values, "the caller's order is kept")

	values[5] = math.NaN()
	five := Of(values)
	assert.False(t, five.HasInterval())
	assert.Equal(t, "3.00", five.Format(Number))
	assert.Equal(t, None, Of(nil).Format(Number))
}

func TestTheIntervalNarrowsByOrderStatistics(t *testing.T) {
	// The textbook interval for ten samples is the 2nd to the 9th.
	assert.Equal(t, Estimate{Median: 5.5, Lo: 2, Hi: 9, N: 10}, Of([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}))
}

func TestInfiniteRatiosKeepTheirOrder(t *testing.T) {
	inf := math.Inf(1)
	assert.Equal(t, Estimate{Median: inf, Lo: 7, Hi: inf, N: 6}, Of([]float64{7, inf, inf, inf, inf, inf}))
}

func TestCompare(t *testing.T) {
	apart := Compare([]float64{1, 2, 3, 4, 5, 6}, []float64{7, 8, 9, 10, 11, 12})
	assert.InDelta(t, 2.0/924, apart.P, 1e-9)
	assert.True(t, apart.Significant)
	assert.Equal(t, Test{P: 1}, Compare([]float64{1, 1, 1, 1}, []float64{1, 1, 1, 1}))
	assert.True(t, Compare([]float64{1, 2, 3}, []float64{7, 8, 9}).Powerless)
	assert.True(t, Compare([]float64{1, 2, 3, 4, 5, 6}, []float64{9}).Powerless)
}

func TestFormats(t *testing.T) {
	for want, got := range map[string]string{
		"1,234,568": Number(1234567.8), "-100": Number(-99.96), "10.0": Number(9.999), "0.00123": Number(0.001234),
		"0.50×": Times(0.5), "12.3×": Times(12.34), "1.00 ms": Seconds(0.0009999), "40.0 MB": Bytes(4e7), "12.5%": Percent(0.125),
	} {
		assert.Equal(t, want, got)
	}
}
