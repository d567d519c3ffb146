// Package report presents a table of results as text, figures and files for other tools, and compares two tables.
package report

import (
	"cmp"
	"context"
	"io"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A View says what a report shows, and how. The zero View shows everything.
type View struct {
	table.Selection
	// Y is the quantity in a figure or LaTeX table that shows only one, by default the benchmark's main result.
	Y string
	// Scale is "linear" or "log", or empty to go by the values.
	Scale                 string
	Width                 plots.Width
	Title, XLabel, YLabel string
}

// A Report is a table under a view.
type Report struct {
	*table.Table
	view View
}

// New makes the report of one file's records. Its error says what the view names that they lack.
func (v View) New(records []record.Record) (*Report, error) {
	t, err := v.Selection.New(records)
	return &Report{t, v}, cmp.Or(err, checkY(v.Y))
}

// Load makes the report of some results files, where "-" stands for stdin.
func (v View) Load(ctx context.Context, stdin io.Reader, paths ...string) (*Report, error) {
	t, err := v.Selection.Load(ctx, stdin, paths...)
	if err != nil {
		return nil, err
	}
	return &Report{t, v}, checkY(v.Y)
}
