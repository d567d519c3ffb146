package orderedmap

import (
	"context"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A bTree is a B+tree with a Var for each node. It splits and merges from the bottom up, so most updates write one leaf.
//
//  1. The root is always a branch, and always the same node. Every leaf is equally far below it.
//  2. In a branch, a child's key is the lowest key that the child may hold. The next child's key is above every key
//     that the child holds.
//  3. A node has at least leastFill entries. The exceptions are the root, and a tree's only leaf.
//
// OO7's indexes are B+trees of another kind. They are tuned for dense ids that arrive in order, never merge, and
// count every edit for OO7's own check. Keys that come and go at random would leave them lopsided.
type bTree struct{ root *bTreeNode }

// A bTreeNode uses only one of its two Vars. Its distance from the root says whether it is a branch or a leaf.
type bTreeNode struct {
	branch stm.Var[page[*bTreeNode]]
	leaf   stm.Var[page[int]]
}

// A pageOf is asBranch or asLeaf. It lets one function split, or merge, nodes of both kinds.
type pageOf[Slot any] func(*bTreeNode) *stm.Var[page[Slot]]

func asBranch(n *bTreeNode) *stm.Var[page[*bTreeNode]] { return &n.branch }
func asLeaf(n *bTreeNode) *stm.Var[page[int]]          { return &n.leaf }

// A turn is a branch on the way down to a leaf, with the position of the child that was taken.
type turn struct {
	node *bTreeNode
	at   int
}

// usualHeight covers a hundred million keys. A longer path moves to the heap.
const usualHeight = 6

func newBTree(n int, entry entries) *bTree {
	keys, values := make([]int32, n), make([]int, n)
	for i := range n {
		key, value := entry(i)
		keys[i], values[i] = int32(key), value
	}
	keys, nodes := buildLevel(asLeaf, 0, keys, values)
	for height := int32(1); ; height++ {
		if keys, nodes = buildLevel(asBranch, height, keys, nodes); len(nodes) == 1 {
			return &bTree{nodes[0]}
		}
	}
}

// buildLevel spreads entries evenly over new nodes, and returns the entries for the level above.
func buildLevel[Slot any](pageOf pageOf[Slot], height int32, keys []int32, slots []Slot) (lows []int32, nodes []*bTreeNode) {
	for left := max((len(keys)+usualFill-1)/usualFill, 1); left > 0; left-- {
		p, node, n := page[Slot]{pageKeys: pageKeys{height: height}}, new(bTreeNode), len(keys)/left
		p.fill(keys[:n], slots[:n])
		*pageOf(node) = *stm.NewVar(p)
		lows, nodes, keys, slots = append(lows, p.keys[0]), append(nodes, node), keys[n:], slots[n:]
	}
	lows[0] = 0
	return lows, nodes
}

// descend appends the turns that lead to key's leaf, and returns that leaf.
func (t *bTree) descend(tx *stm.Tx, key int, path []turn) ([]turn, *bTreeNode) {
	node, branch := t.root, t.root.branch.View(tx)
	for height := branch.height; ; height-- {
		at := branch.floor(key)
		if path, node = append(path, turn{node, at}), branch.slots[at]; height <= 1 {
			return path, node
		}
		branch = node.branch.View(tx)
	}
}

func (t *bTree) Get(tx *stm.Tx, key int) (value int, found bool) {
	_, node := t.descend(tx, key, make([]turn, 0, usualHeight))
	leaf := node.leaf.View(tx)
	if at, found := leaf.find(key); found {
		return leaf.slots[at], true
	}
	return 0, false
}

func (t *bTree) Range(tx *stm.Tx, low, high int, visit func(key, value int) bool) {
	root := t.root.branch.View(tx)
	rangeBelow(tx, root, root.height, low, high, visit)
}

// rangeBelow is Range within one branch. It reports whether the range goes on after that branch.
func rangeBelow(tx *stm.Tx, branch *page[*bTreeNode], height int32, low, high int, visit func(key, value int) bool) bool {
	for at := branch.floor(low); at < int(branch.n); at++ {
		switch child := branch.slots[at]; {
		case int(branch.keys[at]) >= high:
			return false
		case height > 1:
			if !rangeBelow(tx, child.branch.View(tx), height-1, low, high, visit) {
				return false
			}
		default:
			leaf := child.leaf.View(tx)
			for i, _ := leaf.find(low); i < int(leaf.n); i++ {
				if key := int(leaf.keys[i]); key >= high || !visit(key, leaf.slots[i]) {
					return false
				}
			}
		}
	}
	return true
}

func (t *bTree) Add(tx *stm.Tx, key, value int) bool {
	path, node := t.descend(tx, key, make([]turn, 0, usualHeight))
	at, found := node.leaf.View(tx).find(key)
	if found {
		return false
	}
	low, right := insert(tx, asLeaf, turn{node, at}, int32(key), value)
	for i := len(path) - 1; i >= 0 && right != nil; i-- {
		low, right = insert(tx, asBranch, turn{path[i].node, path[i].at + 1}, low, right)
	}
	if right != nil { // the root has split, so its lower half moves down into a new node
		root, left := t.root.branch.Edit(tx), new(bTreeNode)
		left.branch.Init(tx, *root)
		root.height++
		root.fill([]int32{0, low}, []*bTreeNode{left, right})
	}
	return true
}

// insert adds an entry to a node. If that splits the node, it returns the entry for the new upper half.
func insert[Slot any](tx *stm.Tx, pageOf pageOf[Slot], place turn, key int32, slot Slot) (low int32, right *bTreeNode) {
	lower := pageOf(place.node).Edit(tx)
	if lower.n < fanout {
		lower.insert(place.at, key, slot)
		return 0, nil
	}
	const half = fanout / 2
	upper := page[Slot]{pageKeys: pageKeys{height: lower.height}}
	if lower.share(&upper, half); place.at <= half {
		lower.insert(place.at, key, slot)
	} else {
		upper.insert(place.at-half, key, slot)
	}
	right = new(bTreeNode)
	pageOf(right).Init(tx, upper)
	return upper.keys[0], right
}

func (t *bTree) Take(tx *stm.Tx, key int) (value int, found bool) {
	path, node := t.descend(tx, key, make([]turn, 0, usualHeight))
	at, found := node.leaf.View(tx).find(key)
	if !found {
		return 0, false
	}
	leaf := node.leaf.Edit(tx)
	value = leaf.slots[at]
	if leaf.remove(at); leaf.n >= leastFill {
		return value, true
	}
	i := len(path) - 1
	children := refill(tx, asLeaf, path[i])
	for ; i > 0 && children < leastFill; i-- {
		children = refill(tx, asBranch, path[i-1])
	}
	if children == 1 && len(path) > 1 { // only the root can have so few, and its child takes its place
		root := t.root.branch.Edit(tx)
		*root = root.slots[0].branch.Get(tx)
	}
	return value, true
}

// refill merges the child at a turn with a neighbour, or evens the two out. It returns how many children the branch then has.
func refill[Slot any](tx *stm.Tx, pageOf pageOf[Slot], parent turn) (children int32) {
	if parent.node.branch.View(tx).n == 1 {
		return 1
	}
	branch, at := parent.node.branch.Edit(tx), max(parent.at, 1)
	left, right := pageOf(branch.slots[at-1]).Edit(tx), pageOf(branch.slots[at]).Edit(tx)
	if both := left.n + right.n; both <= usualFill {
		left.share(right, both)
		branch.remove(at)
	} else {
		left.share(right, both/2)
		branch.keys[at] = right.keys[0]
	}
	return branch.n
}

func (t *bTree) CheckEach(ctx context.Context, mem *stm.Memory, each func(key, value int)) error {
	var visit func(node *bTreeNode, want bounds) error
	visit = func(node *bTreeNode, want bounds) error {
		if want.height == 0 {
			leaf, err := checkPage(ctx, mem, &node.leaf, want)
			for at := 0; err == nil && at < int(leaf.n); at++ {
				each(int(leaf.keys[at]), leaf.slots[at])
			}
			return err
		}
		branch, err := checkPage(ctx, mem, &node.branch, want)
		for at := int32(0); err == nil && at < branch.n; at++ {
			below := bounds{height: want.height - 1, least: leastFill, low: branch.keys[at], high: want.high}
			if at+1 < branch.n {
				below.high = branch.keys[at+1]
			}
			if branch.n == 1 {
				below.least = 0
			}
			err = visit(branch.slots[at], below)
		}
		return err
	}
	var height int32
	if err := inspect(ctx, mem, func(tx *stm.Tx) { height = max(t.root.branch.View(tx).height, 1) }); err != nil {
		return err
	}
	return visit(t.root, bounds{height: height, least: min(height, 2), high: noKey})
}

// bounds are what a page must satisfy at its place in the tree. Its keys are from low up to but not including high.
type bounds struct{ height, least, low, high int32 }

func checkPage[Slot any](ctx context.Context, mem *stm.Memory, v *stm.Var[page[Slot]], want bounds) (p page[Slot], _ error) {
	switch err := inspect(ctx, mem, func(tx *stm.Tx) { p = v.Get(tx) }); {
	case err != nil:
		return p, err
	case p.height != want.height:
		return p, fmt.Errorf("the node for the keys from %d has a height of %d, not %d", want.low, p.height, want.height)
	case p.n < want.least || p.n > fanout:
		return p, fmt.Errorf("the node for the keys from %d has %d entries", want.low, p.n)
	case p.height > 0 && p.keys[0] != want.low:
		return p, fmt.Errorf("the branch for the keys from %d starts at %d", want.low, p.keys[0])
	}
	last := want.low - 1
	for at, key := range p.keys {
		if used := at < int(p.n); used && (key <= last || key >= want.high) || !used && key != noKey {
			return p, fmt.Errorf("key %d is out of order", key)
		}
		last = key
	}
	return p, nil
}
