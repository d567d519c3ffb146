// Package intset holds the transactional sets of integers behind the microbenchmarks. Its red-black
// tree also serves the ordered map and STAMP.
package intset

import (
	"context"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Set holds keys that are not negative.
type Set interface {
	Contains(tx *stm.Tx, key int) bool
	// Insert and Remove report whether they changed the set. If not, they write nothing.
	Insert(tx *stm.Tx, key int) bool
	Remove(tx *stm.Tx, key int) bool
	// Check returns the keys, in an order that depends only on the keys, or else the first broken invariant. It uses a
	// transaction for each node, so nothing else may run.
	Check(ctx context.Context, mem *stm.Memory) ([]int, error)
}

func load[T any](ctx context.Context, mem *stm.Memory, v *stm.Var[T]) (value T, err error) {
	err = mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		value = v.Get(tx)
		return nil
	})
	return value, err
}
