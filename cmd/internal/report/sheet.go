package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A sheet is the cells that one figure or LaTeX table shows. They differ in their
// series, in one dimension that runs across the page, and from panel to panel.
type sheet struct {
	platform *table.Platform
	works    []*table.Work
	cells    []*table.Cell
	series   []table.Series
	// title has all that the cells share, and brief what a figure has room for.
	title, brief string

	x       table.Dimension
	columns []string  // the values of x
	amounts []float64 // of the columns, if they are numbers or times
	panels  []panel
	// oneThreadCount says that each thread count has a sheet of its own.
	oneThreadCount bool
}

// A panel is one mix, or one thread count.
type panel struct {
	title string
	cells map[place]*table.Cell
}

type place struct {
	series table.Series
	column string
}

// sheets divides a platform's cells. There is a panel for each mix. If the
// threads are not across the page and there is one mix, each count has a panel.
func (r *Report) sheets(m *table.Platform) (sheets []*sheet) {
	type family struct {
		x        table.Dimension
		settings setting.Values
	}
	// An engine that lacks a parameter of others stands beside them, with the same figure in every column.
	tuned := map[setting.Values]bool{}
	for _, c := range table.CellsIn(m.Works) {
		if r.X.OfEngine() && r.X.Of(c) != "" {
			tuned[withoutMix(c.Work.Settings)] = true
		}
	}
	familyOf := func(c *table.Cell) family {
		if r.X.Of(c) == "" && !tuned[withoutMix(c.Work.Settings)] {
			return family{table.ByThreads, withoutMix(c.Work.Settings)}
		}
		return family{r.X, withoutMix(r.X.Clear(c.Work.Settings, c.Work.Params))}
	}
	for _, cells := range table.Groups(table.CellsIn(m.Works), familyOf) {
		x := familyOf(cells[0]).x
		mixOf := func(c *table.Cell) string {
			mix := setting.Workload
			if c.Work.Config.Workload == record.Custom {
				mix = setting.ReadPercent
			}
			return x.Clear(c.Work.Settings, nil).Keep(func(s *setting.Setting) bool { return s.Column == mix }).Title()
		}
		switch slices.SortStableFunc(cells, compareMixes); {
		case x == table.ByThreads:
			sheets = append(sheets, newSheet(cells, x, mixOf))
		case len(table.Groups(cells, mixOf)) == 1:
			slices.SortStableFunc(cells, func(a, b *table.Cell) int { return cmp.Compare(a.Threads, b.Threads) })
			sheets = append(sheets, newSheet(cells, x, table.ThreadsOf))
		default:
			for _, cells := range table.Groups(cells, table.ThreadsOf) {
				across := x
				if columns, _ := x.Values(cells); len(columns) == 0 {
					across = table.ByThreads // no engine that has the parameter ran on this many
				}
				s := newSheet(cells, across, mixOf)
				sheets, s.oneThreadCount = append(sheets, s), true
			}
		}
	}
	return sheets
}

func withoutMix(s setting.Values) setting.Values {
	return s.Without(setting.Workload, setting.ReadPercent)
}

// compareMixes puts the mix with the most reading first.
func compareMixes(a, b *table.Cell) int {
	share := func(c *table.Cell) int { return *cmp.Or(c.Work.Config.ReadPercent, new(int)) }
	return cmp.Compare(share(b), share(a))
}

func newSheet(cells []*table.Cell, x table.Dimension, panelOf func(*table.Cell) string) *sheet {
	m := cells[0].Platform
	s := &sheet{platform: m, cells: cells, x: x}
	s.columns, s.amounts = x.Values(cells)
	for _, same := range table.Groups(cells, func(c *table.Cell) *table.Work { return c.Work }) {
		s.works = append(s.works, same[0].Work)
	}
	slices.SortFunc(s.works, (*table.Work).Compare)
	ranked := slices.SortedStableFunc(slices.Values(cells), func(a, b *table.Cell) int { return m.CompareSeries(a.Series, b.Series) })
	for _, line := range table.Groups(ranked, func(c *table.Cell) table.Series { return c.Line }) {
		s.series = append(s.series, line[0].Line)
	}
	for _, cells := range table.Groups(cells, panelOf) {
		p := panel{panelOf(cells[0]), map[place]*table.Cell{}}
		for _, c := range cells {
			columns := s.columns
			if value := x.Of(c); value != "" {
				columns = []string{value}
			}
			for _, column := range columns {
				p.cells[place{c.Line, column}] = c
			}
		}
		s.panels = append(s.panels, p)
	}

	w := s.works[0]
	title, brief := x.Clear(w.Named(), w.Params), x.Clear(w.Brief, w.BriefParams)
	mixOf := func(w *table.Work) string {
		return w.Settings.Get(setting.ReadPercent) + w.Settings.Get(setting.Workload)
	}
	if len(table.Groups(s.works, mixOf)) > 1 {
		title, brief = withoutMix(title), withoutMix(brief)
	}
	s.title, s.brief = title.Title(), brief.Title()
	if x != table.ByThreads && len(table.Groups(cells, table.ThreadsOf)) == 1 {
		s.title, s.brief = joined(s.title, table.ThreadsOf(cells[0])), joined(s.brief, table.ThreadsOf(cells[0]))
	}
	return s
}

// joined puts commas between the phrases that are not empty.
func joined(phrases ...string) string {
	return strings.Join(slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" }), ", ")
}

// only says in words what the one column is.
func (s *sheet) only() string {
	if s.x == table.ByThreads {
		return table.ThreadsOf(s.cells[0])
	}
	return s.x.Label() + " " + s.columns[0]
}

// sources are the cells that the sheet's figures rest on: its own, and their baselines, which need not be shown.
func (s *sheet) sources() []*table.Cell {
	cells := slices.Clone(s.cells)
	for _, c := range s.cells {
		if c.Baseline != nil {
			cells = append(cells, c.Baseline)
		}
	}
	return cells
}

// allSheets returns those of every platform.
func (r *Report) allSheets() (all []*sheet) {
	for _, m := range r.Platforms {
		all = append(all, r.sheets(m)...)
	}
	return all
}
