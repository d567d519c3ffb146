package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A Matrix is lists of settings to cross. An empty list means the default.
type Matrix struct {
	// Base gives the settings that have no list here.
	Base workloads.Config
	// Engines may name their options too, as in tl2/greedy.
	Engines []string
	// Options has a list for each engine option, by its name, for the engines that do not name their own.
	// These lists and Engines may hold "all".
	Options    map[string][]string
	Threads    []int
	Benchmarks []workloads.Benchmark
	// Workloads and ReadPercents add up to one list of mixes.
	Workloads    []workloads.Workload
	ReadPercents []int
	// The next four are parameters that have flags of their own. Params has any, by name.
	Sizes, Structures []string
	NoTraversals      []bool
	Keys              []int
	Params            map[string][]string
	Inputs            []string
	MemLimits         []int64
}

// Cells is [Cross] for a sweep of one matrix.
func (m Matrix) Cells() (cells []workloads.Config, notes []string, err error) {
	all, notes, err := Cross(m)
	return slices.Concat(all...), notes, err
}

// Cross returns the cells of each matrix. An engine or benchmark that lacks a setting runs
// once without it, so that a list of managers keeps the lock baselines; a cell that cannot
// run at all is left out. The notes say where either happened. A setting that no cell of
// any matrix has is an error. Every error is a [SpecError].
func Cross(matrices ...Matrix) (cells [][]workloads.Config, notes []string, _ error) {
	var (
		crossings []crossing
		applied   []string
	)
	for i, m := range matrices {
		x := m.cross()
		if x.err != nil {
			return nil, nil, SpecError{x.err, i}
		}
		crossings, applied = append(crossings, x), append(applied, x.applied...)
	}
	for i, x := range crossings {
		if j := slices.IndexFunc(x.lacks, func(l lack) bool { return !slices.Contains(applied, l.flag) }); j >= 0 {
			return nil, nil, SpecError{errors.New(x.lacks[j].String()), i}
		}
		if len(x.cells) == 0 {
			return nil, nil, SpecError{errors.New("no cell is left: " + strings.Join(x.notes, "; ")), i}
		}
		cells = append(cells, x.cells)
		for _, note := range x.notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return cells, notes, nil
}

func (m Matrix) cross() crossing {
	engines, err := variant.ParseAll(m.Engines)
	if err != nil {
		return crossing{err: err}
	}
	x := crossing{cells: []workloads.Config{m.Base}}
	m.crossBenchmarks(&x)
	cross(&x, m.MemLimits, func(c *workloads.Config, bytes int64) { c.MemLimit = bytes })

	cross(&x, engines, func(c *workloads.Config, v variant.Variant) {
		c.STM = v.Engine
		c.SetEngineOptions(v.Options)
	})
	for _, option := range stm.ListEngineOptions() {
		crossWhere(&x, "--"+option.Name, leftOpen(option), variant.Expand(option.Name, m.Options[option.Name]), func(c *workloads.Config, value string) {
			options := c.EngineOptions()
			*option.Of(&options) = cmp.Or(value, *option.Of(&options))
			c.SetEngineOptions(options)
		})
	}
	cross(&x, m.Threads, func(c *workloads.Config, n int) { c.Threads = n })

	for _, engine := range engines {
		x.dropImpossible(engine.Engine)
	}
	x.dropAllBackground()
	return x
}

// A crossing is a matrix in the making. Its first error ends the work.
type crossing struct {
	cells []workloads.Config
	notes []string
	// applied has the given flags that some cell has, and lacks those that some cell does not.
	applied []string
	lacks   []lack
	err     error
}

// A lack is a flag that does not apply to some engines or benchmarks.
type lack struct {
	flag   string
	owners []string
}

func (l lack) String() string {
	return fmt.Sprintf("%s does not apply to %s", l.flag, strings.Join(l.owners, ", "))
}

// A scope says whether a cell has some setting, and names the part that decides it.
type scope func(workloads.Config) (owner string, has bool)

// leftOpen is the scope of an engine option: the engines that have it, and whose names did not set it.
func leftOpen(option stm.EngineOption) scope {
	return func(c workloads.Config) (string, bool) {
		if options := c.EngineOptions(); *option.Of(&options) != "" {
			return c.STM + "/" + *option.Of(&options), false
		}
		d, err := stm.Lookup(c.STM)
		return c.STM, err == nil && option.AppliesTo(d)
	}
}

// cross replaces each cell by one for each value.
func cross[T comparable](x *crossing, values []T, set func(*workloads.Config, T)) {
	crossWhere(x, "", func(workloads.Config) (string, bool) { return "", true }, values, set)
}

// crossWhere is cross for a setting that some cells lack. Those get its zero value.
func crossWhere[T comparable](x *crossing, flag string, within scope, values []T, set func(*workloads.Config, T)) {
	if x.err != nil {
		return
	}
	var (
		cells   []workloads.Config
		lacking []string
		used    bool
	)
	for _, c := range x.cells {
		own := values
		if owner, has := within(c); has {
			used = true
		} else {
			own, lacking = nil, append(lacking, owner)
		}
		for _, value := range orZero(own) {
			set(&c, value)
			if cells = append(cells, c); len(cells) > MaxCells {
				x.err = errTooManyCells
				return
			}
		}
	}
	x.cells = cells
	if len(values) > 0 && used {
		x.applied = append(x.applied, flag)
	}
	if len(values) > 0 && len(lacking) > 0 {
		l := lack{flag, orZero(lacking)}
		x.lacks, x.notes = append(x.lacks, l), append(x.notes, l.String()+": kept without it, and the other such cells skipped")
	}
}

func (x *crossing) drop(what string, impossible func(workloads.Config) bool) {
	before := len(x.cells)
	if x.cells = slices.DeleteFunc(x.cells, impossible); len(x.cells) < before {
		x.notes = append(x.notes, "skipped "+what)
	}
}

// dropImpossible leaves out the cells that an engine cannot run.
func (x *crossing) dropImpossible(engine string) {
	drop := func(why string, impossible func(workloads.Config) bool) {
		x.drop(engine+why, func(c workloads.Config) bool { return c.STM == engine && impossible(c) })
	}
	if mem, err := stm.Open(engine); err == nil && mem.Traits().SingleThreaded {
		drop(" above one thread, since it does not synchronize", func(c workloads.Config) bool { return c.Threads > 1 })
	}
	if _, err := stm.Open(engine, stm.WithStamps()); errors.Is(err, stm.ErrNotApplicable) {
		drop(", which has no serialization order for --seq-replay", func(c workloads.Config) bool { return c.SeqReplay })
	}
}
