package workloads

import (
	"encoding/json"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestRecordSurvivesJSON(t *testing.T) {
	rec := runOK(t, Config{Benchmark: List, Ops: 100, Histograms: true, Converge: &record.Converge{MaxIterations: 4}})
	text, err := json.Marshal(rec)
	require.NoError(t, err)
	var read Record
	require.NoError(t, json.Unmarshal(text, &read))
	require.Equal(t, rec, read)
}

func TestRecordOfADeadRunHasTheRequiredFields(t *testing.T) {
	text, err := json.Marshal(NewRecord(Config{}))
	require.NoError(t, err)
	for _, field := range []string{`"schema":2`, `"ops_per_s":null`, `"ops_per_s_with_failed":null`, `"causes":{}`, `"operations":[]`, `"verified":"none"`} {
		require.Contains(t, string(text), field)
	}
}

func TestEnvFollowsTheRuntime(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 40))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	env := CurrentEnv()
	require.Equal(t, -1, env.GOGC)
	require.Equal(t, int64(1<<40), env.GOMEMLIMIT)
	require.Equal(t, 3, env.GOMAXPROCS)
	if runtime.GOOS == "linux" {
		require.NotEmpty(t, env.Kernel)
		require.Greater(t, env.MemoryBytes, system.PeakRSS())
		require.Greater(t, system.PeakRSS(), uint64(1<<20))
	}
}

func TestTheCollectorsShareIgnoresTheSystemsClock(t *testing.T) {
	assert.Equal(t, 0.75, meters{cpu: time.Second, gcCPU: 1.5, otherCPU: 0.5}.gcShare())
	assert.Zero(t, meters{cpu: time.Second}.gcShare())
}
