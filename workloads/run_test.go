package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

type params = map[string]string

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A hooked is a Config with options.
type hooked struct {
	Config
	Options
}

func hook[C Config | hooked](c C) hooked {
	if plain, ok := any(c).(Config); ok {
		return hooked{Config: plain}
	}
	return any(c).(hooked)
}

var microbenchmarks = []Benchmark{List, Hash, RBTree}

func finished(c record.Counts) uint64 { return c.Succeeded + c.Failed }

// runWith lets adjust reach into the runner before it starts.
func runWith[C Config | hooked](ctx context.Context, t *testing.T, c C, adjust func(*runner)) Record {
	t.Helper()
	r, err := newRunner(hook(c).Config, hook(c).Options)
	require.NoError(t, err)
	adjust(r)
	return r.run(ctx)
}

func runOK[C Config | hooked](t *testing.T, given C) Record {
	t.Helper()
	c := hook(given)
	rec, err := c.Run(t.Context(), c.Config)
	require.NoError(t, err)
	require.Equal(t, record.StatusOK, rec.Status, rec.Cause)
	if c.SeqReplay {
		require.Equal(t, record.VerifiedReplay, rec.Verified)
	}
	return rec
}

// variants returns each engine under each of its managers and validation modes.
func variants(t *testing.T) (all []Config) {
	for _, d := range stm.Engines() {
		if d.DefaultManager == "" {
			all = append(all, Config{STM: d.Name})
			continue
		}
		for i, m := range contention.Managers() {
			policies := contention.WaitPolicies()
			all = append(all, Config{STM: d.Name, STMParams: params{"cm": m.Name, "wait": string(policies[(i+len(d.Name))%len(policies)])}})
		}
		for _, mode := range d.Validations[min(1, len(d.Validations)):] {
			all = append(all, Config{STM: d.Name, STMParams: params{"validation": mode}})
		}
	}
	require.Greater(t, len(all), 50)
	return all
}

// concurrently runs c's fixed work on as many threads as its engine allows, up to threads. It
// may miss a deadline, since some managers promise no progress, and is replayed all the same.
func concurrently(t *testing.T, c Config, threads int) Record {
	c.Threads, c.SeqReplay = threads, true
	if _, err := Resolve(c); errors.Is(err, stm.ErrNotApplicable) {
		c.Threads = 1
	}
	rec := runWith(t.Context(), t, c, asIs)
	require.Contains(t, []record.Failure{"", record.FailureDeadline}, rec.Failure, rec.Cause)
	require.Equal(t, record.VerifiedReplay, rec.Verified)
	return rec
}

func TestConcurrentOO7IsSerializable(t *testing.T) {
	for i, c := range variants(t) {
		t.Run(fmt.Sprint(c.STM, "/", c.STMParams["cm"], c.STMParams["validation"]), func(t *testing.T) {
			c.Workload, c.Seed, c.Ops, c.Duration = record.ReadWrite, int64(i), 1000, 300*time.Millisecond
			c.Params = params{"size": "tiny", "traversals": []string{"off", "on", "on"}[i%3]}
			rec := concurrently(t, c, 4)
			require.Equal(t, rec.Ops.Succeeded+rec.Ops.Failed, rec.Commits)
			t.Logf("%d commits, %d aborts", rec.Commits, rec.Aborts.Total)
		})
	}
}

func TestManyThreads(t *testing.T) {
	for _, d := range stm.Engines() {
		t.Run(d.Name, func(t *testing.T) {
			c := Config{STM: d.Name, Params: params{"size": "tiny", "structure": "classic"}, Workload: record.Write, Ops: 1000, Duration: 200 * time.Millisecond}
			rec := concurrently(t, c, 64)
			require.LessOrEqual(t, rec.Ops.Unfinished, uint64(64))
		})
	}
}

func TestConcurrentMicrobenchmarksAreSerializable(t *testing.T) {
	for _, d := range stm.Engines() {
		for _, b := range microbenchmarks {
			t.Run(fmt.Sprint(d.Name, "/", b), func(t *testing.T) {
				rec := concurrently(t, Config{STM: d.Name, Benchmark: b, Params: params{"keys": "32"}, Workload: record.Write, Ops: 2000}, 4)
				require.Equal(t, record.Counts{Succeeded: 2000}, rec.Ops)
				require.Equal(t, record.Census{"keys": 16}, rec.Census.Start)
			})
		}
	}
}

func loneRestarts(t *testing.T, engine string) int {
	mem, err := stm.Open(engine)
	require.NoError(t, err)
	return mem.Traits().LoneRestarts
}

func TestOneThreadGivesTheSameCountsOnEveryEngine(t *testing.T) {
	outcome := func(engine string, seed int64) (counts []record.Counts, end record.Census) {
		rec := runOK(t, Config{STM: engine, Params: params{"size": "tiny"}, Workload: record.ReadWrite, Ops: 250, Seed: seed})
		require.LessOrEqual(t, rec.Aborts.Total, uint64(250*loneRestarts(t, engine)), "%s aborts when alone", engine)
		require.Positive(t, rec.Ops.Failed)
		for _, op := range rec.Operations {
			counts = append(counts, op.Counts)
		}
		return counts, rec.Census.End
	}
	wantCounts, wantEnd := outcome("none", 7)
	for _, d := range stm.Engines() {
		counts, end := outcome(d.Name, 7)
		require.Equal(t, wantCounts, counts, d.Name)
		require.Equal(t, wantEnd, end, d.Name)
	}
	counts, _ := outcome("none", 8)
	require.NotEqual(t, wantCounts, counts)
}

func TestRecordAddsUp(t *testing.T) {
	const ops = 1500
	rec := runOK(t, Config{STM: "tl2", Threads: 3, Params: params{"size": "tiny"}, Workload: record.Write, Ops: ops, Warmup: 20 * time.Millisecond, Histograms: true})
	require.Equal(t, record.VerifiedReplay, rec.Verified)
	require.Nil(t, rec.DrainS)
	require.EqualValues(t, ops, rec.Ops.Succeeded+rec.Ops.Failed)
	require.EqualValues(t, ops, rec.Commits, "neither the build nor the warm-up counts")
	require.InEpsilon(t, float64(rec.Ops.Succeeded)/rec.ElapsedS, *rec.OpsPerS, 1e-9)
	require.InEpsilon(t, ops/rec.ElapsedS, *rec.OpsPerSWithFailed, 1e-9)
	require.Equal(t, rec.Aborts.Total > 0, rec.WastedShare > 0)
	require.Less(t, rec.WastedShare, 1.0)
	require.Positive(t, rec.Memory.AllocatedBytes)
	require.Positive(t, rec.Memory.LiveHeapBytes)

	require.Len(t, rec.Operations, 45)
	require.Len(t, rec.Categories, 4)
	for _, group := range [][]record.OperationStats{rec.Operations, rec.Categories} {
		var succeeded, aborts uint64
		for _, s := range group {
			succeeded, aborts = succeeded+s.Succeeded, aborts+s.Aborts
			require.LessOrEqual(t, s.P50NS, s.P99NS, s.Name)
			require.LessOrEqual(t, s.P99NS, s.MaxNS, s.Name)
			require.LessOrEqual(t, s.MaxNS, s.TotalNS, s.Name)
		}
		require.Equal(t, rec.Ops.Succeeded, succeeded)
		require.Equal(t, rec.Aborts.Total, aborts)
	}
	for _, op := range rec.Operations {
		var inBuckets uint64
		for _, b := range op.Histogram {
			inBuckets += b.Count
		}
		require.Equal(t, op.Succeeded+op.Failed, inBuckets, op.Name)
	}

	l := rec.Latency
	require.IsNonDecreasing(t, []int64{1, l.P50NS, l.P90NS, l.P99NS, l.P999NS, l.MaxNS})
	require.Equal(t, slices.MaxFunc(rec.Operations, func(a, b record.OperationStats) int { return cmp.Compare(a.MaxNS, b.MaxNS) }).MaxNS, l.MaxNS)

	last := rec.Timeline[len(rec.Timeline)-1]
	require.Zero(t, rec.Timeline[0].Succeeded)
	require.Equal(t, rec.ElapsedS, last.AtS)
	require.Equal(t, rec.Ops.Succeeded, last.Succeeded)
	require.Equal(t, rec.Census.End["links"], last.Links)
	require.NotNil(t, last.OpsPerS)
}

func TestTimelineStaysSmall(t *testing.T) {
	line, at := newTimeline(nil, 0, 20*time.Millisecond), time.Duration(0)
	for at < maxDuration {
		at += line.every
		line.sample(at)
	}
	samples := line.finish(at)
	require.Less(t, len(samples), maxSamples)
	require.Greater(t, len(samples), maxSamples/2)
	for i, s := range samples {
		require.InDelta(t, float64(i)*line.every.Seconds(), s.AtS, 1e-3)
	}
}

func TestPhasesAndHooksComeInOrder(t *testing.T) {
	var events []string
	note := func(event string) {
		if len(events) == 0 || events[len(events)-1] != event && !(event == "measure" && events[len(events)-1] == "start") {
			events = append(events, event)
		}
	}
	runOK(t, hooked{Config{Benchmark: Hash, Ops: 10, Warmup: time.Millisecond, SeqReplay: true, MemLimit: 1 << 40}, Options{
		OnProgress: func(p Phase, _ float64) { note(string(p)) },
		OnStart:    func() { note("start") },
		OnStop:     func() { note(fmt.Sprint("stop under ", debug.SetMemoryLimit(-1)>>40)) },
	}})
	require.Equal(t, []string{"build", "check", "warm-up", "measure", "start", "stop under 1", "check", "replay"}, events)
	require.NotEqual(t, int64(1<<40), debug.SetMemoryLimit(-1), "the limit is put back")
}

func TestConvergeReportsTheIterationAfterTheWindow(t *testing.T) {
	// The coefficient of three rates is under 2, and never under 0.
	for target, want := range map[float64]record.Convergence{2: {Settled: true, Iterations: make([]record.Iteration, 4)}, 0: {Iterations: make([]record.Iteration, 6)}} {
		starts := 0
		c := hooked{Config{Benchmark: Hash, Ops: 2000, SeqReplay: true, Converge: &record.Converge{MaxIterations: 6}}, Options{OnStart: func() { starts++ }}}
		rec := runWith(t.Context(), t, c, func(r *runner) { r.config.Converge.Target = target })
		require.Equal(t, record.VerifiedReplay, rec.Verified, rec.Cause)
		v := rec.Convergence
		require.Equal(t, want.Settled, v.Settled)
		require.Len(t, v.Iterations, len(want.Iterations))
		require.Equal(t, len(v.Iterations), starts)
		require.Equal(t, *rec.OpsPerS, *v.Iterations[starts-1].OpsPerS)
		require.EqualValues(t, 2000, v.Iterations[0].Ops.Succeeded)
		require.EqualValues(t, 2000, rec.Commits)
	}
}

func TestAPauseCountsOnceInTheCollectorsTime(t *testing.T) {
	// On 64 processors, the runtime charges 6.4 s for pauses of 0.1 s.
	require.InDelta(t, 2.1, collectorCPU(2+6.4, 6.4, 64), 1e-9)
}

func TestJudgeLooksAtTheLastWindow(t *testing.T) {
	c := record.Converge{Window: 3, Target: 0.03}
	cv, settled := judge(c, []float64{5, 98, 100, 102})
	require.InDelta(t, 0.02, cv, 1e-12)
	require.True(t, settled)
	cv, settled = judge(c, []float64{100, 100, 96, 100, 104})
	require.InDelta(t, 0.04, cv, 1e-12)
	require.False(t, settled)
	cv, settled = judge(c, []float64{0, 0, 0})
	require.False(t, settled || math.IsNaN(cv))
}
