package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// This file has the figures that show each engine at its highest thread count.

// mostPanels bounds the categories of a latency figure, and mostPoints a timeline.
const mostPanels, mostPoints = 6, 120

// busiest has each series' cell with the most threads, of those with a trial.
type busiest []*table.Cell

func (ch *charter) addWork(w *table.Work) {
	measured := slices.DeleteFunc(slices.Clone(w.Cells), func(c *table.Cell) bool { return len(c.Trials) == 0 })
	for lines := range slices.Chunk(table.Groups(measured, table.SeriesOf), plots.MaxSeries) {
		if ch.full() {
			return
		}
		var b busiest
		for _, line := range lines {
			b = append(b, line[len(line)-1])
		}
		ch.add(workName(ch.platform, w), w.Brief.Title(), w.Cells, b.aborts(), b.latency(), b.timelines())
	}
}

// names gives the most threads in words, and names each cell, with its own count if that is less.
func (b busiest) names() (names []string, threads string) {
	most := slices.MaxFunc(b, func(c, d *table.Cell) int { return cmp.Compare(c.Threads, d.Threads) })
	for _, c := range b {
		name := c.Label()
		if c.Threads < most.Threads {
			name = c.Name()
		}
		names = append(names, name+flagSuffix(c))
	}
	return names, ", " + table.ThreadsOf(most)
}

// knownCauses keep their look in every figure.
var knownCauses = []string{"validation", "stale", "read-write", "write-write", "killed", "conflict", "overtaken", "zombie", "new-vars"}

func (b busiest) aborts() plots.Figure {
	rows, threads := b.names()
	byCause := map[string][]plots.Point{}
	others := map[string]bool{}
	for row, c := range b {
		attempts := c.Commits
		for _, n := range c.Causes {
			attempts += n
		}
		for _, cause := range table.SortedKeys(c.Causes) {
			n := c.Causes[cause]
			if n == 0 {
				continue
			}
			if !slices.Contains(knownCauses, cause) {
				if !others[cause] && len(knownCauses)+len(others) >= plots.MaxFills-1 {
					cause = "(others)"
				}
				others[cause] = true
			}
			byCause[cause] = append(byCause[cause], plots.Point{X: float64(row), Y: 100 * n / attempts})
		}
	}
	p := plots.Panel{Y: plots.Axis{Label: "aborted attempts (% of all attempts)"}}
	for style, cause := range slices.Concat(knownCauses, table.SortedKeys(others)) {
		if points := byCause[cause]; points != nil {
			p.Series = append(p.Series, plots.Series{Name: cause, Style: plots.Numbered(style), Points: points})
		}
	}
	return plots.Figure{
		Name: "aborts", Title: "Aborts by cause" + threads, Kind: plots.Bars, Rows: rows, Panels: []plots.Panel{p},
		Caption: "At each engine's highest thread count, summed over its trials. An empty row had no aborts.",
	}
}

// duration writes a tick that is a time in seconds.
func duration(v float64) string { return stats.Trim(stats.Seconds(v)) }

func (b busiest) latency() plots.Figure {
	rows, threads := b.names()
	f := plots.Figure{
		Name: "latency", Title: "Latency" + threads, Kind: plots.Dots, Rows: rows,
		Caption: "From first attempt to commit, at each engine's highest thread count: medians of the trials' percentiles, and the longest of all. " +
			"Operations that never finished are not in it.",
	}
	categories := map[string]*table.Latency{}
	for _, c := range b {
		maps.Copy(categories, c.Latency)
	}
	for _, name := range table.Top(table.SortedKeys(categories), mostPanels) {
		series := []plots.Series{{Name: "median"}, {Name: "99th percentile", Style: plots.Numbered(2)}, {Name: "longest", Style: plots.Numbered(3)}}
		for row, c := range b {
			if l := c.Latency[name]; l != nil {
				for i, v := range []float64{stats.Of(l.P50).Median, stats.Of(l.P99).Median, slices.Max(l.Longest)} {
					series[i].Points = append(series[i].Points, plots.Point{X: float64(row), Y: table.Positive(v)})
				}
			}
		}
		f.Panels = append(f.Panels, plots.Panel{Title: name, Y: plots.Axis{Label: "latency", Scale: plots.Log, Format: duration}, Series: series})
	}
	return f
}

func (b busiest) timelines() plots.Figure {
	names, threads := b.names()
	f := plots.Figure{
		Name: "timeline", Title: "Timeline" + threads, Stacked: true,
		Caption: "Each engine's first trial at its highest thread count. The heap includes garbage.",
	}
	// Only a benchmark with a census starts with any.
	counted := slices.ContainsFunc(b, func(c *table.Cell) bool { return len(c.Timeline) > 0 && c.Timeline[0].Links != 0 })
	for _, measure := range []struct {
		label string
		value func(before, s record.Sample) float64
	}{
		{"operations per second", func(before, s record.Sample) float64 {
			return (float64(s.Succeeded) - float64(before.Succeeded)) / table.Positive(s.AtS-before.AtS)
		}},
		{"heap (MB)", func(_, s record.Sample) float64 { return table.Positive(float64(s.HeapBytes)) / 1e6 }},
		{"links, or keys", func(_, s record.Sample) float64 {
			if !counted {
				return math.NaN()
			}
			return float64(s.Links)
		}},
	} {
		p := plots.Panel{X: plots.Axis{Label: "time (s)"}, Y: plots.Axis{Label: measure.label}}
		for i, c := range b {
			s := plots.Series{Name: names[i], Style: c.Style()}
			for at, step := 0, 1+len(c.Timeline)/mostPoints; at < len(c.Timeline); at += step {
				s.Points = append(s.Points, plots.Point{X: c.Timeline[at].AtS, Y: measure.value(c.Timeline[max(at-step, 0)], c.Timeline[at])})
			}
			p.Series = append(p.Series, s)
		}
		if !p.Empty() {
			f.Panels = append(f.Panels, p)
		}
	}
	return f
}
