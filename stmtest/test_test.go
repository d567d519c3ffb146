package stmtest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

// subject names the engine that TestSubject and BenchmarkSubject run, in a process of their own.
const subject = "STMTEST_SUBJECT"

func subjectOf(t testing.TB) stm.Definition {
	switch name := os.Getenv(subject); name {
	case "":
		t.Skip("other tests run this one")
	case "racy":
		return stm.Definition{Name: name, New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, racy{mutexSTM{}.open(), new(int)}) }}
	case "forgetful":
		return stm.Definition{Name: name, New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, forgetful{mutexSTM{}.open()}) }}
	case "tictoc":
		return soundEngine(name)
	}
	d, err := stm.Lookup(os.Getenv(subject))
	require.NoError(t, err)
	return d
}

// A racy STM counts its transactions with no lock.
type racy struct {
	mutexSTM
	transactions *int
}

func (r racy) Run(readOnly bool, attempt func(mutexWrites) error) error {
	*r.transactions++
	return r.mutexSTM.Run(readOnly, attempt)
}

// A forgetful STM commits no write.
type forgetful struct{ mutexSTM }

func (forgetful) Store(mutexWrites, *stm.Version, stm.Version) error { return nil }

func TestSubject(t *testing.T)      { stmtest.Test(t, subjectOf(t)) }
func BenchmarkSubject(b *testing.B) { stmtest.Benchmark(b, subjectOf(b)) }

// goTest runs this test binary on an engine.
func goTest(t *testing.T, engine string, args ...string) (output string, passed bool) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), subject+"="+engine)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func TestEachCheckIsASubtest(t *testing.T) {
	t.Parallel()
	out, passed := goTest(t, "tictoc", "-test.v", "-test.run=^TestSubject$/^(alone|hooks)$")
	assert.True(t, passed, out)
	assert.Equal(t, 3, strings.Count(out, "=== RUN"), out)
	assert.Regexp(t, `(?s)judged by serializability.*weaker than opacity.*PASS: TestSubject/alone.*SKIP: TestSubject/hooks`, out)

	out, passed = goTest(t, "faulty-early-hook", "-test.run=^TestSubject$/^(alone|hooks)$")
	assert.False(t, passed, out)
	assert.Regexp(t, `(?s)FAIL: TestSubject/hooks.*Only: \[\]string\{"hooks"\}, Program: ".*hook`, out)
}

func TestATestWithNoCheckSelectedDoesNotPass(t *testing.T) {
	t.Parallel()
	out, _ := goTest(t, "forgetful", "-test.v", "-test.run=^TestSubject$/^write-skwe$")
	assert.Regexp(t, `(?s)forgetful was not tested.*--- SKIP: TestSubject `, out)
}

func TestFailuresOfOneCauseAreFolded(t *testing.T) {
	t.Parallel()
	tr := &transcript{TB: t}
	stmtest.Config{Only: []string{"blocking-wake", "choice-reads"}}.Test(tr, engineNamed(t, "faulty-rerun-waiter"))
	require.Len(t, tr.errors, 2)
	assert.Contains(t, tr.errors[0], "\nprogram: ")
	assert.NotContains(t, tr.errors[1], "\nprogram: ")
	assert.Contains(t, tr.errors[1], "(as in blocking-wake)")
}

func TestAShrunkenProgramFailsAgain(t *testing.T) {
	t.Parallel()
	c := stmtest.Config{Only: []string{"write-skew"}}
	c.Program = resultsOf(t, engineNamed(t, "faulty-no-validation"), c)["write-skew"].Program
	assert.True(t, resultsOf(t, engineNamed(t, "faulty-no-validation"), c)["write-skew"].Unexpected(), c.Program)
	c.Only, c.Scale = nil, 0.01
	assert.Contains(t, resultsOf(t, engineNamed(t, "tl2"), c)[stmtest.AnyProgram].Detail, "one program in 200 runs")
}

func TestAKnownFaultFailsNoOtherCheck(t *testing.T) {
	t.Parallel()
	d, c := engineNamed(t, "faulty-repeated-hooks"), stmtest.Config{Only: []string{stmtest.AnyProgram}, Scale: 0.25}
	assert.True(t, resultsOf(t, d, c)[stmtest.AnyProgram].Unexpected())
	d.KnownFaults = []string{"hooks"}
	assert.Equal(t, stmtest.Pass, resultsOf(t, d, c)[stmtest.AnyProgram].Verdict)
}

// One measures the heap and the other leaks goroutines, so each needs a process to itself.
func TestWaitersThatStayRegisteredAreFound(t *testing.T) {
	t.Parallel()
	out, passed := goTest(t, "faulty-lingering-waiter", "-test.run=^TestSubject$/^leftovers$")
	assert.False(t, passed)
	assert.Regexp(t, `(?s)keeps \d+ more bytes after each program`, out)
	out, passed = goTest(t, "faulty-stale-waiter", "-test.run=^TestSubject$/^blocking-panic$")
	assert.False(t, passed)
	assert.Contains(t, out, "more goroutines remain")
}

func TestBenchmarksRunAndCheckTheirResults(t *testing.T) {
	t.Parallel()
	flags := []string{"-test.run=^$", "-test.bench=Subject", "-test.benchtime=200x", "-test.cpu=2"}
	for _, engine := range []string{"tl2", "none"} {
		out, passed := goTest(t, engine, flags...)
		assert.True(t, passed, out)
		assert.Equal(t, 5, strings.Count(out, "aborts/op"), out)
	}
	out, passed := goTest(t, "forgetful", "-test.run=^$", "-test.bench=Subject/counter", "-test.benchtime=200x")
	assert.False(t, passed)
	assert.Contains(t, out, "an update was lost")
}

func TestTheKitImportsLittle(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}} {{$.ImportPath}}{{end}}", ".").Output()
	require.NoError(t, err)
	modules := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		module, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		modules[module] = true
		assert.NotRegexp(t, `stmbench7/(workloads|stm/)`, path)
	}
	assert.LessOrEqual(t, len(modules), 1+4, modules)
}
