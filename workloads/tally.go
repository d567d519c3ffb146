package workloads

import (
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A tally has the counts and times of one kind of operation, or of several kinds merged.
type tally struct {
	record.Counts
	timed       uint64 // how many of the finished operations were timed
	aborts      uint64
	maxAttempts int
	times
	slowest, oldest time.Duration // the longest latency, and the age of the oldest unfinished operation
	// starving is the most time that one operation lost to aborted attempts and backoff. It covers only operations
	// that were in flight at the end and had at least starvingAborts aborts.
	starving time.Duration
}

// times are what some operations took in all, in aborted attempts, and between attempts.
type times struct{ total, wasted, paused time.Duration }

func timesOf(r *stm.Report, took time.Duration) times { return times{took, r.Wasted, r.Paused} }

func (t *times) add(o times) { *t = times{t.total + o.total, t.wasted + o.wasted, t.paused + o.paused} }

func (t times) scaled(by float64) times {
	scale := func(d time.Duration) time.Duration { return time.Duration(float64(d) * by) }
	return times{scale(t.total), scale(t.wasted), scale(t.paused)}
}

// starvingAborts is how many aborts in a row it takes before an operation can be
// called starved. A long operation that lost once or twice is only unlucky.
const starvingAborts = 10

func (t *tally) attempted(r *stm.Report) {
	t.maxAttempts = max(t.maxAttempts, r.Attempts)
	t.aborts += uint64(r.Aborts)
}

func (t *tally) cutShort(r *stm.Report, age time.Duration) {
	t.attempted(r)
	t.add(timesOf(r, age))
	t.Unfinished++
	t.oldest = max(t.oldest, age)
	t.inFlightAtEnd(r)
}

// inFlightAtEnd is for an operation that was running when the time was up, or was cancelled.
func (t *tally) inFlightAtEnd(r *stm.Report) {
	if r.Aborts >= starvingAborts {
		t.starving = max(t.starving, r.Wasted+r.Paused)
	}
}

func (t *tally) merge(o tally) {
	t.Succeeded += o.Succeeded
	t.Failed += o.Failed
	t.Unfinished += o.Unfinished
	t.timed += o.timed
	t.aborts += o.aborts
	t.maxAttempts = max(t.maxAttempts, o.maxAttempts)
	t.add(o.times)
	t.slowest, t.oldest, t.starving = max(t.slowest, o.slowest), max(t.oldest, o.oldest), max(t.starving, o.starving)
}

// sampleSize is 0 if every finished operation was timed.
func (t *tally) sampleSize() uint64 {
	if t.timed == t.Succeeded+t.Failed {
		return 0
	}
	return t.timed
}
