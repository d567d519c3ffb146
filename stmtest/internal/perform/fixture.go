package perform

import (
	"context"
	"errors"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/library"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A Fixture is some numbered Vars and a way to run transactions on them: through a Memory,
// as programs do, or directly on an adapted STM. The same programs and checks run on both.
type Fixture interface {
	Size() int
	Run(ctx context.Context, c Call, body func(Accessor) error) error
}

// A Call says how to run a transaction.
type Call struct {
	ReadOnly bool
	// Cancellable gives a library the context, which its plain Run does not take.
	Cancellable bool
	// Report, unless it is nil, is filled in by a Memory.
	Report *stm.Report
}

// An Accessor is one attempt's way to the Vars. A call that loses a conflict does not return.
type Accessor interface {
	Get(v int) int64
	Set(v int, value int64)
	Edit(v int, change func(old int64) int64)
	// Keep writes back what it has read, and returns that.
	Keep(v int) int64
}

// A MemoryFixture keeps each number in a Var of type V.
type MemoryFixture[V any] struct {
	Memory *stm.Memory
	Vars   []stm.Var[V]
	Wrap   func(int64) V
	Unwrap func(V) int64
}

// InMemory returns a fixture of plain numbers, which are 0.
func InMemory(mem *stm.Memory, vars int) *MemoryFixture[int64] {
	same := func(n int64) int64 { return n }
	return &MemoryFixture[int64]{mem, make([]stm.Var[int64], vars), same, same}
}

// Size returns the number of Vars.
func (f *MemoryFixture[V]) Size() int { return len(f.Vars) }

// Run runs a transaction.
func (f *MemoryFixture[V]) Run(ctx context.Context, c Call, body func(Accessor) error) error {
	var observe stm.TxOption
	if c.Report != nil {
		observe = stm.Observe(c.Report)
	}
	attempt := func(tx *stm.Tx) error { return body(memoryAttempt[V]{f, tx}) }
	if c.ReadOnly {
		return f.Memory.ReadOnly(ctx, attempt, observe)
	}
	return f.Memory.Atomically(ctx, attempt, observe)
}

// Touch is a body that gives every Var its first use. A bridge would otherwise restart a later body to make variables.
func (f *MemoryFixture[V]) Touch(tx *stm.Tx) error {
	for v := range f.Vars {
		f.Vars[v].View(tx)
	}
	return nil
}

type memoryAttempt[V any] struct {
	*MemoryFixture[V]
	tx *stm.Tx
}

func (a memoryAttempt[V]) Get(v int) int64        { return a.Unwrap(a.Vars[v].Get(a.tx)) }
func (a memoryAttempt[V]) Set(v int, value int64) { a.Vars[v].Set(a.tx, a.Wrap(value)) }

func (a memoryAttempt[V]) Keep(v int) int64 { return a.Unwrap(*a.Vars[v].Edit(a.tx)) }

func (a memoryAttempt[V]) Edit(v int, change func(int64) int64) {
	own := a.Vars[v].Edit(a.tx)
	*own = a.Wrap(change(a.Unwrap(*own)))
}

// A LibraryFixture runs transactions on an adapted STM itself, on the caller's goroutine.
type LibraryFixture struct {
	*library.Library
	Vars []library.Var
	// Version makes the version that holds a number.
	Version func(int64) *int64
	// Pause is called before Run is tried again, on an STM that leaves retrying to its caller.
	Pause func()
	// Point, unless it is nil, precedes each call of the library.
	Point func()
}

// InLibrary returns a fixture whose variables hold 0.
func InLibrary(l *library.Library, vars int, pause func()) *LibraryFixture {
	f := &LibraryFixture{Library: l, Vars: make([]library.Var, vars), Version: library.Version, Pause: pause}
	for v := range f.Vars {
		f.Vars[v] = l.NewVar(library.Version(0))
	}
	return f
}

// Size returns the number of variables.
func (f *LibraryFixture) Size() int { return len(f.Vars) }

func (f *LibraryFixture) point() {
	if f.Point != nil {
		f.Point()
	}
}

// Run runs a transaction. A Cancellable call hands the context to the library. In any other call, an attempt
// that begins after the context has ended returns the context's error.
func (f *LibraryFixture) Run(ctx context.Context, c Call, body func(Accessor) error) (err error) {
	attempt := func(tx library.Tx) error {
		if !c.Cancellable && ctx.Err() != nil {
			return ctx.Err()
		}
		err := f.attempt(tx, func(at LibraryAttempt) error { return body(at) })
		f.point()
		return err
	}
	for {
		if f.point(); c.Cancellable {
			err = f.RunContext(ctx, c.ReadOnly, attempt)
		} else {
			err = f.Library.Run(c.ReadOnly, attempt)
		}
		if !errors.Is(err, stm.ErrConflict) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		f.Pause()
	}
}

// Increment is the edit that adds one.
func Increment(old int64) int64 { return old + 1 }

// A refusal carries an error from the STM out of a body, so that a body need not pass it on by hand.
type refusal struct{ err error }

func refuse(err error) {
	if err != nil {
		panic(refusal{err})
	}
}

// attempt runs body, and returns body's error, or the error with which the STM refused an access. The STM's
// own panics pass through.
func (f *LibraryFixture) attempt(tx library.Tx, body func(LibraryAttempt) error) (err error) {
	defer func() {
		p := recover()
		if r, refused := p.(refusal); refused {
			err = r.err
		} else if p != nil {
			panic(p)
		}
	}()
	return body(LibraryAttempt{f, tx})
}

// A LibraryAttempt is the Accessor of a LibraryFixture.
type LibraryAttempt struct {
	fixture *LibraryFixture
	Tx      library.Tx
}

func (a LibraryAttempt) load(v int) *int64 {
	a.fixture.point()
	version, err := a.fixture.Load(a.Tx, a.fixture.Vars[v])
	refuse(err)
	return version
}

func (a LibraryAttempt) store(v int, version *int64) {
	a.fixture.point()
	refuse(a.fixture.Store(a.Tx, a.fixture.Vars[v], version))
}

// Get loads a variable.
func (a LibraryAttempt) Get(v int) int64 { return *a.load(v) }

// Set stores a variable.
func (a LibraryAttempt) Set(v int, value int64) { a.store(v, a.fixture.Version(value)) }

// Keep stores the very version that it has loaded.
func (a LibraryAttempt) Keep(v int) int64 {
	version := a.load(v)
	a.store(v, version)
	return *version
}

// Edit loads a variable and stores it.
func (a LibraryAttempt) Edit(v int, change func(int64) int64) { a.Set(v, change(a.Get(v))) }

// Retry does not return. A limit of 0 means no time limit.
func (a LibraryAttempt) Retry(limit time.Duration) {
	if limit > 0 {
		refuse(a.fixture.RetryFor(a.Tx, limit))
	} else {
		refuse(a.fixture.Retry(a.Tx))
	}
	panic("the adapter's Retry neither panicked nor returned an error")
}

// Choose runs so many branches under the library's Select.
func (a LibraryAttempt) Choose(branches int, run func(branch int, at LibraryAttempt) error) {
	attempts := make([]func(library.Tx) error, branches)
	for i := range attempts {
		attempts[i] = func(tx library.Tx) error {
			return a.fixture.attempt(tx, func(at LibraryAttempt) error { return run(i, at) })
		}
	}
	refuse(a.fixture.Select(a.Tx, attempts...))
}

// A bare accessor reaches a library's variables with no transaction.
type bare struct {
	*LibraryFixture
	load  func(library.Var) *int64
	store func(library.Var, *int64)
}

// Outside returns the accessor whose every call acts as a transaction.
func (f *LibraryFixture) Outside() Accessor { return bare{f, f.LoadOutside, f.StoreOutside} }

func (f *LibraryFixture) private() Accessor { return bare{f, f.LoadPrivate, f.StorePrivate} }

func (b bare) Get(v int) int64                      { b.point(); return *b.load(b.Vars[v]) }
func (b bare) Set(v int, value int64)               { b.point(); b.store(b.Vars[v], b.Version(value)) }
func (b bare) Edit(v int, change func(int64) int64) { b.Set(v, change(b.Get(v))) }

func (b bare) Keep(v int) int64 {
	value := b.Get(v)
	b.Set(v, value)
	return value
}
