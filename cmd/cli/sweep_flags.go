package cli

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/internal/param"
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
	flags.VarP(value[string]{to: &f.output, kind: "FILE", parse: param.ParseName}, "output", "o", "the results file (default: a name made from the plan, in this directory)")
	flags.Var(pathValue(&f.planFile), "plan", "take the flags, further matrices and the figures to draw from this TOML file; flags given here win")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the cells, the files to write and an estimate of the time, and run nothing; with --format toml, print the flags as a file for --plan")
	flags.BoolVar(&f.options.Extend, "extend", false, "add to the results of another plan or build, and run only the trials that they lack")
	flags.Var(listValue(&f.options.Renew, parseEngineName), "renew", "with --extend: measure these engines again, unless their trials are from this build")
	flags.BoolVar(&f.options.ResumeAnyway, "resume-anyway", false, "add to a file from an unlike machine or build")
	flags.Var(durationValue(&f.preheat, param.ParseDuration), "preheat", "load every core for this long before the first trial")
	flags.Var(durationValue(&f.cooldown, param.ParseDuration), "cooldown", "rest for this long before each trial")
	flags.Var(value[sweep.Shard]{to: &f.options.Shard, kind: "I/N", parse: sweep.ParseShard}, "shard", "run only every Nth repetition, from the Ith on")
	flags.Var(durationValue(&f.options.Timeout, param.ParseLength), "timeout", "record a trial as hung after this long (default: far beyond its length)")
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
	sweep.Matrix
	java *javaFlags
}

var defaultEngines = []string{"coarse", "medium", "tl2", "tinystm", workloads.DefaultEngine}

func addMatrixFlags(flags *pflag.FlagSet) *matrixFlags {
	f := &matrixFlags{Matrix: sweep.Matrix{Given: setting.Given{}, Spec: sweep.Spec{Count: sweep.DefaultCount}}}
	f.Given.Declare(flags, true)
	flags.Var(countValue(&f.Count), "count", "repetitions of each cell")
	flags.Var(listValue(&f.HeapMultiples, parseHeapMultiple), "heap-multiples", "find each cell's smallest heap, and run in these multiples of it, such as 1,1.5,2,3,6")
	flags.Lookup("stm").Usage = `engines, each with any parameters and options, as in tl2/greedy or adaptive:many-writes=128,512; or all (default ` + strings.Join(defaultEngines, ",") + ")"
	flags.Lookup("threads").Usage = "thread counts (default 1, half the cores and all of them; under --simulate N, the powers of two and N)"
	flags.Lookup("param").Usage += "; it may have a list of values, such as zipf=0,0.9"
	flags.Lookup("seed").Usage = "the seed of the first repetition; each one after it adds 1 (default 1)"
	flags.Lookup("duration").DefValue = sweep.DefaultDuration.String()
	flags.Lookup("warmup").Usage += " (default: a fifth of --duration; none with --ops or --converge, or for a job)"
	f.java = addJavaFlags(flags)
	return f
}

// settle fills in the lists in which a sweep's defaults are not a run's.
func (f *matrixFlags) settle() error {
	if err := f.java.choose(f.Given); err != nil {
		return err
	}
	if f.Given["stm"] == nil {
		f.Given["stm"] = defaultEngines
	}
	if f.Given["threads"] != nil {
		return nil
	}
	cores := runtime.GOMAXPROCS(0)
	counts := slices.Compact([]int{1, max(cores/2, 1), max(cores, 2)})
	if c, _ := (setting.Given{"simulate": f.Given["simulate"]}).Config(); c.SimulatedCores != 0 { // the flag has checked it
		counts = doublings(min(c.SimulatedCores, workloads.MaxSimulatedCores))
	}
	for _, n := range counts {
		f.Given["threads"] = append(f.Given["threads"], strconv.Itoa(n))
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

func parseHeapMultiple(text string) (float64, error) {
	multiple, err := param.ParseFloat(strings.TrimSuffix(strings.ToLower(text), "x"))
	if err != nil {
		return 0, errors.New("want numbers, such as 1,1.5,2")
	}
	return multiple, nil
}
