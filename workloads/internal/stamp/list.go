package stamp

import (
	"iter"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A List is a sorted, singly linked list that counts its items. As in STAMP, each link and the count is a Var of
// its own. So two insertions always conflict, but a search conflicts only with an insertion on its way.
//
// The zero List is empty. An item never changes, and every call on one list must pass the same compare function.
type List[T any] struct {
	head stm.Var[link[T]]
	size stm.Var[listSize]
}

// A link has the item that it leads to, and the Var of the link after that item. The link at the end is zero.
//
// Each step of a search goes from a Var to its version, and on to the next Var, which would be two cache misses.
// But an insertion allocates a version, the new Var and the new Var's first version, one after another. For an item
// of 17 to 24 bytes a link is as large as a Var, so the three lie side by side. One of the two misses is then
// nearly free.
type link[T any] struct {
	item T
	next *stm.Var[link[T]]
}

type listSize int

// Class is the name that --explain gives to a Var of this type.
func (link[T]) Class() string { return "list link" }

// Class is the name that --explain gives to a Var of this type.
func (listSize) Class() string { return "list size" }

// Init prepares a List that the attempt has just made, as [stm.Var.Init] does. It is optional, and makes the first use cheaper.
func (l *List[T]) Init(tx *stm.Tx) {
	l.head.Init(tx, link[T]{})
	l.size.Init(tx, 0)
}

// Len returns the number of items.
func (l *List[T]) Len(tx *stm.Tx) int { return int(l.size.Get(tx)) }

// First returns the first item, if there is one.
func (l *List[T]) First(tx *stm.Tx) (first T, found bool) {
	at := l.head.View(tx)
	return at.item, at.next != nil
}

// All yields the items in order. It reads the next link only if the caller asks for another item.
func (l *List[T]) All(tx *stm.Tx) iter.Seq[T] {
	return func(yield func(T) bool) {
		for at := l.head.Get(tx); at.next != nil && yield(at.item); {
			at = at.next.Get(tx)
		}
	}
}

// seek returns the first link whose item is not below item, or else the end, and whether the two items are equal.
func (l *List[T]) seek(tx *stm.Tx, item T, compare func(a, b T) int) (v *stm.Var[link[T]], at *link[T], equal bool) {
	for v = &l.head; ; v = at.next {
		if at = v.View(tx); at.next == nil {
			return v, at, false
		}
		if order := compare(at.item, item); order >= 0 {
			return v, at, order == 0
		}
	}
}

// Find returns the first item that equals item, if there is one.
func (l *List[T]) Find(tx *stm.Tx, item T, compare func(a, b T) int) (first T, found bool) {
	if _, at, equal := l.seek(tx, item, compare); equal {
		return at.item, true
	}
	return first, false
}

// Insert adds item in front of any that equal it.
func (l *List[T]) Insert(tx *stm.Tx, item T, compare func(a, b T) int) {
	v, _, _ := l.seek(tx, item, compare)
	l.splice(tx, v, item)
}

// InsertUnique adds item unless the list has an equal one, and reports whether it did.
// It is the insertion of the programs that STAMP builds with LIST_NO_DUPLICATES.
func (l *List[T]) InsertUnique(tx *stm.Tx, item T, compare func(a, b T) int) bool {
	v, _, equal := l.seek(tx, item, compare)
	if !equal {
		l.splice(tx, v, item)
	}
	return !equal
}

// splice puts item in front of the item that v leads to.
func (l *List[T]) splice(tx *stm.Tx, v *stm.Var[link[T]], item T) {
	at, next := v.Edit(tx), new(stm.Var[link[T]])
	next.Init(tx, *at)
	*at = link[T]{item, next}
	*l.size.Edit(tx)++
}
