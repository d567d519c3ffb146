package document

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	lineWidth = 100
	// widestColumn keeps one very long name from widening every row.
	widestColumn = 60
)

// WriteText writes the document for a terminal, without its title and figures.
func (d *Document) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	gap := ""
	for _, b := range d.blocks {
		if b.Figures != nil {
			continue
		}
		out.WriteString(gap)
		gap = "\n"
		switch {
		case b.Table != nil:
			b.Table.writeText(out)
		case b.List != nil:
			for _, item := range b.List {
				wrap(out, item, "  - ", "    ")
			}
		case b.Code != "":
			out.WriteString("  " + b.Code + "\n")
		case b.Unwrapped:
			out.WriteString(b.Paragraph + "\n")
		case b.Paragraph != "":
			wrap(out, b.Paragraph, "", "")
		default:
			out.WriteString(b.Section + b.Subsection + "\n")
			gap = ""
		}
	}
	return out.Flush()
}

func wrap(out *bufio.Writer, text, first, later string) {
	out.WriteString(first)
	column, space := len(first), ""
	for word := range strings.FieldsSeq(text) {
		length := utf8.RuneCountInString(word)
		if space != "" && column+1+length > lineWidth {
			out.WriteString("\n" + later)
			column, space = len(later), ""
		}
		out.WriteString(space + word)
		column, space = column+len(space)+length, " "
	}
	out.WriteString("\n")
}

func (t *Table) writeText(out *bufio.Writer) {
	rows := append([][]string{t.headings()}, t.Rows...)
	widths := make([]int, len(t.Columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], min(utf8.RuneCountInString(cell), widestColumn))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			pad := strings.Repeat(" ", max(widths[i]-utf8.RuneCountInString(cell), 0))
			if t.Columns[i].Right {
				line.WriteString("  " + pad + cell)
			} else {
				line.WriteString("  " + cell + pad)
			}
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}
