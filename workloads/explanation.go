package workloads

import (
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/explain"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// newAccount returns nil for a run that is not explained.
func (r *runner) newAccount() *explain.Account {
	c := r.config
	if !c.Explain {
		return nil
	}
	p := explain.Plan{Lock: r.plan.lockName, Threads: c.Threads, Stacks: r.options.OnConflictProfile != nil, Attempts: r.options.OnTimeline != nil}
	for _, op := range r.mix {
		p.Operations = append(p.Operations, op.Name)
	}
	return explain.New(p)
}

func (p Plan) lockName(class stm.LockSet) string {
	switch {
	case p.LockName != nil:
		return p.LockName(class)
	case class == stm.LockStructure:
		return "structure"
	}
	return fmt.Sprint("class ", bits.TrailingZeros32(uint32(class)))
}

// An explanation is an interval's account, once every worker has ended.
type explanation struct {
	*explain.Account
	// origin is the host's time at the start of the interval. ran is the sum over the workers of the time from start
	// to end, less their waits at barriers.
	origin, ran time.Duration
}

// explanation returns nil if the interval has none. A worker that has not ended may still be recording.
func (iv *interval) explanation() *explanation {
	if iv.account == nil || iv.working.Load() > 0 {
		return nil
	}
	e, first := &explanation{Account: iv.account, origin: iv.origin}, iv.workers[0].started
	for _, w := range iv.workers {
		e.ran, first = e.ran+w.ended-w.started-w.atBarriers, min(first, w.started)
	}
	// The time until the first worker started is the harness's overhead, so it must not count as any thread's waiting.
	e.ran += first * time.Duration(len(iv.workers))
	return e
}

func splitOf(t explain.Times) *record.TimeSplit {
	return &record.TimeSplit{
		UsefulNS: int64(t.Useful), WastedNS: int64(t.Wasted), WaitingNS: int64(t.Waiting),
		BackoffNS: int64(t.Backoff), ValidationNS: int64(t.Validation), CommitNS: int64(t.Commit),
	}
}

// fill completes a record that has the interval's other figures.
func (e *explanation) fill(rec *Record, elapsed time.Duration) {
	var all explain.Times
	for i := range rec.Operations {
		times := e.Times(i)
		all.Add(times)
		rec.Operations[i].Time = splitOf(times)
	}
	harness, idle := e.ran-all.Total(), time.Duration(rec.Config.Threads)*elapsed-e.ran
	all.Add(explain.Times{Useful: harness, Waiting: idle})
	rec.Time, rec.HarnessNS, rec.IdleNS = splitOf(all), int64(harness), int64(idle)

	rec.Conflicts, rec.Waits = []record.Conflict{}, []record.Wait{}
	for _, row := range e.Conflicts() {
		rec.Conflicts = append(rec.Conflicts, record.Conflict{Victim: row.Victim, Rival: row.Rival, Object: row.Object, Cause: row.Cause, False: row.False, Aborts: row.Count, WastedNS: int64(row.Time)})
	}
	for _, row := range e.Waits() {
		rec.Waits = append(rec.Waits, record.Wait{Waiter: row.Victim, Rival: row.Rival, Object: row.Object, Cause: row.Cause, False: row.False, WaitingNS: int64(row.Time)})
	}
}

// export hands over the files that the options ask for.
func (e *explanation) export(s *setup, elapsed time.Duration) {
	c, o := s.config, s.options
	title := strings.TrimSpace(fmt.Sprintf("stmbench7 %s, %s %s", strings.Trim(c.STM+"/"+c.STMParams["cm"], "/"), c.Benchmark, c.Workload))
	if c.SimulatedCores != 0 {
		title += ", simulated"
	}
	if o.OnConflictProfile != nil {
		o.OnConflictProfile(e.Profile(elapsed, title))
	}
	if o.OnTimeline != nil {
		o.OnTimeline(e.Timeline(e.origin, title))
	}
}
