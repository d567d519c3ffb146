package workloads

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// An idle client does nothing, which leaves the harness's own cost.
type idle struct{}

func (idle) Do(_ context.Context, _ int, _ int64, report *stm.Report) (Result, error) {
	report.Attempts = 1
	return Result{}, nil
}

// idleInterval returns an interval of ops operations on the given number of idle threads.
func idleInterval(t testing.TB, c Config, ops int) *interval {
	r, err := newRunner(c, Options{})
	require.NoError(t, err)
	for range r.config.Threads {
		r.clients = append(r.clients, idle{})
	}
	iv := r.newInterval(intervalPlan{fixed: true, ops: int64(ops)})
	iv.origin = iv.clock()
	return iv
}

func BenchmarkHarness(b *testing.B) {
	for name, c := range map[string]Config{"oo7": {}, "oo7-short": {Params: params{"traversals": "off"}}, "micro": {Benchmark: Hash}, "micro-replay": {Benchmark: Hash, SeqReplay: true}} {
		b.Run(name, func(b *testing.B) {
			iv := idleInterval(b, c, b.N)
			b.ReportAllocs()
			b.ResetTimer()
			require.Nil(b, iv.workers[0].run(b.Context(), iv))
		})
	}
}

func TestWorkerLoopAllocatesNothing(t *testing.T) {
	iv := idleInterval(t, Config{}, 1)
	require.Zero(t, testing.AllocsPerRun(20, func() {
		iv.dealer.left.Store(1000)
		iv.workers[0].run(t.Context(), iv)
	}))
	require.EqualValues(t, 21*1000, iv.workers[0].succeeded.Load())
}

func TestHistogramsDoNotGrowWithThreads(t *testing.T) {
	for _, ops := range []int{1, 3, 45} {
		size := 0
		sets := newHistogramSets(ops, MaxThreads)
		for i := range sets {
			size += len(sets[i].byOp) * sets[i].byOp[0].ByteSize()
		}
		require.Less(t, size, 2_500_000)
	}
}

func TestLatencyPercentiles(t *testing.T) {
	iv := idleInterval(t, Config{Benchmark: Hash, Threads: 2}, 1)
	for i := range 1000 {
		iv.workers[i%2].finished(opInsert, Result{}, 0, time.Duration(i+1)*time.Microsecond, false)
	}
	iv.workers[0].finished(opRemove, Result{Failed: true}, 0, time.Hour, false)
	m, f := iv.sum(iv.now(), true)
	require.Nil(t, f)
	insert, update := m.operations[opInsert], m.categories[1]
	require.InEpsilon(t, 500_000, insert.P50NS, 0.01)
	require.InEpsilon(t, 990_000, insert.P99NS, 0.01)
	require.EqualValues(t, 1_000_000, insert.MaxNS)
	require.Equal(t, []record.Bucket{{UpToNS: 1023, Count: 1}, {UpToNS: 2047, Count: 1}, {UpToNS: 4095, Count: 2}, {UpToNS: 8191, Count: 4}}, insert.Histogram[:4])
	require.Equal(t, record.Counts{Succeeded: 1000, Failed: 1}, update.Counts)
	require.EqualValues(t, time.Hour, update.MaxNS)
	require.Len(t, m.operations[opRemove].Histogram, 1, "a latency past the histogram's range still counts")
}
