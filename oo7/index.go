package oo7

import (
	"math"

	"github.com/stmbench7-go/stmbench7/stm"
)

// index is an ordered map from keys in [0, noKey) to V: a B+tree with a Var for each node, so that
// transactions conflict only over the nodes that they share. K says what it is an index of.
//
//  1. A node is written only when it changes. Most updates write one leaf.
//  2. Nodes are fixed arrays, so a copy is one allocation, and a leaf of pointer-free values is
//     never scanned by the collector.
//  3. Leaves are not chained, since a chain would make a split write the neighbour.
//  4. Nodes are never merged. A leaf is dropped when it empties, unless it is its branch's last.
//     Ids come from a bounded pool, which bounds the tree.
type index[K noun, V any] struct {
	root stm.Var[branch[K, V]]
}

const (
	fanout = 64
	noKey  = math.MaxInt32
)

// node is a sorted array of entries. Unused keys are noKey, so that a search needs no length.
type node[K noun, V any] struct {
	editCount
	keyArray
	values [fanout]V
}

type keyArray struct {
	n    int32
	keys [fanout]int32
}

// branch maps the lowest key that each child may hold to that child. Its first child also takes
// whatever is lower.
type branch[K noun, V any] struct {
	height int32 // 1 when the children are leaves
	node[K, child[K, V]]
}

// child has one of its fields set, as the parent's height says.
type child[K noun, V any] struct {
	branch *stm.Var[branch[K, V]]
	leaf   *stm.Var[node[K, V]]
}

// floor returns the position of the last key that is at most key, or 0 if there is none. It has
// no conditional jump: the keys that operations look for are random, so each would be a coin toss.
func (a *keyArray) floor(key int32) int {
	above := key + 1
	i := 32 & ((a.keys[32] - above) >> 31)
	i |= 16 & ((a.keys[i+16] - above) >> 31)
	i |= 8 & ((a.keys[(i+8)&(fanout-1)] - above) >> 31)
	i |= 4 & ((a.keys[(i+4)&(fanout-1)] - above) >> 31)
	i |= 2 & ((a.keys[(i+2)&(fanout-1)] - above) >> 31)
	i |= 1 & ((a.keys[(i+1)&(fanout-1)] - above) >> 31)
	return int(i)
}

// ceiling returns the position of the first key that is at least key, or n if there is none.
func (a *keyArray) ceiling(key int32) int {
	i := a.floor(key)
	if a.keys[i] < key {
		i++
	}
	return i
}

// truncate keeps the first n entries.
func (nd *node[K, V]) truncate(n int) {
	nd.n = int32(n)
	for i := n; i < fanout; i++ {
		nd.keys[i] = noKey
	}
	clear(nd.values[n:])
}

// insert adds an entry at position i of a node that is not full.
func (nd *node[K, V]) insert(i int, key int32, value V) {
	if n := int(nd.n); i < n {
		copy(nd.keys[i+1:], nd.keys[i:n])
		copy(nd.values[i+1:], nd.values[i:n])
	}
	nd.keys[i], nd.values[i] = key, value
	nd.n++
}

// split adds an entry at position i of a full node, and moves the upper entries to right.
func (nd *node[K, V]) split(right *node[K, V], i int, key int32, value V) {
	// Ids arrive in ascending runs, so cutting where a run ends leaves full nodes behind it.
	cut := max(i, fanout/2)
	copy(right.keys[:], nd.keys[cut:])
	copy(right.values[:], nd.values[cut:])
	right.truncate(fanout - cut)
	nd.truncate(cut)
	if i == fanout {
		right.insert(0, key, value)
	} else {
		nd.insert(i, key, value)
	}
}

func (nd *node[K, V]) remove(i int) {
	var none V
	copy(nd.keys[i:], nd.keys[i+1:nd.n])
	copy(nd.values[i:], nd.values[i+1:nd.n])
	nd.n--
	nd.keys[nd.n], nd.values[nd.n] = noKey, none
}

// init makes the index empty.
func (x *index[K, V]) init(e *editor) {
	leaf := new(stm.Var[node[K, V]])
	edit(e, leaf).truncate(0)
	root := edit(e, &x.root)
	root.height = 1
	root.truncate(0)
	root.insert(0, 0, child[K, V]{leaf: leaf})
}

// get returns the value for key, or the zero value.
func (x *index[K, V]) get(tx *stm.Tx, key int32) (value V) {
	b := x.root.View(tx)
	for range b.height - 1 {
		b = b.values[b.floor(key)].branch.View(tx)
	}
	at := b.floor(key)
	leaf := b.values[at].leaf.View(tx)
	// Ids are dense, so most keys stand where they would in a leaf with no gaps. Looking there
	// first costs one wait for memory, where a search of a cold leaf costs four.
	if i := (key - b.keys[at]) & (fanout - 1); leaf.keys[i] == key {
		return leaf.values[i]
	}
	if i := leaf.floor(key); leaf.keys[i] == key {
		value = leaf.values[i]
	}
	return value
}

// page returns the entries, from the key from onwards, of one leaf. The next page starts at next,
// which is noKey after the last. The slices are read-only, and valid until tx writes the index.
func (x *index[K, V]) page(tx *stm.Tx, from int32) (keys []int32, values []V, next int32) {
	next = noKey
	b := x.root.View(tx)
	for height := b.height; ; height-- {
		i := b.floor(from)
		if i+1 < fanout {
			next = min(next, b.keys[i+1])
		}
		if height <= 1 {
			leaf := b.values[i].leaf.View(tx)
			first := leaf.ceiling(from)
			return leaf.keys[first:leaf.n], leaf.values[first:leaf.n], next
		}
		b = b.values[i].branch.View(tx)
	}
}

// values yields every value in key order. It is a sequence to range over.
func (x *index[K, V]) values(tx *stm.Tx) func(yield func(V) bool) {
	return func(yield func(V) bool) {
		for from := int32(0); from != noKey; {
			var page []V
			_, page, from = x.page(tx, from)
			for _, value := range page {
				if !yield(value) {
					return
				}
			}
		}
	}
}

// put adds an entry, or replaces the one with that key.
func (x *index[K, V]) put(e *editor, key int32, value V) {
	low, right := x.putUnder(e, &x.root, key, value)
	if right == nil {
		return
	}
	// The root stays where it is, and its lower half moves down beside the upper.
	left := new(stm.Var[branch[K, V]])
	root := edit(e, &x.root)
	lower := edit(e, left)
	lower.height, lower.keyArray, lower.values = root.height, root.keyArray, root.values
	root.height++
	root.truncate(0)
	root.insert(0, 0, child[K, V]{branch: left})
	root.insert(1, low, child[K, V]{branch: right})
}

// putUnder puts an entry below v. If that splits v, it returns the new half and its lowest key.
func (x *index[K, V]) putUnder(e *editor, v *stm.Var[branch[K, V]], key int32, value V) (int32, *stm.Var[branch[K, V]]) {
	b := v.View(e.tx)
	i := b.floor(key)
	var low int32
	var added child[K, V]
	if b.height > 1 {
		low, added.branch = x.putUnder(e, b.values[i].branch, key, value)
	} else {
		low, added.leaf = x.putInLeaf(e, b.values[i].leaf, key, value)
	}
	if added == (child[K, V]{}) {
		return 0, nil
	}
	b = edit(e, v)
	if b.n < fanout {
		b.insert(i+1, low, added)
		return 0, nil
	}
	sibling := new(stm.Var[branch[K, V]])
	right := edit(e, sibling)
	right.height = b.height
	b.split(&right.node, i+1, low, added)
	return right.keys[0], sibling
}

// putInLeaf is putUnder for a leaf.
func (x *index[K, V]) putInLeaf(e *editor, v *stm.Var[node[K, V]], key int32, value V) (int32, *stm.Var[node[K, V]]) {
	leaf := edit(e, v)
	switch i := leaf.ceiling(key); {
	case i < fanout && leaf.keys[i] == key:
		leaf.values[i] = value
	case leaf.n < fanout:
		leaf.insert(i, key, value)
	default:
		sibling := new(stm.Var[node[K, V]])
		right := edit(e, sibling)
		leaf.split(right, i, key, value)
		return right.keys[0], sibling
	}
	return 0, nil
}

// delete removes the entry with that key, if there is one.
func (x *index[K, V]) delete(e *editor, key int32) {
	parent := &x.root
	b := parent.View(e.tx)
	for range b.height - 1 {
		parent = b.values[b.floor(key)].branch
		b = parent.View(e.tx)
	}
	at := b.floor(key)
	leaf := b.values[at].leaf.View(e.tx)
	switch i := leaf.floor(key); {
	case leaf.keys[i] != key:
	case leaf.n > 1 || b.n == 1:
		edit(e, b.values[at].leaf).remove(i)
	default:
		e.discard(leaf.editCount)
		b = edit(e, parent)
		low := b.keys[0]
		b.remove(at)
		b.keys[0] = low // a new first child takes over the range below it
	}
}
