package paper

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/kit"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestScenariosResumeAfterAnInterruption(t *testing.T) {
	s := New(Options{Only: []int{2}}, eightCores)
	r, err := s.Prepare(t.TempDir())
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var jobs []kit.Job
	r.Note = func(string) {}
	r.Sweep = func(context.Context, *sweep.Plan, string, sweep.Options) ([]record.Record, error) {
		return faultsCaught(s).FaultTrials, nil
	}
	r.Crash = func(_ context.Context, job kit.Job) (kit.Result, error) {
		result := Scenario{STM: job.STM, Name: job.Name, Verdict: stmtest.Pass}
		if jobs = append(jobs, job); len(jobs) == 4 {
			interrupt()
			result.Verdict = stmtest.Undecided
		} else if job.STM != control && job.Name == stmtest.Scenarios()[1].Name {
			result.Verdict = stmtest.Fail
		}
		return kit.Result{Result: result}, nil
	}

	_, err = r.Measure(ctx)
	require.ErrorIs(t, err, context.Canceled)
	m, err := r.Measure(t.Context())
	require.NoError(t, err)
	assert.Equal(t, jobs[3], jobs[4], "the interrupted scenario runs again")
	assert.Len(t, m.Scenarios, 2*len(faulty.SizeFaults())+1, "two for each fault, and the control once")
	assert.Len(t, jobs, len(m.Scenarios)+1)
	assert.Equal(t, reproduced, judged(s, m).verdict)
}

func TestAKillFromOutsideExposesNoFault(t *testing.T) {
	assert.Equal(t, open, runOutcome(record.Record{Status: record.StatusCrashed, Failure: record.FailureKilled}))
	assert.Equal(t, fails, runOutcome(record.Record{Status: record.StatusCrashed, Failure: record.FailureMemory}))
}

func TestOneRunToAFolder(t *testing.T) {
	r := &Run{dir: t.TempDir()}
	unlock, err := r.Lock()
	require.NoError(t, err)
	_, err = r.Lock()
	assert.ErrorContains(t, err, "another stmbench7 paper")
	unlock()
	unlock, err = r.Lock()
	require.NoError(t, err)
	unlock()
}
