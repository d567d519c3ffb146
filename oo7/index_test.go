package oo7

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stmbench7-go/stmbench7/stm"
)

func mustCommit(t require.TestingT, mem *stm.Memory, body func(*stm.Tx)) {
	require.NoError(t, mem.Atomically(context.Background(), func(tx *stm.Tx) error {
		body(tx)
		return nil
	}))
}

func TestIndexAgainstAMap(t *testing.T) {
	const keySpace = 12_000 // enough for three levels
	errUndo := errors.New("undo")
	rapid.Check(t, func(rt *rapid.T) {
		mem := open(t, "tinystm")
		var x index[atomicParts, int32]
		model := map[int32]int32{}
		mustCommit(rt, mem, func(tx *stm.Tx) { x.init(&editor{tx: tx}) })

		for step := range int32(rapid.IntRange(1, 15/slowdown+1).Draw(rt, "steps")) {
			// A run of keys: ascending, descending or scattered.
			keys := make([]int32, rapid.SampledFrom([]int{1, 3, fanout, 200, 1000, 5000}).Draw(rt, "length"))
			first := rapid.IntRange(0, keySpace-1).Draw(rt, "first")
			stride := rapid.SampledFrom([]int{1, 2, keySpace - 1, 7919}).Draw(rt, "stride")
			for i := range keys {
				keys[i] = int32((first + i*stride) % keySpace)
			}
			put, undo := rapid.Bool().Draw(rt, "put"), rapid.IntRange(0, 4).Draw(rt, "undo") == 4

			err := mem.Atomically(t.Context(), func(tx *stm.Tx) error {
				for _, key := range keys {
					if put {
						x.put(&editor{tx: tx}, key, step+1)
					} else {
						x.delete(&editor{tx: tx}, key)
					}
				}
				if undo {
					return errUndo
				}
				return nil
			})
			require.Equal(rt, undo, err != nil)
			for _, key := range keys {
				if !undo && put {
					model[key] = step + 1
				} else if !undo {
					delete(model, key)
				}
			}
			mustCommit(rt, mem, func(tx *stm.Tx) { requireSameEntries(rt, tx, &x, model, keys) })
		}
	})
}

func requireSameEntries(t *rapid.T, tx *stm.Tx, x *index[atomicParts, int32], model map[int32]int32, probes []int32) {
	for _, key := range probes {
		if got := x.get(tx, key); got != model[key] {
			t.Fatalf("get(%d) = %d, want %d", key, got, model[key])
		}
	}
	sorted := slices.Sorted(maps.Keys(model))
	var want []int32
	for _, key := range sorted {
		want = append(want, model[key])
	}
	require.True(t, slices.Equal(want, slices.Collect(x.values(tx))), "values in key order")

	var got []int32
	for from := probes[0]; from != noKey; {
		keys, _, next := x.page(tx, from)
		got, from = append(got, keys...), next
	}
	start, _ := slices.BinarySearch(sorted, probes[0])
	require.True(t, slices.Equal(sorted[start:], got), "keys from %d", probes[0])
}

// Nodes are never merged, so this is what shows that churn does not make the tree grow for ever.
func TestIndexStaysCompactUnderChurn(t *testing.T) {
	const run, runs = 200, 50
	var x index[atomicParts, int32]
	rng := seeded(1)
	mustCommit(t, open(t, "none"), func(tx *stm.Tx) {
		x.init(&editor{tx: tx})
		var present [runs]bool
		for range 5000 / slowdown {
			r := rng.below(runs)
			present[r] = !present[r]
			for i := range run {
				if key := int32(r*run + i); present[r] {
					x.put(&editor{tx: tx}, key, 1)
				} else {
					x.delete(&editor{tx: tx}, key)
				}
			}
		}
		leaves := 0
		for from := int32(0); from != noKey; leaves++ {
			_, _, from = x.page(tx, from)
		}
		require.Less(t, leaves, run*runs/fanout)
	})
}

func TestDateSetAgainstAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set dateSet
		slots, most := map[partRef]uint16{}, 0
		for _, n := range rapid.SliceOf(rapid.Int32Range(1, 20)).Draw(t, "toggled") {
			old := set
			before := old.members(nil)
			set = set.Clone()
			part := partRef(n)
			if slot, present := slots[part]; present {
				set.remove(part, slot)
				delete(slots, part)
			} else {
				slots[part] = set.add(part)
			}
			most = max(most, len(slots))
			require.ElementsMatch(t, slices.Collect(maps.Keys(slots)), set.members(nil))
			require.Len(t, set.slots, most, "vacant slots are used again")
			require.Equal(t, before, old.members(nil), "a clone shares nothing")
		}
	})
}

func TestPoolAgainstAQueue(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		maximum := rapid.IntRange(1, 3*chunkIDs).Draw(rt, "maximum")
		moves := rapid.SliceOf(rapid.IntRange(-100, 100)).Draw(rt, "moves")
		mustCommit(rt, open(t, "none"), func(tx *stm.Tx) {
			var p pool[atomicParts]
			p.init(&editor{tx: tx}, maximum, 0)
			var free, taken []int32
			for id := range int32(maximum) {
				free = append(free, id+1)
			}
			for _, n := range moves {
				for ; n > 0; n-- {
					id, ok := p.take(&editor{tx: tx})
					require.Equal(rt, len(free) > 0, ok)
					if ok {
						require.Equal(rt, free[0], id)
						free, taken = free[1:], append(taken, id)
					}
				}
				for ; n < 0 && len(taken) > 0; n++ {
					last := len(taken) - 1
					p.give(&editor{tx: tx}, taken[last])
					free, taken = append(free, taken[last]), taken[:last]
				}
			}
		})
	})
}
