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

func TestFormats(t *testing.T) {
	for want, got := range map[string]string{
		"1,234,568": Number(1234567.8), "-100": Number(-99.96), "10.0": Number(9.999), "0.00123": Number(0.001234),
		"0.50×": Times(0.5), "12.3×": Times(12.34), "1.00 ms": Seconds(0.0009999), "40.0 MB": Bytes(4e7), "12.5%": Percent(0.125),
	} {
		assert.Equal(t, want, got)
	}
}

func TestShortAndTrimmedFigures(t *testing.T) {
	for v, want := range map[float64][2]string{0: {"0", "0"}, 0.5: {"0.500", "0.5"}, 100: {"100", "100"}, 999.6: {"1.00k", "1k"}, -20500: {"-20.5k", "-20.5k"}, 1.05e6: {"1.05M", "1.05M"}} {
		assert.Equal(t, want, [2]string{Short(v), Trim(Short(v))})
	}
	assert.Equal(t, []string{"4 GB", "1,000", "1e-10"}, []string{Trim(Bytes(4e9)), Trimmed(1000), Trimmed(1e-10)})
}

func TestCountsSizesAndTimes(t *testing.T) {
	assert.Equal(t, []string{"999 B", "1.00 MB", "26.1 MB"}, []string{Bytes(999), Bytes(999_600), Bytes(26_140_000)})
	assert.Equal(t, []string{"0", "999", "1,000", "12,345,678"}, []string{Grouped(0), Grouped(999), Grouped(1000), Grouped(12345678)})
	assert.Equal(t, []string{"12.0 ns", "1.00 ms", "2.50 s", "3,600 s"}, []string{Nanos(12), Nanos(999_700), Nanos(25e8), Nanos(3600e9)})
}
