package all_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// The ways to declare Clone.
type (
	pointerDoc struct{ n []int }
	valueDoc   struct{ n []int }
	counted    interface{ count() *int }
	cloneable  interface {
		counted
		Clone() cloneable
	}
	hiddenDoc struct{ n []int }
)

func (d *pointerDoc) Clone() *pointerDoc { return &pointerDoc{slices.Clone(d.n)} }
func (d valueDoc) Clone() valueDoc       { return valueDoc{slices.Clone(d.n)} }
func (d *hiddenDoc) Clone() cloneable    { return &hiddenDoc{slices.Clone(d.n)} }
func (d pointerDoc) count() *int         { return &d.n[0] }
func (d valueDoc) count() *int           { return &d.n[0] }
func (d *hiddenDoc) count() *int         { return &d.n[0] }

func TestCloneIsCalledHoweverItIsDeclared(t *testing.T) {
	forEach(t, variants(), always, func(t *testing.T, v variant) {
		isCloned(t, v, &pointerDoc{[]int{0}})
		isCloned(t, v, pointerDoc{[]int{0}})
		isCloned(t, v, &valueDoc{[]int{0}})
		isCloned[cloneable](t, v, &hiddenDoc{[]int{0}})
		isCloned[counted](t, v, &pointerDoc{[]int{0}})

		mem, none, absent := v.open(t), new(stm.Var[*pointerDoc]), stm.NewVar[cloneable](nil)
		require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			assert.Nil(t, *none.Edit(tx))
			assert.Nil(t, *absent.Edit(tx))
			return nil
		}))
	})
}

func isCloned[T counted](t *testing.T, v variant, doc T) {
	mem, x, y := v.open(t), stm.NewVar(doc), new(stm.Var[T])
	add := func(outcome error) {
		assert.Equal(t, outcome, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			y.Set(tx, x.Get(tx))
			*(*x.Edit(tx)).count()++
			return outcome
		}))
	}
	add(nil)
	if !mem.Traits().NoRollback {
		add(errBody)
	}
	assert.Equal(t, [3]int{0, 1, 0}, [3]int{*doc.count(), *get(t, mem, x).count(), *get(t, mem, y).count()}, "%T", doc)

	mem, x = v.open(t, stm.WithChecks()), stm.NewVar(doc)
	assert.Contains(t, panicOf(func() {
		_ = mem.Atomically(t.Context(), func(tx *stm.Tx) error { *x.Get(tx).count()++; return nil })
	}), "shared version", "%T", doc)
}

func panicOf(do func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	do()
	return ""
}

// copyOf copies a Var where vet does not see it.
func copyOf[T any](v *T) *T { return new(*v) }

func TestCopiesOfAVar(t *testing.T) {
	forEach(t, variants(), always, func(t *testing.T, v variant) {
		for _, opts := range [][]stm.Option{nil, {stm.WithChecks()}} {
			mem, a := v.open(t, opts...), stm.NewVar(1)
			b, c := copyOf(a), copyOf(a)
			increment(t, mem, a, b, b)
			assert.Equal(t, [3]int{2, 3, 1}, [3]int{get(t, mem, a), get(t, mem, b), get(t, mem, c)})
			assert.Contains(t, panicOf(func() { increment(t, mem, copyOf(a)) }), "Var copied after its first use")
			assert.Contains(t, panicOf(func() { get(t, mem, copyOf(a)) }), "Var copied after its first use")
			assert.Equal(t, 2, get(t, mem, a))
		}
	})
}

func TestRacingFirstUsesAgreeOnNewVarsValue(t *testing.T) {
	forEach(t, variants(), concurrent, func(t *testing.T, v variant) {
		mem, vars := v.open(t), make([]*stm.Var[list], 300)
		for i := range vars {
			vars[i] = stm.NewVar(list{[]int{i}})
		}
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for _, x := range vars {
					get(t, mem, x)
					assert.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error { x.Edit(tx).items[0]++; return nil }))
				}
			})
		}
		wg.Wait()
		for i, x := range vars {
			require.Equal(t, []int{i + 4}, get(t, mem, x).items)
		}
	})
}

func TestANestedTransactionPanicsBeforeItRuns(t *testing.T) {
	modes := [][]stm.Option{nil, {stm.WithChecks()}, {stm.WithThreadIDs(func() int { return 0 })}}
	forEach(t, variants(), always, func(t *testing.T, v variant) {
		for _, opts := range modes {
			mem := v.open(t, opts...)
			kinds := []func(context.Context, func(*stm.Tx) error, ...stm.TxOption) error{mem.Atomically, mem.ReadOnly}
			for _, outer := range kinds {
				for _, inner := range kinds {
					assert.Contains(t, panicOf(func() {
						_ = outer(t.Context(), func(*stm.Tx) error {
							return inner(t.Context(), func(*stm.Tx) error { panic("the inner body ran") })
						})
					}), "stm: nested transaction")
				}
			}
			assert.Zero(t, mem.Stats().Commits)
			increment(t, mem, new(stm.Var[int])) // the goroutine is free again
		}
	})
}

// Goroutines that yield between their transactions keep taking over each other's threads.
func TestNestingIsToldApartWhileThreadsChangeHands(t *testing.T) {
	mem := variant{engine: "tl2"}.open(t)
	var wg sync.WaitGroup
	for g := range 32 {
		wg.Go(func() {
			for i := range 300 {
				assert.NoError(t, mem.ReadOnly(t.Context(), func(*stm.Tx) error {
					if (g+i)%16 == 0 {
						runtime.Gosched()
					}
					assert.Contains(t, panicOf(func() { get(t, mem, new(stm.Var[int])) }), "stm: nested transaction")
					return nil
				}))
				runtime.Gosched()
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 32*300, mem.Stats().Commits)
}

func TestABodyMayUseAnotherMemoryOrGoroutine(t *testing.T) {
	v := variant{engine: "tl2"}
	outer, other := v.open(t), v.open(t)
	var x, y stm.Var[int]
	interrupt(t, outer, nothing, func() {
		increment(t, other, &x)
		var wg sync.WaitGroup
		wg.Go(func() { increment(t, outer, &y) })
		wg.Wait()
	}, nothing)
	assert.Equal(t, 2, get(t, other, &x)+get(t, outer, &y))
}

type brittle struct{ fails *bool }

func (b brittle) Clone() brittle {
	if *b.fails {
		panic("out of room")
	}
	return b
}

func TestAWriteCanBeRepeatedAfterItsClonePanicked(t *testing.T) {
	forEach(t, variants(), func(traits stm.Traits) bool { return !traits.InPlace }, func(t *testing.T, v variant) {
		fails := false
		mem, x := v.open(t), stm.NewVar(brittle{&fails})
		interrupt(t, mem, func(tx *stm.Tx) { x.Get(tx) }, func() {}, func(tx *stm.Tx) {
			fails = true
			assert.Panics(t, func() { x.Edit(tx) })
			fails = false
			assert.Equal(t, &brittle{&fails}, x.Edit(tx))
		})
	})
}
