package sweep

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestRerunsAreBounded(t *testing.T) {
	s := &sweeper{plan: new(Plan)}
	// Each trial is a letter for each run that it should get: disturbed, or quiet.
	for i, runs := range []string{"q", "dq", "ddq", "ddd", "ddd", "ddd", "d", "d", "q", "ddq"} {
		n := 0
		answer, reruns, err := s.untilUndisturbed(t.Context(), func() (reply, error) {
			require.Less(t, n, len(runs), "trial %d", i)
			n++
			return reply{Record: record.Record{Status: record.StatusOK, Disturbed: runs[n-1] == 'd'}}, nil
		})
		require.NoError(t, err)
		assert.Equal(t, []int{len(runs), len(runs) - 1}, []int{n, reruns}, "trial %d", i)
		assert.Equal(t, runs[len(runs)-1] == 'd', answer.Record.Disturbed)
	}
}

func TestAProbeIsRerunOnlyForATimeout(t *testing.T) {
	probe := reply{Peak: 1e6, Record: record.Record{Status: record.StatusOK, Disturbed: true}}
	assert.False(t, probe.disturbed())
	probe.Record.Status = record.StatusTimeout
	assert.True(t, probe.disturbed())
}

func TestOnlyAChildThatRanHasHung(t *testing.T) {
	for stopped, want := range map[time.Duration]record.Failure{0: record.FailureHang, time.Second: record.FailureHang, 30 * time.Second: record.FailureDeadline} {
		r := new(sweeper).recordOfEnd(record.Config{}, child.Result{End: child.TimedOut, Stopped: stopped}, time.Minute)
		assert.Equal(t, want, r.Failure)
		assert.Equal(t, want == record.FailureDeadline, r.Disturbed)
	}
	assert.False(t, new(sweeper).recordOfEnd(record.Config{}, child.Result{End: child.Crashed, Stopped: time.Minute}, time.Minute).Disturbed)
}
