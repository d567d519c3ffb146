package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A sheet is the cells that one figure or LaTeX table shows. They differ in their
// series, in one dimension that runs across the page, and from panel to panel.
type sheet struct {
	platform *platform
	works    []*work
	cells    []*cell
	series   []series
	// title has all that the cells share, and brief what a figure has room for.
	title, brief string

	x       dimension
	columns []string // the values of x
	numeric bool
	panels  []panel
}

// A panel is one mix, or one thread count.
type panel struct {
	title string
	cells map[place]*cell
}

type place struct {
	series series
	column string
}

// sheets divides a platform's cells. There is a panel for each mix. If the
// threads are not across the page and there is one mix, each count has a panel.
func (r *Report) sheets(m *platform) (sheets []*sheet) {
	type family struct {
		x        dimension
		settings settings
	}
	chosen := dimensionNamed(r.view.X)
	familyOf := func(c *cell) family {
		if chosen.of(c) == "" {
			return family{byThreads, c.work.settings.without(setWorkload, setReadPercent)}
		}
		return family{chosen, chosen.clear(c.work.settings, c.work.config.Params).without(setWorkload, setReadPercent)}
	}
	for _, cells := range groups(cellsIn(m.works), familyOf) {
		x := familyOf(cells[0]).x
		mixOf := func(c *cell) string {
			s := x.clear(c.work.settings, nil)
			if s[setWorkload] != string(workloads.Custom) {
				return settings{setWorkload: s[setWorkload]}.title()
			}
			return settings{setReadPercent: s[setReadPercent]}.title()
		}
		switch slices.SortStableFunc(cells, compareMixes); {
		case x == byThreads:
			sheets = append(sheets, newSheet(cells, x, mixOf))
		case len(groups(cells, mixOf)) == 1:
			slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Compare(a.threads, b.threads) })
			sheets = append(sheets, newSheet(cells, x, threadsOf))
		default:
			for _, cells := range groups(cells, threadsOf) {
				sheets = append(sheets, newSheet(cells, x, mixOf))
			}
		}
	}
	return sheets
}

func threadsOf(c *cell) string { return stats.Count(c.threads, "thread") }

// compareMixes puts the mix with the most reading first.
func compareMixes(a, b *cell) int {
	share := func(c *cell) int { return *cmp.Or(c.work.config.ReadPercent, new(int)) }
	return cmp.Compare(share(b), share(a))
}

func newSheet(cells []*cell, x dimension, panelOf func(*cell) string) *sheet {
	m := cells[0].platform
	s := &sheet{platform: m, cells: cells, x: x}
	s.columns, s.numeric = x.values(cells)
	for _, same := range groups(cells, func(c *cell) *work { return c.work }) {
		s.works = append(s.works, same[0].work)
	}
	slices.SortFunc(s.works, (*work).compare)
	for _, line := range groups(cells, seriesOf) {
		s.series = append(s.series, line[0].series)
	}
	slices.SortFunc(s.series, m.compareSeries)
	for _, cells := range groups(cells, panelOf) {
		p := panel{panelOf(cells[0]), map[place]*cell{}}
		for _, c := range cells {
			p.cells[place{c.series, x.of(c)}] = c
		}
		s.panels = append(s.panels, p)
	}

	w := s.works[0]
	title, brief := x.clear(w.settings.named(&w.config), w.config.Params), x.clear(w.brief, w.briefParams)
	if slices.ContainsFunc(s.works, func(v *work) bool {
		return v.settings[setReadPercent]+v.settings[setWorkload] != w.settings[setReadPercent]+w.settings[setWorkload]
	}) {
		title, brief = title.without(setWorkload, setReadPercent), brief.without(setWorkload, setReadPercent)
	}
	s.title, s.brief = title.title(), brief.title()
	if x != byThreads && len(groups(cells, threadsOf)) == 1 {
		s.title, s.brief = joined(s.title, threadsOf(cells[0])), joined(s.brief, threadsOf(cells[0]))
	}
	return s
}

// joined puts commas between the phrases that are not empty.
func joined(phrases ...string) string {
	return strings.Join(slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" }), ", ")
}

// only says in words what the one column is.
func (s *sheet) only() string {
	if s.x == byThreads {
		return threadsOf(s.cells[0])
	}
	return s.x.label() + " " + s.columns[0]
}

// sources are the cells that the sheet's figures rest on: its own, and their baselines, which need not be shown.
func (s *sheet) sources() []*cell {
	cells := slices.Clone(s.cells)
	for _, c := range s.cells {
		if c.baseline != nil {
			cells = append(cells, c.baseline)
		}
	}
	return cells
}

// allSheets returns those of every platform.
func (r *Report) allSheets() (all []*sheet) {
	for _, m := range r.platforms {
		all = append(all, r.sheets(m)...)
	}
	return all
}
