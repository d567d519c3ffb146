package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func runCommand() command {
	return command{
		name:    "run",
		summary: "one measured, verified run",
		help: `Builds the structure, runs a mix of operations on it, and verifies the results afterwards.
Only a run that passes shows a throughput. Ctrl-C stops it and prints what was done.

  stmbench7 run --stm tl2 -t 2 -w rw -l 3
  stmbench7 run --stm swisstm --cm greedy -t 8 --no-traversals
  stmbench7 run --benchmark rbtree --keys 65536 -t 4 --ops 1000000 --format json
  stmbench7 run --benchmark map --param zipf=0.99 --param updaters=1 -t 2 -l 3
  stmbench7 run --benchmark lee -t 2 --svg board.svg
  stmbench7 run --stm tinystm --simulate 16 --no-traversals
  stmbench7 run --stm tl2 -t 2 -w rw -l 3 --explain --conflictprofile conflicts.pprof

A run lasts 10 seconds unless --duration or --ops says otherwise. A simulated one
does 10,000 operations, or 2,000 with long traversals. A fixed job, such as lee, runs to its end.`,
		setup: setupRun,
	}
}

func setupRun(flags *pflag.FlagSet) action {
	given := setting.Given{}
	given.Declare(flags, false)
	format := addFormatFlag(flags, "text", "json")
	profiles := addProfileFlags(flags)
	java := addJavaFlags(flags)

	return func(ctx context.Context, con console, _ []string) error {
		if err := java.choose(given); err != nil {
			return err
		}
		var o workloads.Options
		profiles.attach(&o)
		c, err := given.Config()
		if err == nil {
			c, err = o.Resolve(c)
		}
		if err != nil {
			return usage(err)
		}
		if err := slices.Concat(con.files(true), outfile.InputsOf(c), profiles.files()).Prepare(); err != nil {
			return usage(err)
		}
		clearBar := attachProgress(con.err, &o)
		rec, err := o.Run(ctx, c)
		clearBar()
		if err != nil {
			return usage(err)
		}
		if *format == "json" {
			err = json.NewEncoder(con.out).Encode(rec)
		} else {
			printRecord(con.out, rec)
		}
		if err = errors.Join(err, profiles.save(con)); err == nil && rec.Status != record.StatusOK {
			return errFailed
		}
		return err
	}
}
