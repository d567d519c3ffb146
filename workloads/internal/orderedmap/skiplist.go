package orderedmap

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A skipList has a Var for each link, so an update writes only the links that pass over its key.
//
//  1. The keys rise along the lowest level, which has them all.
//  2. A key's tower is as high as towerHeight says, and each level links just the towers that reach it.
//  3. No tower is higher than the list's height, which never falls.
//
// A tower's height comes from a hash of its key. A random height would not be the same in the sequential replay.
type skipList struct {
	height stm.Var[listHeight]
	head   [mostLevels]stm.Var[link]
}

// A link holds everything about the next node that never changes, so nodes need no object of their own. A search
// can then compare a key without visiting its node, which would be one more cache miss.
type link struct {
	tower      []stm.Var[link] // the node's own links, lowest first
	key, value int
}

type listHeight int

// Class is the name that --explain gives to a Var of this type.
func (link) Class() string       { return "skip list link" }
func (listHeight) Class() string { return "skip list height" }

// mostLevels is enough for mostRecords.
const mostLevels = 14

// endOfList is the last link of every level.
var endOfList = link{key: noKey}

// towerHeight lets a quarter of each level's keys reach the next level. Compared with letting half through,
// searches are equally long, and updates write fewer links.
func towerHeight(key int) int { return min(1+bits.TrailingZeros64(scramble(key))/2, mostLevels) }

func newSkipList(n int, entry entries) *skipList {
	var next [mostLevels]link
	for level := range next {
		next[level] = endOfList
	}
	height := 1
	for i := n - 1; i >= 0; i-- {
		key, value := entry(i)
		node := link{make([]stm.Var[link], towerHeight(key)), key, value}
		for level := range node.tower {
			node.tower[level], next[level] = *stm.NewVar(next[level]), node
		}
		height = max(height, len(node.tower))
	}
	s := &skipList{height: *stm.NewVar(listHeight(height))}
	for level, first := range next {
		s.head[level] = *stm.NewVar(first)
	}
	return s
}

// predecessors has, for each level, the link that leads to some key or passes over it.
type predecessors [mostLevels]*stm.Var[link]

// search returns a link to the first key that is at least key. It fills in the predecessors in before, up to the
// list's height. If before is nil, search stops at the first level that has the key.
func (s *skipList) search(tx *stm.Tx, key int, before *predecessors) *link {
	tower, level := s.head[:], int(s.height.Get(tx))-1
	for {
		at := &tower[level]
		next := at.View(tx)
		if next.key < key {
			tower = next.tower
			continue
		}
		if before != nil {
			before[level] = at
		} else if next.key == key {
			return next
		}
		if level--; level < 0 {
			return next
		}
	}
}

func (s *skipList) Get(tx *stm.Tx, key int) (value int, found bool) {
	if next := s.search(tx, key, nil); next.key == key {
		return next.value, true
	}
	return 0, false
}

func (s *skipList) Range(tx *stm.Tx, low, high int, visit func(key, value int) bool) {
	for next := s.search(tx, low, nil); next.key < high && visit(next.key, next.value); {
		next = next.tower[0].View(tx)
	}
}

func (s *skipList) Add(tx *stm.Tx, key, value int) bool {
	var before predecessors
	if s.search(tx, key, &before).key == key {
		return false
	}
	node := link{make([]stm.Var[link], towerHeight(key)), key, value}
	if before[len(node.tower)-1] == nil { // the tower is higher than the list
		s.height.Set(tx, listHeight(len(node.tower)))
	}
	for level := range node.tower {
		if before[level] == nil {
			before[level] = &s.head[level]
		}
		passing := before[level].Edit(tx)
		node.tower[level].Init(tx, *passing)
		*passing = node
	}
	return true
}

func (s *skipList) Take(tx *stm.Tx, key int) (value int, found bool) {
	var before predecessors
	next := s.search(tx, key, &before)
	if next.key != key {
		return 0, false
	}
	node := *next
	for level := range node.tower {
		before[level].Set(tx, node.tower[level].Get(tx))
	}
	return node.value, true
}

func (s *skipList) CheckEach(ctx context.Context, mem *stm.Memory, each func(key, value int)) error {
	var (
		height int
		due    [mostLevels]link // where each level goes next
	)
	pass := func(tower []stm.Var[link]) error {
		return inspect(ctx, mem, func(tx *stm.Tx) {
			height = int(s.height.Get(tx))
			for level := range tower {
				due[level] = tower[level].Get(tx)
			}
		})
	}
	if err := pass(s.head[:]); err != nil {
		return err
	}
	for last := -1; due[0].key != noKey; {
		node := due[0]
		switch levels := len(node.tower); {
		case node.key <= last:
			return fmt.Errorf("key %d is out of order", node.key)
		case levels != towerHeight(node.key) || levels > height:
			return fmt.Errorf("key %d has %d levels, where it needs %d and the list has %d", node.key, levels, towerHeight(node.key), height)
		}
		for level, l := range due[:len(node.tower)] {
			if l.key != node.key || l.value != node.value || len(l.tower) != len(node.tower) || &l.tower[0] != &node.tower[0] {
				return fmt.Errorf("level %d does not lead to key %d", level, node.key)
			}
		}
		if err := pass(node.tower); err != nil {
			return err
		}
		each(node.key, node.value)
		last = node.key
	}
	for level, l := range due {
		if l.key != noKey {
			return fmt.Errorf("level %d leads to key %d, which the lowest level lacks", level, l.key)
		}
	}
	return nil
}
