package intset

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/lock"
	_ "github.com/stmbench7-go/stmbench7/stm/tl2"
)

func update(t require.TestingT, mem *stm.Memory, body func(*stm.Tx)) {
	require.NoError(t, mem.Atomically(context.Background(), func(tx *stm.Tx) error { body(tx); return nil }))
}

func emptyTree() Set { return new(Tree) }

func TestSetsAgreeWithAMap(t *testing.T) {
	for name, newSet := range map[string]func() Set{"list": NewList, "hash": func() Set { return NewHash(7) }, "tree": emptyTree} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			// One engine writes in place and the other to copies.
			mem, err := stm.Open(rapid.SampledFrom([]string{"none", "tl2"}).Draw(t, "engine"))
			require.NoError(t, err)
			set, model := newSet(), map[int]bool{}
			for _, step := range rapid.SliceOfN(rapid.IntRange(0, 127), 150, 150).Draw(t, "steps") {
				key, insert := step/2, step%2 == 0
				update(t, mem, func(tx *stm.Tx) {
					require.Equal(t, model[key], set.Contains(tx, key))
					if insert {
						require.Equal(t, !model[key], set.Insert(tx, key))
						model[key] = true
					} else {
						require.Equal(t, model[key], set.Remove(tx, key))
						delete(model, key)
					}
				})
			}
			keys, err := set.Check(context.Background(), mem)
			require.NoError(t, err)
			require.ElementsMatch(t, slices.Collect(maps.Keys(model)), keys)
		}))
	}
}

func TestTreeStaysBalancedAfterEveryStep(t *testing.T) {
	mem, err := stm.Open("none")
	require.NoError(t, err)
	set := emptyTree()
	for step, random := 0, uint32(1); step < 5000; step++ {
		random = random*1664525 + 1013904223
		update(t, mem, func(tx *stm.Tx) {
			if key := int(random >> 25); !set.Insert(tx, key) {
				set.Remove(tx, key)
			}
		})
		_, err := set.Check(t.Context(), mem)
		require.NoError(t, err, "step %d", step)
	}
}

func TestCheckFindsDamage(t *testing.T) {
	head := func(s Set, bucket int) *stm.Var[*link] { return &s.(*chains).heads[bucket] }
	root := func(tx *stm.Tx, s Set) *node[int] { return s.(*Tree).head.child(tx, left) }
	for _, c := range []struct {
		want   string
		set    Set
		damage func(*stm.Tx, Set)
	}{
		{"key 0 follows key 0", NewList(), func(tx *stm.Tx, s Set) { head(s, 0).Get(tx).next.Set(tx, head(s, 0).Get(tx)) }},
		{"key 1 is in bucket 0", NewHash(2), func(tx *stm.Tx, s Set) { head(s, 0).Set(tx, head(s, 1).Get(tx)) }},
		{"out of order", emptyTree(), func(tx *stm.Tx, s Set) { edge[int]{root(tx, s), left}.attach(tx, root(tx, s)) }},
		{"is red", emptyTree(), func(tx *stm.Tx, s Set) { root(tx, s).paint(tx, red) }},
		{"black heights", emptyTree(), func(tx *stm.Tx, s Set) { edge[int]{root(tx, s), left}.attach(tx, nil) }},
		{"above the root", emptyTree(), func(tx *stm.Tx, s Set) { s.(*Tree).head.paint(tx, red) }},
	} {
		t.Run(c.want, func(t *testing.T) {
			mem, err := stm.Open("none")
			require.NoError(t, err)
			update(t, mem, func(tx *stm.Tx) {
				for key := range 16 {
					c.set.Insert(tx, key)
				}
				c.damage(tx, c.set)
			})
			_, err = c.set.Check(t.Context(), mem)
			require.ErrorContains(t, err, c.want)
		})
	}
}

func TestALoadedTreeIsBalancedAndHasItsEntries(t *testing.T) {
	for n := range 70 {
		mem, err := stm.Open("tl2")
		require.NoError(t, err)
		tree := NewTree(n, func(i int) (int, int) { return 3 * i, -i })
		keys, err := tree.Check(t.Context(), mem)
		require.NoError(t, err)
		require.Len(t, keys, n)
		update(t, mem, func(tx *stm.Tx) {
			for low := -1; low < 3*n+2; low += 2 {
				var got []int
				tree.Range(tx, low, low+10, func(key, value int) bool {
					require.Equal(t, -key/3, value)
					got = append(got, key)
					return true
				})
				require.ElementsMatch(t, slices.DeleteFunc(slices.Clone(keys), func(key int) bool { return key < low || key >= low+10 }), got)
				require.True(t, slices.IsSorted(got))
			}
			for i := range n {
				value, found := tree.Take(tx, 3*i)
				require.True(t, found)
				require.Equal(t, -i, value)
			}
		})
	}
}

func TestNoOperationFollowsACycleForEver(t *testing.T) {
	mem, err := stm.Open("tl2")
	require.NoError(t, err)
	tree := NewTree(3, func(i int) (int, int) { return 10 * i, 0 })
	update(t, mem, func(tx *stm.Tx) {
		last := tree.head.child(tx, left).child(tx, right)
		edge[int]{last, left}.attach(tx, last)
		for _, walk := range []func(){
			func() { tree.Get(tx, 15) }, func() { tree.Insert(tx, 15) }, func() { tree.Remove(tx, 10) },
			func() { tree.Range(tx, 0, 99, func(int, int) bool { return true }) },
		} {
			require.PanicsWithValue(t, "a way down the tree is longer than any can be", walk)
		}
	})
	require.Equal(t, "a way down the tree is longer than any can be", tree.Damage())
}

func TestGrowGivesTheShapeThatInsertionsGive(t *testing.T) {
	mem, err := stm.Open("tl2")
	require.NoError(t, err)
	keys := rand.New(rand.NewPCG(1, 2)).Perm(300)
	grown, err := Grow(t.Context(), mem, keys, func(key int) int { return -key })
	require.NoError(t, err)
	update(t, mem, func(tx *stm.Tx) {
		var inserted Tree
		for _, key := range keys {
			inserted.Add(tx, key, -key)
		}
		var describe func(n *node[int]) string
		describe = func(n *node[int]) string {
			if n == nil {
				return "."
			}
			return fmt.Sprintf("(%d %d %t %s %s)", n.key, n.value, n.isRed(tx), describe(n.child(tx, left)), describe(n.child(tx, right)))
		}
		require.Equal(t, describe(&inserted.head), describe(&grown.head))
	})
}
