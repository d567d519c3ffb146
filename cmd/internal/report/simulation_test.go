package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func simulate(r *record.Record) {
	r.Config.SimulatedCores, r.Config.Model, r.Config.ModelDigest = 8, "default", "abc"
	r.Simulation = &record.Simulation{Model: "default", EngineFactors: r.Config.STM != "outside"}
}

// drawn returns the text of each of the report's plots.
func drawn(t *testing.T, r *Report) (plots []string) {
	dir := t.TempDir()
	require.NoError(t, r.Document().SaveFigures(t.Context(), dir))
	paths, err := filepath.Glob(filepath.Join(dir, "*.svg"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		svg, err := os.ReadFile(path)
		require.NoError(t, err)
		plots = append(plots, string(svg))
	}
	return plots
}

func TestEverythingSimulatedSaysSo(t *testing.T) {
	r := reportOf(with(six("tl2", 1, 100), simulate), with(six("tl2", 8, 500), simulate), with(six("outside", 8, 900), simulate))
	var flags []string
	for _, row := range rows(t, r) {
		assert.Subset(t, row, map[string]string{"simulated_cores": "8", "model": "default", "cpu": ""})
		flags = append(flags, row["flags"])
	}
	assert.ElementsMatch(t, []string{"simulated", "simulated", "simulated no-factors"}, flags, "8 threads are not too many for 8 virtual cores")
	for _, result := range benchResults(t, r) {
		assert.Contains(t, string(result.Name), "/simulated_cores=8/")
		for _, v := range result.Values {
			assert.Contains(t, v.Unit, "simulated-")
		}
	}
	assert.Regexp(t, `Simulated on 8 cores\. .* simulated ops/s .* outside \(no factors\)`, text(t, r))
	for _, svg := range drawn(t, r) {
		assert.Contains(t, svg, "Simulated on 8 cores")
	}
}

func TestASimulatedTrialIsTheSameOnAnyHost(t *testing.T) {
	elsewhere := with(six("tl2", 2, 100), func(r *record.Record) { r.Env.CPU, r.Env.Cores, r.Started = "another", 64, "later" })
	r := reportOf(with(six("tl2", 2, 100), simulate), with(elsewhere, simulate))
	require.Len(t, r.Cells(), 1)
	assert.Len(t, r.Cells()[0].Trials, 6, "running it again gives no new sample")
}

func TestMeasuredPointsAreDrawnOverTheCurveAndNeverCompared(t *testing.T) {
	measured, simulated := six("coarse", 2, 100), with(append(six("coarse", 2, 50), six("tl2", 2, 400)...), simulate)
	r := reportOf(measured, simulated)
	var speedUps []string
	for _, row := range rows(t, r) {
		speedUps = append(speedUps, row["speedup"])
	}
	assert.Equal(t, []string{"1", "1", "8"}, speedUps, "a simulated engine is set against the simulated lock")
	assert.Equal(t, 1, strings.Count(strings.Join(drawn(t, r), ""), "Simulated on 8 cores. With measured points"))

	_, err := Compare(reportOf(measured), reportOf(simulated), Gate{})
	assert.ErrorIs(t, err, errNothingInCommon)

	// A gate on simulated files sees a change in the program, and does not take another model for one.
	failed := func(change func(*record.Record)) bool {
		c, err := Compare(reportOf(simulated), reportOf(with(simulated, change)), Gate{Threshold: 0.05, Strict: true})
		require.NoError(t, err)
		return c.Failed()
	}
	assert.False(t, failed(func(r *record.Record) { r.Env.CPU, r.Env.Build = "another", "another" }))
	assert.True(t, failed(func(r *record.Record) { r.OpsPerS = new(*r.OpsPerS * 0.9) }))
	assert.True(t, failed(func(r *record.Record) { r.Config.ModelDigest = "def" }))
}
