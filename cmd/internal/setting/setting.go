// Package setting declares each parameter of the runner, once. The flags of run and sweep, the keys of an
// experiment file, a sweep's axes, completion, a cell's identity, titles and CSV columns all follow from the list here.
package setting

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Setting has a flag, a column, or both.
type Setting struct {
	// Flag and Short name the flag. Kind is what stands for its value in help, and is "bool" for a switch.
	Flag, Short, Kind, Summary string
	// Set parses one value into a Config.
	Set func(*record.Config, string) error
	// Swept says that a sweep takes a list, and has cells for each value. Several says that one run does.
	Swept, Several bool
	// Joins names the flag whose list this one adds to, where other lists would be crossed.
	Joins string
	// Choices lists the values that are known before a run. A list may have "all" for them if All is set.
	Choices func() []string
	All     bool
	// Split cuts a list into its values, if commas alone do not.
	Split func(string) ([]string, error)
	// Within is nil for a setting that every cell has.
	Within Scope
	// Param is the benchmark's parameter that the setting is short for. Spell checks the flag's value and gives
	// the parameter's, or nothing for its default. They take the place of Set, Within and Show.
	Param string
	Spell func(string) (string, error)

	// Column is its name in a CSV file, and for --x and --where. Label names it on an axis, if the column does not.
	Column, Label string
	// Show gives its value, which is empty where it does not apply. Phrase puts that into a title.
	Show   func(*record.Record) string
	Phrase string
	Role   Role
}

// A Role says what a difference in a setting means for a comparison of two cells.
type Role int

const (
	// Subject settings say what was run. Cells that differ in one are never set side by side.
	Subject Role = iota
	// Work settings change the work.
	Work
	// Length settings say how much of the work is done.
	Length
	// Method settings change only how it is checked or watched.
	Method
)

// The columns that other packages treat in a way of their own.
const (
	Benchmark   = "benchmark"
	Params      = "params"
	Input       = "input_digest"
	Workload    = "workload"
	ReadPercent = "read_percent"
	Heap        = "heap_multiple"
)

const seeBenchmarks = `see "list benchmarks"`

// all is in the order of a title's phrases, and of a sweep's axes.
var all = [...]Setting{{
	Flag: "benchmark", Kind: "NAME", Summary: "the benchmark; " + seeBenchmarks + " (default oo7)", Swept: true, Choices: benchmarks,
	Set: func(c *record.Config, name string) error {
		d, err := workloads.Lookup(record.Benchmark(name))
		c.Benchmark = d.Name
		return err
	},
	Column: Benchmark, Phrase: "%s", Show: func(r *record.Record) string { return string(r.Config.Benchmark) },
}, {
	Column: "job", Phrase: "%s job", Show: func(r *record.Record) string { return when(r.Config.Job, "fixed") },
}, {
	Column: Params, Phrase: "%s", Show: func(r *record.Record) string { return param.Words(OtherParams(&r.Config)) },
}, {
	Flag: "input", Kind: "FILE", Summary: "the benchmark's input, such as a board for lee", Swept: true, Split: splitPaths,
	Set:    field(func(c *record.Config) *string { return &c.Input }, param.ParseName),
	Within: benchmarkHas(func(d workloads.Definition) bool { return d.Input != "" }),
	Column: Input, Phrase: "input %s", Show: func(r *record.Record) string { return r.Config.InputDigest },
}, {
	Flag: "workload", Short: "w", Kind: "NAME", Summary: "r, rw or w: 90%, 60% or 10% of operations are read-only (default r)", Swept: true,
	Set:     field(func(c *record.Config) *record.Workload { return &c.Workload }, record.ParseWorkload),
	Choices: names("r", "rw", "w"), Within: hasReadShare,
	Column: Workload, Phrase: "%s mix", Show: func(r *record.Record) string { return string(r.Config.Workload) },
}, {
	Flag: "read-percent", Kind: "N", Summary: "any other share of read-only operations, from 0 to 100", Swept: true, Joins: "workload",
	Set: field(func(c *record.Config) **int { return &c.ReadPercent }, parseReadPercent), Within: hasReadShare,
	Column: ReadPercent, Label: "read-only operations (%)", Phrase: "%s%% read-only", Role: Work,
	Show: func(r *record.Record) string {
		return when(r.Config.ReadPercent != nil, strconv.Itoa(*cmp.Or(r.Config.ReadPercent, new(int))))
	},
}, {
	Flag: "size", Kind: "NAME", Summary: "the size of OO7's structure, or of a generated board: tiny, small, default or large", Swept: true,
	Param: "size", Spell: param.ParseName, Choices: names(oo7.Sizes()...), Column: "size", Phrase: "%s size", Role: Work,
}, {
	Flag: "structure", Kind: "NAME", Summary: "steady keeps that size; classic wastes away, as the original does (default steady)", Swept: true,
	Param: "structure", Spell: param.ParseName, Choices: names(oo7.Steady, oo7.Classic), Column: "structure", Phrase: "%s rules", Role: Work,
}, {
	Flag: "traversals", Kind: "NAME", Summary: "long traversals: on or off (default on)", Swept: true,
	Param: "traversals", Spell: param.OneOf("on", "off"), Choices: names("on", "off"), Column: "traversals", Phrase: "long traversals %s", Role: Work,
}, {
	Flag: "no-traversals", Kind: "bool", Summary: "leave out the long traversals", Param: "traversals", Spell: turnOff,
}, {
	Flag: "no-sms", Kind: "bool", Summary: "leave out the structure modifications", Param: "sms", Spell: turnOff,
	Column: "sms", Phrase: "structure modifications %s", Role: Work,
	Show: func(r *record.Record) string { return when(r.Config.Params["sms"] != "on", r.Config.Params["sms"]) },
}, {
	Flag: "keys", Kind: "N", Summary: "a microbenchmark's range of keys (default 256), or how many the map holds", Swept: true,
	Param: "keys", Spell: spellCount, Column: "keys", Phrase: "%s keys", Role: Work,
}, {
	Flag: "only", Summary: `run only these operations; see "list operations"`, Several: true,
	Set:    item(func(c *record.Config) *[]string { return &c.Only }),
	Column: "only", Phrase: "only %s", Role: Work, Show: func(r *record.Record) string { return nameSet(r.Config.Only) },
}, {
	Flag: "exclude", Summary: "leave out these operations", Several: true,
	Set:    item(func(c *record.Config) *[]string { return &c.Exclude }),
	Column: "exclude", Phrase: "without %s", Role: Work, Show: func(r *record.Record) string { return nameSet(r.Config.Exclude) },
}, {
	Flag: "pin", Kind: "NAME", Summary: "keep each thread on one processor: compact fills one socket or chiplet first, and spread takes them in turn", Swept: true,
	Set:     field(func(c *record.Config) *record.Pin { return &c.Pin }, record.ParsePin),
	Choices: names(record.PinCompact, record.PinSpread),
	Column:  "pin", Phrase: "pinned %s", Role: Work, Show: func(r *record.Record) string { return string(r.Config.Pin) },
}, {
	Column: Heap, Label: "multiple of the minimum heap", Phrase: "%s× minimum heap", Role: Work,
	Show: func(r *record.Record) string { return stats.UnlessZero(cmp.Or(r.Heap, new(record.Heap)).Multiple) },
}, {
	Flag: "mem-limit", Kind: "SIZE", Summary: "Go's soft memory limit, such as 200MB or 1GiB", Swept: true,
	Set:    field(func(c *record.Config) *int64 { return &c.MemLimit }, param.ParseBytes),
	Column: "mem_limit_bytes", Label: "memory limit (bytes)", Phrase: "memory limit %s B", Role: Work,
	// Under a heap multiple the limit follows from that, and differs from engine to engine.
	Show: func(r *record.Record) string { return when(r.Heap == nil, stats.UnlessZero(r.Config.MemLimit)) },
}, {
	Flag: "duration", Short: "l", Kind: "TIME", Summary: "how long to deal operations, which then finish: 10 means seconds, or 500ms, 2m",
	Set:    field(func(c *record.Config) *time.Duration { return &c.Duration }, param.ParseLength),
	Column: "duration", Phrase: "%s", Role: Length, Show: func(r *record.Record) string { return stats.UnlessZero(r.Config.Duration) },
}, {
	Flag: "ops", Kind: "N", Summary: "run exactly this many operations; --duration is then a deadline",
	Set:    field(func(c *record.Config) *int64 { return &c.Ops }, param.ParseCount),
	Column: "ops", Phrase: "%s operations", Role: Length, Show: func(r *record.Record) string { return stats.UnlessZero(r.Config.Ops) },
}, {
	Flag: "warmup", Kind: "TIME", Summary: "run the mix for this long before measuring",
	Set:    field(func(c *record.Config) *time.Duration { return &c.Warmup }, param.ParseDuration),
	Column: "warmup", Phrase: "%s warm-up", Role: Length, Show: func(r *record.Record) string { return stats.UnlessZero(r.Config.Warmup) },
}, {
	Flag: "converge", Kind: "bool", Summary: "repeat the measurement until its throughput settles, and report the next one",
	Set: switched(func(c *record.Config, on bool) {
		if c.Converge = nil; on {
			c.Converge = new(record.Converge)
		}
	}),
	Column: "converge", Phrase: "converging (%s)", Role: Length,
	Show: func(r *record.Record) string {
		v := cmp.Or(r.Config.Converge, new(record.Converge))
		return when(r.Config.Converge != nil, fmt.Sprintf("%d within %g of at most %d", v.Window, v.Target, v.MaxIterations))
	},
}, {
	Flag: "converge-window", Kind: "N", Summary: "how many iterations in a row must agree (default 3)",
	Set: converging(func(v *record.Converge) *int { return &v.Window }, param.ParseCount),
}, {
	Flag: "converge-cv", Kind: "PERCENT", Summary: "the coefficient of variation that they must be under (default 3%)",
	Set: converging(func(v *record.Converge) *float64 { return &v.Target }, param.ParsePercent),
}, {
	Flag: "converge-max", Kind: "N", Summary: "give up after this many iterations (default 20)",
	Set: converging(func(v *record.Converge) *int { return &v.MaxIterations }, param.ParseCount),
}, {
	Flag: "seq-replay", Kind: "bool",
	Summary: "require the sequential replay that checks every result, or with =false leave it out (default: replay, unless that would disturb the measurement)",
	Set:     switched(func(c *record.Config, on bool) { c.SeqReplay, c.NoReplay = on, !on }),
	Column:  "seq_replay", Phrase: "replay %s", Role: Method, Show: func(r *record.Record) string { return when(r.Config.SeqReplay, "on") },
}, {
	Flag: "explain", Kind: "bool", Summary: "also say who aborted whom over what, and where the threads' time went",
	Set:    switched(func(c *record.Config, on bool) { c.Explain = on }),
	Column: "explain", Phrase: "explain %s", Role: Method, Show: func(r *record.Record) string { return when(r.Config.Explain, "on") },
}, {
	Flag: "ttc-histograms", Kind: "bool", Summary: "add each operation's histogram of times to completion",
	Set:    switched(func(c *record.Config, on bool) { c.Histograms = on }),
	Column: "ttc_histograms", Phrase: "histograms %s", Role: Method, Show: func(r *record.Record) string { return when(r.Config.Histograms, "on") },
}, {
	Flag: "seed", Kind: "N", Summary: "deal the sequence of operations from this seed (default 1)",
	Set: field(func(c *record.Config) *int64 { return &c.Seed }, param.ParseInteger),
}, {
	Flag: "simulate", Kind: "N", Summary: fmt.Sprintf("run on this many virtual cores, up to %d; all times are then virtual", workloads.MaxSimulatedCores),
	Set: field(func(c *record.Config) *int { return &c.SimulatedCores }, param.ParseCount),
}, {
	Flag: "model", Kind: "FILE", Swept: true, All: true, Choices: workloads.Machines, Split: splitModels,
	Summary: "the virtual machine: " + strings.Join(workloads.Machines(), ", ") + " or a file from calibrate, with any parameters, as in chiplets:far=90ns (default " + workloads.DefaultMachine + ")",
	Set:     field(func(c *record.Config) *string { return &c.Model }, param.ParseName),
}, engineFlag("stm", `the engine, with any parameters and options, as in adaptive:many-writes=512/greedy; see "list engines" (default `+workloads.DefaultEngine+")"),
	optionFlag(variant.Options[0]), optionFlag(variant.Options[1]), optionFlag(variant.Options[2]), {
		Flag: paramFlag, Kind: "NAME=VALUE", Summary: `a parameter of the benchmark, the engine or its manager; see "list"`, Several: true, Choices: paramNames,
		Split: func(text string) ([]string, error) { return []string{text}, nil },
		Set:   func(_ *record.Config, text string) error { return param.Lists{}.Set(text) }, // each name is an axis of its own
	}, {
		Flag: "threads", Short: "t", Kind: "N", Swept: true,
		Summary: "how many goroutines run operations, including any in the background (default 1 besides those, or one for each simulated core)",
		Set:     field(func(c *record.Config) *int { return &c.Threads }, param.ParseCount),
	}}
