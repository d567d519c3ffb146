package contention_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
)

var (
	abortSelf   = contention.Decision{Action: contention.AbortSelf}
	abortVictim = contention.Decision{Action: contention.AbortVictim}
	waitItOut   = contention.Decision{Action: contention.Wait, Delay: contention.UntilDone}
)

// pair returns two contenders of one manager. The first has started first.
func pair(t *testing.T, manager string) (first, second contention.Contender) {
	d, err := contention.Lookup(manager)
	require.NoError(t, err)
	m := d.New()
	first, second = m.NewContender(), m.NewContender()
	first.Start(false)
	second.Start(false)
	return first, second
}

func open(c contention.Contender, objects int, write bool) {
	for range objects {
		c.Open(write)
	}
}

func restart(c contention.Contender) time.Duration {
	defer c.Start(true)
	return c.Abort()
}

func TestPriorityIsWorkInvested(t *testing.T) {
	for _, manager := range []string{"polka", "karma"} {
		t.Run(manager, func(t *testing.T) {
			poor, rich := pair(t, manager)
			open(poor, 2, true)
			open(rich, 5, false)
			assert.Equal(t, abortVictim, rich.Resolve(poor, 0))
			assert.Equal(t, contention.Wait, poor.Resolve(rich, 2).Action)
			assert.Equal(t, abortVictim, poor.Resolve(rich, 3), "each wait gains one")
			assert.Equal(t, contention.Wait, poor.Resolve(rich, 0).Action, "the gain lasts for one conflict")

			assert.Zero(t, restart(poor))
			open(poor, 3, false)
			assert.Equal(t, abortVictim, poor.Resolve(rich, 0), "a restart keeps the priority")

			poor.Commit()
			assert.Equal(t, contention.Wait, poor.Resolve(rich, 4).Action, "a commit resets it")
			rich.Start(false)
			assert.Equal(t, abortVictim, poor.Resolve(rich, 0), "so does a new transaction after one that failed")
		})
	}
}

func TestPolkaWaitsExponentiallyAndKarmaEvenly(t *testing.T) {
	delays := func(manager string) func(int) time.Duration {
		poor, rich := pair(t, manager)
		open(rich, 1000, false)
		return func(waits int) time.Duration { return poor.Resolve(rich, waits).Delay }
	}
	polka, karma := delays("polka"), delays("karma")
	assert.Positive(t, polka(0))
	assert.Equal(t, 8*polka(0), polka(3))
	assert.Equal(t, polka(20), polka(900), "capped")
	assert.Positive(t, karma(0))
	assert.Equal(t, karma(0), karma(900))
}

func TestAgeDecides(t *testing.T) {
	for manager, afterRestart := range map[string]contention.Decision{"greedy": abortVictim, "serializer": waitItOut} {
		t.Run(manager, func(t *testing.T) {
			older, younger := pair(t, manager)
			open(younger, 100, true)
			assert.Equal(t, abortVictim, older.Resolve(younger, 0))
			assert.Equal(t, waitItOut, younger.Resolve(older, 1000))
			restart(older)
			assert.Equal(t, afterRestart, older.Resolve(younger, 0))
			older.Commit()
			older.Start(false)
			assert.Equal(t, waitItOut, older.Resolve(younger, 0))
		})
	}
}

func TestFixedAnswers(t *testing.T) {
	for manager, want := range map[string]contention.Decision{"suicide": abortSelf, "backoff": abortSelf, "aggressive": abortVictim} {
		a, b := pair(t, manager)
		open(a, 50, true)
		assert.Equal(t, want, a.Resolve(b, 0), manager)
		assert.Equal(t, want, b.Resolve(a, 7), manager)
		assert.Equal(t, manager == "backoff", restart(a) > 0, manager)
	}
}

func TestBackoffDoublesUpToACap(t *testing.T) {
	for _, manager := range []string{"backoff", "two-phase"} {
		c, _ := pair(t, manager)
		first := restart(c)
		assert.Equal(t, 2*first, restart(c), manager)
		assert.Equal(t, 4*first, restart(c), manager)
		for range 100 {
			restart(c)
		}
		assert.Equal(t, time.Millisecond, restart(c), manager)
		c.Start(false)
		assert.Equal(t, first, restart(c), manager)
	}
}

func TestTwoPhaseTurnsGreedyAtTheTenthWrite(t *testing.T) {
	late, early := pair(t, "two-phase")
	open(early, 100, false)
	open(early, 9, true)
	assert.Equal(t, abortSelf, early.Resolve(late, 0))
	open(early, 1, true)
	assert.Equal(t, abortVictim, early.Resolve(late, 0))
	assert.Equal(t, abortSelf, late.Resolve(early, 0))

	open(late, 10, true)
	assert.Equal(t, waitItOut, late.Resolve(early, 0), "age counts from the tenth write")
	restart(early)
	assert.Equal(t, abortVictim, early.Resolve(late, 0), "and survives a restart")
	early.Start(false)
	assert.Equal(t, abortSelf, early.Resolve(late, 0))
}

func TestNames(t *testing.T) {
	d, err := contention.Lookup("Two-Phase")
	require.NoError(t, err)
	assert.Equal(t, "two-phase", d.Name)
	assert.Panics(t, func() { contention.Register(d) }, "taken")
	d.Name = "with, comma"
	assert.Panics(t, func() { contention.Register(d) })
	_, err = contention.Lookup("polite")
	assert.ErrorContains(t, err, `"polite" (choose from aggressive, backoff, greedy,`)

	p, err := contention.ParseWaitPolicy("PARK")
	require.NoError(t, err)
	assert.Equal(t, contention.Park, p)
	_, err = contention.ParseWaitPolicy("nap")
	assert.ErrorContains(t, err, "spin, yield, park")
}
