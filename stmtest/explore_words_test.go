package stmtest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty"
)

func soundEngine(name string) stm.Definition {
	for _, d := range faulty.Sound() {
		if d.Name == "sound-"+name {
			return d
		}
	}
	panic("no sound engine " + name)
}

func TestExploreCoversTheWordsOfALibrary(t *testing.T) {
	for _, c := range []struct{ fault, base, program, want string }{
		{"lost-wake-up", "library", "ax | wx", "a wake-up was lost: g1 (ax) still sleeps, though x=12"},
		{"silent-write", "library", "ax | outside x=1", "a wake-up was lost"},
		{"deaf-sleeper", "library", "ax | cancel1", "g1 was cancelled, but does not return"},
		{"branch-updates", "library", "(wx retry or wy) | ry wx", "write skew"},
		{"rerun-waiter", "library", "(ax or ay)", "was run after that call had returned"},
		{"early-hook", "library", "hook wx | rx", "stale read"},
		{"no-quiescence", "privatizing", "private wx | rx", "no serial order"},
		{"deaf-gate", "fallback", "starved wx cancel2 | wy", "g2 was cancelled, but does not return while g1 stays in its body"},
		{"hash-order", "engine", "colliding wx wy | wy wx", "deadlock: g1 and g2"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			d, p := engineNamed(t, "faulty-"+c.fault), scriptOf(t, c.program)
			sound := explored(t, soundEngine(c.base), p, stmtest.Search{})
			assert.True(t, sound.Verdict == stmtest.Pass && sound.Exhausted, sound)
			e := explored(t, d, p, stmtest.Search{})
			assert.Contains(t, e.Detail, c.want)
			assert.NotContains(t, e.Schedule, "(", "a token needs no quoting")
			requireReplays(t, d, stmtest.Program{}, e)
		})
	}
}

func TestExploreSkipsWhatItCannotRun(t *testing.T) {
	for _, c := range []struct{ engine, program, reason string }{
		{"tl2", "ax | wx", "not an adapter"},
		{"tl2", "crowd=4 rx | wx", "only check can run them"},
		{"anacrolix", "ax | wx", "no call of Points.Sleep"},
		{"anacrolix", "hook wx", "does not implement stm.CommitHooker"},
	} {
		e := explored(t, engineNamed(t, c.engine), scriptOf(t, c.program), stmtest.Search{})
		assert.Equal(t, stmtest.Skipped, e.Verdict, e)
		assert.Contains(t, e.Detail, c.reason)
	}
}

func TestATraceHasTheTransactionsBeforeTheSteps(t *testing.T) {
	e := explored(t, engineNamed(t, "faulty-no-recheck"), scriptOf(t, "wx wy | rx ry"), stmtest.Search{})
	transactions, steps, _ := strings.Cut(e.Detail, "with every atomic step")
	assert.Equal(t, 2, strings.Count(transactions, "has committed"))
	assert.NotContains(t, transactions, "load ")
	assert.Contains(t, steps, "load y.version")
}
