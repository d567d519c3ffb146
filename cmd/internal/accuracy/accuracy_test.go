package accuracy

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
	_ "github.com/stmbench7-go/stmbench7/workloads/all"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

var (
	fourCores = record.Env{Cores: 4, GOMAXPROCS: 4}
	onlyOO7   = []record.Benchmark{"oo7"}
)

// madeUp returns a plan's records. Each engine scales perfectly, times what off gives on more than one thread.
func madeUp(plan *sweep.Plan, off func(engine string) float64) (records []record.Record) {
	for _, cell := range plan.Cells() {
		for r := range plan.Trials() / len(plan.Cells()) {
			c, rate := cell.Config, 1000*float64(cell.Config.Threads)
			if c.Seed += int64(r); c.Threads > 1 {
				rate *= off(c.STM)
			}
			records = append(records, record.Record{Status: record.StatusOK, Config: c, OpsPerS: &rate})
		}
	}
	return records
}

func by(factor float64, engines string) func(string) float64 {
	return func(engine string) float64 {
		if strings.Contains(engine, engines) {
			return factor
		}
		return 1
	}
}

func TestEveryThreadCountOfTheMachineIsChecked(t *testing.T) {
	measured, simulated, err := Plans(Options{Benchmarks: onlyOO7, Engines: []string{"tl2", "none"}}, fourCores)
	require.NoError(t, err)
	require.Len(t, measured.Cells(), 3*4, "none has no speed-up")
	for i, cell := range simulated.Cells() {
		c, m := cell.Config, measured.Cells()[i].Config
		assert.Equal(t, []int{i%4 + 1, i%4 + 1, 4, 0}, []int{c.Threads, m.Threads, c.SimulatedCores, m.SimulatedCores})
	}
	_, _, err = Plans(Options{Threads: []int{2, 8}}, fourCores)
	assert.ErrorContains(t, err, "from 2 to 4")
	_, _, err = Plans(Options{}, record.Env{Cores: 4, GOMAXPROCS: 4, CPUQuota: 1.5})
	assert.ErrorContains(t, err, "takes two cores")
}

func TestVerdicts(t *testing.T) {
	engines := []string{"coarse", "medium", "rstm-eager-visible", "rstm-lazy-visible", "tl2", "tinystm", "swisstm", "norec", "multiversion"}
	measured, simulated, err := Plans(Options{Benchmarks: onlyOO7, Engines: engines}, fourCores)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	noisy := func(most float64) func(string) float64 {
		return func(string) float64 { return math.Pow(most, 2*random.Float64()-1) }
	}
	exact := by(1, "")
	for want, world := range map[string]struct{ measured, simulated func(string) float64 }{
		"PASS: the median error is within":            {noisy(1.1), by(1.1, "")},
		"FAIL: the median error is 18.0%":             {exact, by(0.82, "")},
		"FAIL: the bias for visible readers is 30.0%": {exact, by(1.3, "-visible")},
		"FAIL: the bias for locks is 25.0%":           {by(0.8, "coarse"), by(1.25, "medium")},
		"but by less than the noise":                  {noisy(4), exact},
		"UNDECIDED: tl2 has no simulated speed-up":    {exact, by(math.NaN(), "tl2")},
	} {
		var out strings.Builder
		require.NoError(t, Compare(madeUp(measured, world.measured), madeUp(simulated, world.simulated)).WriteText(&out))
		assert.Contains(t, out.String(), want)
	}

	records := madeUp(measured, exact)
	for i := range records {
		records[i].Disturbed = records[i].Config.STM == "norec" && records[i].Config.Seed > 5
	}
	verdict, why := Compare(records, madeUp(simulated, exact)).Verdict()
	assert.Equal(t, Undecided, verdict)
	assert.Contains(t, why, "norec has 5 measured")
}

func TestNothingPassesWithoutEvidence(t *testing.T) {
	measured, simulated, err := Plans(Options{Benchmarks: onlyOO7, Engines: []string{"tl2"}}, fourCores)
	require.NoError(t, err)
	exact := by(1, "")
	verdictOf := func(measurements []record.Record, off float64) Verdict {
		verdict, _ := Compare(measurements, madeUp(simulated, by(off, ""))).Verdict()
		return verdict
	}
	require.Equal(t, Pass, verdictOf(madeUp(measured, exact), 1.14))

	oneInvalid := madeUp(measured, exact)
	oneInvalid[0].Status = record.StatusInvalid
	assert.Equal(t, Undecided, verdictOf(oneInvalid, 1), "the cell's ten other trials do not count")
	alone := slices.DeleteFunc(madeUp(measured, exact), func(r record.Record) bool { return r.Config.Threads > 1 })
	assert.Equal(t, Undecided, verdictOf(alone, 1))

	// Noise often makes an error of 16% look like one under the limit.
	random, passes := rand.New(rand.NewPCG(1, 1)), 0
	for range 100 {
		if verdictOf(madeUp(measured, func(string) float64 { return math.Exp(0.15 * random.NormFloat64()) }), 1.16) == Pass {
			passes++
		}
	}
	assert.LessOrEqual(t, passes, 5)
}

func TestVariantsOfAnEngineAreNotPooled(t *testing.T) {
	measured, simulated, err := Plans(Options{Benchmarks: onlyOO7, Engines: []string{"tl2/greedy", "tl2/polka"}, Threads: []int{2}}, fourCores)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, Compare(madeUp(measured, by(1, "")), madeUp(simulated, by(1, ""))).WriteText(&out))
	assert.Regexp(t, `(?s)tl2/greedy +oo7 traversals=off, 90% read-only +2 .* 11 .*tl2/polka +oo7 `, out.String())
}

func TestTheCheckCoversEveryKindOfBenchmark(t *testing.T) {
	measured, _, err := Plans(Options{Engines: []string{"tl2"}}, fourCores)
	require.NoError(t, err)
	assert.Len(t, table.Groups(measured.Cells(), func(c sweep.Cell) record.Benchmark { return c.Config.Benchmark }), len(benchmarks))
	_, _, err = Plans(Options{Benchmarks: []record.Benchmark{"lee"}}, fourCores)
	assert.ErrorContains(t, err, "lee is not among those that are checked")
}
