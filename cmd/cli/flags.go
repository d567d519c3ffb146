package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// engineFlags choose one engine and its options. Each is empty unless it was given.
type engineFlags struct {
	stm     string
	options stm.EngineOptions
}

func addEngineFlags(flags *pflag.FlagSet) *engineFlags {
	e := new(engineFlags)
	flags.Var(nameValue(&e.stm), "stm", "the engine, or one with its options such as tl2/greedy; see \"list engines\" (default "+workloads.DefaultEngine+")")
	e.addOptions(flags)
	return e
}

// addOptions declares all but --stm, for a command that takes a list there.
func (e *engineFlags) addOptions(flags *pflag.FlagSet) {
	for _, option := range stm.ListEngineOptions() {
		flags.Var(nameValue(option.Of(&e.options)), option.Name, option.Summary)
	}
}

// addOptionLists declares each option as a list. The result has them by name.
func addOptionLists(flags *pflag.FlagSet, options []stm.EngineOption) map[string][]string {
	lists := map[string][]string{}
	for _, option := range options {
		flags.Var(optionList{lists, option.Name}, option.Name, option.Summary+"; or all")
	}
	return lists
}

// An optionList is a list flag in which name=value is one more parameter of the item before.
type optionList struct {
	lists map[string][]string
	name  string
}

func (l optionList) Type() string   { return "LIST" }
func (l optionList) String() string { return strings.Join(l.lists[l.name], ",") }

func (l optionList) Set(text string) error {
	var given, items []string
	if err := listValue(&given, parseName).Set(text); err != nil {
		return err
	}
	for _, item := range given {
		if name, _, _ := strings.Cut(item, ":"); items != nil && strings.Contains(name, "=") {
			items[len(items)-1] += ":" + item
		} else {
			items = append(items, item)
		}
	}
	l.lists[l.name] = append(l.lists[l.name], items...)
	return nil
}

// settledVariant reads an engine's name, adds the options that have flags of their own, and checks them all.
func settledVariant(name string, flags stm.EngineOptions) (v variant.Variant, err error) {
	if v, err = variant.Parse(name); err != nil {
		return v, err
	}
	if v, err = v.With(flags); err != nil {
		return v, err
	}
	d, _ := stm.Lookup(v.Engine) // Parse has found it
	_, err = variant.Settle(d, v.Options)
	return v, err
}

// open opens the chosen engine. Its error is a usage error.
func (e *engineFlags) open() (*stm.Memory, error) {
	v, err := settledVariant(e.stm, e.options)
	if err != nil {
		return nil, usage(err)
	}
	mem, err := stm.Open(v.Engine, stm.WithEngineOptions(v.Options))
	return mem, usage(err)
}

// addLengthFlags declares how long a run lasts. What c holds is the default.
// Call the result after parsing: it completes c, or returns a usage error.
func addLengthFlags(flags *pflag.FlagSet, c *workloads.Config) (finish func() error) {
	flags.VarP(durationValue(&c.Duration, false), "duration", "l", "how long to deal operations, which then finish: 10 means seconds, or 500ms, 2m")
	flags.Var(countValue(&c.Ops), "ops", "run exactly this many operations; --duration is then a deadline")
	flags.Var(durationValue(&c.Warmup, true), "warmup", "run the mix for this long before measuring")

	converge := flags.Bool("converge", false, "repeat the measurement until its throughput settles, and report the next one")
	settle := workloads.Converge{Window: 3, Target: 0.03, MaxIterations: 20}
	flags.Var(countValue(&settle.Window), "converge-window", "how many iterations in a row must agree")
	flags.Var(percentValue(&settle.Target), "converge-cv", "the coefficient of variation that they must be under")
	flags.Var(countValue(&settle.MaxIterations), "converge-max", "give up after this many iterations")
	return func() error {
		if flags.Changed("ops") && !flags.Changed("duration") {
			c.Duration = 0 // a default is no deadline
		}
		if *converge {
			c.Converge = &settle
			return nil
		}
		for _, name := range []string{"converge-window", "converge-cv", "converge-max"} {
			if flags.Changed(name) {
				return usagef("--%s needs --converge", name)
			}
		}
		return nil
	}
}

// addMixFlags declares which operations run, and in what order.
func addMixFlags(flags *pflag.FlagSet, c *workloads.Config) {
	flags.BoolVar(&c.NoTraversals, "no-traversals", false, "leave out the long traversals")
	flags.BoolVar(&c.NoSMs, "no-sms", false, "leave out the structure modifications")
	flags.Var(listValue(&c.Only, parseName), "only", "run only these operations; see \"list operations\"")
	flags.Var(listValue(&c.Exclude, parseName), "exclude", "leave out these operations")
	flags.Var(integerValue(&c.Seed, 1), "seed", "deal the sequence of operations from seed `N`")
}

// addRecordFlags declares the memory limit, and what is checked and kept.
func addRecordFlags(flags *pflag.FlagSet, c *workloads.Config) {
	flags.Var(bytesValue(&c.MemLimit), "mem-limit", "Go's soft memory limit, such as 200MB or 1GiB")
	flags.VarPF(replaySwitch{c}, "seq-replay", "", "require the sequential replay that checks every result, or with =false leave it out "+
		"(default: replay, unless that would disturb the measurement)").NoOptDefVal = "true"
	flags.BoolVar(&c.Histograms, "ttc-histograms", false, "add each operation's histogram of times to completion")
	flags.BoolVar(&c.Explain, "explain", false, "also say who aborted whom over what, and where the threads' time went")
}

// A replaySwitch is a boolean flag whose default is neither true nor false.
type replaySwitch struct{ *workloads.Config }

func (replaySwitch) Type() string     { return "bool" }
func (replaySwitch) IsBoolFlag() bool { return true }
func (s replaySwitch) String() string { return strconv.FormatBool(s.SeqReplay) }

func (s replaySwitch) Set(text string) error {
	on, err := strconv.ParseBool(text)
	s.SeqReplay, s.NoReplay = on, !on
	return err
}

// addSimulationFlags declares the virtual machine that takes the place of this one.
func addSimulationFlags(flags *pflag.FlagSet, cores *int, model *string) {
	flags.Var(countValue(cores), "simulate", fmt.Sprintf("run on this many virtual cores, up to %d; all times are then virtual", workloads.MaxSimulatedCores))
	flags.Var(pathValue(model), "model", "the virtual machine's costs: default, uniform, or a file from calibrate")
}

// addFormatFlag declares --format, whose default is the first choice.
func addFormatFlag(flags *pflag.FlagSet, choices ...string) *string {
	format := choices[0]
	flags.Var(choiceValue(&format, choices...), "format", "the output's format: "+strings.Join(choices, ", "))
	return &format
}

// oneOperand returns a command's only operand.
func oneOperand(operands []string, what string) (string, error) {
	switch len(operands) {
	case 0:
		return "", usage(errors.New("missing the " + what))
	case 1:
		return operands[0], nil
	}
	return "", usage(fmt.Errorf("unexpected argument %q after the %s", operands[1], what))
}
