package orderedmap

import (
	"context"
	"math"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/intset"
)

// noKey is above every key, and no key is negative. So keys fit in 32 bits, and are the same on every machine.
const noKey = math.MaxInt32

// An index is the data structure that keeps the map's keys in order, each with a value.
type index interface {
	Get(tx *stm.Tx, key int) (value int, found bool)
	// Add and Take report whether they changed the index. If not, they write nothing.
	Add(tx *stm.Tx, key, value int) (added bool)
	Take(tx *stm.Tx, key int) (value int, found bool)
	// Range visits the keys from low up to but not including high, in order, for as long as visit returns true.
	Range(tx *stm.Tx, low, high int, visit func(key, value int) bool)
	// CheckEach passes every key to the function each, in order, and returns the first broken invariant. It uses a
	// transaction for each node, so nothing else may run. The function is called outside those transactions.
	CheckEach(ctx context.Context, mem *stm.Memory, each func(key, value int)) error
}

// entries gives the contents of a new index. The keys must rise with i.
type entries func(i int) (key, value int)

const defaultIndex = "rbtree"

// indexes has a function for each structure, which builds an index of n entries and takes no transaction.
var indexes = map[string]func(n int, entry entries) index{
	"rbtree":   func(n int, entry entries) index { return intset.NewTree(n, entry) },
	"skiplist": func(n int, entry entries) index { return newSkipList(n, entry) },
	"btree":    func(n int, entry entries) index { return newBTree(n, entry) },
}

// inspect runs one step of a check as a transaction.
func inspect(ctx context.Context, mem *stm.Memory, step func(*stm.Tx)) error {
	return mem.ReadOnly(ctx, func(tx *stm.Tx) error { step(tx); return nil })
}
