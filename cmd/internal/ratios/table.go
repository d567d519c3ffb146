package main

import (
	"reflect"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// speedsOf returns the throughputs of c's trials that a ratio may rest on.
func speedsOf(c record.Config, records []record.Record) []stats.Sample {
	c, _ = workloads.Resolve(c) // the plan has accepted it
	return table.Speeds(slices.DeleteFunc(slices.Clone(records), func(r record.Record) bool {
		c.Seed = r.Config.Seed
		return !reflect.DeepEqual(c, r.Config)
	}))
}

func median(samples []stats.Sample) float64 { return stats.Of(stats.Values(samples)).Median }

// tabulate gives no ratio if one of the configurations to beat has no figure, since that one may be the best.
func tabulate(all []ratio, records []record.Record) *document.Document {
	t := document.NewTable("throughput ratio", ">median", ">95% interval", ">ops/s", ">against ops/s")
	for _, r := range all {
		own, best := speedsOf(r.of, records), speedsOf(r.against[0], records)
		for _, c := range r.against[1:] {
			if other := speedsOf(c, records); other == nil || median(other) > median(best) {
				best = other
			}
		}
		e := stats.Ratio(own, best)
		t.Add(r.measure, stats.Number(e.Median), e.Interval(stats.Number), stats.Number(median(own)), stats.Number(median(best)))
	}

	doc := &document.Document{Title: "Ratios"}
	doc.Table(t)
	for _, engine := range []string{adaptive, mv} {
		var peak uint64
		for _, r := range records {
			if r.Config.STM == engine && r.Config.Threads == 2 {
				peak = max(peak, r.Memory.PeakRSSBytes)
			}
		}
		if peak > 0 {
			doc.Paragraph("Highest peak resident memory of " + engine + " at 2 threads: " + stats.Bytes(float64(peak)) + ".")
		}
	}
	return doc
}
