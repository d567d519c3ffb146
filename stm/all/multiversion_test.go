package all_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

func TestEachSnapshotKeepsItsOwnVersionsAndNoOthers(t *testing.T) {
	mem := variant{engine: "multiversion"}.open(t)
	var x, y stm.Var[[8]int]
	var versions []weak.Pointer[[8]int] // of x; version i holds i
	write := func() {
		require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			x.Edit(tx)[0], y.Edit(tx)[0] = len(versions), len(versions)
			versions = append(versions, weak.Make(x.Edit(tx)))
			return nil
		}))
	}
	alive := func() (kept []int) {
		runtime.GC()
		for i, v := range versions {
			if v.Value() != nil {
				kept = append(kept, i)
			}
		}
		return kept
	}
	snapshot := func(want int, meanwhile func()) {
		require.NoError(t, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
			assert.Equal(t, want, y.Get(tx)[0])
			aside(meanwhile)
			assert.Equal(t, want, x.Get(tx)[0])
			return nil
		}))
	}

	write()
	snapshot(0, func() {
		write()
		write()
		snapshot(2, func() {
			write()
			write()
			assert.Equal(t, []int{0, 2, 4}, alive())
		})
		assert.Equal(t, []int{0, 4}, alive())
	})
	assert.Equal(t, []int{4}, alive(), "x is never written again")
	assert.Empty(t, mem.Stats().Aborts)
	runtime.KeepAlive(&x)
}

// starve runs a long updater, and a short writer that spoils each attempt that it
// can. In the first attempt that it cannot, it calls last.
func starve(t *testing.T, mem *stm.Memory, vars []stm.Var[int], last func() error) (attempts int, err error) {
	var writer sync.WaitGroup
	defer writer.Wait()
	err = mem.Atomically(t.Context(), func(tx *stm.Tx) error {
		attempts++
		for i := range vars[1:] {
			vars[1+i].Get(tx)
		}
		vars[0].Set(tx, attempts)
		if attempts == 1 {
			aside(func() { increment(t, mem, &vars[1]) })
			return nil
		}
		// Now the writer gets as far as its commit, and owns a cell that the irrevocable updater wants.
		wrote := make(chan struct{}, 1)
		writer.Go(func() {
			assert.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
				*vars[1].Edit(tx)++
				select {
				case wrote <- struct{}{}:
				default:
				}
				return nil
			}))
		})
		<-wrote
		aside(func() { assert.Equal(t, 1, get(t, mem, &vars[1]), "readers go on, and the writer has not committed") })
		*vars[1].Edit(tx) *= 10
		var err error
		aside(func() { err = last() })
		return err
	})
	return attempts, err
}

func TestAStarvingUpdaterCommitsAloneAndCanRollBack(t *testing.T) {
	for outcome, want := range map[error][2]int{nil: {2, 11}, errBody: {0, 2}} {
		mem, vars := variant{engine: "multiversion"}.open(t), make([]stm.Var[int], 5000)
		attempts, err := starve(t, mem, vars, func() error { return outcome })
		assert.Equal(t, outcome, err)
		assert.Equal(t, 2, attempts)
		assert.Equal(t, want, [2]int{get(t, mem, &vars[0]), get(t, mem, &vars[1])})
	}
}

// The same lost work is starving beside one thread, and is not beside many.
func TestStarvingTakesLongerInACrowd(t *testing.T) {
	for others, want := range map[int]progress{0: paused, 15: ended} {
		s := newScript(t, variant{engine: "multiversion"})
		vars, hold := s.used(5000), func(*stm.Tx) {}
		for range others {
			s.start(ended, s.mem.ReadOnly, nothing)
		}
		long := s.start(yielded, s.mem.Atomically, func(tx *stm.Tx) { reading(vars...)(tx); hold(tx) }, adding(vars[0]))
		increment(t, s.mem, vars[1])
		hold = func(*stm.Tx) { long.stop(yielded) }
		long.reaches(yielded)
		rival := s.start(want, s.mem.Atomically, adding(new(stm.Var[int])))
		long.commits(1)
		rival.commits(0)
	}
}

func TestAWaitForTheIrrevocableUpdaterCanBeCancelled(t *testing.T) {
	mem, vars := variant{engine: "multiversion"}.open(t), make([]stm.Var[int], 5000)
	_, err := starve(t, mem, vars, func() error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		assert.ErrorIs(t, mem.Atomically(ctx, func(tx *stm.Tx) error {
			vars[2].Set(tx, 1)
			go cancel()
			return nil
		}), context.Canceled)
		return nil
	})
	require.NoError(t, err)
	assert.Zero(t, get(t, mem, &vars[2]))
}
