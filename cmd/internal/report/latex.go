package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// LaTeX returns a table for each figure that the report has of the view's quantity, with
// the engines down the page. Each panel is a block of rows, or a column if it has only one.
func (r *Report) LaTeX() (string, error) {
	sheets := r.allSheets()
	var tables []string
	for _, s := range sheets {
		q := r.chosen(s)
		if err := r.lacks(s, q); err != nil && len(sheets) == 1 {
			return "", err
		}
		t := s.tabular(q, r.view)
		if t.Title = r.view.Title; len(sheets) > 1 {
			t.Title = joined(t.Title, s.brief)
		}
		if len(r.Platforms) > 1 {
			t.Title = fmt.Sprintf("Machine %d: %s", s.platform.Number, t.Title)
		}
		if q.name == "speedup" {
			t.Comments = append(t.Comments, "Over "+r.Baseline.Meaning+".")
		}
		tables = append(tables, t.LaTeX())
	}
	return "% Needs \\usepackage{booktabs}.\n" + strings.Join(tables, "\\par\\bigskip\n"), nil
}

func (s *sheet) tabular(q quantity, v View) document.Tabular {
	m := s.platform
	t := document.Tabular{Comments: append([]string{s.title, m.Describe()}, checksPassed(s.cells)...), Spanner: q.axis}
	notes, everywhere := s.footnotes()
	block := func(heading string, cellsOf func(table.Series) []*table.Cell) {
		b := document.Block{Heading: heading}
		for _, line := range s.series {
			row, filled := []document.Entry{{Text: m.Label(line)}}, false
			for _, c := range cellsOf(line) {
				row, filled = append(row, entry(c, q, notes)), filled || c != nil
			}
			if filled {
				b.Rows = append(b.Rows, row)
			}
		}
		t.Blocks = append(t.Blocks, b)
	}
	if len(s.columns) == 1 {
		t.Stub = s.only()
		for _, p := range s.panels {
			t.Columns = append(t.Columns, strings.TrimSuffix(p.title, " mix"))
		}
		block("", func(line table.Series) (cells []*table.Cell) {
			for _, p := range s.panels {
				cells = append(cells, p.cells[place{line, s.columns[0]}])
			}
			return cells
		})
	} else {
		t.Stub, t.Columns = cmp.Or(v.XLabel, s.x.Label()), s.columns
		for _, p := range s.panels {
			block(p.title, func(line table.Series) (cells []*table.Cell) {
				for _, column := range s.columns {
					cells = append(cells, p.cells[place{line, column}])
				}
				return cells
			})
		}
	}

	t.Notes = []document.Entry{{Text: s.platform.Heading + "Medians of " + s.samples() + "."}}
	if slices.ContainsFunc(s.cells, func(c *table.Cell) bool { return q.of(c).HasInterval() }) {
		t.Notes = append(t.Notes, document.Entry{Text: "± is to the farther end of the 95% interval."})
	}
	// The entry of a cell with an invalid trial has a footnote of its own.
	for _, note := range Omissions(anyUnfinished(s.sources()), nil) {
		t.Notes = append(t.Notes, document.Entry{Text: note})
	}
	if len(m.Builds) > 1 {
		t.Notes = append(t.Notes, document.Entry{Text: fmt.Sprintf("From %d builds, which were not interleaved.", len(m.Builds))})
	}
	for _, f := range everywhere {
		t.Notes = append(t.Notes, document.Entry{Text: "Every cell: " + f.Word + "."})
	}
	for i, f := range notes {
		t.Notes = append(t.Notes, document.Entry{Marks: footnoteMark(i), Text: f.Word})
	}
	for _, f := range slices.Concat(everywhere, notes) {
		t.Comments = append(t.Comments, f.Word+": "+f.Meaning)
	}
	return t
}

// footnotes returns the flags that only some cells have. One that every cell has needs no marks, and is
// returned apart, unless the first note already says that the table is simulated or how few its trials are.
func (s *sheet) footnotes() (some, everywhere []table.Flag) {
	for _, f := range table.Flags {
		switch all := !slices.ContainsFunc(s.cells, func(c *table.Cell) bool { return !f.Raised(c) }); {
		case all && (f.Word == "simulated" || f.Word == "few"):
		case all:
			everywhere = append(everywhere, f)
		case slices.ContainsFunc(s.cells, f.Raised):
			some = append(some, f)
		}
	}
	return some, everywhere
}

func footnoteMark(i int) string { return string(rune('a' + i)) }

func (s *sheet) samples() string {
	byTrials := func(a, b *table.Cell) int { return cmp.Compare(len(a.Trials), len(b.Trials)) }
	fewest, most := len(slices.MinFunc(s.cells, byTrials).Trials), len(slices.MaxFunc(s.cells, byTrials).Trials)
	if fewest == most {
		return stats.Count(most, "trial")
	}
	return fmt.Sprintf("%d to %s", fewest, stats.Count(most, "trial"))
}

// entry is empty for a cell that was not run, and a dash for one that has no figure.
func entry(c *table.Cell, q quantity, notes []table.Flag) (entry document.Entry) {
	if c == nil {
		return entry
	}
	e := q.of(c)
	if entry.Text = stats.Short(e.Median); q.reference == 1 {
		entry.Text = stats.Times(e.Median)
	}
	if doubt := max(e.Hi-e.Median, e.Median-e.Lo) / e.Median; stats.Finite(doubt) {
		const slack = 1e-9 // keeps rounding from adding a point to a whole percentage
		entry.Doubt = "±" + stats.Trimmed(math.Ceil(100*doubt-slack)) + "%"
	}
	for i, f := range notes {
		if f.Raised(c) {
			entry.Marks += footnoteMark(i)
		}
	}
	return entry
}
