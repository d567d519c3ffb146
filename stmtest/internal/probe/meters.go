package probe

import "runtime"

// Collect runs the collector until pools and weak caches are empty too.
func Collect() {
	for range 3 {
		runtime.GC()
	}
}

// LiveHeap returns the bytes that the process can still reach.
func LiveHeap() int64 {
	Collect()
	return int64(memStats().HeapAlloc)
}

// Allocated returns the bytes that the process has ever allocated.
func Allocated() int64 { return int64(memStats().TotalAlloc) }

func memStats() (s runtime.MemStats) {
	runtime.ReadMemStats(&s)
	return s
}
