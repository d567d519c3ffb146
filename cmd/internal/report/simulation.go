package report

import (
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// IfSimulated returns the word to put before a figure's name, if any.
func IfSimulated(simulated bool) string {
	if simulated {
		return "simulated "
	}
	return ""
}

// addMeasured draws each real machine's points over the curves of a simulated work.
// The two may differ in how long they ran, and in nothing else.
func (ch *charter) addMeasured(simulated *table.Work) {
	if !ch.platform.Key.Simulated() {
		return
	}
	for _, m := range ch.report.Platforms {
		for _, w := range m.Works {
			if m.Key.Simulated() || w.Cells[0].Slowed() || w.Settings.In(setting.Subject, setting.Work) != simulated.Settings.In(setting.Subject, setting.Work) {
				continue
			}
			for lines := range slices.Chunk(table.Groups(simulated.Cells, table.SeriesOf), plots.MaxSeries) {
				if ch.full() {
					return
				}
				if panel, ok := withMeasured(lines, w); ok {
					ch.add(workName(ch.platform, simulated), simulated.Brief.Title(), slices.Concat(simulated.Cells, w.Cells), plots.Figure{
						Name: "measured", Title: "With measured points", Panels: []plots.Panel{panel},
						Caption: fmt.Sprintf("The lines are simulated. The framed points were measured on machine %d, with %g cores, and leave out skewed cells and disturbed trials.", m.Number, machine.Cores(m.Key.Env)) + intervals,
					})
				}
			}
		}
	}
}

// withMeasured reports whether the work has any point for the lines' variants.
func withMeasured(lines [][]*table.Cell, measured *table.Work) (p plots.Panel, ok bool) {
	q := mainQuantity(measured)
	p = plots.Panel{X: plots.Axis{Label: "threads", Scale: plots.Steps}, Y: plots.Axis{Label: q.axis, Scale: q.scale}}
	for _, line := range lines {
		curve := curveOf(line, func(c *table.Cell) float64 { return float64(c.Threads) }, q)
		points := plots.Series{Style: curve.Style, Unjoined: true}
		for _, c := range measured.Cells {
			if trials := c.Comparable(); c.Series.Changed() == line[0].Series.Changed() && len(trials) > 0 {
				point := At(float64(c.Threads), stats.Of(table.Values(trials, resultOf(measured).metric)))
				point.Flag, ok = plots.Measured, true
				points.Points = append(points.Points, point)
			}
		}
		p.Series = append(p.Series, curve, points)
	}
	return p, ok
}
