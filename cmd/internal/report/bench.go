package report

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
)

// WriteBench writes a line for each trial that has figures, in Go's benchmark format.
// To set the engines side by side:
//
//	benchstat -col /stm -row /workload,/threads -ignore /cm,/wait,/validation results.bench
func (r *Report) WriteBench(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	out, declared := benchfmt.NewWriter(buffered), map[string]bool{}
	for _, c := range r.Cells() {
		result := benchfmt.Result{Name: benchName(c), Config: r.benchConfig(c.Platform)}
		for _, t := range c.Trials {
			prefix := unitPrefix(c, PlotFlag(c.Skewed > 0, t.Disturbed))
			if !declared[prefix] {
				// benchstat would take any other unit as better when lower.
				declared[prefix] = true
				fmt.Fprintf(buffered, "Unit %sops/s better=higher\n", prefix)
			}
			result.Iters, result.Values = int(min(max(t.Succeeded, 1), math.MaxInt32)), nil
			job := math.NaN()
			if c.Work.Config.Job {
				job = t.Values[table.Elapsed]
			}
			for _, v := range []benchfmt.Value{
				{Value: t.Values[table.Throughput], Unit: "ops/s"}, {Value: 1e9 / t.Values[table.Throughput], Unit: "ns/op"},
				{Value: t.Values[table.AbortsPerCommit], Unit: "aborts/commit"}, {Value: t.Values[table.AllocatedPerOp], Unit: "B/op"},
				{Value: 1e9 * t.Values[table.CPUPerOp], Unit: "cpu-ns/op"}, {Value: t.Values[table.JoulesPerOp], Unit: "J/op"}, {Value: job, Unit: "sec/job"},
			} {
				if v.Unit = prefix + v.Unit; stats.Finite(v.Value) {
					result.Values = append(result.Values, v)
				}
			}
			if err := out.Write(&result); err != nil {
				return err
			}
		}
	}
	return buffered.Flush()
}

// unitPrefix gives flagged and simulated figures units of their own, such as skewed-ops/s,
// so that benchstat never sets them against sound measurements.
func unitPrefix(c *table.Cell, f plots.Flag) (prefix string) {
	if c.Simulated() {
		prefix = "simulated-"
	}
	if f != 0 {
		prefix += f.String() + "-"
	}
	return prefix
}

// benchName has every setting, so that benchstat pools no more than a report does.
// It ends in the threads, since a last "-N" would be read as GOMAXPROCS.
func benchName(c *table.Cell) benchfmt.Name {
	name := "STMBench7"
	if k := c.Platform.Key; k.Simulated() {
		name += fmt.Sprintf("/simulated_cores=%d/machine=%s/model=%s", k.Cores, url.PathEscape(k.ShortModel()), url.PathEscape(k.Digest))
	}
	if len(c.Platform.Builds) > 1 {
		name += fmt.Sprint("/build=", c.Series.Build)
	}
	if c.Unfactored() {
		name += "/factors=none"
	}
	// Each parameter is a key of its own, by which benchstat can group.
	s, own := c.Work.Settings.Without(setting.Params), c.Work.Params
	for _, key := range table.SortedKeys(own) {
		name += "/param." + url.QueryEscape(key) + "=" + url.PathEscape(own[key])
	}
	tuned := c.Series.Changed().Own()
	for _, key := range table.SortedKeys(tuned) {
		name += "/" + variant.EnginePrefix + url.QueryEscape(key) + "=" + url.PathEscape(tuned[key])
	}
	values := slices.Concat(s[:], c.Series.Fields(), []string{strconv.Itoa(c.Threads)})
	for i, key := range slices.Concat(setting.Columns, variant.Columns(), []string{"threads"}) {
		if values[i] != "" && key != "stm_params" {
			name += "/" + key + "=" + url.PathEscape(values[i])
		}
	}
	return benchfmt.Name(name)
}

// benchConfig leaves out the program's version, which would keep benchstat from
// setting an old file beside a new one.
func (r *Report) benchConfig(m *table.Platform) (config []benchfmt.Config) {
	set := func(key, value string) {
		if value = strings.TrimSpace(document.Printable(value)); value != "" {
			config = append(config, benchfmt.Config{Key: key, Value: []byte(value), File: true})
		}
	}
	set("goos", m.Key.Env.OS)
	set("goarch", m.Key.Env.Arch)
	set("cpu", m.Key.Env.CPU)
	set("cores", fmt.Sprint(machine.Cores(m.Key.Env)))
	if len(r.Platforms) > 1 {
		set("machine", strconv.Itoa(m.Number))
	}
	return config
}
