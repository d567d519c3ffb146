package stm

// A Cloner is a value that says how it is copied; the method may be on T or *T.
// Clone must return a value that shares nothing mutable with the original.
type Cloner[T any] interface {
	Clone() T
}

// A Recycler is a Cloner that is large and often written, and so worth copying
// into the buffers of a version that no transaction can see any more. Any Var of
// the same type may supply that version.
//
// In return, no two versions may share a buffer, and nothing obtained from Get or
// View may be used once its transaction has ended.
type Recycler[T any] interface {
	Cloner[T]
	// CloneInto is Clone, but may overwrite and keep whatever spare holds.
	CloneInto(spare T) T
}

// detach makes *value share nothing mutable with the value it was copied from.
func detach[T any](value *T) {
	if c, ok := any(value).(Cloner[T]); ok {
		*value = c.Clone()
	}
}

// A Draft makes the private version for a write. It knows the Var's type, which
// the engine does not. It is valid only during the Write that received it.
type Draft interface {
	// From returns a new version to succeed current, which it leaves unchanged.
	// It may run the user's Clone, and so may panic.
	From(current Version) Version
	// Value returns the *T behind a version of the same Var, for an engine that
	// needs to look inside values.
	Value(v Version) any
}

// A kind is a Draft that can also prepare a Var for its first use.
type kind interface {
	Draft
	zero() Version
	isCloner() bool
}

// blank is the Draft of Set, which overwrites the whole value.
type blank[T any] struct{}

func (blank[T]) From(Version) Version { return versionOf(new(T)) }
func (blank[T]) Value(v Version) any  { return valueOf[T](v) }
func (blank[T]) zero() Version        { return versionOf(new(T)) }

func (blank[T]) isCloner() bool {
	_, ok := any((*T)(nil)).(Cloner[T])
	return ok
}

// plain is the Draft of Edit for a T that is not a Cloner.
type plain[T any] struct{ blank[T] }

func (plain[T]) From(current Version) Version {
	own := new(T)
	*own = *valueOf[T](current)
	return versionOf(own)
}

// cloned is the Draft of Edit for a Cloner. It is one pointer, so that making an
// interface of it allocates nothing. With no thread it recycles nothing.
type cloned[T any] struct{ thread *Thread }

func (cloned[T]) Value(v Version) any { return valueOf[T](v) }

func (d cloned[T]) From(current Version) Version {
	own := new(T)
	*own = *valueOf[T](current)
	r, ok := any(own).(Recycler[T])
	if !ok || d.thread == nil || !d.thread.memory.recycles {
		detach(own)
		return versionOf(own)
	}
	bin := &d.thread.bin
	s := bin.shelfFor(d.thread, blank[T]{})
	if spare, ok := s.take(); ok {
		*own = r.CloneInto(*valueOf[T](spare))
	} else {
		*own = r.Clone()
	}
	bin.made = succession{s, current, versionOf(own)}
	return versionOf(own)
}

// zeros supplies the first versions of zero Vars. When an attempt starts on many
// Vars of one type in a row, an STM's can share one, since it is never changed.
// Otherwise dead zeros would lie between all the versions that replace them.
type zeros struct {
	mayShare bool
	kind     kind
	run      int
	last     Version
}

func (z *zeros) reset(mayShare bool) { *z = zeros{mayShare: mayShare} }

func (z *zeros) next(k kind) Version {
	const sharedFrom = 16
	if z.kind != k {
		z.kind, z.run = k, 0
	}
	if z.run++; !z.mayShare || z.run < sharedFrom {
		return k.zero()
	}
	if z.run == sharedFrom {
		z.last = k.zero()
	}
	return z.last
}
