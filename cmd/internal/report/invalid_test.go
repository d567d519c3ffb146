package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// invalidate makes the third trial invalid, so that sound ones come both before and after it.
func invalidate(r *record.Record) {
	if r.Config.Seed == 3 {
		r.Status, r.Cause, r.OpsPerS = record.StatusInvalid, "a lost update", nil
	}
}

// No output may depend on how fast a cell with an invalid trial ran.
func TestACellWithAnInvalidTrialHasNoFigureInAnyFormat(t *testing.T) {
	outputs := func(rate float64) map[string]string {
		broken := with(six("medium", 2, rate), func(r *record.Record) {
			r.ElapsedS, r.Timeline = 1000/rate, []record.Sample{{}, {AtS: 1, Succeeded: uint64(rate)}}
			r.Categories = []record.OperationStats{{Name: "scan", Apart: true, Counts: r.Ops, P50NS: int64(rate)}}
			r.Convergence = &record.Convergence{Iterations: []record.Iteration{{OpsPerS: r.OpsPerS}}}
			r.Time = &record.TimeSplit{UsefulNS: int64(rate), WastedNS: 100}
			invalidate(r)
		})
		r := reportOf(six("coarse", 2, 1000), broken, six("tl2", 2, 3000))
		all := formats(t, r)
		var trials, comparison strings.Builder
		require.NoError(t, r.WriteTrials(&trials))
		c, err := CompareEngines(r, r, "medium", "tl2", Gate{Strict: true})
		require.NoError(t, err)
		require.NoError(t, c.Document().WriteText(&comparison))
		latex, err := r.LaTeX()
		require.NoError(t, err)
		all["trials"], all["compare"], all["latex"] = trials.String(), comparison.String(), latex
		return all
	}
	slow, fast := outputs(200), outputs(8000)
	for format, out := range slow {
		assert.True(t, out == fast[format], format)
		assert.Equal(t, format != "bench", strings.Contains(out, "invalid"), format)
	}
	assert.Equal(t, 6, strings.Count(slow["trials"], "\nmedium,"), "each trial keeps its row")
}

func TestACellWithAnInvalidTrialIsNoBaseline(t *testing.T) {
	all := slices.Concat(six("coarse", 2, 1000), with(six("medium", 2, 2000), invalidate), six("tl2", 2, 3000))
	got := rows(t, New(all))
	assert.Subset(t, got[1], map[string]string{"samples": "0", "failed_trials": "1", "ops_per_s": "", "speedup": "", "flags": "failed invalid"})
	assert.Subset(t, got[2], map[string]string{"speedup": "3", "baseline": "coarse"})
	assert.Contains(t, text(t, New(all)), "medium, 2 threads: 1 of 6 trials failed (invalid: a lost update)")
	assert.Empty(t, New(all).Warnings)
	f, err := New(all).Figure()
	require.NoError(t, err)
	assert.Contains(t, string(f.SVG()), ">Left out for an invalid trial: medium at 2 threads.<")

	r := viewOf(t, View{Selection: table.Selection{Baseline: "medium", Engines: []string{"tl2"}}}, all)
	assert.Subset(t, rows(t, r)[0], map[string]string{"speedup": "", "baseline": ""})
	assert.Contains(t, strings.Join(r.Warnings, ""), "1 cell with an invalid trial left out, such as medium, 2 threads")
	r = viewOf(t, View{Selection: table.Selection{Where: map[string][]string{"threads": {"1"}}}}, all, six("medium", 1, 500))
	assert.Contains(t, strings.Join(r.Warnings, ""), "1 cell with an invalid trial left out")
}
