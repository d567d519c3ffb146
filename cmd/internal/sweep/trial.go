package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// runTrial returns the trial's finished record, whatever became of its process.
func (s *sweeper) runTrial(ctx context.Context, t trial) (record.Record, error) {
	req := request{Config: t.config()}
	simulated := req.Config.SimulatedCores != 0
	if s.noEnergy == nil && !simulated {
		req.Sysfs = s.sysfs
	}
	least := s.minima[t.configID]
	req.Config.MemLimit = cmp.Or(int64(t.HeapMultiple*float64(least.bytes)), req.Config.MemLimit)

	var (
		r      record.Record
		reruns int
	)
	if f := least.failure; f != nil {
		r = s.failed(req.Config, f.Status, f.Failure, "not run, since the search for the smallest heap failed: "+f.Cause)
	} else {
		answer, n, err := s.untilUndisturbed(ctx, func() (reply, error) { return s.ask(ctx, req, t.HeapMultiple != 0) })
		if err != nil {
			return r, err
		}
		r, reruns = answer.Record, n
	}

	switch {
	case simulated:
	case s.noEnergy != nil:
		r.Energy = &record.Energy{Unavailable: s.noEnergy.Error()}
	case r.Energy != nil && r.Energy.Unavailable == "":
		r.Energy.IdleWatts = s.idleWatts
	}
	if t.HeapMultiple != 0 {
		r.Heap = &record.Heap{Multiple: t.HeapMultiple, MinimumBytes: least.bytes}
		r.Env.GOGC = heapGOGC // a child that died could not say so
	}
	r.Sweep = &record.Trial{
		Plan: s.plan.id, Cell: t.id(), Repetition: t.repetition, Count: t.count,
		Shard: s.Shard.String(), Command: s.Command, Reruns: reruns,
	}
	return r, nil
}

// signalGrace is how long the sweep waits for its own signal when one has ended a
// trial. A batch system or a shutdown signals every process, in any order, and the
// trial that it ends has not crashed.
const signalGrace = 500 * time.Millisecond

// ask runs a request in a fresh process. With limitOnly, the memory limit alone
// triggers collections: otherwise GOGC would keep the heap at twice the live data,
// however large the limit.
func (s *sweeper) ask(ctx context.Context, req request, limitOnly bool) (reply, error) {
	req.Build = s.env.Build
	command := child.Command{Args: []string{TrialCommand}, Timeout: cmp.Or(s.Timeout, deadline(req.Config)), MaxRSS: s.MaxRSS}
	if limitOnly {
		command.Env = []string{"GOGC=off"}
	}
	began := time.Now()
	answer, end, err := child.Ask[reply](ctx, command, req)
	if err != nil {
		return reply{}, err
	}
	stopped := answer != nil && answer.Record.Status == record.StatusInterrupted
	if stopped || end.Signalled {
		rest(ctx, signalGrace)
	}
	switch {
	case answer != nil && !stopped && end.End == child.Exited && end.ExitCode == 0:
		return *answer, nil
	case ctx.Err() != nil:
		return reply{}, ctx.Err()
	case stopped:
		return reply{}, errors.New("a signal from outside interrupted a trial; the same command resumes the sweep")
	}
	r := s.recordOfEnd(req.Config, end, command.Timeout)
	r.Started = began.Format(time.RFC3339)
	return reply{Record: r}, nil
}

// recordOfEnd is the record of a child that gave no answer.
func (s *sweeper) recordOfEnd(c record.Config, end child.Result, timeout time.Duration) record.Record {
	status, failure := record.StatusCrashed, record.FailureError
	switch end.End {
	case child.TimedOut:
		status, failure = record.StatusTimeout, record.FailureHang
	case child.OutOfMemory:
		failure = record.FailureMemory
	case child.Killed:
		failure = record.FailureKilled
	case child.Crashed:
		failure = record.FailurePanic
	}
	r := s.failed(c, status, failure, cmp.Or(end.Cause, "the process ended without a result"))
	r.Memory.PeakRSSBytes = uint64(end.PeakRSS)
	// A child that was stopped for a good part of its time has not been shown to hang.
	if share := float64(end.Stopped) / float64(timeout); end.End == child.TimedOut && share >= 0.15 {
		r.Failure, r.Disturbed, r.LostShare, r.SuspendedS = record.FailureDeadline, true, min(share, 1), end.Stopped.Seconds()
		r.Cause += fmt.Sprintf(", but stopped from outside for %v of that", end.Stopped.Round(time.Second/10))
	}
	return r
}

// failed returns the record of a run that left none.
func (s *sweeper) failed(c record.Config, status record.Status, failure record.Failure, cause string) record.Record {
	r := workloads.NewRecord(c)
	r.Env, r.Status, r.Failure, r.Cause = s.env, status, failure, cause
	return r
}
