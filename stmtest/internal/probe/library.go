package probe

import (
	"errors"

	"github.com/stmbench7-go/stmbench7/internal/library"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A Library runs a check's transactions on an adapted STM itself, on the caller's goroutine.
type Library struct {
	*library.Library
	t *T
}

// Library opens the subject and returns the STM behind it. On a native engine it skips the check.
func (t *T) Library(extra ...stm.Option) Library {
	l := t.Open(extra...).Library()
	if l == nil {
		t.Skipf("the engine is not an adapter")
	}
	return Library{l, t}
}

// Vars returns n variables that hold 0.
func (l Library) Vars(n int) []library.Var {
	vars := make([]library.Var, n)
	for i := range vars {
		vars[i] = l.NewVar(library.Version(0))
	}
	return vars
}

// Try runs a transaction and returns its error. It retries for an STM that does not.
func (l Library) Try(mode Mode, attempt func(library.Tx) error) error {
	defer l.t.Progress()
	attempts := 0
	counted := func(tx library.Tx) error {
		if attempts++; attempts > 1 {
			l.t.countAbort(stm.CauseConflict)
			if err := l.t.Ctx.Err(); err != nil {
				return err
			}
		}
		return attempt(tx)
	}
	for {
		if err := l.Run(bool(mode), counted); !errors.Is(err, stm.ErrConflict) || l.t.Ctx.Err() != nil {
			return err
		}
		Yield()
	}
}

// TryAlone is Try for a transaction with no rival, which therefore must get through.
func (l Library) TryAlone(mode Mode, attempt func(library.Tx) error) error {
	attempts := 0
	return l.Try(mode, func(tx library.Tx) error {
		if attempts++; attempts > l.t.LoneAttempts() {
			l.t.Failf("a transaction was aborted %d times in a row while no other was running, so something is still locked or it conflicts with itself", attempts-1)
		}
		return attempt(tx)
	})
}

// A refusal carries an error from the STM out of a body.
type refusal struct{ err error }

// Refuse ends a body that runs under [Refusable], unless err is nil.
func Refuse(err error) {
	if err != nil {
		panic(refusal{err})
	}
}

// Refusable runs body, and returns its error or the one that it was refused with. So a body
// need not pass on the STM's errors by hand. The STM's panics go by untouched.
func Refusable(body func() error) (err error) {
	defer func() {
		p := recover()
		if r, refused := p.(refusal); refused {
			err = r.err
		} else if p != nil {
			panic(p)
		}
	}()
	return body()
}
