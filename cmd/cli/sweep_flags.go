package cli

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/internal/params"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// sweepFlags are those of a sweep as a whole.
type sweepFlags struct {
	options           sweep.Options
	preheat, cooldown time.Duration
	planFile, output  string
	format            *string
	dryRun            bool
}

func addSweepFlags(flags *pflag.FlagSet) *sweepFlags {
	f := new(sweepFlags)
	flags.VarP(value[string]{to: &f.output, kind: "FILE", parse: parseName}, "output", "o", "the results file (default: a name made from the plan, in this directory)")
	flags.Var(pathValue(&f.planFile), "plan", "take the flags, further matrices and the figures to draw from this TOML file; flags given here win")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the cells, the files to write and an estimate of the time, and run nothing; with --format toml, print the flags as a file for --plan")
	flags.BoolVar(&f.options.Extend, "extend", false, "add to the results of another plan or build, and run only the trials that they lack")
	flags.Var(listValue(&f.options.Renew, parseEngineName), "renew", "with --extend: measure these engines again, unless their trials are from this build")
	flags.BoolVar(&f.options.ResumeAnyway, "resume-anyway", false, "add to a file from an unlike machine or build")
	flags.Var(durationValue(&f.preheat, true), "preheat", "load every core for this long before the first trial")
	flags.Var(durationValue(&f.cooldown, true), "cooldown", "rest for this long before each trial")
	flags.Var(value[sweep.Shard]{to: &f.options.Shard, kind: "I/N", parse: sweep.ParseShard}, "shard", "run only every Nth repetition, from the Ith on")
	flags.Var(durationValue(&f.options.Timeout, false), "timeout", "record a trial as hung after this long (default: far beyond its length)")
	flags.Var(bytesValue(&f.options.MaxRSS), "mem-cap", "end a trial whose resident size passes this (Linux only)")
	f.format = addFormatFlag(flags, "text", "json", "toml")
	return f
}

func parseEngineName(text string) (string, error) {
	d, err := stm.Lookup(text)
	return d.Name, err
}

// refuse returns what is wrong with the flags.
func (f *sweepFlags) refuse() error {
	switch {
	case f.output == "-":
		return errors.New("-o needs a file, from which to resume; --format json prints the records too")
	case f.options.MaxRSS > 0 && !child.CanCap:
		return child.ErrNoCap
	case *f.format == "toml" && !f.dryRun:
		return errors.New("--format toml needs --dry-run")
	case f.options.Extend && f.output == "":
		return errors.New("--extend needs -o, the file to add to")
	case f.options.Renew != nil && !f.options.Extend:
		return errors.New("--renew needs --extend")
	}
	return nil
}

// matrixFlags are run's flags as lists. An experiment file may have several sets of them.
type matrixFlags struct {
	set          *pflag.FlagSet
	matrix       sweep.Matrix
	spec         sweep.Spec
	java         *javaFlags
	finishLength func() error
}

func addMatrixFlags(flags *pflag.FlagSet) *matrixFlags {
	cores := runtime.GOMAXPROCS(0)
	f := &matrixFlags{set: flags, spec: sweep.Spec{Count: sweep.DefaultCount}, matrix: sweep.Matrix{
		Base:    workloads.Config{Duration: time.Second},
		Engines: []string{"coarse", "medium", "tl2", "tinystm", workloads.DefaultEngine},
		Threads: slices.Compact([]int{1, max(cores/2, 1), max(cores, 2)}),
	}}
	m := &f.matrix
	flags.Var(countValue(&f.spec.Count), "count", "repetitions of each cell")
	flags.Var(listValue(&m.Engines, parseName), "stm", "engines, each with any options such as tl2/greedy, or all; see \"list engines\"")
	m.Options = addOptionLists(flags, stm.ListEngineOptions())
	flags.VarP(listValue(&m.Threads, parseCount[int]), "threads", "t", "thread counts; under --simulate N, the default is the powers of two and N")
	flags.VarP(listValue(&m.Workloads, workloads.ParseWorkload), "workload", "w", "mixes: r, rw, w (default r)")
	flags.Var(listValue(&m.ReadPercents, parseSweptPercent), "read-percent", "further mixes, by their share of read-only operations")
	flags.Var(listValue(&m.Benchmarks, workloads.ParseBenchmark), "benchmark", "benchmarks; "+seeBenchmarks+" (default oo7)")
	m.Params = addParamFlag(flags, "a benchmark's parameter with a list of values, such as zipf=0,0.9")
	flags.Var((*pathList)(&m.Inputs), "input", "input files, such as boards for lee")
	flags.Var(listValue(&m.Sizes, parseName), "size", "tiny, small, default, large (default default)")
	flags.Var(listValue(&m.Structures, parseName), "structure", "steady, classic (default steady)")
	flags.Var(listValue(&m.Keys, parseCount[int]), "keys", "ranges of keys for a microbenchmark (default 256), or how many the map holds")
	flags.Var(listValue(&m.NoTraversals, parseIsOff), "traversals", "long traversals: on, off (default on)")
	addMixFlags(flags, &m.Base)
	flags.Lookup("seed").Usage = "the seed of the first repetition; each one after it adds 1"
	f.finishLength = addLengthFlags(flags, &m.Base)
	flags.Lookup("warmup").Usage += " (default: a fifth of --duration; none with --ops or --converge, or for a job)"
	addRecordFlags(flags, &m.Base)
	flags.Lookup("mem-limit").Value = listValue(&m.MemLimits, parseBytes)
	addSimulationFlags(flags, &m.Base.SimulatedCores, &m.Base.Model)

	flags.Var(listValue(&f.spec.HeapMultiples, parseHeapMultiple), "heap-multiples", "find each cell's smallest heap, and run in these multiples of it, such as 1,1.5,2,3,6")
	f.java = addJavaFlags(flags)
	return f
}

// settle completes the matrix from the parsed flags.
func (f *matrixFlags) settle() (err error) {
	m := &f.matrix
	if err := f.finishLength(); err != nil {
		return err
	}
	cores := m.Base.SimulatedCores
	if !f.set.Changed("duration") && (cores != 0 || m.OnlyJobs()) {
		m.Base.Duration = 0 // a simulated run has a length of its own, as a job has
	}
	if !f.set.Changed("threads") && cores != 0 {
		m.Threads = doublings(min(cores, workloads.MaxSimulatedCores))
	}
	// Under --converge the early iterations are the warm-up, and under --ops a timed
	// one would leave each engine a different structure to start from.
	if !f.set.Changed("warmup") && m.Base.Ops == 0 && m.Base.Converge == nil && !m.OnlyJobs() {
		m.Base.Warmup = m.Base.Duration / 5
	}
	if m.Base.NoTraversals {
		if slices.Contains(m.NoTraversals, false) {
			return errors.New("--no-traversals cannot go with --traversals on")
		}
		m.NoTraversals = []bool{true}
	}
	if *f.java != (javaFlags{}) {
		if !f.set.Changed("stm") {
			m.Engines = []string{""}
		}
		for i, named := range m.Engines {
			if m.Engines[i], err = f.java.engine(named); err != nil {
				return err
			}
		}
	}
	return nil
}

// doublings returns the powers of two below n, and n.
func doublings(n int) (all []int) {
	for power := 1; power < n; power *= 2 {
		all = append(all, power)
	}
	return append(all, n)
}

func parseIsOff(text string) (bool, error) {
	var choice string
	err := choiceValue(&choice, "on", "off").Set(text)
	return choice == "off", err
}

func parseSweptPercent(text string) (int, error) {
	percent, err := parseReadPercent(text)
	if err != nil {
		return 0, err
	}
	return *percent, nil
}

func parseHeapMultiple(text string) (float64, error) {
	multiple, err := params.ParseFloat(strings.TrimSuffix(strings.ToLower(text), "x"))
	if err != nil {
		return 0, errors.New("want numbers, such as 1,1.5,2")
	}
	return multiple, nil
}
