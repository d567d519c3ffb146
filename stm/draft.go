package stm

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
	clone(Version) Version
	isCloner() bool
}

// blank is the Draft of Set, which overwrites the whole value. Each Draft is one
// pointer, so that making an interface of it allocates nothing.
type blank[T any] struct{ thread *Thread }

func (d blank[T]) From(Version) Version { return versionOf(allocate[T](d.thread, true)) }
func (d blank[T]) zero() Version        { return versionOf(allocate[T](d.thread, false)) }
func (blank[T]) Value(v Version) any    { return valueOf[T](v) }
func (blank[T]) isCloner() bool         { return isCloner[T]() }

func (d blank[T]) clone(v Version) Version {
	first := allocate[T](d.thread, false)
	*first = *valueOf[T](v)
	detach(first)
	return versionOf(first)
}

// plain is the Draft of Edit for a T that is not a Cloner.
type plain[T any] struct{ thread *Thread }

func (plain[T]) Value(v Version) any { return valueOf[T](v) }

func (d plain[T]) From(current Version) Version {
	own := allocate[T](d.thread, true)
	*own = *valueOf[T](current)
	return versionOf(own)
}

// cloned is the Draft of Edit for a Cloner.
type cloned[T any] struct{ thread *Thread }

func (cloned[T]) Value(v Version) any { return valueOf[T](v) }

func (d cloned[T]) From(current Version) Version {
	own := valueOf[T](plain[T](d).From(current))
	r, recycler := any(own).(Recycler[T])
	if !recycler || !d.thread.memory.recycles {
		detach(own)
		return versionOf(own)
	}
	limbo := &d.thread.limbo
	list := limbo.listFor(blank[T]{})
	if spare, ok := list.take(d.thread); ok {
		*own = r.CloneInto(*valueOf[T](spare))
	} else {
		*own = r.Clone()
	}
	limbo.made = replacedVersion{list, current, versionOf(own)}
	return versionOf(own)
}

// firstVersions supplies each Var's first version. Vars can share a first version if nothing will ever
// change it. When a thread is the first to use many zero Vars of one type in a row, they share one
// zero. Otherwise a dead zero would lie in the heap between each two of the versions that replace the
// zeros.
type firstVersions struct {
	mayShare bool
	atOnce   bool // share from the first zero Var on, and not only after many
	// These describe the latest run of Vars of one type. Asking the type whether it is a Cloner is slow.
	kind   kind
	cloner bool
	zeros  int
	last   Version
}

// meet must be called before next. It reports whether k's type is a Cloner.
func (z *firstVersions) meet(k kind) (cloner bool) {
	if z.kind != k {
		z.kind, z.cloner, z.zeros, z.last = k, k.isCloner(), 0, Version{}
	}
	return z.cloner
}

// next returns the first version of a Var. initial is the Var's value from NewVar, if it has one.
// Copies of the Var point to the same initial value. So the value is cloned if it could be written in
// place or recycled, and also if it needs a header.
func (z *firstVersions) next(k kind, initial Version, needsHeader bool) Version {
	switch {
	case initial == (Version{}):
		return z.zero(k)
	case z.mayShare && !needsHeader && !z.cloner:
		return initial
	}
	return k.clone(initial)
}

func (z *firstVersions) zero(k kind) Version {
	sharedFrom := 16
	if z.atOnce {
		sharedFrom = 1
	}
	z.zeros = min(z.zeros+1, sharedFrom+1)
	if !z.mayShare || z.zeros < sharedFrom {
		return k.zero()
	}
	if z.zeros == sharedFrom {
		z.last = k.zero()
	}
	return z.last
}
