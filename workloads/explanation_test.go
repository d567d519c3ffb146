package workloads

import (
	"context"
	"encoding/json"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// forEachHost runs test on each engine that takes several threads, on this machine and on a simulated one.
func forEachHost(t *testing.T, c Config, test func(*testing.T, Config)) {
	c.Explain, c.Threads, c.NoReplay = true, 4, true
	for _, d := range stm.Engines() {
		for host, cores := range map[string]int{"real": 0, "simulated": 4} {
			c.STM, c.SimulatedCores = d.Name, cores
			if _, err := Resolve(c); err == nil {
				t.Run(d.Name+"/"+host, func(t *testing.T) { test(t, c) })
			}
		}
	}
}

func totalOf(s *record.TimeSplit) int64 {
	return s.UsefulNS + s.WastedNS + s.WaitingNS + s.BackoffNS + s.ValidationNS + s.CommitNS
}

// requireSums checks an explanation against the figures that the runner and the engine count for themselves.
func requireSums(t *testing.T, rec Record) {
	t.Helper()
	require.NotNil(t, rec.Time)
	require.NotNil(t, rec.Conflicts)
	var (
		byCause, byVictim     = map[string]uint64{}, map[string]uint64{}
		wasted, waited, inOps int64
	)
	for _, c := range rec.Conflicts {
		byCause[c.Cause] += c.Aborts
		byVictim[c.Victim] += c.Aborts
		wasted += c.WastedNS
	}
	for _, w := range rec.Waits {
		waited += w.WaitingNS
	}
	for _, op := range rec.Operations {
		require.Equal(t, op.Aborts, byVictim[op.Name], op.Name)
		require.LessOrEqual(t, totalOf(op.Time), op.TotalNS, op.Name)
		inOps += totalOf(op.Time)
	}
	require.Equal(t, rec.Aborts.Causes, byCause)
	require.Equal(t, rec.Time.WastedNS, wasted)
	require.Equal(t, rec.Time.WaitingNS, waited+rec.IdleNS)
	require.GreaterOrEqual(t, min(rec.HarnessNS, rec.IdleNS), int64(0))
	threadsTime := float64(rec.Config.Threads) * rec.ElapsedS * 1e9
	require.InEpsilon(t, threadsTime, totalOf(rec.Time), 1e-6)
	require.InEpsilon(t, threadsTime, inOps+rec.HarnessNS+rec.IdleNS, 1e-6)
}

func TestOnlyTheManualIsContestedByItsOwnOperations(t *testing.T) {
	forEachHost(t, Config{Params: params{"size": "tiny"}, Workload: record.ReadWrite, Only: []string{"OP4", "OP11"}, Ops: 2000}, func(t *testing.T, c Config) {
		rec := runOK(t, c)
		requireSums(t, rec)
		readersAbortWriters := strings.HasPrefix(c.STM, "rstm") || slices.Contains([]string{"astm", "2plsf", "dstm2"}, c.STM)
		readersAbortAll := c.STM == "dctl" // one that has become irrevocable locks what it reads
		for _, conflict := range rec.Conflicts {
			assert.Equal(t, "manual", conflict.Object)
			rivals := []string{"OP11", ""}
			if readersAbortAll || readersAbortWriters && conflict.Victim == "OP11" {
				rivals = append(rivals, "OP4")
			}
			assert.Contains(t, rivals, conflict.Rival)
		}
		if rec.Simulated() {
			assert.Equal(t, rec.EngineKind == record.KindSTM, len(rec.Conflicts) > 0)
		}
	})
}

func TestTheReadWriteMixIsExplainedInFull(t *testing.T) {
	classes := []string{"manual", "document", "atomic part", "composite part", "assembly", "date index", "document index", "irrevocability token", "gate", "commit counter"}
	for _, kind := range []string{"atomic part", "composite part", "base assembly", "complex assembly"} {
		classes = append(classes, kind+" index", kind+" pool")
	}
	forEachHost(t, Config{Params: params{"size": "tiny"}, Workload: record.ReadWrite, Ops: 400}, func(t *testing.T, c Config) {
		rec := runOK(t, c)
		requireSums(t, rec)
		var named int64
		for _, conflict := range rec.Conflicts {
			// An engine that restarts with no rival has none to name.
			if (conflict.Rival != "" || loneRestarts(t, c.STM) > 0) && conflict.Object != "" {
				named += conflict.WastedNS
				assert.Contains(t, classes, conflict.Object)
			}
		}
		if !rec.Simulated() {
			return // shares of real time depend on the machine
		}
		assert.GreaterOrEqual(t, float64(named), 0.9*float64(rec.Time.WastedNS))
		assert.Less(t, float64(rec.HarnessNS), 0.02*float64(totalOf(rec.Time)), "the phases must cover the transactions")

		c.Explain = false
		rec.Config.Explain, rec.Time, rec.HarnessNS, rec.IdleNS, rec.Conflicts, rec.Waits = false, nil, 0, 0, nil, nil
		for i := range rec.Operations {
			rec.Operations[i].Time = nil
		}
		assert.Equal(t, figures(t, runOK(t, c)), figures(t, rec), "explaining must change no simulated figure")
	})
}

func TestASimulatedExplanationRepeatsExactly(t *testing.T) {
	for _, engine := range []string{"multiversion", "rstm-lazy-visible", "anacrolix"} {
		c := Config{STM: engine, Params: params{"size": "tiny"}, Workload: record.Write, SimulatedCores: 8, Ops: 200, Explain: true}
		assert.Equal(t, figures(t, runOK(t, c)), figures(t, runOK(t, c)))
	}
}

func TestEachIndexAndPoolHasItsOwnName(t *testing.T) {
	objects := func(only ...string) (names []string) {
		rec := runOK(t, Config{STM: "tinystm", Params: params{"size": "tiny"}, Workload: record.Write, Only: only, SimulatedCores: 8, Ops: 1000, Explain: true})
		for _, c := range rec.Conflicts {
			names = append(names, c.Object)
		}
		return names
	}
	bases := objects("SM5", "SM6")
	assert.Subset(t, bases, []string{"base assembly index", "base assembly pool", "assembly"})
	assert.NotContains(t, strings.Join(bases, ","), "complex")
	assert.Subset(t, objects("SM7", "SM8"), []string{"complex assembly index", "complex assembly pool"})
	assert.Subset(t, objects("SM1", "SM2"), []string{"composite part index", "composite part pool"})
}

func TestALockBaselineSaysWhoWaitedForWhichLock(t *testing.T) {
	for engine, lock := range map[string]string{"coarse": "global lock", "biased": "global lock", "medium": "manual lock"} {
		rec := runOK(t, Config{STM: engine, Params: params{"size": "tiny"}, Workload: record.ReadWrite, Only: []string{"OP4", "OP11"}, SimulatedCores: 4, Ops: 500, Explain: true})
		var longest []record.Wait
		for _, w := range rec.Waits[:2] {
			longest = append(longest, record.Wait{Waiter: w.Waiter, Object: w.Object, Cause: w.Cause})
		}
		assert.ElementsMatch(t, []record.Wait{{Waiter: "OP4", Object: lock, Cause: "shared"}, {Waiter: "OP11", Object: lock, Cause: "exclusive"}}, longest)
		assert.Greater(t, rec.Time.WaitingNS, rec.Time.UsefulNS)
	}
}

func TestAnEngineThatSaysNothingHasUnknownRivals(t *testing.T) {
	c := rig(Config{Benchmark: Hash, Threads: 2, Ops: 100, Explain: true}, PhaseMeasure, func(x *riggedTx) {
		if x.thread.Aborts() == 0 {
			x.thread.Abort("whim")
		}
	})
	rec := runOK(t, c)
	requireSums(t, rec)
	assert.EqualValues(t, 100, rec.Aborts.Total)
	for _, conflict := range rec.Conflicts {
		assert.Equal(t, record.Conflict{Victim: conflict.Victim, Cause: "whim", Aborts: conflict.Aborts, WastedNS: conflict.WastedNS}, conflict)
	}
}

func TestOneThreadLosesNothing(t *testing.T) {
	rec := runOK(t, Config{STM: "tl2", Params: params{"size": "tiny"}, Duration: 20 * time.Millisecond, Explain: true})
	requireSums(t, rec)
	assert.Zero(t, rec.Time.WastedNS+rec.Time.WaitingNS+rec.Time.BackoffNS)
	text, err := json.Marshal(rec)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"conflicts":[]`)
}

func TestOnlyTheReportedIterationIsExplained(t *testing.T) {
	var profiles, timelines int
	rec := runOK(t, hooked{Config{
		STM: "tinystm", Benchmark: List, Params: params{"keys": "8"}, Workload: record.Write, SimulatedCores: 4, Warmup: 100 * time.Microsecond, Duration: 100 * time.Microsecond,
		Converge: &record.Converge{MaxIterations: 4},
	}, Options{OnConflictProfile: func([]byte) { profiles++ }, OnTimeline: func([]byte) { timelines++ }}})
	requireSums(t, rec)
	assert.True(t, rec.Config.Explain)
	assert.Equal(t, "link", rec.Conflicts[0].Object)
	assert.Equal(t, [2]int{1, 1}, [2]int{profiles, timelines})
}

func TestAWorkerThatIsGivenUpOnLeavesNoExplanation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	c := rig(Config{Benchmark: Hash, Explain: true}, PhaseMeasure, func(*riggedTx) {
		cancel()
		<-release
	})
	c.OnTimeline = func([]byte) { t.Error("there is nothing to export") }
	rec, err := c.Run(ctx, c.Config)
	require.NoError(t, err)
	assert.Equal(t, record.StatusInterrupted, rec.Status)
	assert.Nil(t, rec.Time)
}

func TestWorkersCarryTheirOperationAsAProfileLabel(t *testing.T) {
	var labelled []bool
	c := rig(Config{Only: []string{"OP4"}, Ops: 1}, PhaseMeasure, func(*riggedTx) {
		var goroutines strings.Builder
		assert.NoError(t, pprof.Lookup("goroutine").WriteTo(&goroutines, 1))
		labelled = append(labelled, strings.Contains(goroutines.String(), `{"operation":"OP4"}`))
	})
	c.ProfileLabels = true
	runOK(t, c)
	assert.Equal(t, []bool{true}, labelled)
}

func TestALockTablesFalseConflictsAreToldApart(t *testing.T) {
	for _, engine := range []string{"tl2", "tinystm"} {
		c := Config{STM: engine, Benchmark: Hash, Params: params{"keys": "64"}, Workload: record.Write, SimulatedCores: 4, Ops: 1000, Explain: true}
		abortsUnder := func(locks string) (ofFalse, ofTrue uint64) {
			c.STMParams = params{"locks": locks}
			rec := runOK(t, c)
			requireSums(t, rec)
			for _, conflict := range rec.Conflicts {
				if conflict.False {
					ofFalse += conflict.Aborts
					assert.NotContains(t, []string{conflict.Rival, conflict.Object}, "")
				}
			}
			return ofFalse, rec.Aborts.Total - ofFalse
		}
		ofFalse, ofTrue := abortsUnder("1048576")
		assert.Zero(t, ofFalse, engine)
		assert.Positive(t, ofTrue, engine)
		ofFalse, ofTrue = abortsUnder("2")
		assert.Greater(t, ofFalse, ofTrue, engine)

		c.Explain = false
		assert.Equal(t, ofFalse+ofTrue, runOK(t, c).Aborts.Total, "explaining must change no simulated figure")
	}
}
