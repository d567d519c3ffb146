package report

import (
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

const (
	// mostBars bounds a figure of time splits, and mostRivals each side of a heat map.
	mostBars, mostRivals = 40, 14
	otherOperations      = "(others)"
)

// partStyles leave the useful time plain, and hatch what is lost.
var partStyles = [len(table.PartNames)]int{table.Useful: 0, table.Wasted: 3, table.Waiting: 2, table.Backoff: 1, table.Validation: 5, table.Commit: 4}

func (ch *charter) addSplits(w *table.Work, explained []*table.Cell) {
	for cells := range slices.Chunk(explained, mostBars) {
		if ch.full() {
			return
		}
		f := plots.Figure{
			Name: "time split", Title: "Where the time went", Kind: plots.Bars,
			Caption: "The threads' time, summed over the trials.",
		}
		p := plots.Panel{Y: plots.Axis{Label: "share of the threads' time (%)"}}
		for part, name := range table.PartNames {
			p.Series = append(p.Series, plots.Series{Name: name, Style: plots.Numbered(partStyles[part])})
		}
		for row, c := range cells {
			f.Rows = append(f.Rows, c.Name()+flagSuffix(c))
			for part, s := range c.Explanation.Time {
				p.Series[part].Points = append(p.Series[part].Points, plots.Point{X: float64(row), Y: 100 * s / c.Explanation.Time.Total()})
			}
		}
		f.Panels = []plots.Panel{p}
		ch.add(workName(ch.platform, w), w.Brief.Title(), w.Cells, f)
	}
}

// addRivals draws who wasted whose time.
func (ch *charter) addRivals(c *table.Cell) {
	e := c.Explanation
	if len(e.Conflicts) == 0 || ch.full() {
		return
	}
	victims := costliest(e.Conflicts, func(c table.Conflict) string { return c.Victim })
	rivals := costliest(e.Conflicts, func(c table.Conflict) string { return orUnknown(c.Rival) })
	place := func(names []string, name string) int {
		if i := slices.Index(names, name); i >= 0 {
			return i
		}
		return len(names) - 1
	}
	p := plots.Panel{Title: c.Name() + flagSuffix(c), X: plots.Axis{Label: "victim"}, Y: plots.Axis{Label: "rival"}}
	for _, rival := range rivals {
		s := plots.Series{Name: rival}
		for row := range victims {
			s.Points = append(s.Points, plots.Point{X: float64(row)})
		}
		p.Series = append(p.Series, s)
	}
	for _, l := range e.Conflicts.Ranked() {
		p.Series[place(rivals, orUnknown(l.Rival))].Points[place(victims, l.Victim)].Y += 100 * l.Seconds / e.Time[table.Wasted]
	}
	ch.add(workName(ch.platform, c.Work), c.Work.Brief.Title(), []*table.Cell{c}, plots.Figure{
		Name: "rivals " + c.Series.Brief().String(), Title: "Who aborts whom", Kind: plots.Heat, Rows: victims, Panels: []plots.Panel{p},
		Caption: "Each box is a percentage of the wasted time: what the operation at its left lost to the one above it. An empty box had no aborts.",
	})
}

// costliest ranks the losses by one of their names, and ends with otherOperations if it leaves any out.
func costliest(ls table.Losses, name func(table.Conflict) string) (names []string) {
	ranked := ls.By(func(c table.Conflict) table.Conflict { return table.Conflict{Victim: name(c)} }).Ranked()
	for _, l := range table.Top(ranked, mostRivals) {
		if l.Victim != otherOperations {
			names = append(names, l.Victim)
		}
	}
	if len(names) < len(ranked) {
		names = append(names, otherOperations)
	}
	return names
}
