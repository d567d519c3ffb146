package document

import (
	"fmt"
	"strings"
	"unicode"
)

// A Tabular is a table for a paper: a name in each row, and then figures. All its text is plain.
type Tabular struct {
	// Comments are for the author, and are not typeset.
	Comments []string
	// Title stands above the table, and Spanner above the Columns of figures. Stub heads the names.
	Title, Spanner, Stub string
	Columns              []string
	Blocks               []Block
	// Notes stand below it. They do not wrap, so each should be short.
	Notes []Entry
}

// A Block is some rows, with a heading unless that is empty.
type Block struct {
	Heading string
	Rows    [][]Entry
}

// An Entry is a text with its uncertainty in smaller type, and with the letters of its notes raised.
type Entry struct{ Text, Doubt, Marks string }

// LaTeX returns a tabular environment for the booktabs package, without the empty columns. The float and its caption are the author's.
func (t Tabular) LaTeX() string {
	var b strings.Builder
	for _, comment := range t.Comments {
		fmt.Fprintf(&b, "%% %s\n", Printable(comment))
	}
	var rows [][]Entry
	for _, block := range t.Blocks {
		rows = append(rows, block.Rows...)
	}
	kept := filledColumns(rows, func(e Entry) bool { return blank(e.Text) && e.Marks == "" })
	figures := len(kept) - 1
	span := func(text string) { fmt.Fprintf(&b, "\\multicolumn{%d}{@{}l@{}}{%s} \\\\\n", 1+figures, text) }
	fmt.Fprintf(&b, "\\begin{tabular}{@{}l%s@{}}\n", strings.Repeat("r", figures))
	if t.Title != "" {
		span(escapeLaTeX(t.Title))
	}
	fmt.Fprintf(&b, "\\toprule\n & \\multicolumn{%d}{c}{%s} \\\\\n\\cmidrule(l){2-%d}\n", figures, escapeLaTeX(t.Spanner), 1+figures)
	fmt.Fprintf(&b, "%s \\\\\n", strings.Join(mapped(pick(append([]string{t.Stub}, t.Columns...), kept), escapeLaTeX), " & "))
	for _, block := range t.Blocks {
		if b.WriteString("\\midrule\n"); block.Heading != "" {
			span(`\emph{` + escapeLaTeX(block.Heading) + "}")
		}
		for _, row := range block.Rows {
			cells := make([]string, len(kept))
			for i, e := range pick(row, kept) {
				if cells[i] = escapeLaTeX(e.Text) + raised(e.Marks); e.Doubt != "" {
					cells[i] += `\,{\footnotesize ` + escapeLaTeX(e.Doubt) + "}"
				}
			}
			fmt.Fprintf(&b, "%s \\\\\n", strings.Join(cells, " & "))
		}
	}
	b.WriteString("\\bottomrule\n")
	for _, note := range t.Notes {
		span(`\footnotesize ` + raised(note.Marks) + escapeLaTeX(note.Text))
	}
	return b.String() + "\\end{tabular}\n"
}

func raised(marks string) string {
	if marks == "" {
		return ""
	}
	return `\textsuperscript{` + escapeLaTeX(marks) + "}"
}

// latexSigns work in every engine and font encoding. The braces around some keep them from
// joining a ligature, or from being read as an argument of the line end before them.
var latexSigns = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'"': `{\ttfamily\char34}`, '`': `\textasciigrave{}`, '\'': `'{}`, '[': `{[}`, '*': `{*}`,
	'×': `$\times$`, 'µ': `$\mu$`, '±': `$\pm$`,
}

// escapeLaTeX spells out the characters that pdfLaTeX's default fonts lack, at which it would stop.
func escapeLaTeX(s string) string {
	var b strings.Builder
	previous := ' '
	for _, r := range Printable(s) {
		switch sign, special := latexSigns[r]; {
		case special:
			b.WriteString(sign)
		case r == previous && (r == '-' || r == ','):
			b.WriteString("{}" + string(r))
		case r <= unicode.MaxASCII || r >= 'À' && r <= 'ÿ' && !strings.ContainsRune("ÐÞðþ", r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, "{[}%U]", r)
		}
		previous = r
	}
	return b.String()
}
