package probe

import (
	"context"
	"errors"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// ErrRollback is what a body returns to have its transaction rolled back.
var ErrRollback = errors.New("the body's own error")

// A Mode is the call that runs a transaction.
type Mode bool

// The modes.
const (
	Update   Mode = false
	ReadOnly Mode = true
)

// String returns the name of the mode's method of stm.Memory.
func (m Mode) String() string {
	if m == ReadOnly {
		return "ReadOnly"
	}
	return "Atomically"
}

// A Memory runs a check's transactions, and keeps its watchdog informed.
type Memory struct {
	*stm.Memory
	t *T
}

// Open opens a fresh Memory on the subject.
func (t *T) Open(extra ...stm.Option) Memory {
	mem, err := t.Engine.Open(slices.Concat(t.Options, extra, []stm.Option{stm.WithObserver(t.observe)})...)
	t.Must(err)
	return Memory{mem, t}
}

// Try runs a transaction and returns its error.
func (m Memory) Try(ctx context.Context, mode Mode, body func(*stm.Tx) error) error {
	defer m.t.Progress()
	if mode == ReadOnly {
		return m.ReadOnly(ctx, body)
	}
	return m.Atomically(ctx, body)
}

// Run is Try under the check's own context.
func (m Memory) Run(mode Mode, body func(*stm.Tx) error) error { return m.Try(m.t.Ctx, mode, body) }

// Commit runs a transaction that must commit, after any number of attempts.
func (m Memory) Commit(mode Mode, body func(*stm.Tx)) {
	m.t.Must(m.Run(mode, func(tx *stm.Tx) error { body(tx); return nil }))
}

// LoneAttempts is how often a transaction with no rival may abort before it counts as stuck.
func (t *T) LoneAttempts() int { return 100 + t.Traits.LoneRestarts }

// TryAlone is Try for a transaction with no rival, which therefore must get through.
func (m Memory) TryAlone(mode Mode, body func(*stm.Tx) error) error {
	attempts := 0
	return m.Run(mode, func(tx *stm.Tx) error {
		if attempts++; attempts > m.t.LoneAttempts() {
			m.t.Failf("a transaction was aborted %d times in a row while no other was running, so something is still locked or it conflicts with itself; %s in all",
				attempts-1, Aborts(m.Stats().Aborts))
		}
		return body(tx)
	})
}

// Alone is Commit for a transaction with no rival.
func (m Memory) Alone(mode Mode, body func(*stm.Tx)) {
	m.t.Must(m.TryAlone(mode, func(tx *stm.Tx) error { body(tx); return nil }))
}

// Ints are Vars in one allocation.
type Ints = []stm.Var[int64]

// InChunks calls access for 0 to n-1, in lone transactions too small to meet any limit.
func (m Memory) InChunks(mode Mode, n int, access func(tx *stm.Tx, i int)) {
	const chunk = 64
	for from := 0; from < n; from += chunk {
		m.Alone(mode, func(tx *stm.Tx) {
			for i := from; i < min(from+chunk, n); i++ {
				access(tx, i)
			}
		})
	}
}

// Values returns what the Vars hold. No other transaction may be running.
func (m Memory) Values(vars Ints) []int64 {
	values := make([]int64, len(vars))
	m.InChunks(ReadOnly, len(vars), func(tx *stm.Tx, i int) { values[i] = vars[i].Get(tx) })
	return values
}

// Expect fails the check unless each Var i holds want(i).
func (m Memory) Expect(vars Ints, want func(i int) int64) {
	for i, got := range m.Values(vars) {
		if got != want(i) {
			m.t.Failf("afterwards Var %s of %s holds %d, want %d", Count(i), Count(len(vars)), got, want(i))
		}
	}
}

// Sum adds up the Vars.
func Sum(tx *stm.Tx, vars Ints) (sum int64) {
	for i := range vars {
		sum += vars[i].Get(tx)
	}
	return sum
}

// All is the argument of Expect for Vars that all hold one value.
func All(value int64) func(int) int64 { return func(int) int64 { return value } }
