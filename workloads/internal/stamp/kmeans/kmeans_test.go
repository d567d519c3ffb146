package kmeans

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/internal/bom"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

type params = map[string]string

// latest is the clustering that the benchmark "watched" built last.
var latest *clustering

func init() {
	workloads.Register(workloads.Definition{Name: "watched", Job: true, Input: "points", Parameters: func(flags *flag.FlagSet) workloads.Planner {
		planner := declare(flags)
		return func(s workloads.Settings) (workloads.Plan, error) {
			plan, err := planner(s)
			build := plan.BuildProgram
			plan.BuildProgram = func(ctx context.Context, mem *stm.Memory, threads int) (workloads.Program, error) {
				program, err := build(ctx, mem, threads)
				latest = program.(*clustering)
				return program, err
			}
			return plan, err
		}
	}})
}

// centresOf clusters a file on one thread, and prints each centre with the nine digits that tell any two float32s apart.
func centresOf(t *testing.T, engine, input string, given params) string {
	rec, err := workloads.Run(t.Context(), workloads.Config{Benchmark: "watched", STM: engine, Input: input, Params: given, NoReplay: true})
	require.NoError(t, err)
	require.Equal(t, record.StatusOK, rec.Status, rec.Cause)
	var text strings.Builder
	for i := range latest.centres.count() {
		fmt.Fprintln(&text, i, strings.Trim(fmt.Sprintf("%.9g", latest.centres.at(i)), "[]"))
	}
	return text.String()
}

// The files have what STAMP's sequential kmeans prints with nine digits, and NaN for its -nan.
func TestEveryEngineFindsTheOriginalsCentres(t *testing.T) {
	for file, given := range map[string]params{
		"empty-cluster.txt": {"m": "18", "t": "0"},
		"unscaled.txt":      {"m": "4", "n": "2", "t": "0.2", "zscore": "off"},
	} {
		want, err := os.ReadFile("testdata/" + file)
		require.NoError(t, err)
		for _, d := range stm.Engines() {
			assert.Equal(t, strings.Join(slices.Collect(bom.Lines(want)), ""), centresOf(t, d.Name, "testdata/points.txt", given), d.Name)
		}
	}
}

func TestADimensionThatNeverVariesIsLeftOutOfDistances(t *testing.T) {
	p := points{[]float32{5, 1, 5, 3}, 2}
	p.standardize()
	assert.Equal(t, []float32{0, -1, 0, 1}, p.values)
}

func TestTheSeedDecidesTheGeneratedPoints(t *testing.T) {
	p := generate(1, 10, 3, 2)
	assert.Equal(t, 10, p.count())
	assert.Equal(t, p, generate(1, 10, 3, 2))
	assert.NotEqual(t, p, generate(2, 10, 3, 2))
}

func TestAFileMayBeSpeltInManyWays(t *testing.T) {
	for _, text := range []string{
		"1 0.5 -2\n2 1e3 4\n", "  1\t0.5  -2 \r\n\r\n# two\r\nb 1000 +4", "\uFEFF1,0.5,-2\r2, 1E3, 4,\r", "1 0.5,-2\n2 1000, 4\n",
	} {
		p, err := parse([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, points{[]float32{0.5, -2, 1000, 4}, 2}, p, text)
	}
}

func TestABadFileIsRefusedByItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                             "it has no points",
		"1 2 3\n\n2 4\n":                 "line 3: the point has 1 coordinates after its ID, but the first has 2",
		"1\n":                            "line 1: want an ID and then coordinates",
		"id x y\n":                       `line 1: "x" is not a number`,
		"1 NaN\n":                        `"NaN" is not a number`,
		"1 1e13\n":                       `"1e13" is not a number from -1e+12 to 1e+12`,
		"1,2,,3\n":                       `"" is not a number`,
		",\n":                            "want an ID",
		"1 0,5 1,5\n":                    "decimal points",
		"\x02\x00\x00\x00":               "binary format",
		"1" + strings.Repeat(" 0", 1025): "past the limit of 1024",
	} {
		_, err := parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestParametersHaveLimitsAndOneSpelling(t *testing.T) {
	for want, given := range map[string]params{
		"m must be from 1 to 1024":         {"m": "0"},
		"n must be from 1 to 15, not 16":   {"n": "16"},
		"t must be from 0 to 1, not NaN":   {"t": "NaN"},
		"points must be from 1 to 4194304": {"points": "0"},
		`d cannot be "0x10"`:               {"d": "0x10"},
		"c must be from 1 to 1024":         {"c": "1025"},
		"points times d must be":           {"points": "4194304", "d": "9"},
	} {
		_, err := workloads.Resolve(workloads.Config{Benchmark: "kmeans", Params: given})
		assert.ErrorContains(t, err, want)
	}
	_, err := workloads.Resolve(workloads.Config{Benchmark: "kmeans", Input: "testdata/points.txt", Params: params{"d": "3"}})
	assert.ErrorIs(t, err, stm.ErrNotApplicable)

	c, err := workloads.Resolve(workloads.Config{Benchmark: "kmeans", Params: params{"m": "40", "points": "1_000"}})
	require.NoError(t, err)
	assert.Equal(t, params{"m": "40", "n": "40", "t": "0.05", "zscore": "on", "points": "1000", "d": "16", "c": "16"}, c.Params)
}
