package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

const (
	// maxFigures bounds a report's figures, which take some 60 kB and 20 ms each.
	maxFigures = 400

	intervals = " Medians, with 95% intervals where there are samples enough."
)

// A charter adds one platform's figures to a document.
type charter struct {
	d        *document.Document
	report   *Report
	platform *table.Platform
	prefix   string // names the machine, if there are several
	on       bool
}

// full reports whether no more figures are wanted, and says so once in the document.
func (ch *charter) full() bool {
	if ch.on && ch.d.FigureCount() >= maxFigures {
		ch.on = false
		ch.d.Paragraph(fmt.Sprintf("Figures stop here, at the limit of about %d. Report on fewer cells to draw the rest.", maxFigures))
	}
	return !ch.on
}

// add puts the subject before each figure's name, and what it is about after its title. The figures are drawn from the cells.
func (ch *charter) add(subject, about string, cells []*table.Cell, figures ...plots.Figure) {
	heading, about := ch.platform.Heading, ch.prefix+about
	for i := range figures {
		f := &figures[i]
		f.Notes = omissions(cells)
		f.Name, f.Title, f.Width = subject+" "+f.Name, strings.TrimSuffix(heading+f.Title+": "+about, ": "), ch.report.view.Width
	}
	ch.d.Figures(figures...)
}

func (ch *charter) addSheet(s *sheet) {
	for lines := range slices.Chunk(s.series, plots.MaxSeries) {
		if ch.full() {
			return
		}
		var figures []plots.Figure
		for _, q := range ch.report.quantities(s) {
			figures = append(figures, s.figure(lines, q, ch.report.view))
		}
		ch.add(s.name(), s.brief, s.sources(), figures...)
	}
}

// onlySheet is an error if the report has more than one figure holds. The first of some sibling machines stands for them all.
func (r *Report) onlySheet() (*sheet, error) {
	sheets := slices.DeleteFunc(r.allSheets(), func(s *sheet) bool {
		lead := r.Siblings(s.platform)[0]
		return s.platform != lead && !slices.ContainsFunc(s.cells, func(c *table.Cell) bool { return c.On(lead) == nil })
	})
	if len(sheets) > 1 {
		var firsts []*table.Cell
		for _, s := range sheets {
			firsts = append(firsts, s.cells[0])
		}
		return nil, fmt.Errorf("the results make %d figures, and the file holds one: choose with --where, by %s", len(sheets), cmp.Or(strings.Join(table.Varying(firsts, sheets[0].x, "workload", "read_percent"), "; "), "their settings"))
	}
	if n := len(sheets[0].series); n > plots.MaxSeries {
		return nil, fmt.Errorf("a figure can tell %d engines apart, and there are %d: choose with --stm", plots.MaxSeries, n)
	}
	return sheets[0], nil
}

// CheckFigure says why the cells would not make one figure, whatever their trials.
func (r *Report) CheckFigure() error {
	_, err := r.onlySheet()
	return err
}

// Figure returns the one figure that the view asks for. It has a title only if the view gives one, or it is simulated.
func (r *Report) Figure() (plots.Figure, error) {
	s, err := r.onlySheet()
	if err != nil {
		return plots.Figure{}, err
	}
	q := r.chosen(s)
	f := s.figure(s.series, q, r.view)
	f.Notes = omissions(s.sources())
	if machines := r.Siblings(s.platform); len(machines) > 1 {
		f = s.spreadFigure(s.series, q, r.view, machines)
	}
	f.Title, f.Width = strings.TrimSuffix(s.platform.Heading+r.view.Title, ". "), r.view.Width
	return f, r.lacks(s, q)
}

// figure has a line for each series, or a row if there is only one column. Columns that are only names
// have nothing between them, so their points are not joined.
func (s *sheet) figure(lines []table.Series, q quantity, v View) plots.Figure {
	f := plots.Figure{Name: q.name, Title: q.title, Caption: q.caption + intervals}
	if s.x == table.ByThreads {
		f.Cores = CoreMark(machine.Cores(s.platform.Key.Env), s.platform.Key.Simulated())
	}
	inRows := len(s.columns) == 1
	if inRows {
		f.Kind = plots.Dots
		for _, line := range lines {
			f.Rows = append(f.Rows, s.platform.Label(line))
		}
	}
	x, y := s.axis(v), plots.Axis{Label: q.axis, Scale: q.scale}
	if scale, chosen := map[string]plots.Scale{"linear": plots.Linear, "log": plots.Log}[v.Scale]; chosen {
		y.Scale = scale
	}
	for _, cells := range s.panels {
		p := plots.Panel{Title: cells.title, X: x, Y: y, Reference: q.reference}
		if inRows {
			p.Title = joined(p.Title, s.only())
		}
		for row, line := range lines {
			curve := plots.Series{Name: s.platform.Label(line), Style: s.platform.Style(line), Unjoined: s.amounts == nil}
			for i, column := range s.columns {
				c := cells.cells[place{line, column}]
				if c == nil {
					continue
				}
				point := pointOf(c, s.position(i), q.of(c))
				if inRows {
					curve.Name, point.X = "", float64(row)
				}
				curve.Points = append(curve.Points, point)
			}
			if !inRows || curve.Points != nil {
				p.Series = append(p.Series, curve)
			}
		}
		if !p.Empty() {
			f.Panels = append(f.Panels, p)
		}
	}
	return f
}

// position is where a column lies on the axis: at its amount, or else at its rank.
func (s *sheet) position(column int) float64 {
	if s.amounts == nil {
		return float64(column)
	}
	return s.amounts[column]
}

func (s *sheet) axis(v View) plots.Axis {
	a := plots.Axis{Label: cmp.Or(v.XLabel, s.x.Label()), Scale: plots.Steps}
	if s.amounts == nil {
		a.Scale, a.Format = plots.Ranks, func(rank float64) string { return s.columns[min(int(rank), len(s.columns)-1)] }
	} else if _, err := strconv.ParseFloat(s.columns[len(s.columns)-1], 64); err != nil {
		a.Format = func(ns float64) string { return stats.Trim(stats.Seconds(ns / 1e9)) }
	}
	return a
}

// At returns an estimate as a point of a figure.
func At(x float64, e stats.Estimate) plots.Point {
	return plots.Point{X: x, Y: e.Median, Lo: e.Lo, Hi: e.Hi}
}

// pointOf is [At] with the cell's flag.
func pointOf(c *table.Cell, x float64, e stats.Estimate) plots.Point {
	p := At(x, e)
	p.Flag = flagOf(c)
	return p
}

// curveOf draws a quantity over some cells of one series.
func curveOf(line []*table.Cell, x func(*table.Cell) float64, q quantity) plots.Series {
	s := plots.Series{Name: line[0].Label(), Style: line[0].Style()}
	for _, c := range line {
		s.Points = append(s.Points, pointOf(c, x(c), q.of(c)))
	}
	return s
}
