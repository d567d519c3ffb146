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

	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// The times that stand for measurements come from a model, which the fit must find again.
func TestCalibrationRecoversAKnownModel(t *testing.T) {
	work, factors := sim.Table{"contains": 20, "insert": 50, "remove": 300}, sim.Table{"contains": 0.5, "insert": 2, "remove": 4}
	truth := &sim.Model{
		Costs: must(sim.Load(sim.Default)).Costs,
		Work:  map[string]sim.Table{"hash": work}, Factors: map[string]map[string]sim.Table{"tl2": {"hash": factors}},
	}
	sampled := func(engine string) []*sampler {
		s := must(newSampler(Config{STM: engine, Benchmark: Hash}))
		s.cards = s.cards[:3000]
		timings, f := s.run(t.Context(), truth, time.Hour)
		require.Nil(t, f)
		stalled := append([]timing(nil), timings...)
		stalled[warmCards].took += time.Second
		s.rounds = [][]timing{timings, stalled, timings, timings[:warmCards]}
		return []*sampler{s}
	}
	k := &calibrator{
		Calibration: Calibration{Duration: time.Hour}, began: time.Now(), work: sampled("none"), factors: sampled("tl2"),
		model: sim.Model{Costs: truth.Costs},
	}
	assert.Empty(t, k.fit(t.Context()))
	for op := range work {
		assert.InEpsilon(t, work[op], k.model.Work["hash"][op], 0.05, op)
		assert.InEpsilon(t, factors[op], k.model.Factors["tl2"]["hash"][op], 0.05, op)
	}
}

func TestCalibrationNamesWhatItHadNoTimeFor(t *testing.T) {
	var notes []string
	k := &calibrator{Calibration: Calibration{Duration: time.Hour, Note: func(text string) { notes = append(notes, text) }}, began: time.Now()}
	k.model.Costs = must(sim.Load(sim.Default)).Costs
	add := func(to *[]*sampler, engine string, b Benchmark, hadTime bool) {
		s := must(newSampler(Config{STM: engine, Benchmark: b, Keys: 4}))
		if s.cards = s.cards[:50]; hadTime {
			s.rounds = [][]timing{slices.Repeat([]timing{{took: time.Microsecond}}, len(s.cards))}
		}
		*to = append(*to, s)
	}
	add(&k.work, "none", Hash, true)
	add(&k.work, "none", List, false)
	add(&k.factors, "coarse", Hash, true)
	add(&k.factors, "tl2", Hash, true)
	add(&k.factors, "tl2", List, false)
	add(&k.factors, "norec", Hash, false)
	k.noteUnfitted(k.fit(t.Context()))
	assert.Equal(t, []string{
		"no time for the work of list, which is guessed from the rest",
		"no time for norec: it has no factors",
		"no time for tl2 on list: its factors there are guessed from the rest",
		"more time than 1h0m0s, or fewer engines, would measure those",
	}, notes[1:])
}

func TestCalibrationGivesEveryEngineOO7BeforeAnyOtherBenchmark(t *testing.T) {
	k := &calibrator{Calibration: Calibration{Engines: []string{"coarse", "norec", "tl2"}}}
	require.NoError(t, k.plan())
	for i, engine := range k.Engines {
		assert.Equal(t, engine, k.factors[i].config.STM)
		assert.Equal(t, OO7, k.factors[i].config.Benchmark)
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
