// Package document holds a report's content apart from its form, and writes it
// for a terminal, as Markdown or as one self-contained HTML page. All text is
// plain: each writer escapes it, so nothing that a file names becomes markup.
package document

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A Document is a title and a sequence of blocks.
type Document struct {
	Title  string
	blocks []block
	names  map[string]bool // of the figures
	// empty has the names of the figures that had nothing to show.
	empty []string
}

// A block has one of its fields set.
type block struct {
	Section, Subsection, Paragraph, Code string
	List                                 []string
	Table                                *Table
	Figures                              []plots.Figure
	// Unwrapped keeps a Paragraph on one line.
	Unwrapped bool
}

// A Table has a cell in each row for each column.
type Table struct {
	Columns []Column
	Rows    [][]string
}

// A Column has a heading, and holds figures if it is aligned Right.
type Column struct {
	Name  string
	Right bool
	width int // in a terminal
}

// NewTable makes a table with the named columns. A name that starts with ">" is aligned right.
func NewTable(names ...string) *Table {
	t := new(Table)
	for _, name := range names {
		name, right := strings.CutPrefix(name, ">")
		t.Columns = append(t.Columns, Column{Name: name, Right: right})
	}
	return t
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, printables(cells)) }

// Section starts a section.
func (d *Document) Section(title string) { d.add(block{Section: Printable(title)}) }

// Subsection starts a part of the current section.
func (d *Document) Subsection(title string) { d.add(block{Subsection: Printable(title)}) }

// Paragraph adds prose.
func (d *Document) Paragraph(text string) { d.add(block{Paragraph: Printable(text)}) }

// Outcome adds prose that stays on one line, for a script to find.
func (d *Document) Outcome(text string) { d.add(block{Paragraph: Printable(text), Unwrapped: true}) }

// Code adds one line, such as a command, that is shown as it is.
func (d *Document) Code(line string) { d.add(block{Code: Printable(line)}) }

// List adds the items, if there are any.
func (d *Document) List(items ...string) {
	if len(items) > 0 {
		d.add(block{List: printables(items)})
	}
}

// Table adds t without its empty columns, if it has rows.
func (d *Document) Table(t *Table) {
	if len(t.Rows) == 0 {
		return
	}
	kept := filledColumns(t.Rows, blank)
	shown := &Table{Columns: pick(t.Columns, kept)}
	for _, row := range t.Rows {
		shown.Rows = append(shown.Rows, pick(row, kept))
	}
	d.add(block{Table: shown})
}

func blank(text string) bool { return text == "" || text == stats.None }

// filledColumns returns the places of the first column, and of the others that have anything in some row.
// If none has, it returns them all, so that the table still shows what it lacks.
func filledColumns[E any](rows [][]E, blank func(E) bool) []int {
	all, filled := []int{0}, []int{0}
	for i := 1; i < len(rows[0]); i++ {
		if all = append(all, i); slices.ContainsFunc(rows, func(row []E) bool { return !blank(row[i]) }) {
			filled = append(filled, i)
		}
	}
	if len(filled) == 1 {
		return all
	}
	return filled
}

func pick[E any](row []E, places []int) (picked []E) {
	for _, i := range places {
		picked = append(picked, row[i])
	}
	return picked
}

// Figures adds those that have something to show, under names that are safe and unique.
func (d *Document) Figures(figures ...plots.Figure) {
	var b block
	for _, f := range figures {
		base := plots.Slug(f.Name)
		if f.Empty() {
			d.empty = append(d.empty, base)
			continue
		}
		f.Name, f.Title, f.Caption = base, Printable(f.Title), Printable(f.Caption)
		for n := 2; d.names[f.Name]; n++ {
			f.Name = fmt.Sprintf("%s-%d", base, n)
		}
		if d.names == nil {
			d.names = map[string]bool{}
		}
		d.names[f.Name] = true
		b.Figures = append(b.Figures, f)
	}
	if len(b.Figures) > 0 {
		d.add(b)
	}
}

// FigureCount is the number of figures so far.
func (d *Document) FigureCount() int { return len(d.names) }

func (d *Document) add(b block) { d.blocks = append(d.blocks, b) }

// FigureFiles lists what [Document.SaveFigures] would write if no figure were empty.
// So a document of blank results tells which files the real one will need.
func (d *Document) FigureFiles(dir string) (paths []string) {
	names := slices.AppendSeq(slices.Clone(d.empty), maps.Keys(d.names))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			paths = append(paths, filepath.Join(dir, name+".svg"), filepath.Join(dir, name+".pdf"))
		}
	}
	return paths
}

// SaveFigures writes each figure as SVG and PDF into dir, which it creates.
func (d *Document) SaveFigures(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, b := range d.blocks {
		for _, f := range b.Figures {
			if err := ctx.Err(); err != nil {
				return err
			}
			pdf, err := f.PDF()
			if err != nil {
				return fmt.Errorf("drawing %s: %w", f.Name, err)
			}
			base := filepath.Join(dir, f.Name)
			if err := cmp.Or(outfile.Write(base+".svg", f.SVG()), outfile.Write(base+".pdf", pdf)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Printable spells out whatever in s could move a cursor, end a line or reorder text.
func Printable(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func printables(texts []string) []string { return mapped(texts, Printable) }

func mapped(texts []string, change func(string) string) []string {
	changed := make([]string, len(texts))
	for i, s := range texts {
		changed[i] = change(s)
	}
	return changed
}

// Headings returns the columns' names.
func (t *Table) Headings() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}
