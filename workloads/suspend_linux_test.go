package workloads

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// suspend stops this whole process for a while.
func suspend(t *testing.T, length time.Duration) {
	assert.NoError(t, exec.Command("sh", "-c", fmt.Sprintf("kill -STOP $PPID; sleep %g; kill -CONT $PPID", length.Seconds())).Run())
}

func TestASuspendedRunIsDisturbed(t *testing.T) {
	once := sync.OnceFunc(func() { suspend(t, time.Second) })
	rec := runOK(t, rig(Config{Benchmark: Hash, Ops: 10}, PhaseMeasure, func(*riggedTx) { once() }))
	assert.True(t, rec.Disturbed)
	assert.Greater(t, rec.SuspendedS, 0.9)

	// A crash is the engine's, whatever the machine did.
	rec = runWith(t.Context(), t, rig(Config{Benchmark: Hash, Ops: 10}, PhaseMeasure, func(*riggedTx) {
		suspend(t, 200*time.Millisecond)
		panic("log overflow")
	}), asIs)
	requireFault(t, rec, record.StatusCrashed, record.FailurePanic, "log overflow")
	assert.False(t, rec.Disturbed)
}

func TestASuspensionIsNoHang(t *testing.T) {
	const patience = 2 * time.Second
	once := sync.OnceFunc(func() {
		suspend(t, patience+time.Second)
		time.Sleep(10 * system.BeatEvery) // the operation is still in flight when the runner next looks
	})
	c := rig(Config{Benchmark: Hash, Duration: 500 * time.Millisecond}, PhaseMeasure, func(*riggedTx) { once() })
	rec := runWith(t.Context(), t, c, func(r *runner) { r.patience = patience })
	assert.Equal(t, record.StatusOK, rec.Status, rec.Cause)
	assert.True(t, rec.Disturbed)

	r := new(runner)
	assert.Nil(t, r.step(t.Context(), PhaseCheck, patience, func(context.Context) *fault {
		suspend(t, patience)
		time.Sleep(10 * system.BeatEvery)
		return nil
	}))
}
