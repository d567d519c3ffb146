package orderedmap

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

func open(t *testing.T, engine string, options ...stm.Option) *stm.Memory {
	mem, err := stm.Open(engine, options...)
	require.NoError(t, err)
	return mem
}

func atomically(t *testing.T, mem *stm.Memory, body func(*stm.Tx)) {
	if err := mem.Atomically(t.Context(), func(tx *stm.Tx) error { body(tx); return nil }); err != nil {
		t.Fatal(err)
	}
}

func evenKeys(i int) (key, value int) { return 2 * i, i }

// A modelled index does each operation on a Go map too, and fails the test if the two differ.
type modelled struct {
	*testing.T
	mem   *stm.Memory
	index index
	model map[int]int
}

func newModelled(t *testing.T, engine, structure string, n int) modelled {
	m := modelled{t, open(t, engine), indexes[structure](n, evenKeys), map[int]int{}}
	for i := range n {
		m.model[2*i] = i
	}
	return m
}

// toggle looks a key up, and then tries both to add it and to take it, so that just one of the two changes the index.
func (m modelled) toggle(key, value int) {
	want, there := m.model[key]
	atomically(m.T, m.mem, func(tx *stm.Tx) {
		if got, found := m.index.Get(tx, key); got != want || found != there {
			m.Fatalf("Get(%d) = %d, %v, want %d, %v", key, got, found, want, there)
		}
		if there && m.index.Add(tx, key, value) {
			m.Fatalf("key %d was added twice", key)
		}
		if got, found := m.index.Take(tx, key); got != want || found != there {
			m.Fatalf("Take(%d) = %d, %v, want %d, %v", key, got, found, want, there)
		}
		if !there && !m.index.Add(tx, key, value) {
			m.Fatalf("key %d was not added", key)
		}
	})
	if delete(m.model, key); !there {
		m.model[key] = value
	}
}

// compare checks the invariants, the contents, and one range that may be cut short.
func (m modelled) compare(low, high, most int) {
	var want, got, wantRange, gotRange []int
	for _, key := range slices.Sorted(maps.Keys(m.model)) {
		if want = append(want, key, m.model[key]); key >= low && key < high && len(wantRange) < 2*most {
			wantRange = append(wantRange, key, m.model[key])
		}
	}
	require.NoError(m, m.index.CheckEach(m.Context(), m.mem, func(key, value int) { got = append(got, key, value) }))
	require.True(m, slices.Equal(want, got), "the contents differ")
	atomically(m.T, m.mem, func(tx *stm.Tx) {
		m.index.Range(tx, low, high, func(key, value int) bool {
			gotRange = append(gotRange, key, value)
			return len(gotRange) < 2*most
		})
	})
	require.Equal(m, wantRange, gotRange, "up to %d keys from %d to %d", most, low, high)
}

// The index grows until a B+tree has two levels of branches, is emptied, and starts again.
func TestEachIndexAgreesWithAGoMap(t *testing.T) {
	const keys = 2400
	for structure := range indexes {
		for seed, engine := range []string{"none", "tl2"} {
			t.Run(structure+"/"+engine, func(t *testing.T) {
				m, random := newModelled(t, engine, structure, seed*keys/2), rand.New(rand.NewPCG(uint64(seed), 0))
				toggleAll := func(some []int) {
					for i, key := range some {
						if m.toggle(key, random.Int()); i%400 == 0 || i == len(some)-1 {
							low := random.IntN(keys)
							m.compare(low, low+random.IntN(keys/2), 1+random.IntN(keys/4))
						}
					}
				}
				toggleAll(random.Perm(keys))
				toggleAll(slices.DeleteFunc(random.Perm(keys), func(key int) bool { _, there := m.model[key]; return !there }))
				require.Empty(t, m.model)
				toggleAll([]int{noKey - 1, 0, 1})
				m.compare(0, noKey, 4)
			})
		}
	}
}

func TestEachIndexIsSoundAsBuilt(t *testing.T) {
	for structure := range indexes {
		for _, n := range []int{0, 1, 2, usualFill, usualFill + 1, usualFill * usualFill, usualFill*usualFill + 1} {
			newModelled(t, "none", structure, n).compare(1, noKey, n+1)
		}
	}
}

func TestASearchReadsFewVarsAndAnUpdateWritesFewer(t *testing.T) {
	const keys, searches = 10_000, 200
	for structure, mostReads := range map[string]int{"btree": 3, "skiplist": 30} {
		reads, writes := 0, 0
		mem := open(t, "tl2", stm.WithObserver(func(*stm.Thread) stm.Observer {
			return stm.Observer{Read: func(stm.Access) { reads++ }, Write: func(stm.Access) { writes++ }}
		}))
		x := indexes[structure](keys, evenKeys)
		for key := 1; key < 2*keys; key += 2 * keys / searches {
			atomically(t, mem, func(tx *stm.Tx) { x.Get(tx, key) })
		}
		assert.LessOrEqual(t, reads, mostReads*searches, structure)
		for key := 1; key < 2*keys; key += 2 * keys / searches {
			atomically(t, mem, func(tx *stm.Tx) { x.Add(tx, key, 0) })
		}
		assert.InDelta(t, 1.25*searches, writes, 0.25*searches, structure)
	}
}

func assertDamageIsFound[Index index](t *testing.T, build func(int, entries) Index, damages map[string]func(*stm.Tx, Index)) {
	for want, damage := range damages {
		mem, x := open(t, "none"), build(100, evenKeys)
		atomically(t, mem, func(tx *stm.Tx) { damage(tx, x) })
		assert.ErrorContains(t, x.CheckEach(t.Context(), mem, func(int, int) {}), want)
	}
}

// This tree has five leaves of 20 keys.
func TestDamageToABTreeIsFound(t *testing.T) {
	leaf := func(tx *stm.Tx, b *bTree, at int) *page[int] { return b.root.branch.View(tx).slots[at].leaf.Edit(tx) }
	assertDamageIsFound(t, newBTree, map[string]func(*stm.Tx, *bTree){
		"key 1 is out of order":   func(tx *stm.Tx, b *bTree) { leaf(tx, b, 0).keys[5] = 1 },
		"key 39 is out of order":  func(tx *stm.Tx, b *bTree) { leaf(tx, b, 1).keys[0] = 39 },
		"key 41 is out of order":  func(tx *stm.Tx, b *bTree) { leaf(tx, b, 0).keys[19] = 41 },
		"key 198 is out of order": func(tx *stm.Tx, b *bTree) { leaf(tx, b, 4).n-- },
		"from 40 has 7 entries":   func(tx *stm.Tx, b *bTree) { p := leaf(tx, b, 1); p.fill(p.keys[:7], p.slots[:7]) },
		"a height of 0, not 1":    func(tx *stm.Tx, b *bTree) { b.root.branch.Edit(tx).height++ },
		"from 0 starts at 1":      func(tx *stm.Tx, b *bTree) { b.root.branch.Edit(tx).keys[0] = 1 },
	})
}

func TestDamageToASkipListIsFound(t *testing.T) {
	skip := func(tx *stm.Tx, s *skipList, level int) {
		s.head[level].Set(tx, s.head[level].Get(tx).tower[level].Get(tx))
	}
	assertDamageIsFound(t, newSkipList, map[string]func(*stm.Tx, *skipList){
		"level 1 does not lead to key": func(tx *stm.Tx, s *skipList) { skip(tx, s, 1) },
		"and the list has 1":           func(tx *stm.Tx, s *skipList) { s.height.Set(tx, 1) },
		"which the lowest level lacks": func(tx *stm.Tx, s *skipList) { s.head[0].Set(tx, endOfList) },
		"key 0 is out of order":        func(tx *stm.Tx, s *skipList) { s.search(tx, 10, nil).tower[0].Set(tx, s.head[0].Get(tx)) },
	})
}
