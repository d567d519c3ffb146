package report

import (
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// This file has what differs between benchmarks, all of which their records tell: the main
// result, the operations that are reported apart, and the outcome.

// A result is the figure that a benchmark is run for, with its names.
type result struct {
	metric         table.Metric
	format         func(float64) string
	column, change string
}

func resultOf(w *table.Work) result {
	if w.Config.Job {
		return result{table.Elapsed, stats.Seconds, "time", "change in speed"}
	}
	return result{table.Throughput, stats.Number, "ops/s", "change"}
}

func (r result) median(trials []table.Trial) string {
	return r.format(stats.Of(table.Values(trials, r.metric)).Median)
}

func addOwnTables(w *table.Work, d *document.Document) {
	simulated := IfSimulated(w.Cells[0].Simulated())
	for _, name := range table.NamesIn(w.Cells, table.MostOwnFigures, (*table.Cell).ApartRates) {
		t := document.NewTable("engine", ">threads", ">"+name+": "+simulated+"ops/s", ">95% interval", ">most attempts", ">longest", "flags")
		background := false
		for _, c := range w.Cells {
			if a := c.Apart[name]; a != nil {
				rate := stats.Of(c.ApartRates()[name])
				t.Add(c.Label(), strconv.Itoa(c.Threads), stats.Number(rate.Median), rate.Interval(stats.Number),
					stats.Grouped(a.MaxAttempts), stats.Seconds(table.Positive(a.Longest)), table.FlagWords(c))
				background = a.Background
			}
		}
		if d.Table(t); background {
			d.Paragraph("Those ran in the background, on threads of their own, and are no part of the first table's figure.")
		}
	}
	names := table.NamesIn(w.Cells, table.MostOwnFigures, func(c *table.Cell) map[string][]float64 { return c.Outcomes })
	if len(names) == 0 {
		return
	}
	header := []string{"engine", ">threads"}
	for _, name := range names {
		header = append(header, ">outcome: "+name)
	}
	t := document.NewTable(header...)
	for _, c := range w.Cells {
		row := []string{c.Label(), strconv.Itoa(c.Threads)}
		for _, name := range names {
			row = append(row, stats.Trimmed(stats.Of(c.Outcomes[name]).Median))
		}
		t.Add(row...)
	}
	d.Table(t)
}
