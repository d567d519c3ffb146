package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/accuracy"
	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func calibrateCommand() command {
	return command{
		name: "calibrate", summary: "fit the simulator to this machine, or check it against this machine",
		help: `
With -o, measures this machine's costs into a file for --model. If other work disturbs
the machine, it writes nothing and the exit status is 1.
With --check, measures and simulates each engine at every thread count that the machine
has, and compares their speed-ups. Its trials go into two results files in this directory,
and the same command resumes. Run nothing else meanwhile.

  stmbench7 calibrate -o model.json
  stmbench7 calibrate --check --model model.json`,
		setup: func(flags *pflag.FlagSet) action {
			f := addCalibrateFlags(flags)
			return func(ctx context.Context, con console, _ []string) error { return f.run(ctx, con) }
		},
	}
}

type calibrateFlags struct {
	accuracy.Options
	set                   *pflag.FlagSet
	output                string
	duration              time.Duration
	check, strict, dryRun bool
	// calibrate is [workloads.Calibrate], unless a test stands in for the machine.
	calibrate func(context.Context, workloads.Calibration) ([]byte, error)
}

func addCalibrateFlags(flags *pflag.FlagSet) *calibrateFlags {
	f := &calibrateFlags{set: flags, calibrate: workloads.Calibrate}
	flags.VarP(pathValue(&f.output), "output", "o", "write this machine's model to this file")
	flags.VarP(durationValue(&f.duration, param.ParseLength), "duration", "l", "about how long -o may take; less gives a rougher model (default 100s)")
	flags.Var(listValue(&f.Engines, param.ParseName), "stm", "the engines to fit or check (default all)")
	flags.BoolVar(&f.check, "check", false, "compare a model's speed-ups with measured ones; exit status 1 unless they are shown to be close")
	flags.BoolVar(&f.strict, "strict", true, "give exit status 1 if the check is undecided; --strict=false only if it fails")
	flags.Var(pathValue(&f.Model), "model", "the model to check: default, uniform, or a file (default: that of -o, if given)")
	flags.VarP(listValue(&f.Threads, param.ParseCount[int]), "threads", "t", "the thread counts to check (default: all that have a core each)")
	flags.Var(countValue(&f.Count), "count", fmt.Sprintf("measured repetitions of each cell to check (default %d)", accuracy.DefaultCount))
	flags.BoolVar(&f.Traversals, "with-traversals", false, "check the mixes with long traversals")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the check's files, its number of trials and an estimate of its time, and run nothing")
	return f
}

// refuse returns what is wrong with the flags, before any work.
func (f *calibrateFlags) refuse() error {
	if err := refuseFlags(f.set, "needs --check", "model", "threads", "count", "with-traversals", "strict", "dry-run"); err != nil && !f.check {
		return err
	}
	switch {
	case f.output == "" && !f.check:
		return usagef("missing -o FILE, the model to write, or --check")
	case f.output == "" && f.duration != 0:
		return usagef("--duration needs -o")
	case f.output != "" && f.Model != "":
		return usagef("--model cannot go with -o, whose model is the one that is checked")
	case f.output == "-":
		return usagef("-o needs a file, for --model to read")
	}
	return nil
}

func (f *calibrateFlags) run(ctx context.Context, con console) error {
	if err := f.refuse(); err != nil {
		return err
	}
	check, err := f.prepare(con)
	switch {
	case err != nil:
		return err
	case f.dryRun:
		printDryRun(con.out, check.files, check.size())
		return nil
	case f.output != "":
		if err := f.fit(ctx, con); err != nil || !f.check {
			return err
		}
		if check, err = f.prepare(con); err != nil { // now with the new model
			return err
		}
	}
	return f.compare(ctx, con, check)
}

// A modelCheck has the plans and the results files of --check: first the measured, and then the simulated.
type modelCheck struct {
	plans []*sweep.Plan
	paths []string
	// files are all that the command uses, with or without --check.
	files outfile.Uses
}

// prepare plans the check, if there is one, and refuses files that cannot be written.
func (f *calibrateFlags) prepare(con console) (c modelCheck, _ error) {
	c.files = con.files(true)
	unfitted := f.output != "" && f.Model == ""
	if unfitted {
		c.files = append(c.files, outfile.Output("-o", f.output)...)
	}
	if f.check {
		measured, simulated, err := accuracy.Plans(f.Options, workloads.CurrentEnv())
		if err != nil {
			return c, usage(err)
		}
		c.plans, c.paths = []*sweep.Plan{measured, simulated}, []string{measured.FileName(sweep.Shard{}), simulated.FileName(sweep.Shard{})}
		if unfitted {
			c.paths[1] = "sweep-XXXXXXXX.jsonl" // its name depends on the model's numbers
		}
		c.files = slices.Concat(c.files, measured.Files(c.paths[0]), simulated.Files(c.paths[1]))
	}
	return c, prepareFiles(c.files, f.dryRun)
}

func (c modelCheck) size() string {
	measured, simulated := c.plans[0], c.plans[1]
	return fmt.Sprintf("trials: %d measured and %d simulated, time: about %v, files: %s", measured.Trials(), simulated.Trials(),
		(measured.Size().Time + simulated.Size().Time).Round(time.Second), strings.Join(c.paths, " and "))
}

// fit writes the model, and makes it the one to check.
func (f *calibrateFlags) fit(ctx context.Context, con console) error {
	c := workloads.Calibration{Duration: f.duration, Note: func(text string) { fmt.Fprintln(con.err, printable(text)) }}
	if !slices.ContainsFunc(f.Engines, func(name string) bool { return strings.EqualFold(name, "all") }) {
		c.Engines = f.Engines
	}
	model, err := f.calibrate(ctx, c)
	if errors.Is(err, workloads.ErrDisturbed) {
		return fmt.Errorf("%w; %s was not written: try again with nothing else running", err, f.output)
	} else if err != nil {
		return usage(err)
	}
	if err := outfile.Write(f.output, model); err != nil {
		return err
	}
	if f.Model = f.output; !strings.ContainsAny(f.Model, `./\`) {
		f.Model = "./" + f.Model // it may be a built-in model's name
	}
	fmt.Fprintf(con.out, "wrote %s; simulate with %s\n", printable(f.output), printable("--model "+shellescape.Quote(f.Model)))
	return nil
}

func (f *calibrateFlags) compare(ctx context.Context, con console, c modelCheck) (err error) {
	fmt.Fprintln(con.err, c.size())
	var records [2][]record.Record
	for i, plan := range c.plans {
		if records[i], err = runPlan(ctx, con, plan, c.paths[i], sweep.Options{}); err != nil {
			return err
		}
	}
	comparison := accuracy.Compare(records[0], records[1])
	if err := comparison.WriteText(con.out); err != nil {
		return err
	}
	fmt.Fprintf(con.out, "\nTo draw the measured points over the simulated curves: %s\n", commandLine(slices.Concat([]string{"report"}, c.paths, []string{"-o", "check.html"})))
	verdict, _ := comparison.Verdict()
	return f.judge(verdict)
}

// judge returns the command's error.
func (f *calibrateFlags) judge(verdict accuracy.Verdict) error {
	if verdict == accuracy.Fail || f.strict && verdict != accuracy.Pass {
		return errFailed
	}
	return nil
}
