package stamp

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/tl2"
)

// open returns a new Memory, and a function that runs a body as a transaction on it.
func open(t *testing.T) (*stm.Memory, func(body func(*stm.Tx))) {
	mem, err := stm.Open("tl2")
	require.NoError(t, err)
	return mem, func(body func(*stm.Tx)) {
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
	_, update := open(t)
	r := NewRandom(0)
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
		first, found := list.First(tx)
		require.True(t, found)
		require.Equal(t, model[0], first)
	})
}

func TestAQueueAgreesWithASliceAsItWrapsAndGrows(t *testing.T) {
	mem, update := open(t)
	r, model := NewRandom(0), []int{-1, -2, -3}
	q, err := NewQueue(t.Context(), mem, 0, model)
	require.NoError(t, err)
	for step := range 600 {
		// The queue grows for the first half of the steps, and then runs empty.
		pushes := r.Below(100) < 60-40*(step/300)
		update(func(tx *stm.Tx) {
			require.Equal(t, len(model), q.Len(tx))
			if pushes {
				q.Push(tx, step)
				model = append(model, step)
				return
			}
			item, found := q.Pop(tx)
			if require.Equal(t, len(model) > 0, found); found {
				require.Equal(t, model[0], item)
				model = model[1:]
			}
		})
	}
}
