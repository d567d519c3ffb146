package intset

import (
	"context"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/lock" // for the engine none
)

// Grow returns a Map for mem, with the shape and the colours that inserting the keys in the given order would give.
// The shape and the colours decide how far later updates rebalance. In the almost all-black tree of [NewTree], by
// contrast, early removals rebalance up to the root.
//
// The keys go into a draft that has no synchronization, which is then copied. So the time is the same on every
// engine, and no dead versions lie between the live versions.
func Grow[V any](ctx context.Context, mem *stm.Memory, keys []int, value func(key int) V) (*Map[V], error) {
	private, err := stm.Open("none")
	if err != nil {
		return nil, err
	}
	var draft Map[struct{}]
	for some := range slices.Chunk(keys, 4096) {
		if err := private.Atomically(ctx, func(tx *stm.Tx) error {
			for _, key := range some {
				draft.Insert(tx, key)
			}
			return nil
		}); err != nil {
			return nil, err
		}
		// The runner treats a build as stuck if it commits nothing on mem for a long time.
		if err := mem.ReadOnly(ctx, func(*stm.Tx) error { return nil }); err != nil {
			return nil, err
		}
	}
	var root *node[V]
	err = private.ReadOnly(ctx, func(tx *stm.Tx) error {
		root = copyOf(tx, draft.head.child(tx, left), value)
		return nil
	})
	return withRoot(root), err
}

// copyOf copies the subtree under n, and gives each key its value.
func copyOf[V any](tx *stm.Tx, n *node[struct{}], value func(key int) V) *node[V] {
	if n == nil {
		return nil
	}
	s := n.state.Get(tx)
	children := [2]*node[V]{copyOf(tx, s.child[left], value), copyOf(tx, s.child[right], value)}
	return &node[V]{key: n.key, value: value(n.key), state: *stm.NewVar(nodeState[V]{children, s.red})}
}
