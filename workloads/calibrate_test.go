package workloads

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/internal/calibrate"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// The times that stand for measurements come from a model, which the fit must find again.
func TestCalibrationRecoversAKnownModel(t *testing.T) {
	work, factors := sim.Table{"contains": 20, "insert": 50, "remove": 300}, sim.Table{"contains": 0.5, "insert": 2, "remove": 4}
	truth := &sim.Model{
		Costs: must(sim.Load(sim.Default)).Costs,
		Work:  map[string]sim.Table{"hash": work}, Factors: map[string]map[string]sim.Table{"tl2": {"hash": factors}},
	}
	sampled := func(engine string) []*calibrate.Sampler {
		s := must(newSampler(Config{STM: engine, Benchmark: Hash}))
		timings := must(s.Run(t.Context(), truth, time.Hour))
		stalled := slices.Clone(timings)
		stalled[1000].Took += time.Second
		s.Rounds = [][]calibrate.Timing{timings, stalled, timings, timings[:100]}
		return []*calibrate.Sampler{s}
	}
	k := calibrate.New(CurrentEnv(), time.Hour, nil)
	k.Work, k.Factors, k.Model.Costs = sampled("none"), sampled("tl2"), truth.Costs
	assert.Empty(t, k.Fit(t.Context()))
	for op := range work {
		assert.InEpsilon(t, work[op], k.Model.Work["hash"][op], 0.05, op)
		assert.InEpsilon(t, factors[op], k.Model.Factors["tl2"]["hash"][op], 0.05, op)
	}
}

func TestCalibrationGivesEveryEngineOO7BeforeAnyOtherBenchmark(t *testing.T) {
	k, engines := calibrate.New(CurrentEnv(), time.Hour, nil), []string{"coarse", "norec", "tl2"}
	require.NoError(t, addSamplers(k, engines))
	assert.Equal(t, "oo7/large", k.Work[3].Structure)
	for i, engine := range engines {
		assert.Equal(t, engine, k.Factors[i].Engine)
		assert.Equal(t, "oo7", k.Factors[i].Benchmark)
	}
}

func TestMeasuredCostsMakeAModelThatRuns(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	model := sim.Model{Format: sim.Format, Costs: sim.MeanCosts([]sim.Costs{sim.MeasureCosts()}), Work: map[string]sim.Table{"list": {"insert": 1}}}
	assert.Equal(t, 2, runtime.GOMAXPROCS(0))
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, os.WriteFile(path, model.File(), 0o666))
	rec := runOK(t, Config{Benchmark: Hash, SimulatedCores: 2, Ops: 100, Model: path})
	assert.Equal(t, model.Digest(), rec.Config.ModelDigest)
}
