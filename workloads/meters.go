package workloads

import (
	"runtime"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
)

// meters are the running totals of the engine, the process and the machine.
type meters struct {
	engine              stm.Stats
	cpu                 time.Duration
	allocated, gcCycles uint64
	// gcCPU is the collector's processor time, and otherCPU all other processor time, in seconds. Both are the
	// runtime's estimates, so they can be compared with each other, but not with cpu.
	gcCPU, otherCPU float64
	scheduler       system.SchedulerTimes
}

func (r *runner) readMeters() meters {
	seconds := func(class string) float64 {
		return system.ReadMetric("/cpu/classes/" + class + ":cpu-seconds").Float64()
	}
	return meters{
		engine:    r.mem.Stats(),
		cpu:       system.ProcessCPU(),
		allocated: system.ReadMetric("/gc/heap/allocs:bytes").Uint64(),
		gcCycles:  system.ReadMetric("/gc/cycles/total:gc-cycles").Uint64(),
		gcCPU:     collectorCPU(seconds("gc/total"), seconds("gc/pause"), runtime.GOMAXPROCS(0)),
		otherCPU:  seconds("user") + seconds("scavenge/total"),
		scheduler: system.ReadSchedulerTimes(),
	}
}

// collectorCPU corrects the runtime's total. The runtime charges a pause to every processor, although only one
// processor works during the pause.
func collectorCPU(total, pauses float64, processors int) float64 {
	return total - pauses + pauses/float64(processors)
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
		gcCPU:     max(m.gcCPU-before.gcCPU, 0),
		otherCPU:  m.otherCPU - before.otherCPU,
		scheduler: m.scheduler.Since(before.scheduler),
	}
}

// gcShare is the collector's share of the processor time. The runtime updates its estimates only when a cycle ends,
// so the share covers the cycles that ended in the interval.
func (m meters) gcShare() float64 {
	if m.gcCPU <= 0 {
		return 0
	}
	return m.gcCPU / (m.gcCPU + max(m.otherCPU, 0))
}

func liveHeap() uint64 { return system.ReadMetric("/gc/heap/live:bytes").Uint64() }

// collect runs the collector and returns the size of the live heap.
func collect() uint64 {
	runtime.GC()
	return liveHeap()
}
