package stamp

import (
	"context"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Queue is first in, first out. It is a ring that doubles when it is full. As in STAMP, each end
// and each slot is a Var of its own, and every operation reads both ends.
type Queue[T any] struct {
	head stm.Var[queueHead] // the slot before the first item
	tail stm.Var[queueTail] // the slot after the last item
	ring stm.Var[ring[T]]
}

type (
	queueHead   int
	queueTail   int
	ring[T any] []stm.Var[slot[T]]
	slot[T any] struct{ item T }
)

// Class is the name that --explain gives to a Var of this type.
func (queueHead) Class() string { return "queue head" }

// Class is the name that --explain gives to a Var of this type.
func (queueTail) Class() string { return "queue tail" }

// Class is the name that --explain gives to a Var of this type.
func (ring[T]) Class() string { return "queue ring" }

// Class is the name that --explain gives to a Var of this type.
func (slot[T]) Class() string { return "queue slot" }

// after returns the index that follows i.
func (r ring[T]) after(i int) int {
	if i+1 == len(r) {
		return 0
	}
	return i + 1
}

// NewQueue returns a queue that holds items, and has at least the given number of slots.
func NewQueue[T any](ctx context.Context, mem *stm.Memory, slots int, items []T) (*Queue[T], error) {
	r := make(ring[T], max(slots, len(items)+2)) // two slots of a full ring are unused
	const chunk = 256
	for from := 0; from < len(r); from += chunk {
		for i := from; i < min(from+chunk, len(items)); i++ {
			r[i] = *stm.NewVar(slot[T]{items[i]})
		}
		// A Var's first use is slower, and is no part of a job. So each slot is read once here.
		if err := mem.ReadOnly(ctx, func(tx *stm.Tx) error {
			for i := from; i < min(from+chunk, len(r)); i++ {
				r[i].View(tx)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return &Queue[T]{head: *stm.NewVar(queueHead(len(r) - 1)), tail: *stm.NewVar(queueTail(len(items))), ring: *stm.NewVar(r)}, nil
}

func (q *Queue[T]) open(tx *stm.Tx) (head, tail int, r ring[T]) {
	return int(q.head.Get(tx)), int(q.tail.Get(tx)), q.ring.Get(tx)
}

// Len returns the number of items.
func (q *Queue[T]) Len(tx *stm.Tx) int {
	head, tail, r := q.open(tx)
	return (tail - r.after(head) + len(r)) % len(r)
}

// Pop takes the first item, if there is one.
func (q *Queue[T]) Pop(tx *stm.Tx) (item T, found bool) {
	head, tail, r := q.open(tx)
	first := r.after(head)
	if first == tail {
		return item, false
	}
	item = r[first].View(tx).item
	q.head.Set(tx, queueHead(first))
	return item, true
}

// Push adds item at the end.
func (q *Queue[T]) Push(tx *stm.Tx, item T) {
	head, tail, r := q.open(tx)
	if r.after(tail) == head {
		larger := make(ring[T], 2*len(r))
		tail = len(r) - 2
		for i := range tail {
			head = r.after(head)
			larger[i].Init(tx, r[head].Get(tx))
		}
		r = larger
		q.ring.Set(tx, r)
		q.head.Set(tx, queueHead(len(r)-1))
	}
	r[tail].Set(tx, slot[T]{item})
	q.tail.Set(tx, queueTail(r.after(tail)))
}
