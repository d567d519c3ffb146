package workloads

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func profileOf(t *testing.T, c Config) map[string]OperationProfile {
	profiles, err := Profile(t.Context(), c)
	require.NoError(t, err)
	byName := map[string]OperationProfile{}
	for _, p := range profiles {
		byName[p.Name] = p
	}
	return byName
}

func TestProfileCountsDistinctObjects(t *testing.T) {
	p := profileOf(t, Config{Params: params{"size": "tiny"}, Ops: 30})
	require.Len(t, p, 45)
	for name, op := range p {
		require.Positive(t, op.Samples, name)
		require.Positive(t, op.Objects, name)
		require.False(t, op.ReadOnly && op.Writes > 0, name)
	}
	require.LessOrEqual(t, p["T2b"].Writes, 400.0, "a part that is visited many times counts once")
	require.Equal(t, 10*p["T2a"].Writes, p["T2b"].Writes)
	require.Equal(t, p["T2b"].Writes, p["T2c"].Writes)
	require.Equal(t, p["T1"].Objects, p["T2b"].Objects)
	require.Equal(t, 1.0, p["OP11"].Writes)
	require.Greater(t, p["SM1"].AllocatedBytes, 500.0, "a new composite has a document")
	require.Positive(t, p["T1"].TimeNS)
}

func TestProfileOfMicrobenchmarks(t *testing.T) {
	// Half of 128 links; a bucket and perhaps its link; a path through 128 nodes.
	for b, want := range map[Benchmark]float64{List: 64, Hash: 1, RBTree: 7} {
		require.InEpsilon(t, want, profileOf(t, Config{Benchmark: b})["contains"].Reads, 0.2, b)
	}
}

func TestProfileStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Profile(ctx, Config{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestProfileKeepsToTheLimitsOfARun(t *testing.T) {
	for _, ops := range []int64{-1, maxOps + 1} {
		_, err := Profile(t.Context(), Config{Benchmark: Hash, Ops: ops})
		require.ErrorContains(t, err, "the number of operations must be")
	}
}
