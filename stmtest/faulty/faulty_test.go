package faulty

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Otherwise a check might be catching something other than the seeded flaw.
func TestEveryBaseIsSound(t *testing.T) {
	for _, d := range Sound() {
		t.Run(d.Name, func(t *testing.T) {
			t.Parallel()
			results, err := stmtest.Check(t.Context(), d, stmtest.Config{Scale: 0.05})
			require.NoError(t, err)
			assert.NoError(t, stmtest.Strict(results...))
		})
	}
}

func TestEnginesOfEachIsolationSurviveTheScenarios(t *testing.T) {
	for _, d := range []stm.Definition{inEngine(""), inSnapshots(""), inTicToc("")} {
		results, err := stmtest.Crash(t.Context(), d, stmtest.Config{Scale: 0.01})
		require.NoError(t, err)
		assert.NoError(t, stmtest.Strict(results...))
	}
}

func TestAWeakerLevelIsNoPassOfOpacity(t *testing.T) {
	for _, c := range []struct {
		engine stm.Definition
		level  stm.Isolation
		check  string
	}{
		{inSnapshots(""), stm.SnapshotIsolation, "write-skew"},
		{inTicToc(""), stm.Serializability, "torn-attempt"},
	} {
		results, err := stmtest.Check(t.Context(), c.engine, stmtest.Config{Only: []string{"lost-update", c.check}})
		require.NoError(t, err)
		assert.Equal(t, []string{"pass", "expected"}, []string{results[0].Label(), results[1].Label()})
		for _, r := range results {
			assert.Equal(t, c.level, r.Isolation)
			assert.Contains(t, r.Detail, c.level)
		}
	}
}

// The engines differ only in what they declare.
func TestExploreHoldsTicTocToItsDeclaredLevel(t *testing.T) {
	search := stmtest.Search{Seed: 1, MaxWork: 15_000_000}
	e, err := stmtest.Explore(t.Context(), inTicToc(tictocOrder), stmtest.Generated(), search)
	require.NoError(t, err)
	require.True(t, e.Unexpected(), e)
	assert.Contains(t, e.Detail, "breaks strict serializability")
	e, err = stmtest.Explore(t.Context(), inTicToc(""), stmtest.Generated(), search)
	require.NoError(t, err)
	assert.Equal(t, "expected", e.Label(), e)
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
