package oo7

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// heap returns the live heap, and the part of it that the collector scans, in MB.
func heap() (live, scanned float64) {
	runtime.GC()
	runtime.GC() // the second empties the sync.Pools
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()) / 1e6, float64(samples[1].Value.Uint64()) / 1e6
}

func BenchmarkBuild(b *testing.B) {
	for _, size := range []Size{Default, Large} {
		for _, engine := range stm.Engines() {
			b.Run(string(size)+"/"+engine.Name, func(b *testing.B) {
				liveBefore, scannedBefore := heap()
				var s *Structure
				for b.Loop() {
					s = build(b, engine.Name, size, Steady)
				}
				live, scanned := heap()
				b.ReportMetric(live-liveBefore, "live-MB")
				b.ReportMetric(scanned-scannedBefore, "scanned-MB")
				runtime.KeepAlive(s)
			})
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	s := build(b, "multiversion", Default, Steady)
	for b.Loop() {
		require.NoError(b, s.Check(b.Context()))
	}
}

func BenchmarkState(b *testing.B) {
	s := build(b, "multiversion", Default, Steady)
	for b.Loop() {
		stateOf(b, s)
	}
}

// BenchmarkOperation times each operation on one thread at the default size. A modification on
// its own would soon do nothing but fail, so each is timed together with its opposite.
func BenchmarkOperation(b *testing.B) {
	for _, engine := range stm.Engines() {
		b.Run(engine.Name, func(b *testing.B) {
			w := build(b, engine.Name, Default, Steady).NewWorker()
			for op := range SM1 {
				b.Run(op.String(), func(b *testing.B) { benchmark(b, w, op) })
			}
			for op := SM1; op < SM8; op += 2 {
				b.Run(op.String()+"_"+(op+1).String(), func(b *testing.B) { benchmark(b, w, op, op+1) })
			}
		})
	}
}

func benchmark(b *testing.B, w *Worker, ops ...Operation) {
	b.ReportAllocs()
	ctx, n := b.Context(), 0
	for b.Loop() {
		for _, op := range ops {
			n++
			if _, err := w.Do(ctx, op, mixed(n), nil); err != nil {
				b.Fatal(err)
			}
		}
	}
}
