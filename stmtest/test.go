package stmtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/conformance"
)

// Test runs every conformance check on an engine, which need not be registered. As with [Strict], t fails for
// each check that fails unexpectedly or is undecided, and also if every check is skipped. Test stops at the
// first data race.
//
// On a *testing.T each check is a subtest, so "go test -run TestConformance/write-skew" runs a single check.
// If -run selects none of the checks, t ends as skipped.
func Test(t testing.TB, engine stm.Definition, opts ...stm.Option) {
	t.Helper()
	Config{Options: opts}.Test(t, engine)
}

// TestStrict is another name for [Test].
//
// Deprecated: Use [Test].
func TestStrict(t testing.TB, engine stm.Definition, opts ...stm.Option) {
	t.Helper()
	Test(t, engine, opts...)
}

// Test is the function [Test] with the settings of c. Use it to skip a check, to expect a failure, or to be
// Lenient.
func (c Config) Test(t testing.TB, engine stm.Definition) {
	t.Helper()
	s, err := c.newSession(t.Context(), engine, "check", conformance.Checks())
	if err != nil {
		t.Fatal(err)
	}
	var results []Result
	for _, spec := range s.specs {
		check := func(t testing.TB) Result {
			t.Helper()
			r := s.run(t.Context(), spec)
			c.tell(t, r, results)
			results = append(results, r)
			return r
		}
		parent, hasSubtests := t.(*testing.T)
		if !hasSubtests {
			check(t)
			continue
		}
		parent.Run(spec.Name, func(t *testing.T) {
			t.Helper()
			if r := check(t); r.Verdict == Skipped || r.Verdict == Undecided && c.Lenient {
				t.SkipNow()
			}
		})
	}
	switch level := s.subject.Traits.Isolation; {
	case results == nil: // The skip waits for the test's end, since -run may have selected a later subtest of the caller's.
		t.Cleanup(func() { t.Skipf("%s was not tested: -run has selected no check", engine.Name) })
	case !tested(results) && !c.Lenient:
		t.Errorf("%s: %v", engine.Name, errUntested)
	case level != "":
		t.Logf("%s %s", engine.Name, JudgedBy(level))
	}
}

// tell logs a result, or fails the test with it.
func (c Config) tell(t testing.TB, r Result, earlier []Result) {
	t.Helper()
	if !r.Unexpected() && (r.Verdict != Undecided || c.Lenient) {
		t.Log(r)
		return
	}
	repeat := fmt.Sprintf("Only: []string{%q}", r.Name)
	if r.Program != "" {
		repeat += fmt.Sprintf(", Program: %q", r.Program)
	}
	if first := r.SameCause(earlier); first != nil {
		summary, _, _ := strings.Cut(r.Detail, "\n")
		r.Detail = fmt.Sprintf("%s (as in %s)", summary, first.Name)
	}
	t.Errorf("%v\nto repeat it: stmtest.Config{%s}.Test(t, engine)", r, repeat)
}
