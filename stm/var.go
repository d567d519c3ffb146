package stm

// A Var is a transactional variable. The zero Var holds the zero T and may be
// embedded in a struct or a slice. It must not be copied after its first use,
// and belongs to the first Memory that uses it.
//
// A T that holds slices or maps which transactions change must be a [Cloner].
type Var[T any] struct {
	cell Cell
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
		return valueOf[T](c.peek())
	}
	if tx.fuel--; tx.fuel < 0 || home != tx.reads {
		return valueOf[T](tx.slowRead(c, plain[T]{}))
	}
	// The read that Thread.Bypass describes.
	if word := c.Word.peek(); word < tx.bypassBelow {
		if current := c.peek(); c.Word.peek() == word && !c.hasMeta() {
			log := tx.bypassLog
			if log == nil {
				return valueOf[T](current)
			}
			if n := len(*log); n < cap(*log) && !tx.thread.killed() {
				*log = (*log)[:n+1]
				(*log)[n] = c
				return valueOf[T](current)
			}
		}
	}
	return valueOf[T](tx.engine.Read(c))
}

// Edit returns the transaction's private version of the value, which is copied
// on the first call. It may be changed until the transaction ends.
func (v *Var[T]) Edit(tx *Tx) *T {
	c := &v.cell
	home := c.owner()
	if home == tx.writesInPlace {
		return valueOf[T](c.peek())
	}
	if tx.fuel--; tx.fuel < 0 || home != tx.writes {
		tx.prepareWrite(c, plain[T]{})
		if k := tx.thread.checker; k != nil {
			return valueOf[T](k.write(tx.engine, c, cloned[T]{}))
		}
	}
	// The write that Thread.BypassWrites describes.
	if t := tx.thread; t.bypassesWrites && !t.killed() {
		if claim := Meta[Claim](c).peek(); claim != nil && claim.Owner == t && claim.Own != (Version{}) {
			return valueOf[T](claim.Own)
		}
	}
	if !c.cloned() {
		return valueOf[T](tx.engine.Write(c, plain[T]{}))
	}
	own := tx.engine.Write(c, cloned[T]{tx.thread})
	tx.thread.bin.confirm(own)
	return valueOf[T](own)
}

// Set replaces the value with a copy of value. Like Edit it opens v, so it
// conflicts with any concurrent write.
func (v *Var[T]) Set(tx *Tx, value T) {
	c := &v.cell
	own := valueOf[T](tx.write(c, blank[T]{}))
	if *own = value; c.cloned() {
		detach(own)
	}
}
