package stmtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Verdict is the outcome of one check.
type Verdict string

const (
	// Pass means that the check ran to its end and found nothing.
	Pass Verdict = "pass"
	// Fail means that the check saw the engine break the property.
	Fail Verdict = "fail"
	// Undecided means that the check reached a limit before its end, or was interrupted.
	Undecided Verdict = "undecided"
	// Skipped means that the check does not apply to the engine, or could not test it.
	Skipped Verdict = "skipped"
)

// A Result is what one check, scenario or exploration found on one engine.
type Result struct {
	STM     string  `json:"stm"`
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Expected marks a failure that the engine's traits announce, or that is listed in [Config.Expect] or
	// [stm.Definition.KnownFaults].
	Expected bool `json:"expected"`
	// Detail says what was done and what was seen. It may have several lines.
	Detail string `json:"detail"`
	// Isolation is the level that the engine declares, and so was judged by. A pass says nothing about a
	// higher level.
	Isolation stm.Isolation `json:"isolation,omitempty"`
	// Cause names a failure in a few words, if the kit can. One flaw fails many checks, often with the same Cause.
	Cause string `json:"cause,omitempty"`
	// Program is the shrunken program on which a check failed, for [Config.Program].
	Program string `json:"program,omitempty"`
	// Repeat is a command line that runs the check again. Only the stmbench7 command sets it, on results that
	// failed or stayed undecided.
	Repeat string `json:"repeat,omitempty"`
}

// Unexpected reports whether r is a failure that is not [Result.Expected].
func (r Result) Unexpected() bool { return r.Verdict == Fail && !r.Expected }

// SameCause returns the first of the earlier results that is an unexpected failure of the same engine, with
// the same Cause as r. It returns nil if there is none, if r has no Cause, or if r is not an unexpected
// failure.
func (r Result) SameCause(earlier []Result) *Result {
	i := slices.IndexFunc(earlier, func(e Result) bool { return e.Unexpected() && e.STM == r.STM && e.Cause == r.Cause })
	if i < 0 || r.Cause == "" || !r.Unexpected() {
		return nil
	}
	return &earlier[i]
}

// JudgedBy says what a pass at the level stands for, in words that follow an engine's name. For example, it
// returns "was judged by opacity".
func JudgedBy(level stm.Isolation) string {
	if level == stm.Opacity {
		return "was judged by opacity"
	}
	return fmt.Sprintf("was judged by %s, as it declares. That is weaker than opacity, which it has not passed", level)
}

// Label is the verdict, or "expected" for an expected failure.
func (r Result) Label() string {
	if r.Verdict == Fail && r.Expected {
		return "expected"
	}
	return string(r.Verdict)
}

// String gives the whole result, for a test's log.
func (r Result) String() string {
	return fmt.Sprintf("%s: %s: %s: %s", r.STM, r.Name, r.Label(), r.Detail)
}

// Strict turns the results of [Check], [Crash] or [Explore] into an error, by the same rule that decides
// [Test] and the commands' exit status. The error names each result that failed unexpectedly or is undecided.
// Strict also returns an error if nothing was tested, because there are no results or all were skipped.
func Strict(results ...Result) error {
	if !tested(results) {
		return errUntested
	}
	var errs []error
	for _, r := range results {
		if r.Unexpected() || r.Verdict == Undecided {
			errs = append(errs, errors.New(r.String()))
		}
	}
	return errors.Join(errs...)
}

var errUntested = errors.New("nothing was tested: there is no result that was not skipped")

func tested(results []Result) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.Verdict != Skipped })
}
