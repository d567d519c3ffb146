package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func sweepCommand() command {
	return command{
		name:    "sweep",
		summary: "compare engines and settings: a matrix of runs into a results file",
		help: `
Runs every combination of the lists, --count times over and each trial in a fresh
process, and ends with a table and an HTML report. After Ctrl-C or a crash, the same
command resumes. With no flags it compares the locks and three STMs.

  stmbench7 sweep --stm coarse,tl2,multiversion -t 1,2,4 -w r,rw,w -o results.jsonl
  stmbench7 sweep --simulate 16 --no-traversals -w rw -o simulated.jsonl
  stmbench7 sweep --stm coarse,tl2,tl2/greedy -t 1,2,4 -w r,rw,w -o results.jsonl --extend
  stmbench7 sweep --plan experiment.toml`,
		setup: func(flags *pflag.FlagSet) action {
			// These are for help, completion and a first check. planSweep sets them again, once for each matrix.
			addMatrixFlags(flags)
			addSweepFlags(flags)
			return func(ctx context.Context, con console, _ []string) error { return runSweep(ctx, con, flags) }
		},
	}
}

func runSweep(ctx context.Context, con console, flags *pflag.FlagSet) error {
	e, err := planSweep(ctx, flags, con.args[1:])
	if err != nil {
		return cmp.Or(ctx.Err(), usage(err))
	}
	path := cmp.Or(e.output, e.plan.FileName(e.options.Shard))
	earlier, err := e.earlierRecords(path)
	if err != nil {
		return usage(err)
	}
	left, err := e.plan.Left(earlier, e.options)
	if err != nil {
		return usage(err)
	}
	reports, err := e.blankReports(earlier)
	if err != nil {
		return usage(err)
	}
	files := e.files(con, path, reportPath(path), reports)
	if err := prepareFiles(files, e.dryRun); err != nil {
		return err
	}
	for _, note := range e.notes {
		fmt.Fprintln(con.err, printable(note))
	}
	trials := fmt.Sprint(left.Trials)
	if left.Done > 0 {
		trials += fmt.Sprintf(" beside %d that are done", left.Done)
	}
	size := fmt.Sprintf("cells: %d, repetitions: %d, trials: %s, time: about %v, file: %s",
		len(e.plan.Cells()), left.Repetitions, trials, left.Time.Round(time.Second), printable(path))
	if e.dryRun {
		return e.print(con, files, size)
	}
	fmt.Fprintln(con.err, size)

	records, err := runPlan(ctx, con, e.plan, path, e.options)
	if err != nil {
		return err
	}
	if err := e.finish(ctx, con, records, path); err != nil {
		return err
	}
	failed := 0
	for _, r := range records {
		if r.Status != record.StatusOK {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d trials failed", failed, len(records))
	}
	return nil
}

// earlierRecords returns those of a file that is to be extended.
func (e *plannedSweep) earlierRecords(path string) ([]record.Record, error) {
	// The sweep itself makes a file that is missing, and refuses one that is not regular.
	if info, err := os.Stat(path); !e.options.Extend || err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := record.ReadFile(path)
	return file.Records, err
}

// runPlan is [sweep.Plan.Run] with the command line, the notes and the progress filled in.
func runPlan(ctx context.Context, con console, plan *sweep.Plan, path string, o sweep.Options) ([]record.Record, error) {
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
