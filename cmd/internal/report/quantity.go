package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A quantity is something that a figure or a LaTeX table can show of each cell.
type quantity struct {
	name, title, caption, axis string
	scale                      plots.Scale
	// reference is 1 for a ratio.
	reference float64
	of        func(*cell) stats.Estimate
}

// apartPrefix begins the name of the rate of a category that is reported apart.
const apartPrefix = "apart:"

// in measures a metric in a unit, which is given in the metric's own.
func in(unit float64, m metric) func(*cell) stats.Estimate {
	return func(c *cell) stats.Estimate {
		e := c.estimate(m)
		e.Median, e.Lo, e.Hi = e.Median/unit, e.Lo/unit, e.Hi/unit
		return e
	}
}

var (
	throughputQuantity = quantity{"throughput", "Throughput", "Operations that succeeded, each second.", "operations per second", plots.Auto, 0, in(1, throughput)}
	timeQuantity       = quantity{"time", "Time to finish", "Of the whole job. Lower is better.", "seconds", plots.Auto, 0, in(1, elapsed)}

	costs = []quantity{
		{"aborts-per-commit", "Aborts", "Aborted attempts for each commit.", "aborts per commit", plots.Linear, 0, in(1, abortsPerCommit)},
		{"wasted", "Wasted work", "Time in aborted attempts over time in all attempts.", "wasted time (%)", plots.Linear, 0, in(0.01, wastedShare)},
		{"memory", "Memory", "The process's peak resident size.", "peak resident (MB)", plots.Auto, 0, in(1e6, peakRSS)},
		{"live-heap", "Live heap", "After the run.", "live heap (MB)", plots.Auto, 0, in(1e6, liveHeap)},
		{"allocation", "Allocation", "For each operation that succeeded.", "kB allocated per operation", plots.Auto, 0, in(1e3, allocatedPerOp)},
		{"cpu", "Processor time", "User and system time of the process, collector included, or a simulated core's busy time, for each operation that succeeded.",
			"CPU µs per operation", plots.Auto, 0, in(1e-6, cpuPerOp)},
		{"energy", "Energy", "Of the processor packages, idle draw included.", "mJ per operation", plots.Auto, 0, in(1e-3, joulesPerOp)},
		{"first-iteration", "First iteration against converged", "Below 1, the first iteration was slower than the one reported.",
			"first / converged throughput", plots.Linear, 1, (*cell).firstOverReported},
	}
)

func mainQuantity(w *work) quantity {
	if w.config.Job {
		return timeQuantity
	}
	return throughputQuantity
}

func apartQuantity(category string) quantity {
	return quantity{apartPrefix + category, "Reported apart, " + category, "Those that succeeded, each second.", category + ", per second", plots.Auto, 0,
		func(c *cell) stats.Estimate { return stats.Of(c.apartRates()[category]) }}
}

func (b baseline) quantity() quantity {
	return quantity{"speedup", "Speed-up", "Over " + b.meaning + ", seed for seed. A cell or baseline whose mix was not finished as dealt has no point.", "speed-up over " + b.name, plots.Auto, 1,
		func(c *cell) stats.Estimate { return c.over(c.baseline) }}
}

// quantities returns all that a report draws of a sheet.
func (r *Report) quantities(s *sheet) []quantity {
	all := []quantity{mainQuantity(s.works[0])}
	for _, category := range namesIn(s.cells, mostPanels, (*cell).apartRates) {
		all = append(all, apartQuantity(category))
	}
	return slices.Concat(all, []quantity{r.baseline.quantity()}, costs)
}

func (b baseline) choosable() []quantity {
	return slices.Concat([]quantity{throughputQuantity, timeQuantity, b.quantity()}, costs)
}

// Quantities lists the values of [View.Y], beside "apart:CATEGORY".
func Quantities() (names []string) {
	for _, q := range (baseline{}).choosable() {
		names = append(names, q.name)
	}
	return names
}

func (r *Report) checkY() error {
	if y := r.view.Y; y != "" && !strings.HasPrefix(y, apartPrefix) && !slices.Contains(Quantities(), strings.ToLower(y)) {
		return fmt.Errorf("unknown quantity %.100q (choose from %s, or %sCATEGORY)", y, strings.Join(Quantities(), ", "), apartPrefix)
	}
	return nil
}

// chosen returns the quantity that the view asks for.
func (r *Report) chosen(s *sheet) quantity {
	q := mainQuantity(s.works[0])
	if category, ok := strings.CutPrefix(r.view.Y, apartPrefix); ok {
		q = apartQuantity(category)
	} else if i := slices.Index(Quantities(), strings.ToLower(r.view.Y)); i >= 0 {
		q = r.baseline.choosable()[i]
	}
	q.axis = cmp.Or(r.view.YLabel, q.axis)
	return q
}

// lacks is the error for a sheet in which no cell has the quantity.
func (r *Report) lacks(s *sheet, q quantity) error {
	has := func(q quantity) bool {
		return slices.ContainsFunc(s.cells, func(c *cell) bool { return stats.Finite(q.of(c).Median) })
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
