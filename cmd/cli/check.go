package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/cmd/internal/kit"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
	_ "github.com/stmbench7-go/stmbench7/stmtest/faulty" // the seeded faults
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A kitSuite is what sets the commands check and crash apart.
type kitSuite struct {
	command, noun string
	items         []stmtest.Description
	// costs says that the table shows each item's size, time and memory.
	costs bool
}

func checkSuite() kitSuite { return kitSuite{"check", "check", stmtest.Checks(), false} }
func crashSuite() kitSuite { return kitSuite{"crash", "scenario", stmtest.Scenarios(), true} }

const kitHelp = `
Each does a fixed amount of work in a process of its own, under a memory cap. A failure
that the engine's traits announce, or that --expect names, is shown as expected. Any other
gives exit status 1, and so does an undecided result, unless --strict=false is given.
"stmbench7 list checks" has their names.`

func (s kitSuite) describe(summary, help string) command {
	return command{name: s.command, summary: summary, help: help + kitHelp, setup: s.setup}
}

func checkCommand() command {
	return checkSuite().describe("check that an engine is correct",
		`Runs the conformance checks. Most run generated programs on real threads, and judge them by the
engine's declared isolation. A program that fails is shrunk, and --program runs it again.`)
}

func crashCommand() command {
	return crashSuite().describe("try an engine on huge transactions",
		"Runs the scenarios with huge transactions, which break STMs that pass small tests.")
}

func listChecks() (listing, error) {
	type row struct {
		stmtest.Description
		Command string `json:"command"`
	}
	l := listing{header: []string{"CHECK", "COMMAND", "WHAT IT TRIES"}}
	for _, s := range []kitSuite{checkSuite(), crashSuite()} {
		for _, item := range s.items {
			l.add(row{item, s.command}, item.Name, s.command, item.Summary)
		}
	}
	return l, nil
}

func (s kitSuite) setup(flags *pflag.FlagSet) action {
	var (
		given = setting.Given{}
		only  []string
		job   = kit.Job{Scale: 1}
	)
	if child.CanCap {
		job.MemCap = kit.DefaultMemCap
	}
	given.Declare(flags, true, "stm")
	given.Declare(flags, false, "cm", "wait", "validation")
	flags.Var(listValue(&only, s.parseItem), "only", "run only these "+s.noun+"s")
	flags.Var(listValue(&job.Skip, s.parseItem), "skip", "do not run these, and show them as skipped")
	flags.Var(listValue(&job.Expect, s.parseItem), "expect", "show a failure of these as expected")
	if slices.ContainsFunc(s.items, func(d stmtest.Description) bool { return d.Generated }) {
		flags.Var(value[string]{to: &job.Program, kind: "SCRIPT", parse: parseScript}, "program", "run this script many times, in place of generated programs")
	}
	flags.Var(value[float64]{to: &job.Scale, kind: "FACTOR", parse: parseKitScale}, "scale", "shrink or grow the work by this factor")
	flags.Var(integerValue(&job.Seed, 1), "seed", "the seed of the random transactions")
	flags.Var(durationValue(&job.Timeout, param.ParseLength), "timeout", "a limit by the wall clock on each "+s.noun+" (default: none, but a hang is ended)")
	flags.Var(bytesValue(&job.MemCap), "mem-cap", "the most resident memory for each "+s.noun+" (Linux only)")
	gate := addGateFlag(flags)
	format := addFormatFlag(flags, "text", "json")

	return func(ctx context.Context, con console, _ []string) error {
		if err := checkKitCap(job.MemCap); err != nil {
			return err
		}
		engines, err := kitEngines(con, given)
		if err != nil {
			return err
		}
		if only == nil && job.Program != "" {
			only = []string{stmtest.AnyProgram}
		}
		if only != nil {
			s.items = slices.DeleteFunc(s.items, func(d stmtest.Description) bool { return !slices.Contains(only, d.Name) })
		}
		if i := slices.IndexFunc(s.items, func(d stmtest.Description) bool { return !d.Generated }); job.Program != "" && i >= 0 {
			return usagef("--program cannot go with the check %s, which does not run programs", s.items[i].Name)
		}
		table := newKitTable(con.out, s, gate, engines, *format == "json")
		for _, engine := range engines {
			job.STM, job.Params = engine.Engine, engine.Params()
			for _, item := range s.items {
				job.Name = item.Name
				r, err := kit.Run(ctx, job)
				if err != nil {
					return err
				}
				if r.Verdict == stmtest.Fail || r.Verdict == stmtest.Undecided {
					r.Repeat = s.repeat(job, item.Generated, r.Program, flags)
				}
				if err := table.add(r); err != nil {
					return fmt.Errorf("writing the output: %w", err)
				}
			}
		}
		return table.finish()
	}
}

func (s kitSuite) parseItem(text string) (string, error) {
	var choices []string
	for _, item := range s.items {
		if strings.EqualFold(text, item.Name) {
			return item.Name, nil
		}
		choices = append(choices, item.Name)
	}
	return "", fmt.Errorf("unknown %s %q (choose from %s)", s.noun, text, strings.Join(choices, ", "))
}

func parseScript(text string) (string, error) {
	p, err := stmtest.ParseProgram(text)
	return p.String(), err
}

func parseKitScale(text string) (float64, error) {
	scale, err := param.ParseFloat(text)
	if err != nil || !(scale >= stmtest.MinScale && scale <= stmtest.MaxScale) {
		return 0, fmt.Errorf("want a number from %v to %v", stmtest.MinScale, stmtest.MaxScale)
	}
	return scale, nil
}

func checkKitCap(bytes int64) error {
	// Below this the program itself would not fit, and every engine would be blamed.
	const least = 50_000_000
	switch {
	case bytes > 0 && !child.CanCap:
		return usagef("--mem-cap: %w", child.ErrNoCap)
	case bytes > 0 && bytes < least:
		return usagef("--mem-cap must be at least %s", stats.Trim(stats.Bytes(least)))
	}
	return nil
}

// enginesIn returns the list of --stm, or the default engine.
func enginesIn(given setting.Given) []string {
	if given["stm"] == nil {
		return []string{workloads.DefaultEngine}
	}
	return given["stm"]
}

// kitEngines resolves the list of --stm. An engine that only "all" brought in is
// left out, with a note, if an option does not apply to it.
func kitEngines(con console, given setting.Given) (engines []variant.Variant, err error) {
	var refusal error
	options := map[string]string{}
	for _, option := range variant.Options {
		options[option.Name] = cmp.Or(given[option.Name]...)
	}
	for _, listed := range enginesIn(given) {
		for _, name := range variant.Expand([]string{listed}, variant.Choices("stm")) {
			v, _ := variant.Parse(name) // the flag has checked it
			v, err := v.Join(options)
			switch i := slices.IndexFunc(engines, func(e variant.Variant) bool { return e.Engine == v.Engine }); {
			case name != listed && errors.Is(err, stm.ErrNotApplicable):
				refusal = err
				fmt.Fprintf(con.err, "stmbench7: leaving out %s: %s\n", name, printable(err.Error()))
			case err != nil:
				return nil, usage(err)
			case i < 0:
				engines = append(engines, v)
			case engines[i] != v:
				return nil, usagef("%v and %v need a command each, since a result names only its engine", engines[i], v)
			}
		}
	}
	if engines == nil {
		return nil, usage(refusal)
	}
	return engines, nil
}

// repeat returns the command that runs job alone, and on the program that failed if it can take one.
func (s kitSuite) repeat(job kit.Job, takesProgram bool, failed string, flags *pflag.FlagSet) string {
	args := []string{s.command, "--stm", variant.New(job.STM, job.Params).String(), "--only", job.Name}
	if program := cmp.Or(failed, job.Program); takesProgram && program != "" {
		args = append(args, "--program", program)
	}
	flags.Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "stm", "cm", "wait", "validation", "only", "skip", "expect", "program", "format":
		case "strict":
			args = append(args, "--strict="+f.Value.String())
		case "mem-cap":
			args = append(args, "--mem-cap", strconv.FormatInt(job.MemCap, 10)) // the flag's own text is rounded
		default:
			args = append(args, "--"+f.Name, f.Value.String())
		}
	})
	return repeatLine(args)
}
