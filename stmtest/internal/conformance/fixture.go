package conformance

import (
	"github.com/stmbench7-go/stmbench7/internal/library"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A fixture is some numbered Vars and a way to run transactions on them: through a Memory,
// as programs do, or directly on an adapted STM. The same checks run in both.
type fixture interface {
	size() int
	// try runs a transaction, and tryAlone one that has no rival.
	try(mode probe.Mode, body func(accessor) error) error
	tryAlone(mode probe.Mode, body func(accessor) error) error
	// rollsBack reports whether a body may fail after a write, and validatesErrors whether
	// a body's error comes out only if it saw one state.
	rollsBack() bool
	validatesErrors() bool
}

// An accessor is one attempt's way to the Vars.
type accessor interface {
	get(v int) int64
	set(v int, value int64)
	edit(v int, change func(old int64) int64)
}

// An opener opens a fixture whose Vars hold 0.
type opener func(t *probe.T, vars int, opts ...stm.Option) fixture

type memoryFixture struct {
	mem  probe.Memory
	vars probe.Ints
}

func inMemory(t *probe.T, vars int, opts ...stm.Option) fixture {
	a := &memoryFixture{t.Open(opts...), make(probe.Ints, vars)}
	if t.Adapted {
		a.mem.Values(a.vars) // or the bridge would restart bodies to make variables
	}
	return a
}

func (a *memoryFixture) size() int             { return len(a.vars) }
func (a *memoryFixture) rollsBack() bool       { return !a.mem.Traits().NoRollback }
func (a *memoryFixture) validatesErrors() bool { return true }

func (a *memoryFixture) try(mode probe.Mode, body func(accessor) error) error {
	return a.mem.Run(mode, func(tx *stm.Tx) error { return body(memoryAttempt{a, tx}) })
}

func (a *memoryFixture) tryAlone(mode probe.Mode, body func(accessor) error) error {
	return a.mem.TryAlone(mode, func(tx *stm.Tx) error { return body(memoryAttempt{a, tx}) })
}

type memoryAttempt struct {
	*memoryFixture
	tx *stm.Tx
}

func (a memoryAttempt) get(v int) int64        { return a.vars[v].Get(a.tx) }
func (a memoryAttempt) set(v int, value int64) { a.vars[v].Set(a.tx, value) }

func (a memoryAttempt) edit(v int, change func(int64) int64) {
	own := a.vars[v].Edit(a.tx)
	*own = change(*own)
}

type libraryFixture struct {
	probe.Library
	traits stm.Traits
	vars   []library.Var
}

func newLibraryFixture(t *probe.T, vars int, opts ...stm.Option) *libraryFixture {
	l := t.Library(opts...)
	return &libraryFixture{l, t.Traits, l.Vars(vars)}
}

func inLibrary(t *probe.T, vars int, opts ...stm.Option) fixture {
	return newLibraryFixture(t, vars, opts...)
}

// atTheSource is the library if there is one. A bridge would give each write a version of its
// own, and so hide from the library that a value is the same.
func atTheSource(t *probe.T, vars int, opts ...stm.Option) fixture {
	if t.Adapted {
		return inLibrary(t, vars, opts...)
	}
	return inMemory(t, vars, opts...)
}

func (a *libraryFixture) size() int             { return len(a.vars) }
func (a *libraryFixture) rollsBack() bool       { return a.traits.RollsBack }
func (a *libraryFixture) validatesErrors() bool { return a.traits.Opaque }

func (a *libraryFixture) try(mode probe.Mode, body func(accessor) error) error {
	return a.Try(mode, a.attempt(body))
}

func (a *libraryFixture) tryAlone(mode probe.Mode, body func(accessor) error) error {
	return a.TryAlone(mode, a.attempt(body))
}

func (a *libraryFixture) attempt(body func(accessor) error) func(library.Tx) error {
	return func(tx library.Tx) error {
		return probe.Refusable(func() error { return body(libraryAttempt{a, tx}) })
	}
}

type libraryAttempt struct {
	*libraryFixture
	tx library.Tx
}

func (a libraryAttempt) get(v int) int64 {
	value, err := a.Load(a.tx, a.vars[v])
	probe.Refuse(err)
	return *value
}

func (a libraryAttempt) set(v int, value int64)               { probe.Refuse(a.Store(a.tx, a.vars[v], library.Version(value))) }
func (a libraryAttempt) edit(v int, change func(int64) int64) { a.set(v, change(a.get(v))) }

// retry does not return.
func (a libraryAttempt) retry() {
	probe.Refuse(a.Retry(a.tx))
	panic("the adapter's Retry neither panicked nor returned an error")
}

// choose runs the branches under the library's Select.
func (a libraryAttempt) choose(branches ...func(libraryAttempt)) {
	attempts := make([]func(library.Tx) error, len(branches))
	for i, branch := range branches {
		attempts[i] = a.attempt(func(b accessor) error { branch(b.(libraryAttempt)); return nil })
	}
	probe.Refuse(a.Select(a.tx, attempts...))
}

// outsider accesses a library's variables with no transaction.
type outsider struct{ *libraryFixture }

func (o outsider) get(v int) int64           { return *o.LoadOutside(o.vars[v]) }
func (o outsider) set(v int, value int64)    { o.StoreOutside(o.vars[v], library.Version(value)) }
func (outsider) edit(int, func(int64) int64) { panic("an outside access is one read or one write") }

// commit runs a transaction that must commit, and commitAlone one that has no rival either.
func commit(t *probe.T, a fixture, mode probe.Mode, body func(accessor)) {
	t.Must(a.try(mode, func(at accessor) error { body(at); return nil }))
}

func commitAlone(t *probe.T, a fixture, mode probe.Mode, body func(accessor)) {
	t.Must(a.tryAlone(mode, func(at accessor) error { body(at); return nil }))
}

// valuesOf returns what the Vars hold. No other transaction may be running.
func valuesOf(t *probe.T, a fixture) []int64 {
	values := make([]int64, a.size())
	commitAlone(t, a, probe.ReadOnly, func(at accessor) {
		for v := range values {
			values[v] = at.get(v)
		}
	})
	return values
}

func increment(old int64) int64 { return old + 1 }
