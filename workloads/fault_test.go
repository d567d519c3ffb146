package workloads

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A rigged engine runs one transaction at a time, and is sound but for its trick,
// which it plays before each commit of one phase.
type rigged struct {
	lock, clock stm.Word
	armed       atomic.Bool
	trick       func(*riggedTx)
}

type riggedTx struct {
	*rigged
	thread *stm.Thread
	writes map[*stm.Cell]stm.Version
	locked bool
	stamp  uint64
}

// rig puts c on a rigged engine.
func rig(given Config, phase Phase, trick func(*riggedTx)) hooked {
	c, e := hook(given), &rigged{trick: trick}
	c.Engine = &stm.Definition{Name: "rigged", Waits: true, New: func(stm.Settings) stm.Engine { return e }}
	c.OnProgress = func(now Phase, _ float64) { e.armed.Store(now == phase) }
	if c.Benchmark == "" {
		c.Params = params{"size": "tiny"}
	}
	return c
}

func (e *rigged) Traits() stm.Traits { return stm.Traits{Opaque: true} }

func (e *rigged) NewTransaction(t *stm.Thread) stm.Transaction {
	return &riggedTx{rigged: e, thread: t}
}

func (x *riggedTx) Begin(bool) {
	x.writes = map[*stm.Cell]stm.Version{}
	for !x.lock.CompareAndSwap(x.thread, 0, 1) {
		x.thread.Await(func() bool { return x.lock.Load(x.thread) == 0 })
	}
	x.locked = true
}

func (x *riggedTx) Read(c *stm.Cell) stm.Version {
	if v, ok := x.writes[c]; ok {
		return v
	}
	return c.Current(x.thread)
}

func (x *riggedTx) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if _, ok := x.writes[c]; !ok {
		x.writes[c] = draft.From(c.Current(x.thread))
	}
	return x.writes[c]
}

func (x *riggedTx) Commit() {
	x.stamp = x.clock.Add(x.thread, uint64(min(1, len(x.writes))))
	if x.armed.Load() {
		x.trick(x)
	}
	for c, v := range x.writes {
		c.Publish(x.thread, v)
	}
	x.Abort()
}

func (x *riggedTx) Abort() {
	if x.locked {
		x.locked = false
		x.lock.Store(x.thread, 0)
	}
}

func (x *riggedTx) Stamp() uint64 { return x.stamp }

// loseOneUpdate drops the writes of the first transaction that has any.
func loseOneUpdate() func(*riggedTx) {
	lost := false // the engine's lock guards it
	return func(x *riggedTx) {
		if !lost && len(x.writes) > 0 {
			lost, x.writes = true, nil
		}
	}
}

func waitForCancellation(x *riggedTx) { x.thread.Await(func() bool { return false }) }

func asIs(*runner) {}

func requireFault(t *testing.T, rec Record, status record.Status, failure record.Failure, cause string) {
	t.Helper()
	require.Equal(t, status, rec.Status, rec.Cause)
	require.Equal(t, failure, rec.Failure, rec.Cause)
	require.Regexp(t, cause, rec.Cause)
	require.Nil(t, rec.OpsPerS)
	require.Nil(t, rec.OpsPerSWithFailed)
	for _, s := range rec.Timeline {
		require.Nil(t, s.OpsPerS)
	}
}

func TestALostSwapIsInvalidWithOrWithoutAReplay(t *testing.T) {
	for _, noReplay := range []bool{false, true} {
		swaps := Config{Threads: 2, Ops: 50, Only: []string{"OP9"}, NoReplay: noReplay}
		runOK(t, rig(swaps, PhaseMeasure, func(*riggedTx) {}))
		rec := runWith(t.Context(), t, rig(swaps, PhaseMeasure, loseOneUpdate()), asIs)
		requireFault(t, rec, record.StatusInvalid, record.FailureInvariant, `it lacks \d+ of the edits that have committed`)
		require.Equal(t, record.Unverified, rec.Verified)
	}
}

// misreportOrder has the engine claim that each updater came before all that have committed.
func misreportOrder(x *riggedTx) {
	if len(x.writes) > 0 {
		x.stamp = 1<<32 - x.stamp
	}
}

func TestReplayNamesAWrongResultOrState(t *testing.T) {
	c := Config{Ops: 50, Workload: record.ReadWrite, Only: []string{"OP4", "OP11"}}
	rec := runWith(t.Context(), t, rig(c, PhaseMeasure, misreportOrder), asIs)
	requireFault(t, rec, record.StatusInvalid, record.FailureReplay, `^operation \d+ of 50 .* OP4 with seed \d+, gave \d+, but gives \d+`)
	require.Equal(t, record.VerifiedUpdates, rec.Verified)

	// Each gives the same result in any order, but the date index shows which came first.
	c = Config{Ops: 50, Only: []string{"OP15"}, SeqReplay: true, Warmup: time.Hour} // the log's room ends the warm-up
	rec = runWith(t.Context(), t, rig(c, PhaseWarmup, misreportOrder), func(r *runner) { r.logRoom = 50 })
	requireFault(t, rec, record.StatusInvalid, record.FailureReplay, `final state has .*digest=\w+, but the sequential replay's has .*digest=`)
}

func TestBrokenInvariantsMakeARunInvalid(t *testing.T) {
	tear := func(x *riggedTx) {
		for c := range x.writes {
			delete(x.writes, c)
			break
		}
	}
	rec := runWith(t.Context(), t, rig(Config{Ops: 1, Only: []string{"T2b"}}, PhaseBuild, func(x *riggedTx) { x.writes = nil }), asIs)
	require.NotEqual(t, record.StatusOK, rec.Status)
	require.Empty(t, rec.Operations, "nothing is measured on a bad build")

	rec = runWith(t.Context(), t, rig(Config{Ops: 5, Only: []string{"SM3"}}, PhaseMeasure, tear), asIs)
	requireFault(t, rec, record.StatusInvalid, record.FailureInvariant, "^after the run: ")
	require.Equal(t, record.Unverified, rec.Verified)

	for _, b := range microbenchmarks {
		c := rig(Config{Benchmark: b, Ops: 50, Only: []string{"insert"}}, PhaseMeasure, loseOneUpdate())
		requireFault(t, runWith(t.Context(), t, c, asIs), record.StatusInvalid, record.FailureInvariant, `there are \d+ keys, but the operations that committed leave \d+`)
	}
}

func TestAnOperationThatTripsOverLostUpdatesMakesARunInvalid(t *testing.T) {
	// A third of the writes are lost, so the tree soon falls apart.
	seen, commits := map[*stm.Cell]int{}, 0
	c := rig(Config{Benchmark: RBTree, Workload: record.Write, Ops: 1 << 20}, PhaseMeasure, func(x *riggedTx) {
		commits++
		for c := range x.writes {
			if seen[c]++; (seen[c]+commits)%3 == 0 {
				delete(x.writes, c)
			}
		}
	})
	requireFault(t, runWith(t.Context(), t, c, asIs), record.StatusInvalid, record.FailureInvariant, `^after \w+: panic: .*tree.go:\d+\): key \d+ `)
}

func TestAnEnginesPanicIsAResult(t *testing.T) {
	c := Config{Threads: 4, Duration: time.Hour, Warmup: time.Hour, Only: []string{"OP1"}}
	for phase, where := range map[Phase]string{PhaseBuild: "build phase", PhaseWarmup: "OP1"} {
		rec := runWith(t.Context(), t, rig(c, phase, func(*riggedTx) { panic("log overflow") }), asIs)
		requireFault(t, rec, record.StatusCrashed, record.FailurePanic, "^"+where+`: panic: log overflow \(in .*, fault_test.go:\d+\)$`)
	}
	c.Warmup = 0
	rec := runWith(t.Context(), t, rig(c, PhaseMeasure, func(*riggedTx) { runtime.Goexit() }), asIs)
	requireFault(t, rec, record.StatusCrashed, record.FailurePanic, "Goexit")
	rec = runWith(t.Context(), t, rig(c, PhaseMeasure, func(x *riggedTx) { x.thread.Fail(errors.New("out of budget")) }), asIs)
	requireFault(t, rec, record.StatusCrashed, record.FailureError, "^OP1: out of budget$")
}

func TestFixedWorkThatMissesItsDeadlineTimesOut(t *testing.T) {
	rec := runWith(t.Context(), t, rig(Config{Ops: 10, Duration: 20 * time.Millisecond}, PhaseMeasure, waitForCancellation), asIs)
	requireFault(t, rec, record.StatusTimeout, record.FailureDeadline, "0 of 10 operations were done in 20ms")
	require.Equal(t, record.VerifiedReplay, rec.Verified)
	runOK(t, Config{Benchmark: Hash, Ops: 10, Duration: time.Hour})

	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	requireFault(t, runWith(ctx, t, Config{Params: params{"size": "tiny"}}, asIs), record.StatusTimeout, record.FailureDeadline, "build phase")
}

func TestInterruptionInEachPhase(t *testing.T) {
	for _, phase := range []Phase{PhaseBuild, PhaseCheck, PhaseWarmup, PhaseMeasure, PhaseReplay} {
		ctx, cancel := context.WithCancel(t.Context())
		// The trick ignores the context, as a lock baseline's body does.
		released := make(chan struct{})
		c := rig(Config{Ops: 20, Warmup: time.Hour, SeqReplay: true}, phase, func(*riggedTx) { cancel(); <-released })
		rec := runWith(ctx, t, c, func(r *runner) { r.logRoom = 20 })
		close(released)
		cancel()
		requireFault(t, rec, record.StatusInterrupted, record.FailureInterrupt, "in the "+string(phase)+" phase")
	}
}

func TestInterruptedRunKeepsWhatWasDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	commits, released := 0, make(chan struct{})
	defer close(released)
	rec := runWith(ctx, t, rig(Config{Benchmark: List, Duration: time.Hour}, PhaseMeasure, func(*riggedTx) {
		if commits++; commits > 300 {
			cancel()
			<-released
		}
	}), asIs)
	requireFault(t, rec, record.StatusInterrupted, record.FailureInterrupt, "measure")
	require.Equal(t, record.Counts{Succeeded: 300, Unfinished: 1}, rec.Ops)
	require.Equal(t, record.Unverified, rec.Verified)
}

func TestOnlyAnOperationThatKeepsLosingIsStarved(t *testing.T) {
	for name, c := range map[string]struct {
		aborts  int
		starved []string
	}{"losing": {starvingAborts, []string{"OP9"}}, "unlucky": {2, nil}, "in flight": {0, nil}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			rec := runWith(ctx, t, rig(Config{Only: []string{"OP9"}, Duration: time.Hour}, PhaseMeasure, func(x *riggedTx) {
				if x.thread.Aborts() == 0 {
					time.Sleep(time.Second) // starving is defined by time
				}
				if x.thread.Aborts() < c.aborts {
					x.thread.Abort(stm.CauseValidation)
				}
				cancel()
				x.thread.Poll()
			}), func(r *runner) { r.grace = time.Hour })
			require.Equal(t, c.starved, rec.Starved)
			require.Equal(t, record.Counts{Unfinished: 1}, rec.Ops)
			require.EqualValues(t, c.aborts, rec.Aborts.Causes["validation"])
			require.Equal(t, c.aborts+1, rec.Operations[0].MaxAttempts)
			require.GreaterOrEqual(t, rec.Operations[0].UnfinishedAgeNS, int64(time.Second))
			require.Equal(t, c.aborts > 0, rec.WastedShare > 0)
		})
	}
}
