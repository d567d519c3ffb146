package cli

import (
	"encoding/json"
	"strings"
	"testing"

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
