package intset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Map is a red-black tree that is rebalanced from the bottom up, so that an
// update writes few nodes and seldom the root. Nodes have no parent pointers: an
// update remembers its way down. Each key has a value, and the zero Map is empty.
type Map[V any] struct {
	head node[V] // its left child is the root
	damage
}

// A Tree is a Map of integers. It is also a [Set].
type Tree = Map[int]

type node[V any] struct {
	key   int
	value V
	state stm.Var[nodeState[V]]
}

type nodeState[V any] struct {
	child [2]*node[V]
	red   bool
}

// Class is the name that --explain gives to a Var of this type.
func (nodeState[V]) Class() string { return "tree node" }

const (
	left, right = 0, 1
	red, black  = true, false
	// usualDepth covers a million keys; a deeper path moves to the heap.
	usualDepth = 40
	mostDepth  = 128
)

// An edge is the place of one of a node's children.
type edge[V any] struct {
	from *node[V]
	side int
}

// NewTree returns a balanced tree of n entries, and takes no transaction. Their keys must rise with i.
func NewTree[V any](n int, entry func(i int) (key int, value V)) *Map[V] {
	// Only the lowest level can be partly filled. Painting it red leaves equal black heights.
	var grow func(from, to, blackLevels int) *node[V]
	grow = func(from, to, blackLevels int) *node[V] {
		if from == to {
			return nil
		}
		middle := (from + to) / 2
		children := [2]*node[V]{grow(from, middle, blackLevels-1), grow(middle+1, to, blackLevels-1)}
		key, value := entry(middle)
		return &node[V]{key: key, value: value, state: *stm.NewVar(nodeState[V]{children, blackLevels == 0})}
	}
	return withRoot(grow(0, n, bits.Len(uint(n+1))-1))
}

func withRoot[V any](root *node[V]) *Map[V] {
	return &Map[V]{head: node[V]{state: *stm.NewVar(nodeState[V]{child: [2]*node[V]{root}})}}
}

func (n *node[V]) child(tx *stm.Tx, side int) *node[V] { return n.state.View(tx).child[side] }
func (n *node[V]) isRed(tx *stm.Tx) bool               { return n != nil && n.state.View(tx).red }
func (e edge[V]) attach(tx *stm.Tx, n *node[V])        { e.from.state.Edit(tx).child[e.side] = n }

func (n *node[V]) paint(tx *stm.Tx, colour bool) {
	if n.state.View(tx).red != colour {
		n.state.Edit(tx).red = colour
	}
}

func (n *node[V]) toward(key int) int {
	if key < n.key {
		return left
	}
	return right
}

// rotate moves the node at e down to the given side, and returns the child that rose.
func (t *Map[V]) rotate(tx *stm.Tx, e edge[V], down int) *node[V] {
	n := e.from.child(tx, e.side)
	var up *node[V]
	if n != nil {
		up = n.child(tx, 1-down)
	}
	if up == nil {
		panic(t.note("a node that the tree must rotate is missing"))
	}
	edge[V]{n, 1 - down}.attach(tx, up.child(tx, down))
	edge[V]{up, down}.attach(tx, n)
	e.attach(tx, up)
	return up
}

func (t *Map[V]) Contains(tx *stm.Tx, key int) bool {
	_, found := t.Get(tx, key)
	return found
}

// Get returns the key's value, if it is there.
func (t *Map[V]) Get(tx *stm.Tx, key int) (value V, found bool) {
	for n, depth := t.head.child(tx, left), 0; n != nil; n, depth = n.child(tx, n.toward(key)), depth+1 {
		if t.checkDepth(depth); n.key == key {
			return n.value, true
		}
	}
	return value, false
}

// Range visits the keys from low up to but not including high, in order, for as long as visit returns true.
func (t *Map[V]) Range(tx *stm.Tx, low, high int, visit func(key int, value V) bool) {
	// A turn is a node that is yet to be visited, with its right child, which was read on the way down.
	type turn struct{ at, right *node[V] }
	turns := make([]turn, 0, usualDepth)
	for n := t.head.child(tx, left); ; {
		for depth := len(turns); n != nil; depth++ {
			t.checkDepth(depth)
			children := n.state.View(tx).child
			if n.key < low {
				n = children[right]
			} else {
				turns, n = append(turns, turn{n, children[right]}), children[left]
			}
		}
		if len(turns) == 0 {
			return
		}
		next := turns[len(turns)-1]
		if next.at.key >= high || !visit(next.at.key, next.at.value) {
			return
		}
		turns, n = turns[:len(turns)-1], next.right
	}
}

// descend appends the edges that lead to key's place, and returns the node there, if any.
func (t *Map[V]) descend(tx *stm.Tx, key int, path []edge[V]) ([]edge[V], *node[V]) {
	for e := (edge[V]{&t.head, left}); ; {
		path = append(path, e)
		t.checkDepth(len(path))
		n := e.from.child(tx, e.side)
		if n == nil || n.key == key {
			return path, n
		}
		e = edge[V]{n, n.toward(key)}
	}
}

func (t *Map[V]) Insert(tx *stm.Tx, key int) bool {
	var zero V
	return t.Add(tx, key, zero)
}

// Add is Insert with a value.
func (t *Map[V]) Add(tx *stm.Tx, key int, value V) bool {
	path, n := t.descend(tx, key, make([]edge[V], 0, usualDepth))
	if n != nil {
		return false
	}
	n = &node[V]{key: key, value: value}
	// As in TinySTM's C, a new node is filled in by a transactional write.
	n.state.Set(tx, nodeState[V]{red: red})
	path[len(path)-1].attach(tx, n)

	// n is red, and hangs from path[i].
	for i := len(path) - 1; i > 0; i -= 2 {
		parent, grand := path[i], path[i-1]
		if !parent.from.isRed(tx) {
			return true
		}
		if i == 1 {
			panic(t.note("the root of the tree is red"))
		}
		grand.from.paint(tx, red)
		if uncle := grand.from.child(tx, 1-grand.side); uncle.isRed(tx) {
			parent.from.paint(tx, black)
			uncle.paint(tx, black)
			n = grand.from
			continue
		}
		if parent.side != grand.side {
			t.rotate(tx, grand, grand.side)
		}
		t.rotate(tx, path[i-2], 1-grand.side).paint(tx, black)
		return true
	}
	n.paint(tx, black) // it is the root
	return true
}

func (t *Map[V]) Remove(tx *stm.Tx, key int) bool {
	_, found := t.Take(tx, key)
	return found
}

// Take is Remove, and returns the value.
func (t *Map[V]) Take(tx *stm.Tx, key int) (value V, found bool) {
	path, n := t.descend(tx, key, make([]edge[V], 0, usualDepth))
	if n == nil {
		return value, false
	}
	gone := n.state.Get(tx)
	if gone.child[left] != nil && gone.child[right] != nil {
		// The successor takes n's place and colour, so the place that is removed is the successor's old one.
		at, next := len(path), gone.child[right]
		path = append(path, edge[V]{n, right})
		for lower := next.child(tx, left); lower != nil; lower = next.child(tx, left) {
			path, next = append(path, edge[V]{next, left}), lower
			t.checkDepth(len(path))
		}
		state := next.state.Edit(tx)
		*state, gone = gone, *state
		path[at-1].attach(tx, next)
		path[at].from = next
	}
	orphan := gone.child[left]
	if orphan == nil {
		orphan = gone.child[right]
	}
	path[len(path)-1].attach(tx, orphan)
	if orphan.isRed(tx) {
		orphan.paint(tx, black)
	} else if !gone.red {
		t.refill(tx, path)
	}
	return n.value, true
}

// refill makes up for the black node that the subtree at the end of path has lost.
func (t *Map[V]) refill(tx *stm.Tx, path []edge[V]) {
	for i := len(path) - 1; i > 0; i-- {
		above, parent, side := path[i-1], path[i].from, path[i].side
		if sibling := parent.child(tx, 1-side); sibling.isRed(tx) {
			sibling.paint(tx, black)
			parent.paint(tx, red)
			above = edge[V]{t.rotate(tx, above, side), side}
		}
		sibling := parent.child(tx, 1-side)
		if sibling == nil {
			panic(t.note("the tree's black heights differ"))
		}
		near, far := sibling.child(tx, side), sibling.child(tx, 1-side)
		switch {
		case far.isRed(tx):
			far.paint(tx, black)
		case near.isRed(tx):
			t.rotate(tx, edge[V]{parent, 1 - side}, 1-side)
		case parent.isRed(tx):
			sibling.paint(tx, red)
			parent.paint(tx, black)
			return
		default:
			sibling.paint(tx, red)
			continue
		}
		t.rotate(tx, above, side).paint(tx, parent.isRed(tx))
		parent.paint(tx, black)
		return
	}
}

func (t *Map[V]) Check(ctx context.Context, mem *stm.Memory) (keys []int, err error) {
	err = t.CheckEach(ctx, mem, func(key int, _ V) { keys = append(keys, key) })
	return keys, err
}

// CheckEach is Check, but hands over each key with its value, in order.
func (t *Map[V]) CheckEach(ctx context.Context, mem *stm.Memory, each func(key int, value V)) error {
	// visit returns the black height of n, whose keys must lie strictly between low
	// and high. The bounds also end a cycle.
	var visit func(n *node[V], low, high int, mayBeRed bool) (int, error)
	visit = func(n *node[V], low, high int, mayBeRed bool) (int, error) {
		if n == nil {
			return 0, nil
		}
		if n.key <= low || n.key >= high {
			return 0, fmt.Errorf("key %d is out of order", n.key)
		}
		s, err := load(ctx, mem, &n.state)
		if err != nil {
			return 0, err
		}
		if s.red && !mayBeRed {
			return 0, fmt.Errorf("key %d is red, and is the root or has a red parent", n.key)
		}
		height, leftErr := visit(s.child[left], low, n.key, !s.red)
		each(n.key, n.value)
		rightHeight, rightErr := visit(s.child[right], n.key, high, !s.red)
		switch err := cmp.Or(leftErr, rightErr); {
		case err != nil:
			return 0, err
		case height != rightHeight:
			return 0, fmt.Errorf("key %d has black heights of %d and %d", n.key, height, rightHeight)
		case !s.red:
			height++
		}
		return height, nil
	}
	head, err := load(ctx, mem, &t.head.state)
	if err != nil {
		return err
	}
	if head.red || head.child[right] != nil {
		return errors.New("the node above the root has changed")
	}
	_, err = visit(head.child[left], -1, math.MaxInt, false)
	return err
}
