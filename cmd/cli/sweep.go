package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func sweepCommand() command {
	return command{
		name:    "sweep",
		summary: "compare engines and settings: a matrix of runs into a results file",
		help: `
Runs every combination of the lists, --count times over and each trial in a fresh
process, and ends with a table and an HTML report. After Ctrl-C or a crash, the same
command resumes. With no flags it compares the locks and three STMs in under two minutes.

  stmbench7 sweep --stm coarse,tl2,multiversion -t 1,2,4 -w r,rw,w -o results.jsonl
  stmbench7 sweep --simulate 16 --no-traversals -w rw -o simulated.jsonl`,
		setup: func(flags *pflag.FlagSet) action {
			f := addSweepFlags(flags)
			return func(ctx context.Context, con console, _ []string) error { return f.run(ctx, con) }
		},
	}
}

// sweepTrialCommand is what a sweep's child processes run.
func sweepTrialCommand() command {
	return command{
		name: sweep.TrialCommand, hidden: true,
		setup: func(*pflag.FlagSet) action {
			return func(ctx context.Context, con console, _ []string) error { return sweep.Serve(ctx, con.in, con.out) }
		},
	}
}

func (f *sweepFlags) run(ctx context.Context, con console) error {
	plan, notes, err := f.plan()
	if err != nil {
		return usage(err)
	}
	repetitions, err := plan.Repetitions(f.options.Shard)
	if err != nil {
		return usage(err)
	}
	for _, note := range notes {
		fmt.Fprintln(con.err, printable(note))
	}
	path := f.output
	if path == "" {
		path = plan.FileName(f.options.Shard)
	}
	cells := len(plan.Cells())
	size := fmt.Sprintf("cells: %d, repetitions: %d, trials: %d, time: about %v, file: %s",
		cells, len(repetitions), cells*len(repetitions), plan.Estimate(len(repetitions)).Round(time.Second), printable(path))
	if f.dryRun {
		return printCells(con, plan.Cells(), *f.format, size)
	}
	fmt.Fprintln(con.err, size)

	records, err := runPlan(ctx, con, plan, path, f.options)
	if err != nil {
		return err
	}
	if err := endSweep(ctx, con, records, path, *f.format); err != nil {
		return err
	}
	failed := 0
	for _, r := range records {
		if r.Status != workloads.StatusOK {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d trials failed", failed, len(records))
	}
	return nil
}

// runPlan is [sweep.Plan.Run] with the command line, the notes and the progress filled in.
func runPlan(ctx context.Context, con console, plan *sweep.Plan, path string, o sweep.Options) ([]workloads.Record, error) {
	progress := newSweepProgress(con.err)
	o.Command, o.Note, o.Progress = commandLine(con.args), progress.note, progress.update
	records, err := plan.Run(ctx, path, o)
	progress.erase()
	switch {
	case errors.As(err, new(sweep.FileError)):
		return nil, usage(err)
	case err != nil && ctx.Err() != nil:
		fmt.Fprintf(con.err, "interrupted with %d trials in %s; the same command resumes\n", len(records), printable(path))
	}
	return records, err
}
