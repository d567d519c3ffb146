package conformance

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// An ending is a way for a transaction not to commit.
type ending struct {
	name string
	// early says that the context ends before the transaction starts.
	early bool
	// writes says that finish writes a Var, which rules out a read-only transaction.
	writes bool
	// finish is the last thing that the body does.
	finish func(tx *stm.Tx, cancel func()) error
	// want is what the caller gets.
	want error
}

var (
	errPanic  = errors.New("the body's own panic")
	errGoexit = errors.New("the end of its goroutine")

	returnError  = ending{name: "an error", want: probe.ErrRollback, finish: func(*stm.Tx, func()) error { return probe.ErrRollback }}
	panicInBody  = ending{name: "a panic", want: errPanic, finish: func(*stm.Tx, func()) error { panic(errPanic) }}
	goexit       = ending{name: "runtime.Goexit", want: errGoexit, finish: func(*stm.Tx, func()) error { runtime.Goexit(); return nil }}
	cancelBefore = ending{name: "a context that had already ended", early: true, want: context.Canceled, finish: func(*stm.Tx, func()) error { return nil }}

	// The engine calls Clone from inside its Write, perhaps with a lock just taken.
	panicInClone = ending{name: "a panic in Clone", writes: true, want: errPanic, finish: func(tx *stm.Tx, _ func()) error {
		new(stm.Var[unclonable]).Edit(tx)
		panic(errPanic) // an engine that works in place never clones
	}}

	cancelDuring = ending{name: "cancellation", want: context.Canceled, finish: func(tx *stm.Tx, cancel func()) error {
		cancel()
		var v stm.Var[int]
		for range 100_000 {
			v.Get(tx)
		}
		return errors.New("a body that made 100,000 more reads")
	}}
)

type unclonable struct{}

func (unclonable) Clone() unclonable { panic(errPanic) }

// A list is a value whose old version an Edit must leave alone.
type list []int

func (l list) Clone() list { return slices.Clone(l) }

// suffer runs a transaction to the ending, and returns what its caller got.
func (e ending) suffer(t *probe.T, mem probe.Memory, mode probe.Mode, body func(*stm.Tx)) error {
	ctx, cancel := context.WithCancel(t.Ctx)
	defer cancel()
	if e.early {
		cancel()
	}
	got := errGoexit
	t.Wait(t.Go(func() {
		defer func() {
			if p := recover(); p == errPanic {
				got = errPanic
			} else if p != nil {
				panic(p)
			}
		}()
		got = mem.Try(ctx, mode, func(tx *stm.Tx) error {
			body(tx)
			return e.finish(tx, cancel)
		})
	}))
	return got
}

func rollback(endings ...ending) func(*probe.T) string {
	return func(t *probe.T) string {
		for _, e := range endings {
			if !e.writes {
				rollBack(t, e, probe.ReadOnly)
			}
			rollBack(t, e, probe.Update)
		}
		t.Under("with low thresholds")
		for _, e := range endings {
			rollBack(t, e, probe.Update, stm.WithLowThresholds())
		}
		return "no write kept, nothing left locked"
	}
}

func rollBack(t *probe.T, e ending, mode probe.Mode, opts ...stm.Option) {
	mem, vars, lists := t.Open(opts...), make(probe.Ints, 3), []*stm.Var[list]{stm.NewVar(list{1}), stm.NewVar(list{1})}
	t.Doing("preparing")
	mem.InChunks(probe.Update, len(vars), func(tx *stm.Tx, i int) { vars[i].Set(tx, 1) })

	t.Doing("ending %v by %s", mode, e.name)
	got := e.suffer(t, mem, mode, func(tx *stm.Tx) {
		probe.Sum(tx, vars)
		if mode == probe.Update {
			vars[0].Set(tx, 2)
			vars[0].Set(tx, 3)
			*vars[1].Edit(tx) = 2
			for _, items := range lists {
				(*items.Edit(tx))[0] = 2
			}
		}
	})
	if !errors.Is(got, e.want) {
		t.Weakf(t.Traits.NoRollback && e.want == context.Canceled && !e.early, "the caller got %q, want %q", fmt.Sprint(got), e.want)
	}

	t.Doing("after %v was ended by %s", mode, e.name)
	if err := mem.TryAlone(probe.ReadOnly, func(*stm.Tx) error { return nil }); err != nil {
		t.Weakf(t.Traits.NoRollback && mode == probe.Update && !e.early && errors.Is(err, stm.ErrBroken), "%v", err)
	}
	mem.Expect(vars, probe.All(1))
	mem.Alone(probe.Update, func(tx *stm.Tx) {
		for _, items := range lists {
			if got := items.Get(tx); !slices.Equal(got, list{1}) {
				t.Failf("a slice that it edited holds %v, want [1]", got)
			}
		}
	})
	mem.InChunks(probe.Update, len(vars), func(tx *stm.Tx, i int) { *vars[i].Edit(tx) += 10 })
	mem.Expect(vars, probe.All(11))
}
