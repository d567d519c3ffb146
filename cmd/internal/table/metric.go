package table

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A MetricDefinition describes a metric: something that is measured once in each trial.
type MetricDefinition struct {
	// Column names it in a CSV file, in the units of the record.
	Column string
	// Caption defines it, under a figure and in docs/reference.md.
	Caption string
	// Name is what --y calls it, if it is drawn. A figure divides the column's values by Unit.
	// Its scale is Linear, or else one that suits the values.
	Name, Title, Axis string
	Unit              float64
	Linear            bool
	// of takes a record whose status is ok, and gives NaN if that did not measure it.
	of func(*record.Record) float64
}

// Metrics has every metric. One more here is a column of both CSV files, and with a Name a figure too.
var Metrics = [...]MetricDefinition{{
	Column: "ops_per_s", Name: "throughput", Title: "Throughput", Caption: "Operations that succeeded, each second.", Axis: "operations per second", Unit: 1,
	of: func(r *record.Record) float64 { return orNaN(r.OpsPerS) },
}, {
	Column: "elapsed_s", Name: "time", Title: "Time to finish", Caption: "The measured time, which is a job's result.", Axis: "seconds", Unit: 1,
	of: func(r *record.Record) float64 { return Positive(r.ElapsedS) },
}, {
	Column: "ops_per_s_with_failed", Caption: "The throughput with the operations that failed by their own rules.",
	of: func(r *record.Record) float64 { return orNaN(r.OpsPerSWithFailed) },
}, {
	Column: "aborts_per_commit", Name: "aborts-per-commit", Title: "Aborts", Caption: "Aborted attempts for each commit.", Axis: "aborts per commit", Unit: 1, Linear: true,
	of: func(r *record.Record) float64 { return float64(r.Aborts.Total) / Positive(float64(r.Commits)) },
}, {
	Column: "wasted_share", Name: "wasted", Title: "Wasted work", Caption: "Time in aborted attempts over time in all attempts.", Axis: "wasted time (%)", Unit: 0.01, Linear: true,
	of: func(r *record.Record) float64 { return r.WastedShare },
}, {
	Column: "peak_rss_bytes", Name: "memory", Title: "Memory", Caption: "The process's peak resident size.", Axis: "peak resident (MB)", Unit: 1e6,
	of: func(r *record.Record) float64 { return Positive(float64(r.Memory.PeakRSSBytes)) },
}, {
	Column: "live_heap_bytes", Name: "live-heap", Title: "Live heap", Caption: "What a collection leaves after the run.", Axis: "live heap (MB)", Unit: 1e6,
	of: func(r *record.Record) float64 { return Positive(float64(r.Memory.LiveHeapBytes)) },
}, {
	Column: "allocated_bytes_per_op", Name: "allocation", Title: "Allocation", Caption: "Heap allocation for each operation that succeeded.", Axis: "kB allocated per operation", Unit: 1e3,
	of: func(r *record.Record) float64 {
		if r.Simulated() {
			return math.NaN()
		}
		return perOp(r, float64(r.Memory.AllocatedBytes))
	},
}, {
	Column: "cpu_s_per_op", Name: "cpu", Title: "Processor time", Axis: "CPU µs per operation", Unit: 1e-6,
	Caption: "Processor time for each operation that succeeded, the collector's included.",
	of:      func(r *record.Record) float64 { return perOp(r, Positive(r.CPUS)) },
}, {
	Column: "joules_per_op", Name: "energy", Title: "Energy", Caption: "The processor packages' energy for each operation, idle draw included.", Axis: "mJ per operation", Unit: 1e-3,
	of: func(r *record.Record) float64 { return Positive(energyOf(r).JoulesPerOp) },
}, {
	Column: "watts", Caption: "The processor packages' draw during the trial.",
	of: func(r *record.Record) float64 { return Positive(energyOf(r).Watts) },
}, {
	Column: "idle_watts", Caption: "The processor packages' draw at rest.",
	of: func(r *record.Record) float64 { return Positive(energyOf(r).IdleWatts) },
}, {
	Column: "gc_cpu_share", Caption: "The collector's share of the processor time.",
	of: func(r *record.Record) float64 { return orNaN(r.Memory.GCCPUShare) },
}, {
	Column: "first_iteration_ops_per_s", Caption: "The first iteration's throughput, under --converge.",
	of: func(r *record.Record) float64 {
		if all := iterationsOf(r); len(all) > 0 {
			return orNaN(all[0].OpsPerS)
		}
		return math.NaN()
	},
}, {
	Column: "iterations", Caption: "How many iterations ran, under --converge.",
	of: func(r *record.Record) float64 { return Positive(float64(len(iterationsOf(r)))) },
}, {
	Column: "minimum_heap_bytes", Caption: "The smallest heap that --heap-multiples found.",
	of: func(r *record.Record) float64 {
		return Positive(float64(cmp.Or(r.Heap, new(record.Heap)).MinimumBytes))
	},
},
	percentile("p50", "Median latency", func(l *record.Latency) int64 { return l.P50NS }),
	percentile("p90", "90th percentile of latency", func(l *record.Latency) int64 { return l.P90NS }),
	percentile("p99", "99th percentile of latency", func(l *record.Latency) int64 { return l.P99NS }),
	percentile("p99.9", "99.9th percentile of latency", func(l *record.Latency) int64 { return l.P999NS }),
	percentile("max", "Longest latency", func(l *record.Latency) int64 { return l.MaxNS }),
	{
		Column: "max_attempts", Name: "attempts", Title: "Most attempts", Caption: "The most attempts that any one operation took.", Axis: "most attempts", Unit: 1,
		of: func(r *record.Record) float64 {
			most := 0
			for _, category := range r.Categories {
				most = max(most, category.MaxAttempts)
			}
			return Positive(float64(most))
		},
	}, {
		Column: "latency_sample_size", Caption: "How many operations were timed, if not all.",
		of: func(r *record.Record) float64 {
			return Positive(float64(cmp.Or(r.Latency, new(record.Latency)).SampleSize))
		},
	},
}

// A Metric is a place in [Metrics].
type Metric int

// These are the metrics that other code asks for by name.
var (
	Throughput      = metricIn("ops_per_s")
	Elapsed         = metricIn("elapsed_s")
	AbortsPerCommit = metricIn("aborts_per_commit")
	WastedShare     = metricIn("wasted_share")
	PeakRSS         = metricIn("peak_rss_bytes")
	AllocatedPerOp  = metricIn("allocated_bytes_per_op")
	CPUPerOp        = metricIn("cpu_s_per_op")
	JoulesPerOp     = metricIn("joules_per_op")
	Watts           = metricIn("watts")
	IdleWatts       = metricIn("idle_watts")
	FirstThroughput = metricIn("first_iteration_ops_per_s")
	Iterations      = metricIn("iterations")
	MinimumHeap     = metricIn("minimum_heap_bytes")
)

func metricIn(column string) Metric {
	return Metric(slices.IndexFunc(Metrics[:], func(d MetricDefinition) bool { return d.Column == column }))
}

// measure gives NaN for every metric of a record that is nil.
func measure(r *record.Record) (values [len(Metrics)]float64) {
	for m := range values {
		if values[m] = math.NaN(); r != nil {
			values[m] = Metrics[m].of(r)
		}
	}
	return values
}

func percentile(name, title string, of func(*record.Latency) int64) MetricDefinition {
	return MetricDefinition{
		Column: strings.ReplaceAll(name, ".", "_") + "_ns", Name: name, Title: title, Axis: name + " latency (µs)", Unit: 1e3,
		Caption: title + ", from first attempt to commit.",
		of:      func(r *record.Record) float64 { return Positive(float64(of(cmp.Or(r.Latency, new(record.Latency))))) },
	}
}

func perOp(r *record.Record, total float64) float64 {
	return total / Positive(float64(r.Ops.Succeeded))
}

func energyOf(r *record.Record) record.Energy {
	if r.Energy == nil || r.Energy.Unavailable != "" {
		return record.Energy{}
	}
	return *r.Energy
}

func iterationsOf(r *record.Record) []record.Iteration {
	return cmp.Or(r.Convergence, new(record.Convergence)).Iterations
}

func orNaN(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

// Positive takes zero to mean that v was not measured.
func Positive(v float64) float64 {
	if v <= 0 {
		return math.NaN()
	}
	return v
}
