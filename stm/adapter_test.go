package stm_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// toy is an outside STM with no abort call: whatever an attempt has stored when
// it returns is committed, error or not. Any commit invalidates all others.
type toy struct {
	reports string // "panic", "error" or "commit"
	retries bool
	full    error // if set, what Store returns

	mu      sync.Mutex
	commits int
}

type (
	toyVar struct{ version stm.Version }
	toyTx  struct {
		start  int
		writes map[*toyVar]stm.Version
	}
)

var errToy = fmt.Errorf("toy: %w", stm.ErrConflict)

func (s *toy) Traits() stm.Traits               { return stm.Traits{Opaque: s.reports != "commit"} }
func (s *toy) NewVar(first stm.Version) *toyVar { return &toyVar{first} }

func (s *toy) Load(tx *toyTx, v *toyVar) (stm.Version, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if own, ok := tx.writes[v]; ok {
		return own, nil
	}
	switch {
	case tx.start == s.commits || s.reports == "commit":
		return v.version, nil
	case s.reports == "panic":
		panic(errToy)
	}
	return stm.Version{}, errToy
}

func (s *toy) Store(tx *toyTx, v *toyVar, version stm.Version) error {
	if s.full == nil {
		tx.writes[v] = version
	}
	return s.full
}

func (s *toy) Run(_ bool, attempt func(*toyTx) error) error {
	for {
		if err := s.try(attempt); err != errToy || !s.retries {
			return err
		}
	}
}

func (s *toy) try(attempt func(*toyTx) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = p.(error)
		}
	}()
	s.mu.Lock()
	tx := &toyTx{s.commits, map[*toyVar]stm.Version{}}
	s.mu.Unlock()
	err = attempt(tx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if tx.start != s.commits {
		return errToy
	}
	for v, version := range tx.writes {
		v.version = version
		s.commits++
	}
	return err
}

func (s *toy) open(t *testing.T) *stm.Memory {
	mem, err := stm.Definition{Name: "toy", New: func(set stm.Settings) stm.Engine { return stm.Adapt(set, s) }}.Open(stm.WithStamps())
	require.NoError(t, err)
	return mem
}

func TestAdaptersMayReportConflictsInAnyWay(t *testing.T) {
	for _, reports := range []string{"panic", "error", "commit"} {
		for _, retries := range []bool{true, false} {
			t.Run(fmt.Sprintf("by %s, retrying %t", reports, retries), func(t *testing.T) {
				mem := (&toy{reports: reports, retries: retries}).open(t)
				var x, y stm.Var[int]
				var outer, inner stm.Report
				require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
					*y.Edit(tx) += 10
					if outer.Attempts == 1 {
						rival := make(chan error)
						go func() {
							rival <- mem.Atomically(t.Context(), func(tx *stm.Tx) error { x.Set(tx, 1); return nil }, stm.Observe(&inner))
						}()
						require.NoError(t, <-rival)
					}
					*x.Edit(tx) += y.Get(tx)
					return nil
				}, stm.Observe(&outer)))
				assert.Equal(t, map[stm.Cause]uint64{stm.CauseConflict: 1}, mem.Stats().Aborts)
				assert.Less(t, inner.Order, outer.Order)

				failed := errors.New("failed")
				assert.Same(t, failed, mem.Atomically(t.Context(), func(tx *stm.Tx) error { x.Set(tx, -1); return failed }))
				assert.Panics(t, func() { _ = mem.Atomically(t.Context(), func(tx *stm.Tx) error { y.Set(tx, -1); panic(failed) }) })
				require.NoError(t, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
					assert.Equal(t, [2]int{11, 10}, [2]int{x.Get(tx), y.Get(tx)})
					return nil
				}))
			})
		}
	}
}

func TestAnAdaptersOwnErrorEndsTheTransaction(t *testing.T) {
	s := &toy{retries: true, full: errors.New("log is full")}
	assert.Same(t, s.full, s.open(t).Atomically(t.Context(), func(tx *stm.Tx) error {
		new(stm.Var[int]).Set(tx, 1)
		return nil
	}))
}

// guarded is a toy that counts its stores, and whose NewVar must not be called in an attempt.
type guarded struct {
	*toy
	rollsBack, inside bool
	stores            int
}

func (g *guarded) Traits() stm.Traits { return stm.Traits{Opaque: true, RollsBack: g.rollsBack} }

func (g *guarded) NewVar(first stm.Version) *toyVar {
	if g.inside {
		panic("NewVar inside a transaction")
	}
	return g.toy.NewVar(first)
}

func (g *guarded) Store(tx *toyTx, v *toyVar, version stm.Version) error {
	g.stores++
	return g.toy.Store(tx, v, version)
}

func (g *guarded) Run(readOnly bool, attempt func(*toyTx) error) error {
	g.inside = true
	defer func() { g.inside = false }()
	return g.toy.Run(readOnly, attempt)
}

func (g *guarded) open(t *testing.T) *stm.Memory {
	g.toy = &toy{retries: true}
	mem, err := stm.Definition{Name: "guarded", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, g) }}.Open()
	require.NoError(t, err)
	return mem
}

func TestNewVarIsCalledOnlyOutsideATransaction(t *testing.T) {
	const n = 20_000
	mem, old := new(guarded).open(t), make([]*stm.Var[int], n)
	for i := range old {
		old[i] = stm.NewVar(i)
	}
	var (
		fresh  []*stm.Var[int]
		report stm.Report
	)
	require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
		fresh = nil
		for i, v := range old {
			fresh = append(fresh, stm.NewVar(v.Get(tx)))
			*fresh[i].Edit(tx) += i
			*fresh[i].Edit(tx) += i
		}
		return nil
	}, stm.Observe(&report)))
	assert.Less(t, report.Attempts, 20, "the spares must grow by a factor")
	assert.Equal(t, map[stm.Cause]uint64{stm.CauseNewVars: uint64(report.Aborts)}, mem.Stats().Aborts)

	// The boxes of first versions die, and new versions take their addresses.
	for round := range 20 {
		runtime.GC()
		require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			for i, v := range fresh {
				if got := v.Get(tx); got != 3*i+round {
					return fmt.Errorf("Var %d holds %d in round %d", i, got, round)
				}
				*v.Edit(tx)++
			}
			return nil
		}))
	}
}

func TestAVersionAtItsDeadBoxsAddressIsNoBox(t *testing.T) {
	mem, v, target := new(guarded).open(t), new(stm.Var[*int]), new(7)
	// A version that is one pointer has the size class of a box.
	for range 200 {
		runtime.GC()
		require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			v.Set(tx, target)
			require.Same(t, target, v.Get(tx))
			return nil
		}))
	}
}

func TestTheBridgeUndoesOnlyForAnSTMThatDoesNotRollBack(t *testing.T) {
	for rollsBack, stores := range map[bool]int{false: 2, true: 1} {
		g := &guarded{rollsBack: rollsBack}
		require.Error(t, g.open(t).Atomically(t.Context(), func(tx *stm.Tx) error {
			new(stm.Var[int]).Set(tx, 1)
			return errors.New("failed")
		}))
		assert.Equal(t, stores, g.stores)
	}
}

func TestPointsDoNothingUnlessAToolAsks(t *testing.T) {
	var (
		points *stm.Points
		heard  []string
		mu     sync.Mutex
	)
	d := stm.Definition{Name: "toy", New: func(s stm.Settings) stm.Engine { points = s.Points; return stm.Adapt(s, &toy{}) }}
	use := func() {
		points.Load(&mu)
		points.Store(nil)
		points.Lock(&mu)
		points.Wait()
	}
	_, err := d.Open()
	require.NoError(t, err)
	assert.Zero(t, testing.AllocsPerRun(10, func() { use(); mu.Unlock() }))

	mu.Lock()
	_, err = d.Open(stm.WithPoints(
		func(_ any, write bool) { heard = append(heard, fmt.Sprint(write)) },
		func() { heard = append(heard, "pause"); mu.Unlock() },
	))
	require.NoError(t, err)
	use()
	assert.Equal(t, []string{"false", "true", "true", "pause", "true", "pause"}, heard)
	assert.PanicsWithValue(t, "stm: a point needs a pointer or nil, not a value of type int", func() { points.Load(1) })
}
