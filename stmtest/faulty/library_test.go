package faulty

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

func TestLibraryWithoutAFlawPassesWhatTheBridgeDoesNotDo(t *testing.T) {
	results, err := stmtest.Check(t.Context(), inPrivatizingLibrary(""), stmtest.Config{Scale: 0.05})
	require.NoError(t, err)
	var skipped []string
	for _, r := range results {
		if r.Verdict == stmtest.Skipped {
			skipped = append(skipped, r.Name)
		} else {
			assert.Equal(t, stmtest.Pass, r.Verdict, r.String())
		}
	}
	assert.Equal(t, []string{"rollback-error", "rollback-panic", "rollback-goexit", "cancel"}, skipped)
}

func TestOnlyItsOwnPointsLetTheExplorerIntoALibrary(t *testing.T) {
	hookless := stm.Definition{Name: "hookless", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, &library{flaw: libraryNoRecheck}) }}
	for _, c := range []struct {
		engine  stm.Definition
		verdict stmtest.Verdict
		detail  string
	}{
		{inLibrary(""), stmtest.Pass, "exhausted at 2 preemptions, in steps between the library's own points"},
		{inLibrary(libraryNoRecheck), stmtest.Fail, `(?s)read skew.*library\.valueOf library\.go`},
		{hookless, stmtest.Pass, "exhausted at 2 preemptions, in steps of a whole Load, Store or commit"},
	} {
		for _, script := range []string{"wx wy | rx ry", "x=1 y=1 | rx ry"} {
			p, err := stmtest.ParseProgram(script)
			require.NoError(t, err)
			e, err := stmtest.Explore(t.Context(), c.engine, p, stmtest.Search{})
			require.NoError(t, err)
			require.Equal(t, c.verdict, e.Verdict, e)
			if script[0] == 'w' {
				assert.Regexp(t, c.detail, e.Detail)
			}
			if e.Verdict == stmtest.Fail {
				schedule, err := stmtest.ParseSchedule(e.Schedule)
				require.NoError(t, err)
				again, err := schedule.Replay(t.Context(), c.engine, stmtest.Program{})
				require.NoError(t, err)
				assert.True(t, again.Unexpected(), again)
			}
		}
	}
}

// unlogged is a library whose reads are never validated.
type unlogged struct{ *library }

func (u unlogged) Load(a *attempt, v *variable) (stm.Version, error) {
	defer func() { a.reads = nil }()
	return u.library.Load(a, v)
}

// The library's points are not the kit's here. They yield, in place of the interruptions that a race waits for.
func TestARaceFindsTheWindowsOfALibraryWithNoHook(t *testing.T) {
	interrupt := func(any, bool) {
		if rand.IntN(16) == 0 {
			for range 32 {
				runtime.Gosched()
			}
		}
	}
	mem, err := inLibrary("").Open(stm.WithPoints(interrupt, runtime.Gosched))
	require.NoError(t, err)
	points := mem.Settings().Points
	for detail, adapter := range map[string]stm.Adapter[*attempt, variable]{
		"the reader saw y=":             &library{flaw: libraryNoRecheck, points: points},
		"two of them missed each other": unlogged{&library{points: points}},
	} {
		engine := stm.Definition{Name: "hookless", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, adapter) }}
		results, err := stmtest.Check(t.Context(), engine, stmtest.Config{Only: []string{"preemption"}, Scale: 0.5})
		require.NoError(t, err)
		assert.Equal(t, stmtest.Fail, results[0].Verdict)
		assert.Contains(t, results[0].Detail, detail)
	}
}
