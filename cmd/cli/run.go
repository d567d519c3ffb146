package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/workloads"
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
	var c workloads.Config
	engine := addEngineFlags(flags)
	flags.VarP(countValue(&c.Threads), "threads", "t", "how many goroutines run operations, any in the background included (default 1 more than those, or one for each simulated core)")
	flags.VarP(nameValue(&c.Workload), "workload", "w", "r, rw or w: 90%, 60% or 10% of operations are read-only (default r)")
	flags.Var(value[*int]{to: &c.ReadPercent, kind: "N", parse: parseReadPercent}, "read-percent", "any other share of read-only operations, from 0 to 100")
	flags.Var(nameValue(&c.Benchmark), "benchmark", "the benchmark; "+seeBenchmarks+" (default oo7)")
	params := addParamFlag(flags, "set one of the benchmark's parameters")
	flags.Var(pathValue(&c.Input), "input", "the benchmark's input, such as a board for lee")
	flags.Var(nameValue(&c.Size), "size", "the size of OO7's structure, or of a generated board: tiny, small, default or large")
	flags.Var(nameValue(&c.Structure), "structure", "steady keeps that size; classic wastes away, as the original does (default steady)")
	flags.Var(countValue(&c.Keys), "keys", "a microbenchmark's range of keys (default "+strconv.Itoa(workloads.DefaultKeys)+"), or how many the map holds")
	addMixFlags(flags, &c)
	finishLength := addLengthFlags(flags, &c)
	addRecordFlags(flags, &c)
	addSimulationFlags(flags, &c.SimulatedCores, &c.Model)
	format := addFormatFlag(flags, "text", "json")
	profiles := addProfileFlags(flags)
	java := addJavaFlags(flags)

	return func(ctx context.Context, con console, _ []string) error {
		name, err := java.engine(engine.stm)
		if err != nil {
			return err
		}
		v, err := settledVariant(name, engine.options)
		if err != nil {
			return usage(err)
		}
		c.STM = v.Engine
		c.SetEngineOptions(v.Options)
		if err := finishLength(); err != nil {
			return err
		}
		if c.Params, err = params.single(); err != nil {
			return err
		}
		if c, err = c.Resolve(); err != nil {
			return usage(err)
		}
		if err := slices.Concat(con.files(true), outfile.InputsOf(c), profiles.files()).Prepare(); err != nil {
			return usage(err)
		}
		profiles.attach(&c)
		clearBar := attachProgress(con.err, &c)
		rec, err := workloads.Run(ctx, c)
		clearBar()
		if err != nil {
			return usage(err)
		}
		if *format == "json" {
			err = json.NewEncoder(con.out).Encode(rec)
		} else {
			printRecord(con.out, rec)
		}
		if err = errors.Join(err, profiles.save(con)); err == nil && rec.Status != workloads.StatusOK {
			return errFailed
		}
		return err
	}
}

func parseReadPercent(text string) (*int, error) {
	percent, err := parseInteger[int](strings.TrimSuffix(text, "%"))
	if err != nil {
		return nil, errors.New("want a whole number from 0 to 100")
	}
	return &percent, nil
}
