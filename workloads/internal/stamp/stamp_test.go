package stamp

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/tl2"
)

// updater returns a function that runs each body as a transaction on one new Memory.
func updater(t *testing.T) func(body func(*stm.Tx)) {
	mem, err := stm.Open("tl2")
	require.NoError(t, err)
	return func(body func(*stm.Tx)) {
		require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error { body(tx); return nil }))
	}
}

func TestRandomDrawsWhatTheOriginalDraws(t *testing.T) {
	// The first, second and thousandth numbers of STAMP's random_generate, for the seeds 0 and 1.
	for seed, want := range [][]uint32{{2357136044, 2546248239, 3043451800}, {1791095845, 4282876139, 548926898}} {
		r, drawn := NewRandom(uint32(seed)), make([]uint32, 1000)
		for i := range drawn {
			drawn[i] = r.Uint32()
		}
		require.Equal(t, want, []uint32{drawn[0], drawn[1], drawn[999]})
	}
}

func TestAListAgreesWithASortedSlice(t *testing.T) {
	type item struct{ key, serial int }
	byKey := func(a, b item) int { return cmp.Compare(a.key, b.key) }
	update, r := updater(t), NewRandom(0)
	var list List[item]
	var model []item
	for serial := range 200 {
		next, unique := item{r.Below(50), serial}, r.Below(2) == 0
		at, present := slices.BinarySearchFunc(model, next, byKey)
		update(func(tx *stm.Tx) {
			first, found := list.Find(tx, next, byKey)
			require.Equal(t, present, found)
			if found {
				require.Equal(t, model[at], first)
			}
			if unique {
				require.Equal(t, !present, list.InsertUnique(tx, next, byKey))
			} else {
				list.Insert(tx, next, byKey)
			}
		})
		if !unique || !present {
			model = slices.Insert(model, at, next)
		}
	}
	update(func(tx *stm.Tx) {
		require.Equal(t, model, slices.Collect(list.All(tx)))
		require.Equal(t, len(model), list.Len(tx))
	})
}
