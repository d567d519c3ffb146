package parts

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stmbench7-go/stmbench7/stm"
)

// collector is an engine that only hands out the cells behind some Vars.
type collector struct {
	stm.Transaction
	thread *stm.Thread
	cells  []*stm.Cell
}

func (k *collector) Traits() stm.Traits                           { return stm.Traits{Opaque: true} }
func (k *collector) NewTransaction(t *stm.Thread) stm.Transaction { k.thread = t; return k }
func (k *collector) Begin(bool)                                   {}
func (k *collector) Commit()                                      {}
func (k *collector) Read(c *stm.Cell) stm.Version {
	k.cells = append(k.cells, c)
	return stm.Version{}
}

// someCells returns n cells. Every two have the same hash, being of two Memories.
func someCells(t *testing.T, n int) []*stm.Cell {
	k := new(collector)
	for range 2 {
		mem, err := stm.Definition{New: func(stm.Settings) stm.Engine { return k }}.Open()
		require.NoError(t, err)
		require.NoError(t, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
			for range n / 2 {
				new(stm.Var[int]).View(tx)
			}
			return nil
		}))
	}
	return k.cells
}

func TestTableAgreesWithAMap(t *testing.T) {
	cells := someCells(t, 600)
	var table Table[int] // reused, as by a thread
	rapid.Check(t, func(t *rapid.T) {
		table.Reset()
		model := map[*stm.Cell]int{}
		first, stride := rapid.IntRange(0, 599).Draw(t, "first"), rapid.IntRange(1, 300).Draw(t, "stride")
		for i := range rapid.IntRange(0, 700).Draw(t, "inserts") {
			if c := cells[(first+i*stride)%len(cells)]; table.Find(c) == nil {
				table.Insert(c, i)
				model[c] = i
			}
		}
		require.Len(t, table.Entries, len(model))
		for _, c := range cells {
			want, present := model[c]
			got := table.Find(c)
			if present != (got != nil) || present && *got != want {
				t.Fatalf("found %v, want %d (present: %t)", got, want, present)
			}
		}
	})
}

func TestAHugeTableFindsEveryEntry(t *testing.T) {
	cells := someCells(t, 3*hugeLog)
	var table Table[int]
	for _, size := range []int{len(cells), 100, len(cells) / 2} {
		for i, c := range cells[:size] {
			table.Insert(c, i)
		}
		for i, c := range cells {
			if got := table.Find(c); (got != nil) != (i < size) || got != nil && *got != i {
				t.Fatalf("cell %d of %d: found %v", i, size, got)
			}
		}
		table.Reset()
	}
}

func TestLogKeepsItsEntriesAndThenNone(t *testing.T) {
	var log Log[int]
	capacities := map[int]int{}
	for round, size := range []int{10, 5 * hugeLog, 3, 900, 9 * hugeLog, 2 * hugeLog, 900} {
		for i := range size {
			log.Append(i + 1)
			if known, ok := capacities[i]; ok && known != cap(log.Entries) {
				t.Fatalf("with %d entries the capacity was %d, and now is %d", i+1, known, cap(log.Entries))
			}
			capacities[i] = cap(log.Entries)
		}
		for i, e := range log.Entries {
			if e != i+1 {
				t.Fatalf("entry %d of %d is %d", i, size, e)
			}
		}
		require.Len(t, log.Entries, size)
		log.Reset()
		for _, buffer := range []*[]int{&log.Entries, log.ordinary.kept.Value(), log.huge.kept.Value()} {
			if buffer != nil {
				assert.Equal(t, []int{0}, slices.Compact(slices.Clone((*buffer)[:cap(*buffer)])), "old entries linger")
			}
		}
		if round%2 == 1 {
			runtime.GC()
			assert.Nil(t, log.ordinary.kept.Value())
			assert.Nil(t, log.huge.kept.Value())
		}
	}
}

func TestClaimsNeverMove(t *testing.T) {
	k := new(collector)
	_, err := stm.Definition{New: func(stm.Settings) stm.Engine { return k }}.Open()
	require.NoError(t, err)
	var claims, rival Claims
	cells := someCells(t, 1000)
	for _, size := range []int{3, 1000, firstClaims, 0, 500} {
		var want []*stm.Claim
		for _, c := range cells[:size] {
			claim := claims.TryAcquire(k.thread, c)
			require.Equal(t, &stm.Claim{Owner: k.thread, Cell: c}, claim)
			require.Nil(t, rival.TryAcquire(k.thread, c))
			want = append(want, claim)
		}
		assert.True(t, slices.Equal(want, slices.Collect(claims.All())))
		assert.Equal(t, [2]int{size, 0}, [2]int{claims.Len(), rival.Len()})
		claims.Release(k.thread)
		runtime.GC()
	}
}
