package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

type benchmarkRow struct {
	summarized
	Job        bool               `json:"job"`
	ReadShare  bool               `json:"read_share"`
	Input      string             `json:"input,omitempty"`
	Draws      bool               `json:"draws"`
	Parameters param.Declarations `json:"parameters,omitempty"`
}

// listBenchmarks gives each one a line, and under it a line for each setting that it takes.
func listBenchmarks() (listing, error) {
	l := listing{header: []string{"BENCHMARK", "DEFAULT", "SUMMARY"}}
	for _, d := range workloads.Definitions() {
		row := benchmarkRow{summarized{string(d.Name), d.Summary}, d.Job, d.ReadShare, d.Input, d.Draws, param.Declared(d.Parameters)}
		kind := "A mix"
		if d.Job {
			kind = "A fixed job"
		}
		l.add(row, row.Name, " ", d.Summary+". "+kind)
		takes := func(setting, value, summary string) {
			l.rows = append(l.rows, []string{"  " + setting, value, summary})
		}
		for _, p := range row.Parameters {
			takes("--param "+p.Name, p.Default, p.Summary)
		}
		if d.ReadShare {
			takes("-w, --read-percent", "r, 90", "the share of read-only operations; the rest are updates")
		}
		if d.Input != "" {
			takes("--input", "", d.Input)
		}
		if d.Draws {
			takes("--svg", "", "a file for a drawing of the result")
		}
	}
	return l, nil
}

type operationRow struct {
	summarized
	Benchmarks []record.Benchmark `json:"benchmarks"`
	Category   string             `json:"category"`
	ReadOnly   bool               `json:"read_only"`
	// Shares is the operation's part of each standard workload, under the default parameters.
	Shares map[record.Workload]float64 `json:"shares"`
}

// operationRows is empty for a benchmark that cannot run until it is given a parameter or an input.
func operationRows(d workloads.Definition) (rows []operationRow) {
	for _, w := range record.Workloads() {
		c := record.Config{Benchmark: d.Name}
		if d.ReadShare {
			c.Workload = w
		}
		mix, _ := new(workloads.Resolver).Mix(c)
		for _, op := range mix {
			i := slices.IndexFunc(rows, func(row operationRow) bool { return row.Name == op.Name })
			if i < 0 {
				i, rows = len(rows), append(rows, operationRow{summarized{op.Name, op.Summary}, nil, op.Category, op.ReadOnly, map[record.Workload]float64{}})
			}
			rows[i].Shares[w] = op.Share
		}
	}
	return rows
}

// listOperations has one row for an operation that several benchmarks share, as the microbenchmarks do.
func listOperations() (listing, error) {
	var rows []operationRow
	for _, d := range workloads.Definitions() {
		for _, row := range operationRows(d) {
			i := slices.IndexFunc(rows, func(r operationRow) bool {
				return r.summarized == row.summarized && r.Category == row.Category && r.ReadOnly == row.ReadOnly && maps.Equal(r.Shares, row.Shares)
			})
			if i < 0 {
				i, rows = len(rows), append(rows, row)
			}
			rows[i].Benchmarks = append(rows[i].Benchmarks, d.Name)
		}
	}
	l := listing{header: []string{"OPERATION", "CATEGORY", "ACCESS", "% OF R", "OF RW", "OF W", "DOES"}}
	for _, row := range rows {
		cells := []string{row.Name, row.Category, "update"}
		if row.ReadOnly {
			cells[2] = "read"
		}
		for _, w := range record.Workloads() {
			cells = append(cells, fmt.Sprintf("%5.2f", 100*row.Shares[w]))
		}
		does := row.Summary
		if row.Benchmarks[0] != rows[0].Benchmarks[0] {
			does = "in " + strings.Trim(fmt.Sprint(row.Benchmarks), "[]") + ": " + does
		}
		l.add(row, append(cells, does)...)
	}
	return l, nil
}
