package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// A quantity is something that a figure or a LaTeX table can show of each cell.
type quantity struct {
	name, title, caption, axis string
	scale                      plots.Scale
	// reference is 1 for a ratio.
	reference float64
	of        func(*table.Cell) stats.Estimate
}

// apartPrefix begins the name of the rate of a category that is reported apart.
const apartPrefix = "apart:"

func quantityOf(m table.Metric) quantity {
	d, scale := table.Metrics[m], plots.Auto
	if d.Linear {
		scale = plots.Linear
	}
	return quantity{d.Name, d.Title, d.Caption, d.Axis, scale, 0, func(c *table.Cell) stats.Estimate {
		e := c.Estimate(m)
		e.Median, e.Lo, e.Hi = e.Median/d.Unit, e.Lo/d.Unit, e.Hi/d.Unit
		return e
	}}
}

var throughputQuantity = quantityOf(table.Throughput)

// costs are the quantities beside a benchmark's main result and its speed-up.
func costs() (all []quantity) {
	for i, d := range table.Metrics {
		if m := table.Metric(i); d.Name != "" && m != table.Throughput && m != table.Elapsed {
			all = append(all, quantityOf(m))
		}
	}
	return append(all, quantity{"first-iteration", "First iteration against converged", "Below 1, the first iteration was slower than the one reported.",
		"first / converged throughput", plots.Linear, 1, (*table.Cell).FirstOverReported})
}

func mainQuantity(w *table.Work) quantity { return quantityOf(resultOf(w).metric) }

func apartQuantity(category string) quantity {
	return quantity{apartPrefix + category, "Reported apart, " + category, "Those that succeeded, each second.", category + ", per second", plots.Auto, 0,
		func(c *table.Cell) stats.Estimate { return stats.Of(c.ApartRates()[category]) }}
}

func speedup(b table.Baseline) quantity {
	return quantity{"speedup", "Speed-up", "Over " + b.Meaning + ", seed for seed. A cell or baseline whose mix was not finished as dealt has no point.", "speed-up over " + b.Name, plots.Auto, 1,
		func(c *table.Cell) stats.Estimate { return c.Over(c.Baseline) }}
}

// quantities returns all that a report draws of a sheet.
func (r *Report) quantities(s *sheet) []quantity {
	all := []quantity{mainQuantity(s.works[0])}
	for _, category := range table.NamesIn(s.cells, mostPanels, (*table.Cell).ApartRates) {
		all = append(all, apartQuantity(category))
	}
	return slices.Concat(all, []quantity{speedup(r.Baseline)}, costs())
}

func choosable(b table.Baseline) []quantity {
	return slices.Concat([]quantity{throughputQuantity, quantityOf(table.Elapsed), speedup(b)}, costs())
}

// Quantities lists the values of [View.Y], beside "apart:CATEGORY".
func Quantities() (names []string) {
	for _, q := range choosable(table.Baseline{}) {
		names = append(names, q.name)
	}
	return names
}

func checkY(y string) error {
	if y != "" && !strings.HasPrefix(y, apartPrefix) && !slices.Contains(Quantities(), strings.ToLower(y)) {
		return fmt.Errorf("--y: unknown quantity %.100q (choose from %s, or %sCATEGORY)", y, strings.Join(Quantities(), ", "), apartPrefix)
	}
	return nil
}

// chosen returns the quantity that the view asks for.
func (r *Report) chosen(s *sheet) quantity {
	q := mainQuantity(s.works[0])
	if category, ok := strings.CutPrefix(r.view.Y, apartPrefix); ok {
		q = apartQuantity(category)
	} else if i := slices.Index(Quantities(), strings.ToLower(r.view.Y)); i >= 0 {
		q = choosable(r.Baseline)[i]
	}
	q.axis = cmp.Or(r.view.YLabel, q.axis)
	return q
}

// lacks is the error for a sheet in which no cell has the quantity.
func (r *Report) lacks(s *sheet, q quantity) error {
	has := func(q quantity) bool {
		return slices.ContainsFunc(s.cells, func(c *table.Cell) bool { return stats.Finite(q.of(c).Median) })
	}
	if has(q) {
		return nil
	}
	var names []string
	for _, other := range r.quantities(s) {
		if has(other) {
			names = append(names, other.name)
		}
	}
	return fmt.Errorf("no cell has a figure for %.100s (they have %s)", q.name, cmp.Or(strings.Join(names, ", "), "an invalid trial, or no trial that is ok"))
}
