package workloads

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Simulated runs reach the deadline at the same point every time, with every thread in an operation.
func TestATimedRunFinishesWhatItHasDealt(t *testing.T) {
	for _, engine := range []string{"coarse", "medium", "tl2", "multiversion"} {
		const threads, duration = 32, 200 * time.Microsecond
		c := Config{STM: engine, SimulatedCores: threads, Params: params{"size": "tiny"}, Workload: record.Write, Duration: duration}
		timed := runOK(t, c)
		assert.Zero(t, timed.Ops.Unfinished, engine)
		assert.Greater(t, *timed.DrainS, duration.Seconds()/10, engine)
		assert.InDelta(t, duration.Seconds()+*timed.DrainS, timed.ElapsedS, 1e-9, engine)
		assert.InEpsilon(t, float64(timed.Ops.Succeeded)/timed.ElapsedS, *timed.OpsPerS, 1e-9, engine)

		// It is the same work as that many operations are, but for the last that were dealt too late to begin.
		c.Duration, c.Ops = 0, int64(timed.Commits)
		assert.Less(t, *timed.OpsPerS, 1.5**runOK(t, c).OpsPerS, engine)
	}
}

// A deadline that has passed before any thread starts is what a very slow engine makes of a second.
func TestAShortTimedRunStillRunsTheWholeMix(t *testing.T) {
	for _, workload := range record.Workloads() {
		for _, threads := range []int{1, 40} {
			rec := runOK(t, Config{STM: "coarse", Params: params{"size": "tiny"}, Workload: workload, Threads: threads, Duration: time.Nanosecond})
			var long uint64
			for _, op := range rec.Operations {
				if op.Category == oo7.LongTraversal.String() {
					assert.NotZero(t, finished(op.Counts), "%s of the %s mix", op.Name, workload)
					long += finished(op.Counts)
				}
			}
			assert.GreaterOrEqual(t, float64(long), 1.8*float64(threads), "about two long traversals for each thread")
			assert.GreaterOrEqual(t, finished(rec.Ops), uint64(rec.LeastOps))
			assert.Less(t, finished(rec.Ops), uint64(rec.LeastOps+int64(threads)), "it stops there")
		}
	}
}

func TestTheLeastWorkOfATimedRun(t *testing.T) {
	for name, c := range map[string]struct {
		config Config
		want   uint64
	}{
		"no long operation":      {Config{Params: params{"traversals": "off"}}, 1},
		"nothing but a long one": {Config{Only: []string{"T1"}}, 2},
		"a very rare long one":   {Config{ReadPercent: new(99)}, maxLeastOps},
	} {
		c.config.Params, c.config.Duration = param.With(c.config.Params, "size", "tiny"), time.Nanosecond
		assert.Equal(t, c.want, finished(runOK(t, c.config).Ops), name)
	}
}

func TestAnOperationThatOutlastsTheDeadlineCounts(t *testing.T) {
	const duration = time.Millisecond
	c := Config{Only: []string{"OP9"}, Duration: duration}
	rec := runOK(t, rig(c, PhaseMeasure, func(*riggedTx) { time.Sleep(20 * duration) }))
	assert.Equal(t, record.Counts{Succeeded: 1}, rec.Ops)
	assert.LessOrEqual(t, *rec.OpsPerS, 1/(20*duration).Seconds())
	assert.Empty(t, rec.Starved)

	rec = runOK(t, rig(c, PhaseMeasure, func(x *riggedTx) {
		if time.Sleep(duration); x.thread.Aborts() < starvingAborts {
			x.thread.Abort(stm.CauseValidation)
		}
	}))
	assert.Equal(t, record.Counts{Succeeded: 1}, rec.Ops)
	assert.Equal(t, []string{"OP9"}, rec.Starved)
}

func TestEveryPhaseHasALimit(t *testing.T) {
	const short = 20 * time.Millisecond
	released := make(chan struct{})
	defer close(released)
	var (
		timed, fixed = Config{Only: []string{"OP1"}, Duration: time.Millisecond}, Config{Only: []string{"OP1"}, Ops: 5}
		livelock     = func(x *riggedTx) { x.thread.Abort(stm.CauseValidation) }
		block        = func(*riggedTx) { <-released }
		impatient    = limits{patience: short, drain: time.Hour}
	)
	for name, c := range map[string]struct {
		config  Config
		phase   Phase
		trick   func(*riggedTx)
		limits  limits
		failure record.Failure
		cause   string
	}{
		"endless wait in the build":       {fixed, PhaseBuild, waitForCancellation, impatient, record.FailureHang, "^the build phase.* was stuck"},
		"livelock in the build":           {fixed, PhaseBuild, livelock, impatient, record.FailureHang, "^the build phase"},
		"endless wait in the first check": {fixed, PhaseCheck, waitForCancellation, impatient, record.FailureHang, "^the check phase"},
		"endless wait in the replay":      {fixed, PhaseReplay, waitForCancellation, impatient, record.FailureHang, "^the replay phase"},
		"livelock in fixed work":          {fixed, PhaseMeasure, livelock, impatient, record.FailureLivelock, "^0 of 5 operations were done and then none for"},
		"livelock after the deadline":     {timed, PhaseMeasure, livelock, impatient, record.FailureLivelock, "^0 of 1 operations were done and then none for"},
		"long drain": {timed, PhaseMeasure, waitForCancellation, limits{patience: time.Hour, drain: short},
			record.FailureDeadline, "^0 of 1 operations were done by 20ms after the deadline"},
		"too slow for the least work": {Config{Only: []string{"T1"}, Duration: time.Millisecond}, PhaseMeasure, waitForCancellation,
			limits{patience: time.Hour, drain: short}, record.FailureDeadline, "^0 of 2 operations were done by 20ms after the deadline"},
		"deaf operation": {timed, PhaseMeasure, block, impatient, record.FailureHang, "^OP1 ignored its cancellation"},
	} {
		t.Run(name, func(t *testing.T) {
			// The short limits begin only once all earlier phases have theirs, which a busy machine might pass.
			before := map[Phase]int{PhaseBuild: 0, PhaseCheck: 1, PhaseMeasure: 2, PhaseReplay: 4}[c.phase]
			rec := runWith(t.Context(), t, rig(c.config, c.phase, c.trick), func(r *runner) {
				usual, arm, begun := r.limits, r.options.OnProgress, []Phase{""}
				if before == 0 {
					r.limits = c.limits
				}
				r.options.OnStop = func() { r.limits = usual }
				r.options.OnProgress = func(phase Phase, done float64) {
					if arm(phase, done); phase != begun[len(begun)-1] {
						if begun = append(begun, phase); len(begun)-1 == before {
							r.limits, r.checkTook = c.limits, 0
						}
					}
				}
			})
			requireFault(t, rec, record.StatusTimeout, c.failure, c.cause)
		})
	}
}

func TestALockThatIsNeverReleasedEndsTheLastCheck(t *testing.T) {
	keepLock := func(x *riggedTx) { x.locked = false }
	rec := runWith(t.Context(), t, rig(Config{Benchmark: Hash, Params: params{"keys": "1"}, Ops: 1}, PhaseMeasure, keepLock), func(r *runner) {
		r.options.OnStop = func() { r.patience, r.checkTook = time.Millisecond, 0 }
	})
	requireFault(t, rec, record.StatusTimeout, record.FailureHang, "the check phase")
}
