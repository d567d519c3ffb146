package stmtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/conformance"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/scenario"
)

// backstop is the limit for a check that has no [Config.Timeout]. The check is undecided if it makes no
// progress for this long, or if it falls this far behind a pace of a thousand small transactions a second. A
// Scale above 1 multiplies the limit. Time in which the process waits for a processor does not count, so a
// busy machine does not use up the limit.
const backstop = time.Minute

// The limits of [Config.Scale].
const (
	MinScale = 0.001
	MaxScale = 100
)

// AnyProgram names the most general check. Its programs may have any word of the script language that the
// engine can run. See [ParseProgram].
const AnyProgram = conformance.AnyProgram

// A Config says how to run checks or scenarios. The zero Config runs them all at full size.
type Config struct {
	// Options are passed to the engine when it is opened. They choose its manager, wait policy and validation.
	Options []stm.Option
	// Only picks checks or scenarios by name, in any letter case.
	Only []string
	// Skip names checks or scenarios that are not to run, and are reported as skipped. Expect names checks or
	// scenarios that are known to fail, as [stm.Definition.KnownFaults] does. Their failures are reported as
	// expected, and if one passes, its Detail says that it was expected to fail.
	//
	// Some checks stand for a word of the script language, as "hooks" does for hook. If such a check is
	// skipped or expected to fail, the other checks leave the word out of their programs. So one known fault
	// needs only one name.
	Skip, Expect []string
	// Program is a script, as for [ParseProgram], to run in place of generated programs. Most checks run it
	// about 20,000 times at a Scale of 1, and fewer times if it is long. Every check in Only must then have
	// [Description.Generated] set. An empty Only means [AnyProgram].
	Program string
	// Scale multiplies the sizes of scenarios and the lengths of stress checks. 0 means 1.
	Scale float64
	// Seed decides the random transactions, but not how goroutines interleave.
	Seed int64
	// Timeout limits each check by the wall clock. A check that runs out of time is undecided.
	//
	// With 0, a check does all its work however busy the machine is. It is then undecided only if it computes
	// for a minute with no progress, or falls a minute behind a pace of a thousand small transactions a
	// second. A Scale above 1 multiplies both minutes. A Timeout replaces these two limits, so give a very
	// slow engine a long Timeout.
	Timeout time.Duration
	// Lenient makes [Config.Test] log an undecided check instead of failing. The test then also passes if
	// every check is skipped.
	Lenient bool
	// OnSize, if set, is told a scenario's size as text, such as "1,000,000 writes". It is called before the
	// work starts, since that work may kill the process.
	OnSize func(name, size string)
}

// A Description names a check or a scenario.
type Description struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Generated says that the check runs generated programs, and so accepts a [Config.Program].
	Generated bool `json:"generated,omitempty"`
}

// Checks lists what [Check] runs, in order.
func Checks() []Description { return describeSpecs(conformance.Checks()) }

// Scenarios lists what [Crash] runs, in order.
func Scenarios() []Description { return describeSpecs(scenario.Scenarios()) }

func describeSpecs(specs []probe.Spec) []Description {
	all := make([]Description, len(specs))
	for i, s := range specs {
		all[i] = Description{s.Name, s.Summary, s.TakesProgram}
	}
	return all
}

// Check runs the conformance checks and returns a result for each. If the engine panics or hangs, that is a
// failure like any other, but a goroutine that is stuck in the engine stays behind. After a data race the
// remaining checks are skipped.
//
// Check returns an error if the Config does not suit the engine. If ctx ends, it returns the results so far
// and ctx's error.
func Check(ctx context.Context, engine stm.Definition, c Config) ([]Result, error) {
	return c.runSpecs(ctx, engine, "check", conformance.Checks())
}

// Crash is [Check] for the scenarios with huge transactions. The scenarios run in this process, and a faulty
// engine may well kill it. They also measure the process's heap and CPU time, so run nothing beside them. The
// command "stmbench7 crash" gives each scenario a process of its own, with a memory cap.
func Crash(ctx context.Context, engine stm.Definition, c Config) ([]Result, error) {
	return c.runSpecs(ctx, engine, "scenario", scenario.Scenarios())
}

func (c Config) runSpecs(ctx context.Context, engine stm.Definition, kind string, specs []probe.Spec) ([]Result, error) {
	s, err := c.newSession(ctx, engine, kind, specs)
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, spec := range s.specs {
		if ctx.Err() != nil {
			break
		}
		results = append(results, s.run(ctx, spec))
	}
	return results, ctx.Err()
}

// A session runs the checks or scenarios that a Config picks, on one engine.
type session struct {
	Config
	specs   []probe.Spec
	subject probe.Subject
	// standing is normally a pass. If the engine failed to open, or a check met a data race, then standing is
	// the outcome that every remaining check gets without being run.
	standing probe.Outcome
}

func (c Config) newSession(ctx context.Context, engine stm.Definition, kind string, specs []probe.Spec) (s *session, err error) {
	s = &session{Config: c}
	if s.specs, err = c.pick(kind, specs, engine.KnownFaults); err != nil {
		return nil, err
	}
	if s.subject, err = c.subject(engine); err != nil {
		return nil, err
	}
	s.standing, err = open(ctx, &s.subject)
	return s, err
}

func (s *session) run(ctx context.Context, spec probe.Spec) Result {
	subject, o := s.subject, s.standing
	subject.Avoid = conformance.Spared(spec.Name, func(check string) bool {
		return named(slices.Concat(s.Skip, s.Expect, subject.Engine.KnownFaults), check)
	})
	if s.OnSize != nil {
		subject.OnSize = func(size string) { s.OnSize(spec.Name, size) }
	}
	if named(s.Skip, spec.Name) {
		o = probe.Outcome{Kind: probe.Skipped, Detail: "the caller asked to skip it"}
	} else if o.Kind == probe.Passed {
		o = probe.Run(ctx, spec, subject)
	}
	switch known := named(s.Expect, spec.Name) || named(subject.Engine.KnownFaults, spec.Name); {
	case o.Cause == probe.DataRace: // which no list of known faults excuses, since nothing after it is tested
		s.standing = probe.Outcome{Kind: probe.Skipped, Detail: "the run stopped at the data race in " + spec.Name}
	case known && o.Kind == probe.Failed:
		o.Kind, o.Detail = probe.Declared, "a known fault: "+o.Detail
	case known && o.Kind == probe.Passed:
		o.Detail += "; it was expected to fail"
	}
	verdict := map[probe.Kind]Verdict{probe.Passed: Pass, probe.Undecided: Undecided, probe.Skipped: Skipped}[o.Kind]
	return Result{
		STM: subject.Engine.Name, Name: spec.Name, Verdict: cmp.Or(verdict, Fail), Expected: o.Kind == probe.Declared,
		Detail: o.Detail, Isolation: subject.Traits.Isolation, Cause: o.Cause, Program: o.Program,
	}
}

func named(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func (c Config) pick(kind string, specs []probe.Spec, knownFaults []string) ([]probe.Spec, error) {
	var choices, ofEitherKind []string
	for _, s := range specs {
		choices = append(choices, s.Name)
	}
	for _, name := range slices.Concat(c.Only, c.Skip, c.Expect) {
		if !named(choices, name) {
			return nil, fmt.Errorf("unknown %s %q (choose from %s)", kind, name, strings.Join(choices, ", "))
		}
	}
	for _, d := range slices.Concat(Checks(), Scenarios()) {
		ofEitherKind = append(ofEitherKind, d.Name)
	}
	for _, name := range knownFaults {
		if !named(ofEitherKind, name) {
			return nil, fmt.Errorf("the engine's KnownFaults has %q, which is no check or scenario", name)
		}
	}
	if c.Program != "" && len(c.Only) == 0 && kind == "check" {
		c.Only = []string{AnyProgram}
	}
	specs = slices.DeleteFunc(specs, func(s probe.Spec) bool { return len(c.Only) > 0 && !named(c.Only, s.Name) })
	if i := slices.IndexFunc(specs, func(s probe.Spec) bool { return !s.TakesProgram }); c.Program != "" && i >= 0 {
		return nil, fmt.Errorf("the %s %s does not run programs, so it cannot be given one", kind, specs[i].Name)
	}
	return specs, nil
}

func (c Config) subject(engine stm.Definition) (s probe.Subject, err error) {
	s = probe.Subject{Engine: engine, Options: c.Options, Seed: c.Seed, Scale: cmp.Or(c.Scale, 1), Timeout: c.Timeout}
	switch {
	case !(s.Scale >= MinScale && s.Scale <= MaxScale):
		return s, fmt.Errorf("scale %v is not between %v and %v", s.Scale, MinScale, MaxScale)
	case s.Timeout < 0:
		return s, fmt.Errorf("timeout %v is negative", s.Timeout)
	case engine.New == nil && engine.Parameters == nil:
		return s, fmt.Errorf("the definition of engine %q has no New", engine.Name)
	}
	if c.Program != "" {
		if s.Program, err = program.Parse(c.Program); err != nil {
			return s, fmt.Errorf("the program: %w", err)
		}
	}
	s.Backstop = time.Duration(max(s.Scale, 1) * float64(backstop))
	return s, nil
}

// open learns the subject's traits. The engine may panic or hang as it opens, so opening runs as a check of
// its own. If that check fails, its outcome stands for every other check. The error is for options that do not
// suit the engine.
func open(ctx context.Context, s *probe.Subject) (probe.Outcome, error) {
	var (
		traits  stm.Traits
		adapted bool
		err     error
	)
	untimed := probe.Subject{Engine: s.Engine, Options: s.Options, Backstop: s.Backstop}
	o := probe.Run(ctx, probe.Spec{Run: func(t *probe.T) string {
		var mem *stm.Memory
		if mem, err = t.Engine.Open(t.Options...); err == nil {
			traits, adapted = mem.Traits(), mem.Library() != nil
		}
		return ""
	}}, untimed)
	if o.Kind != probe.Passed {
		return o, nil // its goroutine may still be running
	}
	s.Traits, s.Adapted = traits, adapted
	return o, err
}
