package system

import (
	"time"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A run is disturbed if the machine kept it from running. Little CPU time is no
// evidence of that, since an engine may sleep or queue for a lock. There are two kinds of evidence:
//
//  1. The whole process stood still: a timer fired late, and no thread ran meanwhile.
//  2. Its threads were ready to run, while the processors worked for someone else.
const (
	// DisturbedShare is the share of its time that a run must lose to count as disturbed.
	DisturbedShare = 0.15
	// LeastLoss is the shortest loss that counts. The kernel reports in steps of 10 ms.
	LeastLoss = 25 * time.Millisecond
)

const (
	// BeatEvery is the period of a [Heartbeat].
	BeatEvery = 10 * time.Millisecond
	// beatSlack is how late a timer may fire on a machine that is merely idle.
	beatSlack = 10 * time.Millisecond
)

// A Heartbeat notices when the process is suspended. Its owner calls Beat every
// BeatEvery, from a goroutine that runs no transaction.
type Heartbeat struct {
	began, last time.Time
	cpu         time.Duration // the process's CPU time at the last beat
	Suspended   time.Duration // so far
}

// NewHeartbeat returns a Heartbeat that begins now.
func NewHeartbeat() *Heartbeat {
	now := time.Now()
	return &Heartbeat{began: now, last: now, cpu: ProcessCPU()}
}

// Beat adds any suspension since the last beat.
func (h *Heartbeat) Beat() { h.beatAt(time.Now(), ProcessCPU()) }

// beatAt does not count a gap that the process spent running: with many more
// goroutines than processors, a beat has to wait its turn.
func (h *Heartbeat) beatAt(now time.Time, cpu time.Duration) {
	if still := now.Sub(h.last) - max(BeatEvery, cpu-h.cpu); still > beatSlack {
		h.Suspended += still
	}
	h.last, h.cpu = now, cpu
}

// Awake is the time up to the last beat in which the process was not suspended.
// Every time limit that blames an engine uses this time, so that a suspension cannot cause a timeout.
func (h *Heartbeat) Awake() time.Duration { return h.last.Sub(h.began) - h.Suspended }

// SchedulerTimes are the kernel's running totals. They are empty on systems other than Linux.
type SchedulerTimes struct {
	// waited is how long this process's threads were ready, but not on a processor.
	waited time.Duration
	// processors has the times of each processor that the process may use, by its number.
	processors map[int]processorTimes
}

// processorTimes say how long a processor ran any process, had none to run, and
// was held back by a hypervisor.
type processorTimes struct{ busy, idle, stolen time.Duration }

// Since returns how far the totals have moved.
func (s SchedulerTimes) Since(before SchedulerTimes) SchedulerTimes {
	d := SchedulerTimes{max(s.waited-before.waited, 0), map[int]processorTimes{}} // the total falls if a thread ends
	for number, p := range s.processors {
		if b, ok := before.processors[number]; ok {
			d.processors[number] = processorTimes{p.busy - b.busy, p.idle - b.idle, p.stolen - b.stolen}
		}
	}
	return d
}

// denied is the processor time that other processes or a hypervisor kept from this process. cpu is the processor
// time that this process did get.
func (s SchedulerTimes) denied(cpu time.Duration) time.Duration {
	var busy, stolen time.Duration
	for _, p := range s.processors {
		busy += p.busy
		// Waking a virtual processor counts as stolen time, so an engine that sleeps causes some by itself. Only the
		// stolen time beyond the processor's idle time counts.
		stolen += max(p.stolen-p.idle, 0)
	}
	if busy > cpu {
		stolen = time.Duration(float64(stolen) * float64(cpu) / float64(busy))
	}
	// This process's threads also wait for each other, so count no more waiting than other processes ran.
	return min(s.waited, max(busy-cpu, 0)) + stolen
}

// An Interval has the evidence of whether a stretch of time was disturbed.
type Interval struct {
	Elapsed, Suspended, CPU time.Duration
	Scheduler               SchedulerTimes
}

// Watch runs work, and gathers the evidence meanwhile.
func Watch(work func()) Interval {
	scheduler, cpu, heart := ReadSchedulerTimes(), ProcessCPU(), NewHeartbeat()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for working, beat := true, time.Tick(BeatEvery); working; heart.Beat() {
		select {
		case <-beat:
		case <-done:
			working = false
		}
	}
	return Interval{heart.last.Sub(heart.began), heart.Suspended, ProcessCPU() - cpu, ReadSchedulerTimes().Since(scheduler)}
}

// LostShare is the share of the interval that the machine took from a run on the given number of threads. Being
// held to a container's CPU quota is not a loss.
func (iv Interval) LostShare(env record.Env, threads int) float64 {
	cpu, denied := iv.CPU, iv.Scheduler.denied(iv.CPU)
	if max(denied, iv.Suspended) < LeastLoss {
		return 0
	}
	unused := func(cores float64) float64 { return 1 - float64(cpu)/(cores*float64(iv.Elapsed)) }
	// If each worker had a processor all along, only the runtime's idle threads can have waited. So the loss is capped
	// at the processor time that the workers left unused.
	crowded := min(float64(denied)/float64(max(cpu+denied, iv.Elapsed)), unused(float64(min(threads, env.Cores))))
	// A long wait for a processor shows as a suspension too, so the two are not added.
	share := max(crowded, float64(iv.Suspended)/float64(iv.Elapsed))
	if env.CPUQuota > 0 {
		share = min(share, unused(env.CPUQuota)) // what lies beyond the quota was never the run's to lose
	}
	return max(share, 0)
}
