package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stmtest"
)

func TestExploreTokenRepeatsTheFailure(t *testing.T) {
	explore := func(want int, args ...string) string {
		var out strings.Builder
		require.Equal(t, want, Run(t.Context(), append([]string{"explore"}, args...), &out, &out), &out)
		return out.String()
	}
	var found stmtest.Exploration
	line := explore(exitFailed, "--stm", "faulty-ignored-lock", "--cm", "polka", "--program", "write-skew", "--format", "json")
	require.NoError(t, json.Unmarshal([]byte(line), &found))
	token := found.Schedule

	replayed := explore(exitFailed, strings.Fields(found.Repeat)[2:]...)
	for _, row := range strings.Split(found.Detail, "\n")[1:] {
		assert.Contains(t, replayed, row)
	}
	assert.Equal(t, replayed, explore(exitFailed, "--stm", "faulty-ignored-lock", "--cm", "Polka", "--schedule", token))
	assert.Contains(t, explore(exitUsage, "--stm", "tl2", "--schedule", token), "the schedule is for --stm faulty-ignored-lock --cm polka")
	assert.Contains(t, explore(exitUsage, "--preemptions", "3", "--schedule", token), "--preemptions cannot go with --schedule")
	assert.Contains(t, explore(exitUsage, "--schedule", "x"+token), "token is damaged")
}

func parsedExploreFlags(t *testing.T, args string) (*exploreFlags, stmtest.Search, []stmtest.Program) {
	f := addExploreFlags(pflag.NewFlagSet("explore", pflag.ContinueOnError))
	require.NoError(t, f.set.Parse(strings.Fields(args)))
	search, err := f.search()
	require.NoError(t, err)
	programs, err := f.programs()
	require.NoError(t, err)
	return f, search, programs
}

func TestOnlyTheUserGivesExploreATimeLimit(t *testing.T) {
	standard, other := budget{work: 100e6, needed: 1000e6}, budget{work: 100e6, needed: 100e6}
	for args, want := range map[string]budget{
		"":                                     standard,
		"--program write-skew --preemptions 2": standard,
		"--preemptions 3":                      other,
		"--generate 2":                         other,
		"--search pct":                         other,
		"--work 5":                             {work: 5e6, needed: 5e6},
		"--budget 3":                           {time: 3 * time.Second},
		"--budget 3 --work 5":                  {work: 5e6, needed: 5e6, time: 3 * time.Second},
	} {
		f, search, programs := parsedExploreFlags(t, args)
		assert.Equal(t, want, f.limits(search, programs), args)
	}
}

func TestOnlyAVerdictMayOverdrawTheBudget(t *testing.T) {
	bounds := func(engine string, b budget) (finished []int) {
		f, search, programs := parsedExploreFlags(t, "--program write-skew,read-skew,dirty-read --stm "+engine)
		targets, err := f.targets()
		require.NoError(t, err)
		require.NoError(t, newExploration(targets[0], search, b).results(t.Context(), programs, true, func(e *explored) {
			finished = append(finished, e.Preemptions)
		}))
		return finished
	}
	assert.Equal(t, []int{2, 2, 2}, bounds("tl2", budget{work: 10, needed: 1e9}))
	assert.Equal(t, []int{-1, -1}, bounds("faulty-ignored-lock", budget{work: 10, needed: 1e9})[1:], "after a failure")
	assert.Greater(t, bounds("tl2", budget{work: 1e6, needed: 1e9})[2], 2, "what is left raises the bounds")
}
