package orderedmap

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func TestRanksFollowZipfsLaw(t *testing.T) {
	const n, draws = 50, 100_000
	for _, exponent := range []float64{0, 0.5, 0.99, 1, 1 + 1e-12, 2, steepestZipf} {
		d, random, counts := newDistribution(n, exponent), rand.New(rand.NewPCG(1, 2)), make([]float64, n)
		for range draws {
			counts[d.draw(random)]++
		}
		var total float64
		for k := 1.0; k <= n; k++ {
			total += math.Pow(k, -exponent)
		}
		for k := uint64(1); k <= n; k++ {
			want := draws * math.Pow(float64(k), -exponent) / total
			assert.InDelta(t, want, counts[k*scatter%n], 1+4*math.Sqrt(want), "exponent %v, rank %d", exponent, k)
		}
	}
}

func built(t *testing.T, engine string, p parameters, options ...stm.Option) *twinMap {
	p.structure = cmp.Or(p.structure, defaultIndex)
	return newTwinMap(open(t, engine, options...), p)
}

func TestEveryShapeOfWindowsHolds(t *testing.T) {
	for keys := 1; keys <= 12; keys++ {
		for length := 1; length <= 13; length++ {
			m := built(t, "none", parameters{keys: keys, rangeLength: length, perTx: 3})
			client := m.NewClient()
			for seed := range int64(30) {
				_, err := client.Do(t.Context(), int(seed%3), seed, nil)
				require.NoError(t, err, "%d keys in windows of %d", keys, length)
			}
			outcome, err := m.Check(t.Context())
			require.NoError(t, err, "%d keys in windows of %d", keys, length)
			require.Equal(t, workloads.Outcome{"updates": "30", "ranges": "10"}, outcome)
		}
	}
}

func TestOperationsAreAsLargeAsTheirParametersSay(t *testing.T) {
	reads := 0
	m := built(t, "tl2", parameters{keys: 4095, rangeLength: 1365, perTx: 20}, stm.WithObserver(func(*stm.Thread) stm.Observer {
		return stm.Observer{Begin: func(bool) { reads = 0 }, Read: func(stm.Access) { reads++ }}
	}))
	client, hits := m.NewClient(), 0
	_, err := client.Do(t.Context(), opRange, 1, nil)
	require.NoError(t, err)
	assert.InDelta(t, 1365, reads, 2*13, "the range, and a way down at each end")
	_, err = client.Do(t.Context(), opLookup, 1, nil)
	require.NoError(t, err)
	assert.InDelta(t, 20*12, reads, 20)

	client = built(t, "none", parameters{keys: 100, rangeLength: 10, perTx: 1}).NewClient()
	for seed := range int64(1000) {
		if result, _ := client.Do(t.Context(), opLookup, seed, nil); result.Value != 0 {
			hits++
		}
	}
	assert.InDelta(t, 500, hits, 60)
}

// The first window of this map has the keys 0, 2, 5 and 7, of the twins (0, 4), (1, 5), (2, 6) and (3, 7).
func TestDamageIsFound(t *testing.T) {
	for want, damage := range map[string]func(*stm.Tx, *twinMap){
		"key 4 is there twice, or together with its twin": func(tx *stm.Tx, m *twinMap) { m.index.Add(tx, 4, 1) },
		"there are 3 keys from 0 to 7, not 4":             func(tx *stm.Tx, m *twinMap) { m.index.Take(tx, 0) },
		"key 0 cannot be there after 1 updates":           func(tx *stm.Tx, m *twinMap) { m.index.Take(tx, 0); m.index.Add(tx, 0, 1) },
	} {
		m := built(t, "none", parameters{keys: 4, rangeLength: 4, perTx: 1})
		require.NoError(t, m.mem.Atomically(t.Context(), func(tx *stm.Tx) error { damage(tx, m); return nil }))
		_, err := m.NewClient().Do(t.Context(), opRange, 1, nil)
		assert.ErrorIs(t, err, workloads.ErrInvalid)
		assert.ErrorContains(t, err, want)
		_, err = m.Check(t.Context())
		assert.ErrorContains(t, err, want)
	}
	m := built(t, "none", parameters{keys: 2, rangeLength: 1, perTx: 1})
	m.NewClient().(*twinClient).updates++
	_, err := m.Check(t.Context())
	assert.ErrorContains(t, err, "the map shows 0 updates, but 1 have committed")
	require.NoError(t, m.mem.Atomically(t.Context(), func(tx *stm.Tx) error { m.index.Take(tx, 2); return nil }))
	_, err = m.Check(t.Context())
	assert.ErrorContains(t, err, "the keys from 2 on are gone")
}
