package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/kit"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

// A kitTable prints the results of check or crash as they come, so its columns
// have fixed widths.
type kitTable struct {
	out    io.Writer
	suite  kitSuite
	asJSON bool
	layout *document.Table
	*gate  // its results are by engine, then by item
}

func newKitTable(out io.Writer, suite kitSuite, g *gate, engines []variant.Variant, asJSON bool) *kitTable {
	t := &kitTable{out: out, suite: suite, gate: g, asJSON: asJSON}
	t.layout = document.NewTable(t.row("ENGINE", strings.ToUpper(suite.noun), "VERDICT", "SIZE", ">TIME", ">PEAK", "DETAIL")...)
	const longestSize, longestFigure = 36, "99.9 ms"
	t.layout.Fit(t.layout.Headings()...)
	t.layout.Fit(t.row("", "", "undecided", strings.Repeat("x", longestSize), longestFigure, longestFigure, "")...)
	for _, engine := range engines {
		t.layout.Fit(engine.Engine)
	}
	for _, item := range suite.items {
		t.layout.Fit("", item.Name)
	}
	if !asJSON {
		fmt.Fprintln(out, t.layout.Line(t.layout.Headings()...))
	}
	return t
}

// row returns the cells that the suite shows.
func (t *kitTable) row(engine, name, verdict, size, time, peak, detail string) []string {
	if t.suite.costs {
		return []string{engine, name, verdict, size, time, peak, detail}
	}
	return []string{engine, name, verdict, detail}
}

func (t *kitTable) add(r kit.Result) error {
	first := r.SameCause(t.results)
	t.results = append(t.results, r.Result)
	if t.asJSON {
		return json.NewEncoder(t.out).Encode(r)
	}
	peak := stats.None
	if r.PeakRSS > 0 {
		peak = stats.Bytes(r.PeakRSS)
	}
	lines := strings.Split(r.Detail, "\n")
	if first != nil { // one flaw fails many checks, and one account shows it
		lines = []string{fmt.Sprintf("%s (as in %s)", lines[0], first.Name)}
	} else if r.Repeat != "" {
		lines = append(lines, "repeat: "+r.Repeat)
	}
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", " "))
	}
	lines[0] = t.layout.Line(t.row(r.STM, r.Name, kitLabel(r.Result), cmp.Or(r.Size, stats.None), stats.Seconds(r.ElapsedS), peak, lines[0])...)
	_, err := fmt.Fprintln(t.out, strings.Join(lines, "\n    "))
	return err
}

// kitLabel makes an unexpected failure stand out.
func kitLabel(r stmtest.Result) string {
	if r.Unexpected() {
		return "FAIL"
	}
	return r.Label()
}

// finish sums up, and returns the command's error.
func (t *kitTable) finish() error {
	if !t.asJSON {
		if len(t.results) > len(t.suite.items) && len(t.suite.items) > 1 {
			t.printMatrix()
		}
		fmt.Fprintf(t.out, "\n%d passed, %d failed, %d failed as expected, %d undecided, %d skipped\n",
			t.count("pass"), t.count("fail"), t.count("expected"), t.count("undecided"), t.count("skipped"))
		t.printLevels(t.out)
		t.printOutcome(t.out)
	}
	return t.err()
}

// printMatrix sets the engines against the items. Those are numbered, to fit a terminal.
func (t *kitTable) printMatrix() {
	marks := map[string]string{"pass": ".", "fail": "F", "expected": "e", "undecided": "?", "skipped": "-"}
	const columns, namesInARow = 18, 4
	for from := 0; from < len(t.suite.items); from += columns {
		to := min(from+columns, len(t.suite.items))
		headings := []string{"ENGINE"}
		for i := from; i < to; i++ {
			headings = append(headings, fmt.Sprint(">", i+1))
		}
		matrix := document.NewTable(headings...)
		for results := range slices.Chunk(t.results, len(t.suite.items)) {
			row := []string{results[0].STM}
			for _, r := range results[from:to] {
				row = append(row, marks[r.Label()])
			}
			matrix.Add(row...)
		}
		fmt.Fprint(t.out, "\n"+matrix.Text(""))
	}
	fmt.Fprintln(t.out, "\n. pass   F fail   e expected failure   ? undecided   - skipped")
	var names []string
	for i, item := range t.suite.items {
		names = append(names, fmt.Sprintf("%2d %s", i+1, item.Name))
	}
	key := document.NewTable(make([]string, namesInARow)...)
	for row := range slices.Chunk(names, namesInARow) {
		key.Add(row...)
	}
	fmt.Fprint(t.out, key.Text(""))
}
