package main

import (
	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// tabulate gives no ratio if one of the configurations to beat has no figure, since that one may be the best.
func tabulate(all []ratio, records []record.Record) *document.Document {
	results := table.OfPlan(records)
	speedsOf := func(c record.Config) []stats.Sample {
		c, _ = workloads.Resolve(c) // the plan has accepted it
		return results.Find(c).Speeds()
	}
	t := document.NewTable("throughput ratio", ">median", ">95% interval", ">ops/s", ">against ops/s")
	for _, r := range all {
		own, best := speedsOf(r.of), speedsOf(r.against[0])
		for _, c := range r.against[1:] {
			if other := speedsOf(c); other == nil || stats.Median(other) > stats.Median(best) {
				best = other
			}
		}
		e := stats.Ratio(own, best)
		t.Add(r.measure, stats.Number(e.Median), e.Interval(stats.Number), stats.Number(stats.Median(own)), stats.Number(stats.Median(best)))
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
