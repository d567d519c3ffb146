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
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/params"
)

// csvMetrics are the columns that hold a trial's figure, or a cell's plain median.
var csvMetrics = []struct {
	name   string
	metric metric
}{
	{"ops_per_s_with_failed", withFailed}, {"aborts_per_commit", abortsPerCommit}, {"wasted_share", wastedShare},
	{"cpu_s_per_op", cpuPerOp}, {"joules_per_op", joulesPerOp}, {"watts", watts}, {"idle_watts", idleWatts},
	{"peak_rss_bytes", peakRSS}, {"live_heap_bytes", liveHeap}, {"allocated_bytes_per_op", allocatedPerOp}, {"gc_cpu_share", gcShare},
	{"first_iteration_ops_per_s", firstThroughput}, {"iterations", iterations}, {"minimum_heap_bytes", minimumHeap},
}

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

func (r *csvRow) engine(c *cell) {
	r.add(variant.Columns(), c.series.Fields()...)
	r.text("threads", strconv.Itoa(c.threads))
}

// machine names the kernels of some of the cell's trials in full, since like machines may differ in their patch level.
func (r *csvRow) machine(c *cell, trials ...trial) {
	origin := c.origin()
	origin.Env.Kernel = strings.Join(distinct(trials, func(t trial) string { return t.kernel }), " ")
	r.text("machine", strconv.Itoa(c.platform.number))
	r.add(machine.TraitNames, origin.Traits()...)
}

// writeCSV writes the rows of each cell, under the names of the first.
func (r *Report) writeCSV(w io.Writer, rowsOf func(*cell) []csvRow) error {
	out, headed := csv.NewWriter(w), false
	for _, c := range r.cells() {
		for _, row := range rowsOf(c) {
			if !headed {
				headed = true
				_ = out.Write(row.names) // Error reports it
			}
			for i, field := range row.fields {
				row.fields[i] = csvText(field)
			}
			_ = out.Write(row.fields)
		}
	}
	out.Flush()
	return out.Error()
}

// WriteCSV writes a row for each cell. What was not measured is empty. New
// columns go at the end, so that a script which counts them keeps working.
func (r *Report) WriteCSV(w io.Writer) error {
	return r.writeCSV(w, func(c *cell) []csvRow {
		var row csvRow
		s, rate := c.work.settings, c.estimate(throughput)
		row.engine(c)
		row.add(earlyColumns(settingNames), earlyColumns(s)...)
		row.number("samples", float64(rate.N))
		row.number("failed_trials", float64(c.failed))
		row.estimate("ops_per_s", rate)
		row.estimate("speedup", c.over(c.baseline))
		for _, column := range csvMetrics {
			row.number(column.name, c.median(column.metric))
		}
		row.text("flags", flagWords(c))
		row.text("starved", strings.Join(sortedKeys(c.starved), " "))
		row.machine(c, slices.Concat(c.trials, c.figureless)...)
		row.add(settingNames[setExplain:], s[setExplain:]...)
		time := cmp.Or(c.explanation, new(explanation)).time
		for i, part := range time {
			row.number(partNames[i]+"_time_share", part/time.total())
		}
		row.add(settingNames[setJob:setWorkload], s[setJob:setWorkload]...)
		row.text("input", c.work.config.Input)
		row.estimate("elapsed_s", c.estimate(elapsed))
		row.text("apart_ops_per_s", csvMediansOf(c.apartRates()))
		row.text("outcome", csvMediansOf(c.outcomes))
		against := ""
		if c.baseline != nil {
			against = c.baseline.label()
		}
		row.add([]string{"label", "baseline"}, c.label(), against)
		row.text("verified", strings.Join(c.checks(), " "))
		return []csvRow{row}
	})
}

// WriteTrials writes a CSV file with a row for each trial, by cell and then by seed.
// One whose status is not ok has no figures, and nor has any in a cell with an invalid trial.
func (r *Report) WriteTrials(w io.Writer) error {
	return r.writeCSV(w, func(c *cell) (rows []csvRow) {
		trials := slices.Concat(c.trials, c.figureless)
		slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.seed, b.seed) })
		for _, t := range trials {
			var row csvRow
			row.engine(c)
			row.text("label", c.label())
			row.add(settingNames[:], c.work.settings[:]...)
			row.text("input", c.work.config.Input)
			row.add([]string{"seed", "repetition", "status", "cause"}, strconv.FormatInt(t.seed, 10), stats.UnlessZero(t.repetition), string(t.status), t.cause)
			row.number("ops_per_s", t.values[throughput])
			row.number("elapsed_s", t.values[elapsed])
			for _, column := range csvMetrics {
				row.number(column.name, t.values[column.metric])
			}
			row.add([]string{"skewed", "disturbed", "unsettled"}, strconv.FormatBool(t.skewed), strconv.FormatBool(t.disturbed), strconv.FormatBool(t.unsettled))
			row.add([]string{"starved", "started", "host"}, strings.Join(t.starved, " "), t.started, t.host)
			row.machine(c, t)
			row.text("verified", t.verified)
			rows = append(rows, row)
		}
		return rows
	})
}

// earlyColumns returns the settings that come before the figures.
func earlyColumns(s settings) []string {
	return slices.Concat(s[:setJob], s[setWorkload:setExplain])
}

// csvMediansOf gives figures whose names depend on the benchmark as one field.
func csvMediansOf(samples map[string][]float64) string {
	medians := map[string]string{}
	for name, values := range samples {
		medians[name] = csvNumber(stats.Of(values).Median)
	}
	return params.Words(medians)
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
