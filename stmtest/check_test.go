package stmtest_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty"
)

// A suite is stmtest.Check or stmtest.Crash. Tests that use Crash are not
// parallel, since it measures the whole process.
type suite func(context.Context, stm.Definition, stmtest.Config) ([]stmtest.Result, error)

// sound runs a suite, requires a clean outcome, and names the expected failures.
func (run suite) sound(t *testing.T, d stm.Definition, c stmtest.Config) (expected []string) {
	results, err := run(t.Context(), d, c)
	require.NoError(t, err)
	require.NotEmpty(t, results)
	for _, r := range results {
		assert.False(t, r.Unexpected() || r.Verdict == stmtest.Undecided, r.String())
		if r.Expected {
			expected = append(expected, r.Name)
		}
	}
	return expected
}

// catches requires that one check fails, with a detail that matches.
func (run suite) catches(t *testing.T, d stm.Definition, name string, scale float64, detail string) {
	t.Helper()
	results, err := run(t.Context(), d, stmtest.Config{Only: []string{name}, Scale: scale})
	require.NoError(t, err)
	require.Len(t, results, 1)
	assert.True(t, results[0].Unexpected(), results[0].String())
	assert.Regexp(t, detail, results[0].Detail)
}

var checkSuite, crashSuite suite = stmtest.Check, stmtest.Crash

func TestSeededFaultsFailConformance(t *testing.T) {
	for fault, want := range map[string]struct{ check, detail string }{
		"late-validation":  {"torn-attempt", "the history breaks"},
		"no-validation":    {"write-skew", "breaks strict serializability"},
		"early-unlock":     {"preemption", "the history breaks"},
		"nil-write":        {"own-writes", `writing nil over &1 in a Var\[\*int\]`},
		"own-lock":         {"alone", "its body ran 3 times"},
		"panic-locks":      {"rollback-panic", "ended by a panic.*still locked"},
		"leftover-write":   {"fresh-attempt", "(?s)the history breaks.*once"},
		"stale-descriptor": {"fresh-transaction", "(?s)the history breaks.*program: .*;"},
		"log-leak":         {"garbage", "still reachable"},

		"unchanged-value": {"same-values", "no serial order"},
		"restored-value":  {"same-values", "no serial order"},
		"hash-key":        {"collisions", "program: colliding"},
		"version-key":     {"collisions", "program: colliding"},
		"short-version":   {"aged", "1,048,576 commits had missed its write"},
		"learned-locks":   {"many-losses", "never commit|livelock"},

		"short-epoch":      {"wrap-around", "repeat=65533"},
		"short-count":      {"crowd", "crowd=25[67]"},
		"kept-reads":       {"dead-values", "(?s)still reachable.*program: "},
		"kept-snapshot":    {"fresh-transaction", "aborted with no other running"},
		"snapshot-write":   {"lost-update", "breaks snapshot isolation"},
		"tictoc-extension": {"write-skew", "breaks serializability"},

		"blind-write":        {"adapter-alone", `panic`},
		"false-rollback":     {"adapter-rollback", "though the adapter declares RollsBack"},
		"swallowed-panic":    {"adapter-panic", "Run swallowed it"},
		"late-store":         {"adapter-refusal", "the failed attempt's stores were kept"},
		"library-no-recheck": {"adapter-history", "the history breaks"},
		"unversioned-write":  {"blocking-outside-access", "(?s)no serial order.*outside"},
		"branch-writes":      {"choice-writes", `(?s)the history breaks.*program: [^\n]{9,24}\n`},
		"parent-writes":      {"choice-parent", `the history breaks`},
		"branch-reads":       {"choice-reads", "the history breaks|a wake-up was lost"},
		"branch-updates":     {"choice-reads", "the history breaks|a wake-up was lost"},
		"rerun-waiter":       {"blocking-wake", "was run after that call had returned"},
		"early-hook":         {"hooks", "the commit hook of an attempt that did not commit|the history breaks"},
		"no-quiescence":      {"privatization", "(?s)no serial order.*private"},

		"unlocked-reader":    {"torn-commit", "the history breaks"},
		"cancelled-commit":   {"cancel-wait", "(?s)the history breaks.*cancel"},
		"interrupted-commit": {"cancel-wait", "(?s)the history breaks.*cancel"},
		"overtaking-store":   {"blocking-outside-access", "(?s)no serial order.*outside"},
		"branch-hooks":       {"hooks", "a branch that was given up was called 1 times"},
		"repeated-hooks":     {"hooks", "abort hook .* was called"},
		"late-ticket":        {"programs", "the history breaks"},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			checkSuite.catches(t, engineNamed(t, "faulty-"+fault), want.check, 1, want.detail)
		})
	}
}

// Which anomaly a generated program meets first is a matter of chance. Each of these programs allows only one.
func TestAFailureNamesItsAnomaly(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]struct{ program, anomaly string }{
		"no-validation":   {"rx wy | ry wx", "breaks strict serializability: write skew"},
		"late-validation": {"wx wy | rx ry", "breaks opacity: read skew"},
		"leftover-write":  {"rx once wy wz | wx", "aborted read"},
		"snapshot-write":  {"rx wx | wx", "breaks snapshot isolation: non-repeatable read"},
	} {
		t.Run(fault, func(t *testing.T) {
			r := resultsOf(t, engineNamed(t, "faulty-"+fault), stmtest.Config{Program: want.program})[stmtest.AnyProgram]
			assert.True(t, r.Unexpected(), r.String())
			assert.Contains(t, r.Detail, want.anomaly)
		})
	}
}

// Each of these waits for seconds, so they run all at once, whatever the limit on parallel tests.
func TestSeededFaultsThatKeepACheckWaitingFailIt(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	for fault, want := range map[string]struct{ check, detail string }{
		"polite-writer":   {"starvation", "it starves"},
		"early-snapshot":  {"starvation", "it starves"},
		"younger-reader":  {"starvation", "it starves"},
		"kept-mutex":      {"adapter-panic", "a deadlock"},
		"lost-wake-up":    {"blocking-wake", "a wake-up was lost"},
		"early-signal":    {"blocking-wake", "a wake-up was lost"},
		"silent-write":    {"blocking-outside-wake", "(?s)a wake-up was lost.*outside"},
		"deaf-gate":       {"cancel-wait", "was cancelled, but does not return"},
		"deaf-sleeper":    {"blocking-cancel", "was cancelled, but does not return"},
		"lost-timeout":    {"blocking-timeout", "long after its limit"},
		"branch-deadline": {"blocking-timeout", "long after its limit"},
		"unlogged-lock":   {"lost-update", "a livelock|aborted with no other running"},
	} {
		all.Go(func() {
			t.Run(fault, func(t *testing.T) {
				checkSuite.catches(t, engineNamed(t, "faulty-"+fault), want.check, 1, want.detail)
			})
		})
	}
	all.Wait()
}

func TestSizeFaultsPassSmallTests(t *testing.T) {
	require.Len(t, faulty.SizeFaults(), 5)
	for _, name := range faulty.SizeFaults() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Empty(t, checkSuite.sound(t, engineNamed(t, name), stmtest.Config{Scale: 0.02}))
		})
	}
}

func TestSeededFaultsCrash(t *testing.T) {
	for fault, want := range map[string]struct {
		scenario string
		scale    float64
		detail   string
	}{
		"thread-budget":     {"big-value", 0.3, `(?s)panic: the thread's arena is exhausted.*memory\.go`},
		"fat-objects":       {"var-size", 0.01, `each takes 4,\d+ bytes`},
		"recycled-versions": {"held-versions", 0.1, "reused while held"},
		"capped-log":        {"writes", 0.05, "log is full"},
		"dropped-reads":     {"reads", 0.01, "read number 100,000 .*write skew"},
		"fixed-growth":      {"growth", 0.01, "grows with their number"},
		"endless-retry":     {"reads", 0.01, `100 aborts \(log-full 100\)`},
	} {
		t.Run(fault, func(t *testing.T) {
			crashSuite.catches(t, engineNamed(t, "faulty-"+fault), want.scenario, want.scale, want.detail)
		})
	}
}

func TestScenariosReportDeclaredWeaknesses(t *testing.T) {
	starving := []string{"long-reader", "long-updater"}
	for name, c := range map[string]struct {
		config   stmtest.Config
		expected []string
	}{
		"multiversion":         {},
		"coarse":               {config: stmtest.Config{Only: append([]string{"reads", "writes", "many-readers"}, starving...)}},
		"tl2":                  {stmtest.Config{Only: starving}, starving},
		"anacrolix":            {stmtest.Config{Only: starving[:1]}, starving[:1]},
		"rstm-eager-invisible": {stmtest.Config{Only: []string{"growth"}, Options: []stm.Option{stm.WithValidation("incremental")}}, []string{"growth"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.config.Scale = 0.01
			assert.Equal(t, c.expected, crashSuite.sound(t, engineNamed(t, name), c.config))
		})
	}
}

// A transcript is a testing.TB that keeps its errors.
type transcript struct {
	testing.TB
	errors []string
}

func (tr *transcript) Errorf(format string, args ...any) {
	tr.errors = append(tr.errors, fmt.Sprintf(format, args...))
}

func TestTestReportsOnlyUnexpectedFailures(t *testing.T) {
	tr := &transcript{TB: t}
	stmtest.Test(tr, engineNamed(t, "none"))
	assert.Empty(t, tr.errors)

	stmtest.Test(tr, stm.Definition{Name: "stillborn", New: func(stm.Settings) stm.Engine { panic("no engine") }})
	require.Len(t, tr.errors, len(stmtest.Checks()), "a panic must not stop the later checks")
	assert.Regexp(t, `(?s)stillborn: own-writes: fail: panic: no engine.*check_test.go.*Only: \[\]string\{"own-writes"\}`, tr.errors[0])

	tr.errors = nil
	stmtest.TestStrict(tr, stm.Definition{Name: "stillborn", New: func(stm.Settings) stm.Engine { panic("no engine") }})
	assert.Len(t, tr.errors, len(stmtest.Checks()))
}

func TestTestPassesOnlyOnEvidence(t *testing.T) {
	stuck := tampered{begin: func() { <-t.Context().Done() }}.over(t, "tl2")
	for want, c := range map[string]stmtest.Config{
		"tl2: alone: undecided": {Only: []string{"alone"}, Timeout: time.Nanosecond},
		"nothing was tested":    {Only: []string{"adapter-alone"}},
	} {
		tr := &transcript{TB: t}
		c.Test(tr, stuck)
		require.Len(t, tr.errors, 1)
		assert.Contains(t, tr.errors[0], want)

		c.Lenient, tr.errors = true, nil
		c.Test(tr, stuck)
		assert.Empty(t, tr.errors)
	}
}

func TestConfigIsRefusedBeforeAnyWork(t *testing.T) {
	for want, c := range map[string]stmtest.Config{
		`unknown check "reads" (choose from own-writes`: {Only: []string{"alone", "reads"}},
		`unknown check "nap"`:                           {Skip: []string{"nap"}},
		"scale NaN is not between":                      {Scale: math.NaN()},
		"scale 101 is not between":                      {Scale: 101},
		"timeout -1s is negative":                       {Timeout: -time.Second},
		"does not apply":                                {Options: []stm.Option{stm.WithManager("polka")}},
	} {
		results, err := stmtest.Check(t.Context(), engineNamed(t, "coarse"), c)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, results)
	}
	_, err := stmtest.Check(t.Context(), stm.Definition{}, stmtest.Config{})
	assert.ErrorContains(t, err, "has no New")
}

func TestRunningOutOfTimeIsUndecided(t *testing.T) {
	results, err := stmtest.Check(t.Context(), engineNamed(t, "tl2"), stmtest.Config{Only: []string{"BANK", "oo7"}, Scale: 100, Timeout: time.Millisecond})
	require.NoError(t, err)
	require.Len(t, results, 2)
	for _, r := range results {
		assert.Equal(t, stmtest.Undecided, r.Verdict)
		assert.Contains(t, r.Detail, "out of time after 1ms")
	}
}

func TestCheckNamesAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range slices.Concat(stmtest.Checks(), stmtest.Scenarios()) {
		assert.False(t, seen[d.Name], d.Name)
		seen[d.Name] = true
	}
}
