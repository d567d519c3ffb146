package paper

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

var twoCores = record.Env{Cores: 2, GOMAXPROCS: 2}

func TestSimulatedCoresDecideWhatTheHostsCannot(t *testing.T) {
	s := New(Options{Only: []int{7}, Quick: true, SimulatedCores: 8}, record.Env{Cores: 1, GOMAXPROCS: 1, Race: true})
	m := timedWorlds[7].agreeing.measure(t, s, 1.1, 1)
	for i := range m.Trials {
		r := &m.Trials[i]
		require.Equal(t, []int{8, 8}, []int{r.Config.SimulatedCores, r.Config.Threads})
		if r.Config.STMParams["cm"] == "aggressive" {
			r.Status, r.Failure, r.OpsPerS = record.StatusTimeout, record.FailureLivelock, nil
		}
	}
	assert.Equal(t, reproduced, judged(s, m).verdict, "a rival that livelocks is beaten")
	assert.Empty(t, s.Judge(m).Failures())

	for i := range m.Trials {
		if r := &m.Trials[i]; r.Config.STMParams["cm"] == "greedy" {
			r.Status, r.Failure, r.OpsPerS = record.StatusTimeout, record.FailureLivelock, nil
		}
	}
	assert.Equal(t, notReproduced, judged(s, m).verdict)
	for i := range m.Trials {
		m.Trials[i].Status, m.Trials[i].Failure = record.StatusTimeout, record.FailureLivelock
	}
	assert.Equal(t, "both sides of a ratio livelocked", judged(s, m).why)

	_, err := New(Options{Only: []int{2, 7}, SimulatedCores: 8}, twoCores).Prepare("")
	assert.ErrorContains(t, err, "finding 2 (crashes) does not depend on the cores")
}

func TestAFoldersReportHasBothOfItsStudies(t *testing.T) {
	dir := t.TempDir()
	var notes []string
	study := func(cores int) string {
		s := New(Options{Only: []int{6}, Quick: true, SimulatedCores: cores}, twoCores)
		r, err := s.Prepare(dir)
		require.NoError(t, err)
		r.Note = func(text string) { notes = append(notes, text) }
		r.Sweep = func(_ context.Context, _ *sweep.Plan, path string, _ sweep.Options) ([]record.Record, error) {
			var lines strings.Builder
			trials := timedWorlds[6].agreeing.measure(t, s, 1.1, 1).Trials
			for i, made := range trials {
				rec := workloads.NewRecord(made.Config)
				rec.Status, rec.Sweep, rec.OpsPerS = made.Status, made.Sweep, made.OpsPerS
				trials[i] = rec
				require.NoError(t, json.NewEncoder(&lines).Encode(rec))
			}
			return trials, os.WriteFile(path, []byte(lines.String()), 0o666)
		}
		m, err := r.Measure(t.Context())
		require.NoError(t, err)
		require.NoError(t, r.Save(t.Context(), s.Judge(m), "the command"))
		summary, err := os.ReadFile(filepath.Join(dir, SummaryFile))
		require.NoError(t, err)
		return string(summary)
	}
	assert.Contains(t, study(8), "| not measured | reproduced |")
	both := study(0)
	assert.Contains(t, both, "| finding | measured on 2 cores | simulated on 8 cores |")
	assert.Contains(t, both, "| undecided (too few cores: it takes 4) | reproduced |")
	assert.Regexp(t, `(?s)figures/acquire.svg.*## Simulated on 8 cores of two-sockets, in pairs\. 6\. .*\| claim \| simulated .*figures/simulated-acquire.svg`, both)
	assert.Equal(t, both, study(8))

	require.NoError(t, os.WriteFile(filepath.Join(dir, "measured.json"), []byte("{"), 0o666))
	assert.Contains(t, study(8), "| not measured | reproduced |")
	assert.Contains(t, notes[len(notes)-1], "measured.json is left out of the report")
}
