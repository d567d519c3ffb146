package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/paper"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func paperCommand() command {
	return command{
		name: "paper", summary: "repeat the published study, with a verdict on each finding",
		help: `
Runs the experiments behind the nine findings of the 2008 study of STMs under STMBench7,
and calls each reproduced, not reproduced or undecided on this machine. DIR gets the
measurements, report.html, summary.md and the figures. The same command resumes.
With --simulate, the report sets the simulated verdicts beside those measured into DIR.
Those stand only where all the named machines agree, by more than the model's known error.
No verdict changes the exit status; a failed trial of a sound engine gives 1.

  stmbench7 paper -o study --quick
  stmbench7 paper -o study --quick --simulate 8
  stmbench7 paper -o study --only 3,waiting --count 10`,
		setup: func(flags *pflag.FlagSet) action {
			var f paperFlags
			flags.VarP(value[string]{to: &f.dir, kind: "DIR", parse: param.ParseName}, "output", "o", "the folder for the measurements and the report")
			flags.BoolVar(&f.Quick, "quick", false, "one mix, fewer cells and shorter trials")
			flags.Var(listValue(&f.Only, paper.ParseFinding), "only", "findings, by number or name: "+paper.FindingNames())
			flags.Var(countValue(&f.Count), "count", "repetitions of each cell; more give narrower intervals (default 6)")
			flags.VarP(durationValue(&f.Duration, param.ParseLength), "duration", "l", "how long each trial measures (default 1s, or 400ms with --quick; fixed work with --simulate)")
			flags.Var(value[oo7.Size]{to: &f.Size, kind: "NAME", parse: oo7.ParseSize}, "size", "the structure's size; at tiny or small, no finding is decided")
			flags.BoolVar(&f.Traversals, "with-traversals", false, "put the long traversals into the mixes; give trials of 10s or more")
			inline := flags.Bool("inline", false, "let accesses skip the call to the engine, as other commands do; the engines' paths are then unequal")
			given := setting.Given{}
			given.Declare(flags, false, "simulate", "model")
			flags.Lookup("model").Usage = "simulate the whole study on this machine (default " + workloads.DefaultMachine + ", with its cores in pairs)"
			flags.BoolVar(&f.dryRun, "dry-run", false, "print the files to write, the number of trials and an estimate of the time, and run nothing")
			flags.BoolVar(&f.resumeAnyway, "resume-anyway", false, "keep measurements from another machine or build")
			return func(ctx context.Context, con console, _ []string) error {
				c, _ := given.Config() // the flags have checked theirs
				f.SimulatedCores, f.Model, f.EqualPaths = c.SimulatedCores, c.Model, !*inline
				return f.run(ctx, con)
			}
		},
	}
}

type paperFlags struct {
	paper.Options
	dir                  string
	dryRun, resumeAnyway bool
}

func (f *paperFlags) run(ctx context.Context, con console) error {
	if f.dir == "" && !f.dryRun {
		return usagef("missing -o DIR, the folder for the results")
	}
	run, err := paper.New(f.Options, workloads.CurrentEnv()).Prepare(cmp.Or(f.dir, "DIR"))
	if err != nil {
		return usage(err)
	}
	files := append(con.files(true), run.Files()...)
	if err := prepareFiles(files, f.dryRun); err != nil {
		return err
	}
	trials, estimate := run.Estimate()
	size := fmt.Sprintf("trials: %d, time: about %v", trials, estimate.Round(time.Second))
	if f.dryRun {
		printDryRun(con.out, files, size)
		return nil
	}
	unlock, err := run.Lock()
	if err != nil {
		return usage(err)
	}
	defer unlock()

	run.ResumeAnyway = f.resumeAnyway
	run.Note = func(text string) { fmt.Fprintln(con.err, printable(text)) }
	run.Sweep = func(ctx context.Context, plan *sweep.Plan, path string, o sweep.Options) ([]record.Record, error) {
		return runPlan(ctx, con, plan, path, o)
	}
	run.Note(size)
	measurements, err := run.Measure(ctx)
	if errors.As(err, new(paper.FolderError)) {
		return usage(err)
	} else if err != nil {
		return err
	}

	result := run.Judge(measurements)
	if err := errors.Join(run.Save(ctx, result, commandLine(con.args)), result.WriteText(con.out)); err != nil {
		return err
	}
	fmt.Fprintf(con.out, "\nreport:  %s\nsummary: %s\n", printable(filepath.Join(f.dir, paper.PageFile)), printable(filepath.Join(f.dir, paper.SummaryFile)))
	if len(result.Failures()) > 0 {
		return errFailed
	}
	return nil
}
