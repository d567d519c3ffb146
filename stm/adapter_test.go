package stm_test

import (
	"errors"
	"fmt"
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
						require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error { x.Set(tx, 1); return nil }, stm.Observe(&inner)))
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
