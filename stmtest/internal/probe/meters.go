package probe

import (
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
)

// LiveHeap returns the bytes that the process can still reach.
func LiveHeap() int64 {
	for range 3 { // until pools and weak caches are empty too
		runtime.GC()
	}
	return int64(memStats().HeapAlloc)
}

// HeapAtRest reports whether next to nothing is allocated while the caller sleeps. Only then can a change in
// the heap be put down to the caller's own work.
func HeapAtRest() bool {
	const ticks, little = 5, 16 << 10
	owntime.Asleep() // whose first call, which the watchdog might make, allocates
	before := Allocated()
	time.Sleep(ticks * Tick)
	return Allocated()-before < little
}

// Allocated returns the bytes that the process has ever allocated.
func Allocated() int64 { return int64(memStats().TotalAlloc) }

// GoroutinesStarted returns how many goroutines the process has ever started.
func GoroutinesStarted() int64 {
	s := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(s)
	return int64(s[0].Value.Uint64())
}

func memStats() (s runtime.MemStats) {
	runtime.ReadMemStats(&s)
	return s
}
