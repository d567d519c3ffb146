package accuracy

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A family is engines that synchronize alike, and so are likely to be mispredicted alike.
type family string

var families = []family{locks, invisibleReaders, visibleReaders}

const (
	locks            family = "locks"
	invisibleReaders family = "invisible readers"
	visibleReaders   family = "visible readers"
)

func familyOf(engine string) family {
	switch mem, err := stm.Open(engine); {
	case err != nil:
		return ""
	case mem.Traits().NoRollback:
		return locks
	case mem.Traits().Reads == stm.Visible:
		return visibleReaders
	}
	return invisibleReaders
}

// noiseOf is half of the difference between the ratio on even seeds and that on odd ones,
// which is about how far the ratio on all of them is from the truth.
func noiseOf(samples, base []stats.Sample) float64 {
	half := func(parity int64) float64 {
		other := func(s stats.Sample) bool { return s.Seed&1 != parity }
		return stats.Ratio(slices.DeleteFunc(slices.Clone(samples), other), slices.DeleteFunc(slices.Clone(base), other)).Median
	}
	return math.Abs(math.Log(half(0)/half(1))) / 2
}

func median(values []float64) float64 { return stats.Of(values).Median }

// A row is one cell's comparison.
type row struct {
	// cell is the measured one, and alone has the same engine and mix on one thread.
	cell, alone         *table.Cell
	family              family
	measured, simulated stats.Estimate
	noise               float64
}

// signedError is NaN if either side has no figure.
func (r row) signedError() float64 { return r.simulated.Median/r.measured.Median - 1 }

// A Comparison sets a model's predictions against measurements.
type Comparison struct {
	rows []row
	// aloneErrors are those of one thread's throughput, whose size is no part of the verdict.
	aloneErrors []float64
	setting     []string
}

// Compare takes the records of the two [Plans].
func Compare(measured, simulated []record.Record) *Comparison {
	c := &Comparison{setting: []string{"Measured on: " + machine.Describe(measured[0].Env), "Simulated on: " + machine.DescribeSimulation(&simulated[0])}}
	onMachine, inSimulator := table.OfPlan(measured), table.OfPlan(simulated)
	cells := onMachine.Cells() // by mix, engine and threads
	slices.SortStableFunc(cells, func(a, b *table.Cell) int { return cmp.Compare(a.Label(), b.Label()) })
	for _, cell := range cells {
		config := cell.Config()
		predicted := inSimulator.Find(config)
		if cell.Threads == 1 {
			c.aloneErrors = append(c.aloneErrors, math.Abs(stats.Median(predicted.Speeds())/stats.Median(cell.Speeds())-1))
			continue
		}
		config.Threads = 1
		alone := onMachine.Find(config)
		c.rows = append(c.rows, row{
			cell: cell, alone: alone, family: familyOf(config.STM), noise: noiseOf(cell.Speeds(), alone.Speeds()),
			measured: cell.Over(alone), simulated: predicted.Over(inSimulator.Find(config)),
		})
	}
	return c
}

// WriteText writes the comparison for a terminal.
func (c *Comparison) WriteText(w io.Writer) error {
	var d document.Document
	d.List(c.setting...)
	d.Section("Speed-up over one thread")
	t := document.NewTable("engine", "mix", ">threads", ">measured (95% interval)", ">n", ">simulated", ">error")
	for _, r := range c.rows {
		t.Add(r.cell.Label(), string(r.cell.Work.Config.Workload), strconv.Itoa(r.cell.Threads), r.measured.Format(stats.Times), strconv.Itoa(r.measured.N),
			stats.Times(r.simulated.Median), signedPercent(r.signedError()))
	}
	d.Table(t)

	d.Section("Error of the simulated speed-up")
	t = document.NewTable("family", ">cells", ">median error", ">bias", ">noise", ">margin")
	for _, f := range append(slices.Clone(families), "") {
		if s := c.summarize(f); s.cells > 0 {
			t.Add(cmp.Or(string(f), "all"), strconv.Itoa(s.cells), stats.Percent(s.absError), signedPercent(s.bias), stats.Percent(s.noise), stats.Percent(s.margin))
		}
	}
	d.Table(t)
	d.Paragraph("The bias is the median of the errors with their signs. The noise is the median error that a perfect model would show, " +
		"judging by the two halves of the measurements. The margin is how far that noise can move the median error or the bias. " +
		"On one thread, the median error of the simulated throughput is " + stats.Percent(median(c.aloneErrors)) + ".")
	verdict, why := c.Verdict()
	d.Outcome(fmt.Sprintf("%s: %s", verdict, why))
	return d.WriteText(w)
}

func signedPercent(v float64) string {
	if v > 0 {
		return "+" + stats.Percent(v)
	}
	return stats.Percent(v)
}
