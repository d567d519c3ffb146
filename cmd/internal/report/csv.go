package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// These columns keep their places, so that a script which counts them keeps working. Any other comes after them.
const (
	cellColumns = `
	stm cm wait validation threads benchmark workload read_percent size structure traversals sms keys only exclude heap_multiple mem_limit_bytes duration
	ops warmup converge seq_replay samples failed_trials ops_per_s ops_per_s_lo ops_per_s_hi speedup speedup_lo speedup_hi ops_per_s_with_failed
	aborts_per_commit wasted_share cpu_s_per_op joules_per_op watts idle_watts peak_rss_bytes live_heap_bytes allocated_bytes_per_op gc_cpu_share
	first_iteration_ops_per_s iterations minimum_heap_bytes flags starved machine cpu cores memory os arch kernel go gomaxprocs gogc gomemlimit race
	version build cpu_quota simulated_cores model model_digest explain useful_time_share wasted_time_share waiting_time_share backoff_time_share
	validation_time_share commit_time_share job params input_digest input elapsed_s elapsed_s_lo elapsed_s_hi apart_ops_per_s outcome label baseline
	verified`
	trialColumns = `
	stm cm wait validation threads label benchmark job params input_digest workload read_percent size structure traversals sms keys only exclude
	heap_multiple mem_limit_bytes duration ops warmup converge seq_replay explain input seed repetition status cause ops_per_s elapsed_s
	ops_per_s_with_failed aborts_per_commit wasted_share cpu_s_per_op joules_per_op watts idle_watts peak_rss_bytes live_heap_bytes allocated_bytes_per_op
	gc_cpu_share first_iteration_ops_per_s iterations minimum_heap_bytes skewed disturbed unsettled starved started host machine cpu cores memory os arch
	kernel go gomaxprocs gogc gomemlimit race version build cpu_quota simulated_cores model model_digest verified`
)

// A csvRow is built a few columns at a time, each with its name.
type csvRow struct{ names, fields []string }

func (r *csvRow) add(names []string, fields ...string) {
	r.names, r.fields = append(r.names, names...), append(r.fields, fields...)
}

func (r *csvRow) text(name, field string) { r.add([]string{name}, field) }

func (r *csvRow) number(name string, v float64) { r.text(name, csvNumber(v)) }

func (r *csvRow) estimate(name string, e stats.Estimate) {
	r.number(name, e.Median)
	r.number(name+"_lo", e.Lo)
	r.number(name+"_hi", e.Hi)
}

// cell adds all that tells the cell from others, but for its machine.
func (r *csvRow) cell(c *table.Cell) {
	r.add(variant.Columns(), c.Series.Fields()...)
	r.add([]string{"label", "threads", "input"}, c.Label(), strconv.Itoa(c.Threads), c.Work.Config.Input)
	for i, column := range setting.Columns {
		if column != "" {
			r.text(column, c.Work.Settings[i])
		}
	}
}

// machine names the kernels of some of the cell's trials in full, since like machines may differ in their patch level.
func (r *csvRow) machine(c *table.Cell, trials ...table.Trial) {
	origin := c.Origin()
	origin.Env.Kernel = strings.Join(table.Distinct(trials, func(t table.Trial) string { return t.Kernel }), " ")
	r.text("machine", strconv.Itoa(c.Platform.Number))
	r.add(machine.TraitNames, origin.Traits()...)
}

// writeCSV writes the rows of each cell, which all have the same names.
func (r *Report) writeCSV(w io.Writer, first string, rowsOf func(*table.Cell) []csvRow) error {
	var (
		out   = csv.NewWriter(w)
		order []int // of a row's fields
	)
	write := func(fields []string) {
		line := make([]string, len(order))
		for i, field := range order {
			line[i] = csvText(fields[field])
		}
		_ = out.Write(line) // Error reports it
	}
	for _, c := range r.Cells() {
		for _, row := range rowsOf(c) {
			if order == nil {
				for _, name := range slices.Concat(strings.Fields(first), row.names) {
					if i := slices.Index(row.names, name); !slices.Contains(order, i) {
						order = append(order, i)
					}
				}
				write(row.names)
			}
			write(row.fields)
		}
	}
	out.Flush()
	return out.Error()
}

// WriteCSV writes a row for each cell. What was not measured is empty.
func (r *Report) WriteCSV(w io.Writer) error {
	return r.writeCSV(w, cellColumns, func(c *table.Cell) []csvRow {
		var row csvRow
		row.cell(c)
		row.number("samples", float64(c.Estimate(table.Throughput).N))
		row.number("failed_trials", float64(c.Failed))
		row.estimate("speedup", c.Over(c.Baseline))
		for i, d := range table.Metrics {
			if m := table.Metric(i); m == table.Throughput || m == table.Elapsed {
				row.estimate(d.Column, c.Estimate(m))
			} else {
				row.number(d.Column, c.Median(m))
			}
		}
		row.text("flags", table.FlagWords(c))
		row.text("starved", strings.Join(table.SortedKeys(c.Starved), " "))
		row.machine(c, c.AllTrials()...)
		time := cmp.Or(c.Explanation, new(table.Explanation)).Time
		for i, part := range time {
			row.number(table.PartNames[i]+"_time_share", part/time.Total())
		}
		row.text("apart_ops_per_s", csvMediansOf(c.ApartRates()))
		row.text("outcome", csvMediansOf(c.Outcomes))
		against := ""
		if c.Baseline != nil {
			against = c.Baseline.Label()
		}
		row.text("baseline", against)
		row.text("verified", strings.Join(c.Checks(), " "))
		return []csvRow{row}
	})
}

// WriteTrials writes a CSV file with a row for each trial, by cell and then by seed.
// One whose status is not ok has no figures, and nor has any in a cell with an invalid trial.
func (r *Report) WriteTrials(w io.Writer) error {
	return r.writeCSV(w, trialColumns, func(c *table.Cell) (rows []csvRow) {
		trials := c.AllTrials()
		slices.SortStableFunc(trials, func(a, b table.Trial) int { return cmp.Compare(a.Seed, b.Seed) })
		for _, t := range trials {
			var row csvRow
			row.cell(c)
			row.add([]string{"seed", "repetition", "status", "cause"}, strconv.FormatInt(t.Seed, 10), stats.UnlessZero(t.Repetition), string(t.Status), t.Cause)
			for m, d := range table.Metrics {
				row.number(d.Column, t.Values[m])
			}
			row.add([]string{"skewed", "disturbed", "unsettled"}, strconv.FormatBool(t.Skewed), strconv.FormatBool(t.Disturbed), strconv.FormatBool(t.Unsettled))
			row.add([]string{"starved", "started", "host"}, strings.Join(t.Starved, " "), t.Started, t.Host)
			row.machine(c, t)
			row.text("verified", t.Verified)
			rows = append(rows, row)
		}
		return rows
	})
}

// csvMediansOf gives figures whose names depend on the benchmark as one field.
func csvMediansOf(samples map[string][]float64) string {
	medians := map[string]string{}
	for name, values := range samples {
		medians[name] = csvNumber(stats.Of(values).Median)
	}
	return param.Words(medians)
}

func csvNumber(v float64) string {
	if !stats.Finite(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', 12, 64)
}

// csvText keeps a spreadsheet from running the field as a formula.
func csvText(field string) string {
	field = document.Printable(field)
	trimmed := strings.TrimSpace(field)
	if strings.IndexAny(trimmed, "=+-@＝＋－＠") != 0 || trimmed[0] == '-' && strings.Trim(trimmed[1:], "0123456789.") == "" {
		return field
	}
	return "'" + field
}
