package workloads

import (
	"fmt"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A measurement is what one interval did.
type measurement struct {
	elapsed, suspended     time.Duration
	atBarriers             time.Duration  // summed over the threads
	drain                  *time.Duration // nil unless the interval drains
	least                  int64
	all                    tally
	operations, categories []record.OperationStats
	latency                *record.Latency
	starved                []string
	meters                 meters
	timeline               []record.Sample
	explanation            *explanation // or nil
	// engineIntact says that every worker ended, and that any fault was a body's own panic.
	engineIntact bool
}

// sum merges the workers' counts. If several workers failed, it returns the fault that is most likely the first
// cause. A worker that has not ended counts as given up on at the time now.
func (iv *interval) sum(now time.Duration, keepHistograms bool) (m measurement, worst *fault) {
	mix := iv.dealer.mix
	tallies := make([]tally, len(mix))
	var hang *fault
	m.explanation = iv.explanation() // first, so that it never covers a worker that is given up on below
	m.engineIntact = true
	for _, w := range iv.workers {
		w.mu.Lock()
		m.engineIntact = m.engineIntact && w.ended != 0 && (w.fault == nil || w.bodyPanicked)
		w.flush()
		for op, t := range w.counted() {
			tallies[op].merge(t)
		}
		ended := w.ended
		if ended == 0 {
			ended = max(now, w.began)
			if op := int(w.running.Load()) - 1; op >= 0 {
				tallies[op].cutShort(new(stm.Report), ended-w.began)
				hang = &fault{record.StatusTimeout, record.FailureHang, fmt.Sprintf("%s ignored its cancellation, and had run for %v when it was given up",
					mix[op].Name, (ended - w.began).Round(time.Second))}
			}
		}
		m.elapsed, m.atBarriers = max(m.elapsed, ended), m.atBarriers+w.atBarriers
		// One worker's panic can make the others fail with errors.
		if w.fault != nil && (worst == nil || worst.failure == record.FailureError && w.fault.failure != record.FailureError) {
			worst = w.fault
		}
		w.mu.Unlock()
	}
	if iv.drains {
		m.drain, m.least = new(max(m.elapsed-iv.deadline, 0)), iv.least
	}
	m.describe(iv, tallies, keepHistograms)
	if worst == nil {
		worst = hang
	}
	return m, worst
}

// describe fills in the statistics of each operation and category. It relies on the mix listing each category's
// operations together.
func (m *measurement) describe(iv *interval, tallies []tally, keepHistograms bool) {
	var (
		mix                      = iv.dealer.mix
		category                 tally
		latencies, categoryTimes = newHistogram(), newHistogram()
		foreground, overall      = tally{}, newHistogram()
	)
	for i, op := range mix {
		latencies.Reset()
		for s := range iv.histograms {
			set := &iv.histograms[s]
			set.mu.Lock()
			latencies.Merge(set.byOp[i])
			set.mu.Unlock()
		}
		t := tallies[i]
		stats := t.stats(op.Name, op, latencies)
		stats.Category = op.Category
		if keepHistograms {
			stats.Histogram = buckets(latencies)
		}
		m.operations = append(m.operations, stats)
		if t.starving > 0 && t.starving >= min(time.Second, m.elapsed/2, iv.deadline/2) {
			m.starved = append(m.starved, op.Name)
		}

		category.merge(t)
		if op.background() {
			t.Counts = record.Counts{}
		} else {
			overall.Merge(latencies)
			foreground.merge(t)
		}
		m.all.merge(t)
		categoryTimes.Merge(latencies)
		if i+1 == len(mix) || mix[i+1].Category != op.Category {
			m.categories = append(m.categories, category.stats(op.Category, op, categoryTimes))
			category = tally{}
			categoryTimes.Reset()
		}
	}
	if overall.TotalCount() > 0 {
		at := func(p float64) int64 { return percentile(overall, p, foreground.slowest) }
		m.latency = &record.Latency{P50NS: at(50), P90NS: at(90), P99NS: at(99), P999NS: at(99.9), MaxNS: int64(foreground.slowest), SampleSize: foreground.sampleSize()}
	}
}

// percentile returns the pth percentile, capped at slowest. A histogram gives the top of a bucket, which may lie
// above every latency that was seen.
func percentile(latencies *hdrhistogram.Histogram, p float64, slowest time.Duration) int64 {
	return min(latencies.ValueAtPercentile(p), int64(slowest))
}

func (t tally) stats(name string, kind Operation, latencies *hdrhistogram.Histogram) record.OperationStats {
	return record.OperationStats{
		Name: name, Apart: kind.Apart, Background: kind.background(), Counts: t.Counts, Aborts: t.aborts, MaxAttempts: t.maxAttempts,
		P50NS: percentile(latencies, 50, t.slowest), P99NS: percentile(latencies, 99, t.slowest), MaxNS: int64(t.slowest),
		SampleSize: t.sampleSize(), TotalNS: int64(t.total), UnfinishedAgeNS: int64(t.oldest),
	}
}

// fill puts m into rec, except for the throughputs. Those are shown only once the run has been verified.
func (m measurement) fill(rec *Record) {
	rec.ElapsedS, rec.CPUS, rec.BarrierS = m.elapsed.Seconds(), m.meters.cpu.Seconds(), m.atBarriers.Seconds()
	if m.drain != nil {
		rec.DrainS, rec.LeastOps = new(m.drain.Seconds()), m.least
	}
	rec.Ops, rec.Commits, rec.Latency = m.all.Counts, m.meters.engine.Commits, m.latency
	rec.Aborts = record.Aborts{Causes: map[string]uint64{}}
	for cause, n := range m.meters.engine.Aborts {
		if n > 0 {
			rec.Aborts.Causes[string(cause)] = n
			rec.Aborts.Total += n
		}
	}
	if attempts := m.all.total - m.all.paused; attempts > 0 {
		rec.WastedShare = float64(m.all.wasted) / float64(attempts)
	}
	rec.Operations, rec.Categories, rec.Starved, rec.Timeline = m.operations, m.categories, m.starved, m.timeline
	rec.Memory.AllocatedBytes, rec.Memory.GCCPUS, rec.Memory.GCCycles = m.meters.allocated, m.meters.gcCPU, m.meters.gcCycles
	rec.Memory.GCCPUShare = new(m.meters.gcShare())
	rec.SuspendedS, rec.LostShare = m.suspended.Seconds(), system.Interval{Elapsed: m.elapsed, Suspended: m.suspended, CPU: m.meters.cpu, Scheduler: m.meters.scheduler}.LostShare(rec.Env, rec.Config.Threads)
	rec.Time, rec.HarnessNS, rec.IdleNS, rec.Conflicts, rec.Waits = nil, 0, 0, nil, nil
	if m.explanation != nil {
		m.explanation.fill(rec, m.elapsed)
	}
}

func rate(count uint64, seconds float64) *float64 { return new(float64(count) / seconds) }

// showThroughput fills in the rates, which only a record whose status is ok may have.
func showThroughput(rec *Record) {
	rec.OpsPerS = rate(rec.Ops.Succeeded, rec.ElapsedS)
	rec.OpsPerSWithFailed = rate(rec.Ops.Succeeded+rec.Ops.Failed, rec.ElapsedS)
	for i := 1; i < len(rec.Timeline); i++ {
		s, before := &rec.Timeline[i], rec.Timeline[i-1]
		s.OpsPerS = rate(s.Succeeded-before.Succeeded, s.AtS-before.AtS)
	}
	if rec.Convergence != nil {
		for i, it := range rec.Convergence.Iterations {
			rec.Convergence.Iterations[i].OpsPerS = rate(it.Ops.Succeeded, it.ElapsedS)
		}
	}
}
