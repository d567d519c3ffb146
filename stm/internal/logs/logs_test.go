package logs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stmbench7-go/stmbench7/stm"
)

// collector is an engine that only hands out the cells behind some Vars.
type collector struct {
	stm.Transaction
	cells []*stm.Cell
}

func (k *collector) Traits() stm.Traits                         { return stm.Traits{Opaque: true} }
func (k *collector) NewTransaction(*stm.Thread) stm.Transaction { return k }
func (k *collector) Begin(bool)                                 {}
func (k *collector) Commit()                                    {}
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

func TestLogGivesBackWhatAHugeTransactionGrew(t *testing.T) {
	var log Log[int]
	for _, size := range []int{10, 5 * kept, 3, 9 * kept, 2 * kept} {
		for i := range size {
			log.Append(i + 1)
		}
		for i, e := range log.Entries {
			if e != i+1 {
				t.Fatalf("entry %d of %d is %d", i, size, e)
			}
		}
		require.Len(t, log.Entries, size)
		log.Reset()
		assert.LessOrEqual(t, cap(log.Entries), kept)
		assert.Equal(t, make([]int, cap(log.Entries)), log.Entries[:cap(log.Entries)], "old entries linger")
	}
}

func TestReadSetDropsOnlyRepeats(t *testing.T) {
	cells := someCells(t, 2000)
	for _, everyEntryCounts := range []bool{false, true} {
		reads := NewReadSet[*stm.Cell](everyEntryCounts)
		for _, read := range [][]*stm.Cell{cells[:1000], cells} { // the second set collides in the filter
			for range 100 {
				for _, c := range read {
					_ = reads.TryAdd(c) || reads.Add(c, c)
				}
			}
			logged := map[*stm.Cell]bool{}
			for _, c := range reads.Entries {
				logged[c] = true
			}
			assert.Len(t, logged, len(read))
			if len(read) == 1000 {
				assert.LessOrEqual(t, len(reads.Entries), reads.unfiltered+1100)
			}
			reads.Reset()
		}
	}
}
