package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// A simulated ranking depends on the machine. This file shows how much, where the same cells were simulated on several.

func modelsOf(machines []*table.Platform) (names []string) {
	for _, m := range machines {
		names = append(names, m.Key.ShortModel())
	}
	return names
}

// spread replaces a quantity's interval by the range of its medians on the machines.
func spread(q quantity, machines []*table.Platform) quantity {
	of := q.of
	q.of = func(c *table.Cell) stats.Estimate {
		e := of(c)
		e.Lo, e.Hi = e.Median, e.Median
		for _, m := range machines {
			if same := c.On(m); same != nil && stats.Finite(of(same).Median) {
				e.Lo, e.Hi = min(e.Lo, of(same).Median), max(e.Hi, of(same).Median)
			}
		}
		return e
	}
	return q
}

// spreadFigure draws the sheet of one machine, with bands that reach to the others.
func (s *sheet) spreadFigure(lines []table.Series, q quantity, v View, machines []*table.Platform) plots.Figure {
	f := s.figure(lines, spread(q, machines), v)
	f.Name, f.Caption, f.Bands = "spread", q.caption, true
	var (
		sources []*table.Cell
		lacking bool
	)
	for _, c := range s.sources() {
		for _, m := range machines {
			same := c.On(m)
			if lacking = lacking || slices.Contains(s.cells, c) && stats.Finite(q.of(c).Median) && (same == nil || !stats.Finite(q.of(same).Median)); same != nil {
				sources = append(sources, same)
			}
		}
	}
	note := fmt.Sprintf("Points are the medians on %s. Their ranges span the medians on %s.", machines[0].Key.ShortModel(), english.WordSeries(modelsOf(machines), "and"))
	if lacking {
		note += " Some ranges lack a machine, which has no figure there."
	}
	f.Notes = append(omissions(sources), note)
	return f
}

// addSpread comes after the last of some sibling machines. For a lone one it says what its ranking rests on.
func (r *Report) addSpread(d *document.Document, ch *charter) {
	m := ch.platform
	machines := r.Siblings(m)
	switch {
	case !m.Key.Simulated() || m.Key.Cores == 1 || slices.ContainsFunc(machines, func(other *table.Platform) bool { return other.Number > m.Number }):
		return
	case len(machines) == 1 && len(m.Series) > 1:
		d.Paragraph("Any ranking here is that of one simulated machine. A sweep with --model all shows its spread over the named machines.")
		return
	case len(machines) == 1:
		return
	}
	lead, heading := machines[0], fmt.Sprintf("Simulated on %s of %s. ", stats.Count(m.Key.Cores, "core"), english.WordSeries(modelsOf(machines), "and"))
	for _, w := range lead.Works {
		d.Section(heading + "Ranking: " + w.Title)
		d.Table(rankingTable(w, machines))
	}
	for _, s := range r.sheets(lead) {
		for lines := range slices.Chunk(s.series, plots.MaxSeries) {
			if !ch.full() {
				f := s.spreadFigure(lines, mainQuantity(s.works[0]), r.view, machines)
				f.Name, f.Title, f.Width = s.name()+" "+f.Name, heading+joined(f.Title, s.brief), r.view.Width
				d.Figures(f)
			}
		}
	}
}

// rankingTable ranks the engines on each machine, at the work's highest thread count.
func rankingTable(w *table.Work, machines []*table.Platform) *document.Table {
	threads := slices.MaxFunc(w.Cells, func(a, b *table.Cell) int { return cmp.Compare(a.Threads, b.Threads) }).Threads
	cells := slices.DeleteFunc(slices.Clone(w.Cells), func(c *table.Cell) bool { return c.Threads != threads })
	speed := func(c *table.Cell, m *table.Platform) float64 {
		if same := c.On(m); same != nil {
			return stats.Median(same.Speeds())
		}
		return math.NaN()
	}
	slices.SortStableFunc(cells, func(a, b *table.Cell) int { return cmp.Compare(speed(b, machines[0]), speed(a, machines[0])) })

	result, header := resultOf(w), []string{"engine", ">threads"}
	for _, name := range modelsOf(machines) {
		header = append(header, ">"+name)
	}
	t := document.NewTable(append(header, ">place", ">spread")...)
	for _, c := range cells {
		var (
			row    = []string{c.Label(), fmt.Sprint(threads)}
			places []int
			speeds []float64
		)
		for _, m := range machines {
			own := speed(c, m)
			if !stats.Finite(own) {
				row = append(row, stats.None)
				continue
			}
			place := 1
			for _, rival := range cells {
				if speed(rival, m) > own {
					place++
				}
			}
			places, speeds = append(places, place), append(speeds, own)
			row = append(row, fmt.Sprintf("%s (%d)", strings.TrimSpace(result.format(c.On(m).Median(result.metric))), place))
		}
		t.Add(append(row, describeRange(places, speeds)...)...)
	}
	return t
}

// describeRange gives an engine's best and worst place, and its highest speed over its lowest.
func describeRange(places []int, speeds []float64) []string {
	if places == nil {
		return []string{stats.None, stats.None}
	}
	text := fmt.Sprint(slices.Min(places))
	if worst := slices.Max(places); worst != slices.Min(places) {
		text += fmt.Sprint(" to ", worst)
	}
	return []string{text, stats.Times(slices.Max(speeds) / slices.Min(speeds))}
}
