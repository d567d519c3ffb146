package sim

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

// slow has two groups, and distances that dwarf all computing. Even threads are in one group, and odd ones in the other.
const (
	slow      = "two-sockets:threads-per-core=1:near=1us:far=4us"
	near, far = time.Microsecond, 4 * time.Microsecond
)

// took runs work on one of four threads, and returns its time. Each job finds the caches as the last left them.
func (b *bench) took(thread int, work func(*stm.Thread)) (took time.Duration) {
	b.finish(4, contention.Yield, func(id int) {
		if id == thread {
			assert.NoError(b.t, b.mem.ReadOnly(b.ctx, func(*stm.Tx) error {
				began := b.Now()
				work(b.observed[id])
				took = b.Now() - began
				return nil
			}))
		}
	})
	return took
}

func TestAMissCostsByItsDistance(t *testing.T) {
	b, words := newBench(t, 4, loaded(t, slow), "tl2"), make([]stm.Word, 200)
	var fence stm.Word
	each := func(thread int, step func(*stm.Thread, *stm.Word)) float64 {
		return float64(b.took(thread, func(own *stm.Thread) {
			for i := range words {
				step(own, &words[i])
				fence.Store(own, 0) // so that no two misses overlap
			}
		})) / float64(len(words))
	}
	load, store := func(t *stm.Thread, w *stm.Word) { w.Load(t) }, func(t *stm.Thread, w *stm.Word) { w.Store(t, 1) }
	hit := float64(near) / 10
	assert.Less(t, each(0, store), hit, "nobody else has stored to them")
	assert.InEpsilon(t, float64(near), each(2, load), 0.1)
	assert.Less(t, each(2, load), hit)
	assert.InEpsilon(t, float64(near), each(0, store), 0.1, "the only other copy is near")
	assert.InEpsilon(t, float64(far), each(1, load), 0.1)
	assert.InEpsilon(t, float64(near), each(3, load), 0.1, "its group has a copy")
	assert.InEpsilon(t, float64(far), each(0, store), 0.1, "a store waits for the farthest copy")
}

func TestIndependentLoadsAndReleaseStoresOverlap(t *testing.T) {
	b, words := newBench(t, 4, loaded(t, slow), "tl2"), make([]stm.Word, 1000)
	all := func(thread int, step func(*stm.Thread, *stm.Word)) time.Duration {
		return b.took(thread, func(own *stm.Thread) {
			for i := range words {
				step(own, &words[i])
			}
		})
	}
	store, serial := func(t *stm.Thread, w *stm.Word) { w.Store(t, 1) }, far*time.Duration(len(words))
	all(0, store)
	assert.InEpsilon(t, serial, all(1, store), 0.1)
	assert.InEpsilon(t, serial/time.Duration(b.prices.overlap), all(0, func(t *stm.Thread, w *stm.Word) { w.Load(t) }), 0.35)
	assert.Less(t, all(0, func(t *stm.Thread, w *stm.Word) { w.StoreRelease(t, 1) }), far)
}

type link struct{ next stm.Var[*link] }

// The same Vars are read in the same order, and only their values differ.
func TestAMissThatTheNextAccessDependsOnCostsInFull(t *testing.T) {
	const length = 400
	read := func(linked bool) (took time.Duration) {
		b, links := newBench(t, 2, loaded(t, slow), "tl2"), make([]link, length+1)
		for writer := range 2 {
			took = b.finish(2, contention.Yield, func(thread int) {
				if thread != writer {
					return
				}
				assert.NoError(t, b.mem.Atomically(b.ctx, func(tx *stm.Tx) error {
					for i := range length {
						if next := &links[i].next; writer == 1 {
							next.View(tx)
						} else if linked {
							next.Set(tx, &links[i+1])
						} else {
							next.Set(tx, new(link))
						}
					}
					return nil
				}))
			}).Now
		}
		return took
	}
	walk := read(true)
	assert.InEpsilon(t, 2*length*far, walk, 0.1, "each link is a miss for its cell, and then one for its value")
	assert.Less(t, read(false), walk/4)
}

func TestAValueLeadsOnlyToWhatItPointsTo(t *testing.T) {
	target, other := new(link), new(link)
	cycle := []any{nil}
	cycle[0] = cycle
	for i, c := range []struct {
		value any
		want  bool
	}{
		{target, true}, {other, false}, {(*link)(nil), false}, {struct{ n, at any }{1, target}, true},
		{[]*link{other, target}, true}, {unsafe.Slice(target, 1), true}, {make([]byte, 1<<20), false}, {cycle, false},
	} {
		assert.Equal(t, c.want, leadsTo(reflect.ValueOf(c.value), uintptr(unsafe.Pointer(&target.next))), i)
	}
}

// Each commit of tl2 adds to one clock, so no number of cores commits faster than its line can move.
// Threads that only read the clock take their turns too.
func TestLoadsAndStoresQueueOnAContendedLine(t *testing.T) {
	const writers, transactions = 4, 100
	run := func(readers int) (took time.Duration) {
		b := newBench(t, writers+readers, loaded(t, "chiplets:groups=64:near=1us:far=1us"), "tl2")
		vars, writing := make([]stm.Var[int], writers+readers), writers
		return b.finish(writers+readers, contention.Yield, func(thread int) {
			for i := 0; thread < writers && i < transactions || thread >= writers && writing > 0; i++ {
				b.transact(&vars[thread], thread < writers, 0)
			}
			if thread < writers {
				writing--
			}
		}).Now
	}
	alone := run(0)
	assert.Greater(t, alone, writers*transactions*near*9/10)
	assert.Greater(t, run(12), 2*alone)
}

func TestHardwareThreadsShareACore(t *testing.T) {
	const length = 10 * time.Millisecond
	for threads, want := range map[int]float64{2: 2, 4: 2 * sharedCoreGain} {
		b, vars := newBench(t, 4, loaded(t, "two-sockets:group-cores=1"), "tl2"), make([]stm.Var[int], threads)
		result := b.finish(threads, contention.Yield, func(thread int) { b.transact(&vars[thread], false, length) })
		assert.InEpsilon(t, want, float64(threads)*float64(length)/float64(result.Now), 0.03, threads)
	}
}

func TestTheOrderFindsTheTwoEarliestCores(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, cores := range []int{1, 2, 3, 64, 100, MaxCores} {
		o, clocks := newOrder(cores), slices.Repeat([]picos{never}, cores)
		for range 1000 {
			c := core{seat: seat{number: random.IntN(cores)}, clock: picos(random.IntN(50))}
			clocks[c.number] = c.clock
			o.update(&c)
			first, second := o.earliest()
			assert.Equal(t, slices.Index(clocks, slices.Min(clocks)), first)
			assert.Equal(t, append(slices.Sorted(slices.Values(clocks)), never)[1], second)
		}
	}
}

func TestNeighbouringLocksOfATableShareALine(t *testing.T) {
	b := newBench(t, 4, loaded(t, slow), "tl2", stm.WithParams(map[string]string{"locks": "20"}))
	require.Len(t, b.arrays, 1)
	locks := b.arrays[0]
	for i, sharesFirst := range map[int]bool{1: true, 7: true, 8: false, 19: false} {
		b.took(0, func(own *stm.Thread) { locks[0].Store(own, 0) })
		took := b.took(1, func(own *stm.Thread) { locks[i].Load(own) })
		assert.Equal(t, sharesFirst, took > far/2, "lock %d", i)
	}
}
