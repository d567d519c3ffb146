package intset

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/stmbench7-go/stmbench7/stm"
)

// chains is a hash table of sorted, singly linked lists.
type chains struct{ heads []stm.Var[*link] }

type link struct {
	key  int
	next stm.Var[*link]
}

// Class is the name that --explain gives to a Var of this type.
func (*link) Class() string { return "link" }

// NewList returns an empty sorted linked list.
func NewList() Set { return NewHash(1) }

// NewHash returns an empty hash table with a fixed number of buckets: the least power of two that is enough.
func NewHash(buckets int) Set {
	return &chains{heads: make([]stm.Var[*link], 1<<bits.Len(uint(buckets-1)))}
}

func (c *chains) bucketOf(key int) int { return key & (len(c.heads) - 1) }

// find returns the first link whose key is not below key, and the pointer to it.
func (c *chains) find(tx *stm.Tx, key int) (from *stm.Var[*link], l *link) {
	from = &c.heads[c.bucketOf(key)]
	for l = from.Get(tx); l != nil && l.key < key; l = from.Get(tx) {
		from = &l.next
	}
	return from, l
}

func (l *link) holds(key int) bool { return l != nil && l.key == key }

func (c *chains) Contains(tx *stm.Tx, key int) bool {
	for l := c.heads[c.bucketOf(key)].Get(tx); l != nil; l = l.next.Get(tx) {
		if l.key >= key {
			return l.key == key
		}
	}
	return false
}

func (c *chains) Insert(tx *stm.Tx, key int) bool {
	from, l := c.find(tx, key)
	if l.holds(key) {
		return false
	}
	// As in TinySTM's C, a new link is filled in before it is shared, with no transactional write.
	added := &link{key: key}
	added.next.Init(tx, l)
	from.Set(tx, added)
	return true
}

func (c *chains) Remove(tx *stm.Tx, key int) bool {
	from, l := c.find(tx, key)
	if !l.holds(key) {
		return false
	}
	from.Set(tx, l.next.Get(tx))
	return true
}

func (c *chains) Check(ctx context.Context, mem *stm.Memory) ([]int, error) {
	var keys []int
	for bucket := range c.heads {
		for from, last := &c.heads[bucket], -1; ; {
			l, err := load(ctx, mem, from)
			if err != nil {
				return nil, err
			}
			if l == nil {
				break
			}
			if l.key <= last { // which also ends a cycle
				return nil, fmt.Errorf("key %d follows key %d in a sorted list", l.key, last)
			}
			if c.bucketOf(l.key) != bucket {
				return nil, fmt.Errorf("key %d is in bucket %d", l.key, bucket)
			}
			keys, from, last = append(keys, l.key), &l.next, l.key
		}
	}
	return keys, nil
}
