package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// This file has what differs between benchmarks, all of which their records tell: the main
// result, the operations that are reported apart, and the outcome.

// A result is the figure that a benchmark is run for, with its names.
type result struct {
	metric         metric
	format         func(float64) string
	column, change string
}

func (w *work) result() result {
	if w.config.Job {
		return result{elapsed, stats.Seconds, "time", "change in speed"}
	}
	return result{throughput, stats.Number, "ops/s", "change"}
}

func (r result) median(trials []trial) string {
	return r.format(stats.Of(values(trials, r.metric)).Median)
}

// An apart is what a cell's trials say of a category that is reported apart.
type apart struct {
	background  bool
	maxAttempts int
	// longest is in seconds, and counts those that never finished too.
	longest float64
}

func (c *cell) addOwnFigures(r *workloads.Record) {
	for _, s := range r.Categories {
		if !s.Apart {
			continue
		}
		if c.apart == nil {
			c.apart = map[string]*apart{}
		}
		if c.apart[s.Name] == nil {
			c.apart[s.Name] = &apart{background: s.Background}
		}
		a := c.apart[s.Name]
		a.maxAttempts = max(a.maxAttempts, s.MaxAttempts)
		a.longest = max(a.longest, float64(max(s.MaxNS, s.UnfinishedAgeNS))/1e9)
	}
	for name, number := range r.Outcome {
		if c.outcomes == nil {
			c.outcomes = map[string][]float64{}
		}
		value, err := number.Float64()
		if err != nil {
			value = math.NaN()
		}
		c.outcomes[name] = append(c.outcomes[name], value)
	}
}

// apartRate is NaN if the trial does not report the category apart. More is added to the count.
func (t trial) apartRate(category string, more float64) float64 {
	succeeded, reported := t.apart[category]
	if !reported {
		return math.NaN()
	}
	return (succeeded + more) / t.values[elapsed]
}

func (c *cell) apartRates() map[string][]float64 {
	rates := map[string][]float64{}
	for _, t := range c.trials {
		for name := range t.apart {
			rates[name] = append(rates[name], t.apartRate(name, 0))
		}
	}
	return rates
}

// namesIn returns the first few names that any of the cells has.
func namesIn[V any](cells []*cell, most int, of func(*cell) map[string]V) []string {
	var names []string
	for _, c := range cells {
		names = append(names, sortedKeys(of(c))...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), most)]
}

const mostOwnFigures = 64

func (w *work) addOwnTables(d *document.Document) {
	simulated := IfSimulated(w.cells[0].simulated())
	for _, name := range namesIn(w.cells, mostOwnFigures, (*cell).apartRates) {
		t := document.NewTable("engine", ">threads", ">"+name+": "+simulated+"ops/s", ">95% interval", ">most attempts", ">longest", "flags")
		background := false
		for _, c := range w.cells {
			if a := c.apart[name]; a != nil {
				rate := stats.Of(c.apartRates()[name])
				t.Add(c.label(), strconv.Itoa(c.threads), stats.Number(rate.Median), rate.Interval(stats.Number),
					stats.Grouped(a.maxAttempts), stats.Seconds(positive(a.longest)), flagWords(c))
				background = a.background
			}
		}
		if d.Table(t); background {
			d.Paragraph("Those ran in the background, on threads of their own, and are no part of the first table's figure.")
		}
	}
	names := namesIn(w.cells, mostOwnFigures, func(c *cell) map[string][]float64 { return c.outcomes })
	if len(names) == 0 {
		return
	}
	header := []string{"engine", ">threads"}
	for _, name := range names {
		header = append(header, ">outcome: "+name)
	}
	t := document.NewTable(header...)
	for _, c := range w.cells {
		row := []string{c.label(), strconv.Itoa(c.threads)}
		for _, name := range names {
			row = append(row, stats.Trimmed(stats.Of(c.outcomes[name]).Median))
		}
		t.Add(row...)
	}
	d.Table(t)
}
