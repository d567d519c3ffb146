package explore

import (
	"context"
	"errors"
	"slices"

	"github.com/stmbench7-go/stmbench7/internal/library"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
)

// A bridge reads before each write, and gives each a version of its own. So a script with blind
// writes runs on an adapted STM itself, unless it has a word that only the bridge can honour.

func (s *Script) suitsLibrary() bool {
	return s.blind && !slices.ContainsFunc(slices.Concat(s.goroutines...), func(t transaction) bool { return t.fails || t.starved })
}

// runDirectly is Memory.Atomically for the library. It has a step where the bridge would.
func (a *actor) runDirectly(ctx context.Context) error {
	m, attempts := a.machine, 0
	attempt := func(tx library.Tx) error {
		if attempts++; attempts > 1 {
			m.giveWay(stm.Pause{})
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		at := a.newAttempt()
		for _, next := range a.doing.accesses {
			if err := a.accessDirectly(tx, at, next); err != nil {
				return err
			}
		}
		m.beforeStep(nil, true)
		return nil
	}
	for {
		m.beforeStep(nil, true)
		if err := a.library.Run(a.doing.readOnly(), attempt); !errors.Is(err, stm.ErrConflict) || ctx.Err() != nil {
			return err
		}
	}
}

func (a *actor) accessDirectly(tx library.Tx, at *attempt, next access) error {
	v := a.libraryVars[next.Var]
	if !next.blind {
		a.machine.beforeStep(nil, true)
		value, err := a.library.Load(tx, v)
		if err != nil {
			return err
		}
		a.record(at, history.Read(next.Var, *value))
	}
	if !next.Write {
		return nil
	}
	a.machine.beforeStep(nil, true)
	value := a.valueFor(next)
	err := a.library.Store(tx, v, library.Version(value))
	if err == nil {
		a.record(at, history.Write(next.Var, value))
	}
	return err
}
