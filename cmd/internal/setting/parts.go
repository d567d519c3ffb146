package setting

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// This file has the parts that the list of settings is made of.

type setter = func(*record.Config, string) error

// field sets a field to what parse gives.
func field[T any](of func(*record.Config) *T, parse func(string) (T, error)) setter {
	return func(c *record.Config, text string) (err error) {
		*of(c), err = parse(text)
		return err
	}
}

// item adds a name to a list.
func item(of func(*record.Config) *[]string) setter {
	return func(c *record.Config, text string) error {
		name, err := param.ParseName(text)
		if list := of(c); !slices.Contains(*list, name) {
			*list = append(slices.Clip(*list), name) // other cells share the array
		}
		return err
	}
}

func switched(set func(*record.Config, bool)) setter {
	return func(c *record.Config, text string) error {
		on, err := strconv.ParseBool(text)
		set(c, on)
		return err
	}
}

// converging sets a field of the Converge that --converge has made.
func converging[T any](of func(*record.Converge) *T, parse func(string) (T, error)) setter {
	return func(c *record.Config, text string) (err error) {
		if c.Converge == nil {
			return errors.New("needs --converge")
		}
		c.Converge = new(*c.Converge)
		*of(c.Converge), err = parse(text)
		return err
	}
}

func engineFlag(flag, summary string) Setting {
	return Setting{
		Flag: flag, Kind: "NAME", Summary: summary, Swept: true, All: true,
		Choices: func() []string { return variant.Choices(flag) },
		Split:   func(list string) ([]string, error) { return variant.SplitList(flag, list) },
		Set: func(c *record.Config, name string) error {
			v, err := variant.Parse(name)
			v.Into(c)
			return err
		},
	}
}

// optionFlag is for the engines that have the option, and whose names did not set it.
func optionFlag(o variant.Option) Setting {
	s := engineFlag(o.Name, o.Summary)
	s.Set = func(c *record.Config, value string) error {
		c.STMParams = param.With(c.STMParams, o.Name, value)
		return nil
	}
	s.Within = func(c *record.Config) (string, bool) {
		if named := c.STMParams[o.Name]; named != "" {
			return c.STM + "/" + named, false
		}
		return c.STM, variant.Of(c).LeavesOpen(o.Name)
	}
	return s
}

func parseReadPercent(text string) (*int, error) {
	percent, err := param.ParseInteger[int](strings.TrimSuffix(text, "%"))
	if err != nil {
		return nil, errors.New("want a whole number from 0 to 100")
	}
	return &percent, nil
}

func spellCount(text string) (string, error) {
	n, err := param.ParseCount[int](text)
	return strconv.Itoa(n), err
}

func turnOff(text string) (string, error) {
	off, err := strconv.ParseBool(text)
	return when(off, "off"), err
}

// splitPaths takes a file with a comma in its name, if that is given alone.
func splitPaths(list string) ([]string, error) {
	if _, err := os.Stat(list); err == nil {
		return []string{list}, nil
	}
	return strings.Split(list, ","), nil
}

// splitModels keeps a parameter that follows a comma with the model before it.
func splitModels(list string) (models []string, _ error) {
	items, _ := splitPaths(list)
	for _, item := range items {
		if name, _, _ := strings.Cut(item, ":"); strings.Contains(name, "=") && models != nil {
			models[len(models)-1] += ":" + item
		} else {
			models = append(models, item)
		}
	}
	return models, nil
}

func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

func nameSet(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), "+") }

func names[T ~string](choices ...T) func() []string {
	return func() (texts []string) {
		for _, name := range choices {
			texts = append(texts, string(name))
		}
		return texts
	}
}

func benchmarks() (names []string) {
	for _, d := range workloads.Definitions() {
		names = append(names, string(d.Name))
	}
	return names
}

// paramNames lists what --param can set in this program, each with its sign.
func paramNames() (names []string) {
	var declared param.Declarations
	for _, d := range workloads.Definitions() {
		declared = append(declared, param.Declared(d.Parameters)...)
	}
	for _, d := range stm.Engines() { // an option has a flag of its own
		declared = append(declared, slices.DeleteFunc(param.Declared(d.Declare), func(p param.Declaration) bool { return variant.IsOption(p.Name) })...)
	}
	for _, d := range contention.Managers() {
		declared = append(declared, param.Declared(d.Parameters)...)
	}
	for _, d := range declared {
		names = append(names, d.Name+"=")
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func benchmarkHas(has func(workloads.Definition) bool) Scope {
	return func(c *record.Config) (string, bool) {
		d, err := workloads.Lookup(c.Benchmark)
		return string(c.Benchmark), err == nil && has(d)
	}
}

var hasReadShare = benchmarkHas(func(d workloads.Definition) bool { return d.ReadShare })

func declares(name string) Scope {
	return benchmarkHas(func(d workloads.Definition) bool { return param.Declared(d.Parameters).Has(name) })
}
