package stm

import (
	"context"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/library"
)

// Library returns the STM behind an adapter, or nil if the engine is native. It is for the test kit.
func (m *Memory) Library() *library.Library {
	if bridge := m.threads.list()[0].bridge; bridge != nil {
		return bridge.library()
	}
	return nil
}

func numberOf(v Version) *int64 {
	if v == (Version{}) {
		panic("the adapter returned the zero Version, which nobody stored")
	}
	return valueOf[int64](v)
}

func (e *adapted[Tx, Var]) library() *library.Library {
	a := e.adapter
	handle := func(tx library.Tx) Tx {
		own, _ := tx.(Tx) // it fails only for a nil interface, which is the zero Tx
		return own
	}
	typed := func(f func(library.Tx) error) func(Tx) error {
		return func(tx Tx) error { return f(tx) }
	}
	l := &library.Library{
		NewVar: func(first *int64) library.Var { return a.NewVar(versionOf(first)) },
		Load: func(tx library.Tx, v library.Var) (*int64, error) {
			version, err := a.Load(handle(tx), v.(*Var))
			if err != nil {
				return nil, err
			}
			return numberOf(version), nil
		},
		Store: func(tx library.Tx, v library.Var, n *int64) error { return a.Store(handle(tx), v.(*Var), versionOf(n)) },
		Run:   func(readOnly bool, attempt func(library.Tx) error) error { return a.Run(readOnly, typed(attempt)) },
	}
	if c, ok := a.(ContextRunner[Tx]); ok {
		l.RunContext = func(ctx context.Context, readOnly bool, attempt func(library.Tx) error) error {
			return c.RunContext(ctx, readOnly, typed(attempt))
		}
	}
	if r, ok := a.(Retrier[Tx]); ok {
		l.Retry = func(tx library.Tx) error { return r.Retry(handle(tx)) }
	}
	if r, ok := a.(TimedRetrier[Tx]); ok {
		l.RetryFor = func(tx library.Tx, limit time.Duration) error { return r.RetryFor(handle(tx), limit) }
	}
	if s, ok := a.(Selector[Tx]); ok {
		l.Select = func(tx library.Tx, branches ...func(library.Tx) error) error {
			own := make([]func(Tx) error, len(branches))
			for i, branch := range branches {
				own[i] = typed(branch)
			}
			return s.Select(handle(tx), own...)
		}
	}
	if h, ok := a.(CommitHooker[Tx]); ok {
		l.OnCommit = func(tx library.Tx, hook func()) { h.OnCommit(handle(tx), hook) }
	}
	if h, ok := a.(AbortHooker[Tx]); ok {
		l.OnAbort = func(tx library.Tx, hook func()) { h.OnAbort(handle(tx), hook) }
	}
	if o, ok := a.(OutsideAccessor[Var]); ok {
		l.LoadOutside = func(v library.Var) *int64 { return numberOf(o.LoadOutside(v.(*Var))) }
		l.StoreOutside = func(v library.Var, n *int64) { o.StoreOutside(v.(*Var), versionOf(n)) }
	}
	if p, ok := a.(Privatizer[Var]); ok {
		l.LoadPrivate = func(v library.Var) *int64 { return numberOf(p.LoadPrivate(v.(*Var))) }
		l.StorePrivate = func(v library.Var, n *int64) { p.StorePrivate(v.(*Var), versionOf(n)) }
	}
	return l
}
