package conformance

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// These are the first Vars of a fixture.
const x, y, z = 0, 1, 2

// pause is how many ticks a paused transaction waits for its rivals.
const pause = 4

// inMemory opens a fixture whose Vars hold 0.
func inMemory(t *probe.T, vars int, opts ...stm.Option) *perform.MemoryFixture[int64] {
	f := perform.InMemory(t.Open(opts...).Memory, vars)
	if t.Adapted {
		t.Must(f.Memory.ReadOnly(t.Ctx, f.Touch))
	}
	return f
}

// inLibrary is inMemory for the STM behind an adapter. On a native engine it skips the check.
func inLibrary(t *probe.T, vars int) *perform.LibraryFixture {
	l := t.Open().Library()
	if l == nil {
		t.Skipf("the engine is not an adapter")
	}
	return perform.InLibrary(l, vars, probe.Yield)
}

// rollsBack reports whether a body may fail after a write.
func rollsBack(t *probe.T, f perform.Fixture) bool {
	if _, direct := f.(*perform.LibraryFixture); direct {
		return t.Traits.RollsBack
	}
	return !t.Traits.NoRollback
}

// try runs a transaction, and keeps the check's watchdog informed.
func try(t *probe.T, f perform.Fixture, mode probe.Mode, body func(perform.Accessor) error) error {
	defer t.Progress()
	_, direct := f.(*perform.LibraryFixture)
	attempts := 0
	return f.Run(t.Ctx, perform.Call{ReadOnly: bool(mode)}, func(at perform.Accessor) error {
		if attempts++; attempts > 1 && direct { // the watchdog observes a Memory by itself
			t.CountAbort(stm.CauseConflict)
		}
		return body(at)
	})
}

// tryAlone is try for a transaction with no rival, which therefore must get through.
func tryAlone(t *probe.T, f perform.Fixture, mode probe.Mode, body func(perform.Accessor) error) error {
	attempts := 0
	return try(t, f, mode, func(at perform.Accessor) error {
		if attempts++; attempts > t.LoneAttempts() {
			t.Failf("a transaction was aborted %d times in a row while no other was running, so something is still locked or it conflicts with itself", attempts-1)
		}
		return body(at)
	})
}

// commit runs a transaction that must commit. commitAlone does the same for a transaction with no rival.
func commit(t *probe.T, f perform.Fixture, mode probe.Mode, body func(perform.Accessor)) {
	t.Must(try(t, f, mode, func(at perform.Accessor) error { body(at); return nil }))
}

func commitAlone(t *probe.T, f perform.Fixture, mode probe.Mode, body func(perform.Accessor)) {
	t.Must(tryAlone(t, f, mode, func(at perform.Accessor) error { body(at); return nil }))
}

// valuesOf returns what the Vars hold. No other transaction may be running.
func valuesOf(t *probe.T, f perform.Fixture) []int64 {
	values := make([]int64, f.Size())
	commitAlone(t, f, probe.ReadOnly, func(at perform.Accessor) {
		for v := range values {
			values[v] = at.Get(v)
		}
	})
	return values
}
