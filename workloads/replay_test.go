package workloads

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A stampless engine hides its descriptors' Stamp.
type stampless struct{ stm.Engine }

func (e stampless) NewTransaction(t *stm.Thread) stm.Transaction {
	return struct{ stm.Transaction }{e.Engine.NewTransaction(t)}
}

func TestARunIsReplayedUnlessThatWouldDisturbIt(t *testing.T) {
	noStamps := must(stm.Lookup("tl2"))
	tl2 := noStamps.New
	noStamps.New = func(s stm.Settings) stm.Engine { return stampless{tl2(s)} }
	assert.Equal(t, record.VerifiedUpdates, runOK(t, hooked{Config{Params: params{"size": "tiny"}, Ops: 20}, Options{Engine: &noStamps}}).Verified)
	for name, c := range map[string]struct {
		config Config
		want   record.Verification
	}{
		"OO7":                        {Config{Params: params{"size": "tiny"}}, record.VerifiedReplay},
		"under a memory limit":       {Config{Params: params{"size": "tiny"}, MemLimit: 1 << 40}, record.VerifiedReplay},
		"turned off":                 {Config{Params: params{"size": "tiny"}, NoReplay: true}, record.VerifiedUpdates},
		"adapted":                    {Config{Params: params{"size": "tiny"}, STM: "anacrolix"}, record.VerifiedUpdates},
		"adapted, and required":      {Config{Params: params{"size": "tiny"}, STM: "anacrolix", SeqReplay: true}, record.VerifiedReplay},
		"brief operations":           {Config{Benchmark: Hash}, record.VerifiedUpdates},
		"brief operations, required": {Config{Benchmark: Hash, SeqReplay: true}, record.VerifiedReplay},
		"brief, but simulated":       {Config{Benchmark: Hash, SimulatedCores: 2}, record.VerifiedReplay},
	} {
		c.config.Ops = 20
		rec := runOK(t, c.config)
		assert.Equal(t, c.want, rec.Verified, name)
		assert.Equal(t, c.config.SeqReplay, rec.Config.SeqReplay, "%s: the default must not make another cell", name)
	}
}

func TestTheReplayChangesNoSimulatedFigure(t *testing.T) {
	for _, c := range variants(t) {
		if c.STMParams["cm"] != "" && c.STMParams["cm"] != must(stm.Lookup(c.STM)).DefaultManager {
			continue
		}
		c.Benchmark, c.Params, c.Workload, c.SimulatedCores, c.Ops = RBTree, params{"keys": "16"}, record.ReadWrite, 8, 400
		replayed := runOK(t, c)
		c.NoReplay = true
		plain := runOK(t, c)
		plain.Config, plain.Verified = replayed.Config, replayed.Verified
		assert.Equal(t, figures(t, plain), figures(t, replayed), "%s %s", c.STM, c.STMParams["validation"])
	}
}

func TestAFullLogLeavesTheRunWholeAndCountsItsUpdates(t *testing.T) {
	c := Config{Params: params{"size": "tiny"}, Only: []string{"OP9"}, Threads: 2, Ops: 3 * logChunk}
	shrink := func(r *runner) { r.log.entries = r.log.entries[:2*logChunk] }
	rec := runWith(t.Context(), t, c, shrink)
	require.Equal(t, record.StatusOK, rec.Status, rec.Cause)
	assert.Equal(t, record.VerifiedUpdates, rec.Verified)
	assert.EqualValues(t, c.Ops, rec.Commits)
	requireFault(t, runWith(t.Context(), t, rig(c, PhaseMeasure, loseOneUpdate()), shrink), record.StatusInvalid, record.FailureInvariant, "lacks")
}

func TestAFullLogEndsATimedRunThatRequiresTheReplay(t *testing.T) {
	rec := runWith(t.Context(), t, Config{Benchmark: Hash, Threads: 2, Duration: time.Hour, SeqReplay: true}, func(r *runner) { r.logRoom = 3000 })
	require.Equal(t, record.StatusOK, rec.Status, rec.Cause)
	require.Equal(t, record.VerifiedReplay, rec.Verified)
	require.True(t, rec.ReplayLogFull)
	require.EqualValues(t, 3000, rec.Ops.Succeeded)
}
