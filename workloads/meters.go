package workloads

import (
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// meters are the running totals of the engine, the process and the machine.
type meters struct {
	engine              stm.Stats
	cpu                 time.Duration
	allocated, gcCycles uint64
	// These two are the runtime's estimates, in seconds: of the collector's processor
	// time, and of all other. They can be compared with each other, but not with cpu.
	gcCPU, otherCPU float64
	scheduler       schedulerTimes
}

func (r *runner) readMeters() meters {
	return meters{
		engine:    r.mem.Stats(),
		cpu:       processCPU(),
		allocated: readMetric("/gc/heap/allocs:bytes").Uint64(),
		gcCycles:  readMetric("/gc/cycles/total:gc-cycles").Uint64(),
		gcCPU:     readMetric("/cpu/classes/gc/total:cpu-seconds").Float64(),
		otherCPU:  readMetric("/cpu/classes/user:cpu-seconds").Float64() + readMetric("/cpu/classes/scavenge/total:cpu-seconds").Float64(),
		scheduler: readSchedulerTimes(),
	}
}

func (m meters) since(before meters) meters {
	aborts := map[stm.Cause]uint64{}
	for cause, n := range m.engine.Aborts {
		aborts[cause] = n - before.engine.Aborts[cause]
	}
	return meters{
		engine:    stm.Stats{Commits: m.engine.Commits - before.engine.Commits, Aborts: aborts},
		cpu:       m.cpu - before.cpu,
		allocated: m.allocated - before.allocated,
		gcCycles:  m.gcCycles - before.gcCycles,
		gcCPU:     m.gcCPU - before.gcCPU,
		otherCPU:  m.otherCPU - before.otherCPU,
		scheduler: m.scheduler.since(before.scheduler),
	}
}

// gcShare covers the cycles that ended, since only then does the runtime update its estimates.
func (m meters) gcShare() float64 {
	if m.gcCPU <= 0 {
		return 0
	}
	return m.gcCPU / (m.gcCPU + max(m.otherCPU, 0))
}

// readMetric does not stop the world, as runtime.ReadMemStats would.
func readMetric(name string) metrics.Value {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value
}

func liveHeap() uint64 { return readMetric("/gc/heap/live:bytes").Uint64() }

// collect runs the collector and returns what it left.
func collect() uint64 {
	runtime.GC()
	return liveHeap()
}
