package stm

// A Var is a transactional variable. The zero Var holds the zero T and may be
// embedded in a struct or a slice. It must not be copied after its first use,
// and belongs to the first Memory that uses it.
//
// A T that holds slices or maps which transactions change must be a [Cloner].
type Var[T any] struct {
	cell Cell
}

// A Cloner is a value that says how it is copied; the method may be on T or *T.
// Clone must return a value that shares nothing mutable with the original.
type Cloner[T any] interface {
	Clone() T
}

// NewVar returns an unshared Var that holds a copy of value.
func NewVar[T any](value T) *Var[T] {
	detach(&value)
	return &Var[T]{cell: Cell{current: versionOf(&value).p}}
}

// Get returns the value. Slices and maps in it are read-only, as with [Var.View].
func (v *Var[T]) Get(tx *Tx) T { return *v.View(tx) }

// View returns the value without copying it. The result is read-only, and valid
// until the transaction next writes v or ends.
func (v *Var[T]) View(tx *Tx) *T {
	c := &v.cell
	home := c.owner()
	if home == tx.readsInPlace {
		return valueOf[T](c.inPlace())
	}
	if tx.fuel--; tx.fuel >= 0 && home == tx.reads {
		return valueOf[T](tx.engine.Read(c))
	}
	return valueOf[T](tx.slowRead(c, copied[T]{}))
}

// Edit returns the transaction's private version of the value, which is copied
// on the first call. It may be changed until the transaction ends.
func (v *Var[T]) Edit(tx *Tx) *T {
	c := &v.cell
	home := c.owner()
	if home == tx.writesInPlace {
		return valueOf[T](c.inPlace())
	}
	if tx.fuel--; tx.fuel >= 0 && home == tx.writes {
		return valueOf[T](tx.engine.Write(c, copied[T]{}))
	}
	return valueOf[T](tx.slowWrite(c, copied[T]{}))
}

// Set replaces the value with a copy of value. Like Edit it opens v, so it
// conflicts with any concurrent write.
func (v *Var[T]) Set(tx *Tx, value T) {
	own := valueOf[T](tx.write(&v.cell, blank[T]{}))
	*own = value
	detach(own)
}

// detach makes *value share nothing mutable with the value it was copied from.
func detach[T any](value *T) {
	if c, ok := any(value).(Cloner[T]); ok {
		*value = c.Clone()
	}
}

// A Draft makes the private version for a write. It knows the Var's type, which
// the engine does not.
type Draft interface {
	// From returns a new version to succeed current, which it leaves unchanged.
	// It may run the user's Clone, and so may panic.
	From(current Version) Version
	// Value returns the *T behind a version of the same Var, for an engine that
	// needs to look inside values.
	Value(v Version) any
}

// A kind is a Draft that can also make a Var's first version.
type kind interface {
	Draft
	zero() Version
}

// blank is the Draft of Set, which overwrites the whole value.
type blank[T any] struct{}

func (blank[T]) From(Version) Version { return versionOf(new(T)) }
func (blank[T]) Value(v Version) any  { return valueOf[T](v) }
func (blank[T]) zero() Version        { return versionOf(new(T)) }

// copied is the Draft of Edit.
type copied[T any] struct{ blank[T] }

func (copied[T]) From(current Version) Version {
	own := new(T)
	*own = *valueOf[T](current)
	detach(own)
	return versionOf(own)
}
