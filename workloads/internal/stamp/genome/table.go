package genome

import (
	"context"
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A hash is the sdbm hash of some text. STAMP takes it in 64 bits.
type hash uint64

func (h hash) extended(by byte) hash { return 65599*h + hash(by) }

func hashOf(text string) (h hash) {
	for i := range len(text) {
		h = h.extended(text[i])
	}
	return h
}

// A table is a hash table that never grows, with a sorted list for each bucket.
type table[T any] []stamp.List[T]

func (t table[T]) bucket(h hash) *stamp.List[T] { return &t[h%hash(len(t))] }

// perTx is how many buckets or entries one transaction handles, when it only prepares or reads them.
const perTx = 64

// items returns all that the table holds, and checks each bucket's count.
func (t table[T]) items(ctx context.Context, mem *stm.Memory) (items []T, err error) {
	for buckets := range slices.Chunk(t, perTx) {
		before := len(items)
		if err := mem.ReadOnly(ctx, func(tx *stm.Tx) error {
			items = items[:before]
			for i := range buckets {
				first := len(items)
				if items = slices.AppendSeq(items, buckets[i].All(tx)); len(items)-first != buckets[i].Len(tx) {
					return fmt.Errorf("a bucket has %d items, but counts %d", len(items)-first, buckets[i].Len(tx))
				}
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// newTable reads each bucket once, since a Var's first use is slower and is no part of the job.
func newTable[T any](ctx context.Context, mem *stm.Memory, buckets int) (table[T], error) {
	t := make(table[T], buckets)
	_, err := t.items(ctx, mem)
	return t, err
}
