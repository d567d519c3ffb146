package report

import (
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
)

const (
	// mostBars bounds a figure of time splits, and mostRivals each side of a heat map.
	mostBars, mostRivals = 40, 14
	otherOperations      = "(others)"
)

// partStyles leave the useful time plain, and hatch what is lost.
var partStyles = [len(partNames)]int{useful: 0, wasted: 3, waiting: 2, backoff: 1, validation: 5, commit: 4}

func (ch *charter) addSplits(w *work, explained []*cell) {
	for cells := range slices.Chunk(explained, mostBars) {
		if ch.full() {
			return
		}
		f := plots.Figure{
			Name: "time split", Title: "Where the time went", Kind: plots.Bars,
			Caption: "The threads' time, summed over the trials.",
		}
		p := plots.Panel{Y: plots.Axis{Label: "share of the threads' time (%)"}}
		for part, name := range partNames {
			p.Series = append(p.Series, plots.Series{Name: name, Style: partStyles[part]})
		}
		for row, c := range cells {
			f.Rows = append(f.Rows, c.name()+c.flagSuffix())
			for part, s := range c.explanation.time {
				p.Series[part].Points = append(p.Series[part].Points, plots.Point{X: float64(row), Y: 100 * s / c.explanation.time.total()})
			}
		}
		f.Panels = []plots.Panel{p}
		ch.add(w.brief.title(), w.cells, f)
	}
}

// addRivals draws who wasted whose time.
func (ch *charter) addRivals(c *cell) {
	e := c.explanation
	if len(e.conflicts) == 0 || ch.full() {
		return
	}
	victims := e.conflicts.costliest(func(c conflict) string { return c.victim })
	rivals := e.conflicts.costliest(func(c conflict) string { return orUnknown(c.rival) })
	place := func(names []string, name string) int {
		if i := slices.Index(names, name); i >= 0 {
			return i
		}
		return len(names) - 1
	}
	p := plots.Panel{Title: c.name() + c.flagSuffix(), X: plots.Axis{Label: "victim"}, Y: plots.Axis{Label: "rival"}}
	for _, rival := range rivals {
		s := plots.Series{Name: rival}
		for row := range victims {
			s.Points = append(s.Points, plots.Point{X: float64(row)})
		}
		p.Series = append(p.Series, s)
	}
	for _, l := range e.conflicts.ranked() {
		p.Series[place(rivals, orUnknown(l.rival))].Points[place(victims, l.victim)].Y += 100 * l.seconds / e.time[wasted]
	}
	ch.add(c.work.brief.title(), []*cell{c}, plots.Figure{
		Name: "rivals " + c.name(), Title: "Who aborts whom", Kind: plots.Heat, Rows: victims, Panels: []plots.Panel{p},
		Caption: "Each box is a percentage of the wasted time: what the operation at its left lost to the one above it. An empty box had no aborts.",
	})
}

// costliest ranks the losses by one of their names, and ends with otherOperations if it leaves any out.
func (ls losses) costliest(name func(conflict) string) (names []string) {
	ranked := ls.by(func(c conflict) conflict { return conflict{victim: name(c)} }).ranked()
	for _, l := range top(ranked, mostRivals) {
		if l.victim != otherOperations {
			names = append(names, l.victim)
		}
	}
	if len(names) < len(ranked) {
		names = append(names, otherOperations)
	}
	return names
}
