package paper

import (
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

var rateAxis = plots.Axis{Label: "operations per second", Scale: plots.Auto}

// againstThreads starts a figure for the panels of [lab.threadPanel].
func (l *lab) againstThreads(name, title, caption string) plots.Figure {
	return plots.Figure{Name: name, Title: title, Caption: caption, Cores: report.CoreMark(float64(l.cores), l.simulated())}
}

// threadPanel has a line for each cell, in its engine's style.
func (l *lab) threadPanel(title string, mix record.Workload, threads []int, cells []cell) plots.Panel {
	p := plots.Panel{Title: title, X: plots.Axis{Label: "threads", Scale: plots.Steps}, Y: rateAxis}
	for _, c := range cells {
		s := plots.Series{Name: c.label(), Style: plots.Numbered(table.HouseStyle(c.engine))}
		for _, n := range threads {
			s.Points = append(s.Points, l.point(float64(n), c.at(n).in(mix)))
		}
		p.Series = append(p.Series, s)
	}
	return p
}

// omissions are the notes for the current finding's figures.
func (l *lab) omissions() []string {
	var (
		unfinished bool
		leftOut    []string
	)
	for c := range l.current {
		unfinished = unfinished || len(l.found[c].AllTrials()) < l.Count
		if l.found[c].IsInvalid() {
			leftOut = append(leftOut, c.label())
		}
	}
	return report.Omissions(unfinished, leftOut)
}

// A chart is a figure in rows, built a dot at a time.
type chart struct{ plots.Figure }

func newChart(name, title, caption string, axis plots.Axis) *chart {
	return &chart{plots.Figure{Name: name, Title: title, Caption: caption, Kind: plots.Dots, Panels: []plots.Panel{{Y: axis}}}}
}

// newChart starts a chart of scores.
func (l *lab) newChart(name, title string) *chart {
	return newChart(name, fmt.Sprintf("%s, %d threads", title, l.contended), "Scores: the geometric mean of throughput over the mixes.", rateAxis)
}

func (c *chart) add(row, series string, s samples) { c.put(row, series, report.At(0, s.estimate())) }

func (c *chart) put(row, series string, p plots.Point) {
	if !slices.Contains(c.Rows, row) {
		c.Rows = append(c.Rows, row)
	}
	p.X = float64(slices.Index(c.Rows, row))
	addPoint(&c.Panels[0], series, p)
}

// addPoint starts the series if it is new.
func addPoint(panel *plots.Panel, series string, p plots.Point) {
	i := slices.IndexFunc(panel.Series, func(s plots.Series) bool { return s.Name == series })
	if i < 0 {
		i = len(panel.Series)
		style := table.HouseStyle(series)
		if style < 0 { // it is no engine
			style = i
		}
		panel.Series = append(panel.Series, plots.Series{Name: series, Style: plots.Numbered(style)})
	}
	panel.Series[i].Points = append(panel.Series[i].Points, p)
}

func (c *chart) figures() []plots.Figure { return []plots.Figure{c.Figure} }
