package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Dimension is something in which cells differ, beside their engine's name: the threads, the
// machine, one of the settings, or any parameter. It goes by its name in the CSV file.
type Dimension string

const (
	// ByThreads is the thread count.
	ByThreads        Dimension = "threads"
	byMachine        Dimension = "machine"
	bySimulatedCores Dimension = "simulated_cores"
	byModel          Dimension = "model"
	// byInput is the input's name, where the setting is its digest.
	byInput Dimension = "input"
)

// dimensionNamed takes a name without a prefix for a setting or a benchmark's parameter, if any cell has
// one. Otherwise it may be a parameter of an engine, or else of a manager.
func (t *Table) dimensionNamed(name string) Dimension {
	name = strings.ToLower(name)
	if s, ok := setting.Named(name); ok && name != string(byInput) {
		name = s.Column
	}
	name = cmp.Or(map[string]string{"heap-multiples": setting.Heap, "simulate": string(bySimulatedCores)}[strings.ReplaceAll(name, "_", "-")], name)
	if strings.ReplaceAll(name, "-", "_") == string(bySimulatedCores) {
		return bySimulatedCores
	}
	for _, prefix := range []string{"", variant.EnginePrefix, variant.ManagerPrefix} {
		if d := Dimension(prefix + name); name != "" && slices.ContainsFunc(t.Cells(), func(c *Cell) bool { return d.Of(c) != "" }) {
			return d
		}
	}
	return Dimension(name)
}

func (d Dimension) isSetting() bool { return d != "" && slices.Contains(setting.Columns, string(d)) }

// OfEngine reports whether it is a parameter of an engine or a manager. Cells that differ in one still share a work.
func (d Dimension) OfEngine() bool { return variant.Prefixed(string(d)) }

// Of returns the cell's value, which is empty if it has none.
func (d Dimension) Of(c *Cell) string {
	switch {
	case d == ByThreads:
		return strconv.Itoa(c.Threads)
	case d == byMachine:
		return strconv.Itoa(c.Platform.Number)
	case d == bySimulatedCores:
		return stats.UnlessZero(c.Platform.Key.Cores)
	case d == byModel && c.Simulated():
		return c.Platform.Key.ShortModel()
	case d == byInput:
		return inputName(&c.Work.Config)
	case d.isSetting():
		return c.Work.Settings.Get(string(d))
	case d.OfEngine():
		return c.Platform.looks[c.Series].tuning[string(d)]
	}
	return c.Work.Config.Params[string(d)]
}

// spell returns a value as records have it.
func (d Dimension) spell(value string) string {
	if mix, err := record.ParseWorkload(value); err == nil && d == setting.Workload {
		return string(mix)
	}
	return value
}

// Clear takes the dimension out of some settings, which have the given parameters.
func (d Dimension) Clear(s setting.Values, own map[string]string) setting.Values {
	switch {
	case d == setting.Workload || d == setting.ReadPercent:
		return s.Without(setting.Workload, setting.ReadPercent)
	case d == byInput:
		return s.Without(setting.Input)
	case d.isSetting():
		return s.Without(string(d))
	}
	own = maps.Clone(own)
	delete(own, string(d))
	return s.With(setting.Params, param.Words(own))
}

// Label names the dimension on an axis.
func (d Dimension) Label() string {
	s, _ := setting.Named(string(d))
	return cmp.Or(s.Label, strings.TrimPrefix(strings.TrimPrefix(string(d), variant.EnginePrefix), variant.ManagerPrefix))
}

// Values returns those that the cells have, each once. They are in order of size if they are numbers, times or sizes.
// If all are numbers or times, it returns their amounts too, with times in nanoseconds.
func (d Dimension) Values(cells []*Cell) (values []string, amounts []float64) {
	distinct, numeric := map[string]float64{}, true
	for _, c := range cells {
		value := d.Of(c)
		if n, err := strconv.ParseFloat(value, 64); err == nil && stats.Finite(n) {
			distinct[value] = n
		} else if length, err := time.ParseDuration(value); err == nil {
			distinct[value] = float64(length)
		} else if value != "" {
			distinct[value], numeric = float64(slices.Index(oo7.Sizes(), oo7.Size(value))), false
		}
	}
	values = SortedKeys(distinct)
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(distinct[a], distinct[b]) })
	for i := 0; numeric && i < len(values); i++ {
		amounts = append(amounts, distinct[values[i]])
	}
	return values, amounts
}

// dimensions lists all that the cells may have.
func dimensions(cells []*Cell) []Dimension {
	all := []Dimension{ByThreads, byMachine, byModel, byInput}
	own := NamesIn(cells, MostOwnFigures, func(c *Cell) map[string]string { return c.Work.Params })
	for _, name := range slices.Concat(setting.Columns, own) {
		if name != "" && name != setting.Params {
			all = append(all, Dimension(name))
		}
	}
	return all
}

// Varying names the dimensions in which the cells differ, each with its values, but for some.
func Varying(cells []*Cell, except ...Dimension) (phrases []string) {
	for _, d := range dimensions(cells) {
		if values, _ := d.Values(cells); len(values) > 1 && !slices.Contains(except, d) {
			phrases = append(phrases, fmt.Sprintf("%s (%s)", d, Some(values)))
		}
	}
	return phrases
}

// valuesOf is an error for a dimension that no cell has.
func (t *Table) valuesOf(d Dimension) ([]string, error) {
	cells := t.Cells()
	if values, _ := d.Values(cells); len(values) > 0 {
		return values, nil
	}
	return nil, fmt.Errorf("no cell has a setting %.100q (they differ in %s)", d, cmp.Or(strings.Join(Varying(cells), "; "), "their engines alone"))
}
