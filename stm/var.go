package stm

// A Var is a transactional variable. The zero Var holds the zero T and may be embedded in a struct or
// a slice. A Var belongs to the first Memory that uses it.
//
// A Var must not be copied after its first use: an access to such a copy panics. A copy made before
// the first use is an independent Var.
//
// A T that holds slices, maps or pointers through which transactions write must be
// a [Cloner].
type Var[T any] struct {
	cell Cell
}

// NewVar returns an unshared Var that holds a copy of value.
func NewVar[T any](value T) *Var[T] {
	detach(&value)
	return &Var[T]{cell: Cell{meta: versionOf(&value).p}}
}

// Init gives a zero Var its first value, which is a copy of value. The Var must be new, so that no
// other goroutine can reach it before the transaction commits. Init is much cheaper than [Var.Set],
// because it is not a transactional write and the engine does not hear of it. An abort does not undo
// Init, so each attempt must make the Var anew.
func (v *Var[T]) Init(tx *Tx, value T) {
	t := tx.use()
	first, cloner := allocate[T](t, false), t.firstVersions.meet(blank[T]{t})
	if *first = value; cloner {
		detach(first)
	}
	v.cell.adoptUnshared(t.newIdentity(&v.cell, cloner), versionOf(first))
}

// Get returns the value. Any slice, map or pointer in the value is read-only, as with [Var.View].
func (v *Var[T]) Get(tx *Tx) T { return *view[T, fastPath](tx, &v.cell) }

// View returns the value without copying it. The result is read-only, and valid
// until the transaction next writes v or ends.
func (v *Var[T]) View(tx *Tx) *T { return view[T, fastPath](tx, &v.cell) }

// Edit returns a pointer to the value, which the body may change until the transaction ends. The first
// Edit in an attempt makes a private copy. An engine that writes in place saves the old value instead,
// unless it is a lock baseline.
func (v *Var[T]) Edit(tx *Tx) *T { return edit[T, fastPath](tx, &v.cell) }

// Set replaces the value with a copy of value. Like Edit it opens v, so it conflicts with any
// concurrent write. There are no blind writes.
func (v *Var[T]) Set(tx *Tx, value T) {
	c := &v.cell
	own := valueOf[T](tx.overwrite(c, blank[T]{tx.thread}))
	*own = value
	if c.cloned() {
		detach(own)
	}
}
