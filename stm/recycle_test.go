package stm

import (
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A page holds one number many times over.
type page struct{ cells []int }

func (p page) Clone() page               { return page{slices.Clone(p.cells)} }
func (p page) CloneInto(spare page) page { return page{append(spare.cells[:0], p.cells...)} }

func (p *page) advance() {
	for i := range p.cells {
		p.cells[i]++
	}
}

// onRecyclingEngines runs test on each STM that the other test files have registered.
func onRecyclingEngines(t *testing.T, test func(*testing.T, *Memory)) {
	defer func(was bool) { recycling = was }(recycling)
	recycling = true
	require.NotEmpty(t, Engines())
	for _, d := range Engines() {
		mem, err := d.Open()
		require.NoError(t, err)
		if !mem.Traits().InPlace {
			t.Run(d.Name, func(t *testing.T) { test(t, mem) })
		}
	}
}

func TestDeadVersionsAreReused(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection may empty the bins
	onRecyclingEngines(t, func(t *testing.T, mem *Memory) {
		v, buffers := NewVar(page{make([]int, 64)}), map[*int]bool{}
		for i := range 100 {
			_ = mem.Atomically(t.Context(), func(tx *Tx) error {
				own := v.Edit(tx)
				assert.Equal(t, i/2, own.cells[63])
				own.advance()
				if buffers[&own.cells[0]] = true; i%2 == 0 {
					return errors.New("rolled back")
				}
				return nil
			})
		}
		assert.Len(t, buffers, 2)
	})
}

func TestAVersionInViewIsNotReused(t *testing.T) {
	onRecyclingEngines(t, func(t *testing.T, mem *Memory) {
		vars := []*Var[page]{NewVar(page{make([]int, 64)}), NewVar(page{make([]int, 64)})}
		var wg sync.WaitGroup
		for g := range 4 {
			wg.Go(func() {
				for i := range 300 {
					v := vars[i%2]
					if g%2 == 0 {
						assert.NoError(t, mem.Atomically(t.Context(), func(tx *Tx) error { v.Edit(tx).advance(); return nil }))
						runtime.Gosched()
						continue
					}
					yields := i % 8
					assert.NoError(t, mem.ReadOnly(t.Context(), func(tx *Tx) error {
						cells := v.View(tx).cells
						first := cells[0]
						for ; yields > 0; yields-- {
							runtime.Gosched()
						}
						assert.Equal(t, [2]int{first, first}, [2]int{slices.Min(cells), slices.Max(cells)})
						return nil
					}))
				}
			})
		}
		wg.Wait()
		require.NoError(t, mem.ReadOnly(t.Context(), func(tx *Tx) error {
			assert.Equal(t, [2]int{300, 300}, [2]int{vars[0].View(tx).cells[0], vars[1].View(tx).cells[0]})
			return nil
		}))
	})
}
