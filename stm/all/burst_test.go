package all_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// burst has n transactions running at once. Each reads all of shared, and every other
// one writes Vars of its own.
func burst(t testing.TB, mem *stm.Memory, n int, shared []stm.Var[int], writes int) {
	var inside, done sync.WaitGroup
	inside.Add(n)
	for g := range n {
		done.Go(func() {
			arrive := sync.OnceFunc(inside.Done)
			run, own := mem.ReadOnly, []stm.Var[int](nil)
			if g%2 == 0 && !mem.Traits().NoRollback {
				run, own = mem.Atomically, make([]stm.Var[int], writes)
			}
			assert.NoError(t, run(context.Background(), func(tx *stm.Tx) error {
				for i := range shared {
					shared[i].Get(tx)
				}
				arrive()
				inside.Wait() // before the writes, after which an engine may let nobody else in
				for i := range own {
					*own[i].Edit(tx)++
				}
				return nil
			}))
		})
	}
	done.Wait()
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the second empties sync.Pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func linear(traits stm.Traits) bool { return !traits.SingleThreaded && !traits.Quadratic }

func TestABurstLeavesLittleMemoryAndFewActiveThreads(t *testing.T) {
	const threads = 100
	forEach(t, variants(), linear, func(t *testing.T, v variant) {
		var last atomic.Pointer[stm.Thread]
		mem := v.open(t, stm.WithObserver(func(thread *stm.Thread) stm.Observer {
			return stm.Observer{Begin: func(bool) { last.Store(thread) }}
		}))
		shared, writes := make([]stm.Var[int], 1000), 100
		if v.engine == "anacrolix" {
			writes = 1 // the library starts a goroutine for each write, and Go keeps their descriptors
		}
		most := 4000 * (threads + threads/4) // threads are made a quarter more at a time
		if v.engine == "dstm2" {
			most += 32 * threads * len(shared) // each Var keeps the room that its readers took
		}
		burst(t, mem, 1, shared, writes)
		before := liveHeap()
		burst(t, mem, threads, shared, writes)
		assert.Less(t, liveHeap()-before, int64(most))

		for range 16 * threads { // the race detector makes a goroutine change threads often
			increment(t, mem, &shared[0])
		}
		require.LessOrEqual(t, len(last.Load().ActiveIDs()), 4)
		assert.Less(t, last.Load().ID(), 12)
		burst(t, mem, threads, shared[:1], 1) // the retired ones come back
	})
}

// BenchmarkBurst reports what 2,000 transactions at once leave behind.
func BenchmarkBurst(b *testing.B) {
	const threads, commits = 2000, 20_000
	for _, v := range variants() {
		if v.validation != "" || !linear(v.open(b).Traits()) {
			continue
		}
		b.Run(v.String(), func(b *testing.B) {
			mems, shared := [2]*stm.Memory{v.open(b), v.open(b)}, [2][]stm.Var[int]{}
			for i, mem := range mems {
				shared[i] = make([]stm.Var[int], 4000)
				burst(b, mem, 1, shared[i], 1000)
			}
			before := liveHeap()
			burst(b, mems[1], threads, shared[1], 1000)
			kept := liveHeap() - before
			var took [2]float64
			for b.Loop() {
				for i, mem := range mems {
					began := b.Elapsed()
					for range commits {
						_ = mem.Atomically(context.Background(), func(tx *stm.Tx) error { shared[i][1].Set(tx, shared[i][0].Get(tx)); return nil })
					}
					took[i] += float64(b.Elapsed() - began)
				}
			}
			b.ReportMetric(float64(kept)/threads, "B/thread")
			b.ReportMetric(took[1]/took[0], "after/before")
		})
	}
}
