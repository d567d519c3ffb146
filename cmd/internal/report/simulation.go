package report

import (
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// uniformModel has no factors for any engine.
const uniformModel = "uniform"

// NoFactors says what it means that a model has no factors for an engine.
const NoFactors = "the model was not fitted to the engine, which pays only for its steps and copies: " +
	"its scaling is predicted, but not its speed against an engine that has factors"

// WorkGuessed says what it means that a model has not timed a benchmark.
const WorkGuessed = "the model has not timed the benchmark, whose own work is taken to be like that of the others: stmbench7 calibrate makes one that has"

func (c *cell) simulated() bool { return c.platform.key.Simulated() }

func (m *platform) heading() string { return SimulatedHeading(m.key.Cores) }

// SimulatedHeading begins the title of every simulated table and figure. It is empty for no cores.
func SimulatedHeading(cores int) string {
	if cores == 0 {
		return ""
	}
	return "Simulated on " + stats.Count(cores, "core") + ". "
}

// IfSimulated returns the word to put before a figure's name, if any.
func IfSimulated(simulated bool) string {
	if simulated {
		return "simulated "
	}
	return ""
}

// addMeasured draws each real machine's points over the curves of a simulated work.
// The two may differ in how long they ran, and in nothing else.
func (ch *charter) addMeasured(simulated *work) {
	if !ch.platform.key.Simulated() {
		return
	}
	for _, m := range ch.report.platforms {
		for _, w := range m.works {
			if m.key.Simulated() || w.cells[0].slowed() || !slices.Equal(w.settings[:setDuration], simulated.settings[:setDuration]) {
				continue
			}
			for lines := range slices.Chunk(runs(simulated.cells, seriesOf), plots.MaxSeries) {
				if ch.full() {
					return
				}
				if panel, ok := withMeasured(lines, w); ok {
					ch.add(simulated.brief.title(), slices.Concat(simulated.cells, w.cells), plots.Figure{
						Name: "measured", Title: "With measured points", Panels: []plots.Panel{panel},
						Caption: fmt.Sprintf("The lines are simulated. The framed points were measured on machine %d, with %g cores, and leave out skewed cells and disturbed trials.", m.number, machine.Cores(m.key.Env)) + intervals,
					})
				}
			}
		}
	}
}

// withMeasured reports whether the work has any point for the lines' variants.
func withMeasured(lines [][]*cell, measured *work) (p plots.Panel, ok bool) {
	q := mainQuantity(measured)
	p = plots.Panel{X: plots.Axis{Label: "threads", Scale: plots.Steps}, Y: plots.Axis{Label: q.axis, Scale: q.scale}}
	for _, line := range lines {
		curve := curveOf(line, func(c *cell) float64 { return float64(c.threads) }, q)
		points := plots.Series{Style: curve.Style, Unjoined: true}
		for _, c := range measured.cells {
			if trials := c.comparable(); c.series.Variant == line[0].series.Variant && len(trials) > 0 {
				point := At(float64(c.threads), stats.Of(values(trials, measured.result().metric)))
				point.Flag, ok = plots.Measured, true
				points.Points = append(points.Points, point)
			}
		}
		p.Series = append(p.Series, curve, points)
	}
	return p, ok
}
