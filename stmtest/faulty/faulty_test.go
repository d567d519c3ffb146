package faulty

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Otherwise a check might be catching something other than the seeded flaw.
func TestEngineWithoutAFlawIsSound(t *testing.T) {
	sound := inEngine("")
	checks, err := stmtest.Check(t.Context(), sound, stmtest.Config{Scale: 0.1})
	require.NoError(t, err)
	scenarios, err := stmtest.Crash(t.Context(), sound, stmtest.Config{Scale: 0.02})
	require.NoError(t, err)
	for _, r := range append(checks, scenarios...) {
		assert.False(t, r.Unexpected(), r.String())
	}
}

func TestSizeFaultsPassTheMicrobenchmarks(t *testing.T) {
	for _, name := range SizeFaults() {
		for _, b := range []workloads.Benchmark{workloads.List, workloads.Hash, workloads.RBTree} {
			rec, err := workloads.Run(t.Context(), workloads.Config{STM: name, Benchmark: b, Workload: record.Write, Threads: 2, Ops: 500, SeqReplay: true})
			require.NoError(t, err)
			assert.Equal(t, record.StatusOK, rec.Status, "%s on %s: %s", name, b, rec.Cause)
		}
	}
}
