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
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
)

// WriteBench writes a line for each trial that has figures, in Go's benchmark format.
func (r *Report) WriteBench(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	out, declared := benchfmt.NewWriter(buffered), map[string]bool{}
	for _, c := range r.cells() {
		result := benchfmt.Result{Name: c.benchName(), Config: r.benchConfig(c.platform)}
		for _, t := range c.trials {
			prefix := c.unitPrefix(PlotFlag(c.skewed > 0, t.disturbed))
			if !declared[prefix] {
				// benchstat would take any other unit as better when lower.
				declared[prefix] = true
				fmt.Fprintf(buffered, "Unit %sops/s better=higher\n", prefix)
			}
			result.Iters, result.Values = int(min(max(t.succeeded, 1), math.MaxInt32)), nil
			job := math.NaN()
			if c.work.config.Job {
				job = t.values[elapsed]
			}
			for _, v := range []benchfmt.Value{
				{Value: t.values[throughput], Unit: "ops/s"}, {Value: 1e9 / t.values[throughput], Unit: "ns/op"},
				{Value: t.values[abortsPerCommit], Unit: "aborts/commit"}, {Value: t.values[allocatedPerOp], Unit: "B/op"},
				{Value: 1e9 * t.values[cpuPerOp], Unit: "cpu-ns/op"}, {Value: t.values[joulesPerOp], Unit: "J/op"}, {Value: job, Unit: "sec/job"},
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
func (c *cell) unitPrefix(f plots.Flag) (prefix string) {
	if c.simulated() {
		prefix = "simulated-"
	}
	if f != 0 {
		prefix += f.String() + "-"
	}
	return prefix
}

// benchName has every setting, so that benchstat pools no more than a report does.
// It ends in the threads, since a last "-N" would be read as GOMAXPROCS.
func (c *cell) benchName() benchfmt.Name {
	name := "STMBench7"
	if k := c.platform.key; k.Simulated() {
		name += fmt.Sprintf("/simulated_cores=%d/model=%s", k.Cores, url.PathEscape(k.Digest))
	}
	if len(c.platform.builds) > 1 {
		name += fmt.Sprint("/build=", c.series.build)
	}
	if c.platform.unfactored[c.series.Engine] {
		name += "/factors=none"
	}
	// Each parameter is a key of its own, by which benchstat can group.
	s, own := c.work.settings.without(setParams), c.work.config.Params
	for _, key := range sortedKeys(own) {
		name += "/param." + url.QueryEscape(key) + "=" + url.PathEscape(own[key])
	}
	values := slices.Concat(s[:], c.series.Fields(), []string{strconv.Itoa(c.threads)})
	for i, key := range slices.Concat(settingNames[:], variant.Columns(), []string{"threads"}) {
		if values[i] != "" {
			name += "/" + key + "=" + url.PathEscape(values[i])
		}
	}
	return benchfmt.Name(name)
}

// benchConfig leaves out the program's version, which would keep benchstat from
// setting an old file beside a new one.
func (r *Report) benchConfig(m *platform) (config []benchfmt.Config) {
	set := func(key, value string) {
		if value = strings.TrimSpace(document.Printable(value)); value != "" {
			config = append(config, benchfmt.Config{Key: key, Value: []byte(value), File: true})
		}
	}
	set("goos", m.key.Env.OS)
	set("goarch", m.key.Env.Arch)
	set("cpu", m.key.Env.CPU)
	set("cores", fmt.Sprint(machine.Cores(m.key.Env)))
	if len(r.platforms) > 1 {
		set("machine", strconv.Itoa(m.number))
	}
	return config
}
