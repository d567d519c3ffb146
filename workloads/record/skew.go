package record

import (
	"cmp"
	"slices"
)

// A run is skewed if its factor is above one of these limits. If there were no more unfinished operations than
// processors, the run has paid for their time. An unlucky end then gives some skew without raising the throughput,
// so the limit is lenient. More unfinished operations than processors are a queue of work that the run never paid
// for, so the limit is strict.
const (
	mostSkewInFlight = 1.75
	mostSkewPiledUp  = 1.3
)

// skew judges a timed run that was cut off at its deadline, as those of schema 1 were. Such a run can leave its
// costly operations unfinished and count only the cheap ones.
//
// factor is the weight of the mix that was dealt over the weight of the mix that finished. It is the larger of two
// estimates from the record: one by latency, and one by the share of long traversals that finished. It is 1 if the
// run finished all that it dealt, and infinite if nothing of any weight finished. skewed says whether the factor is
// large enough to inflate the throughput.
func (r *Record) skew() (factor float64, skewed bool) {
	if r.Status != StatusOK || r.DrainS != nil || r.Config.Ops > 0 || r.Config.Job || r.Ops.finished() == 0 {
		return 1, false
	}
	factor = skewByLatency(slices.DeleteFunc(slices.Clone(r.Operations), func(op OperationStats) bool { return op.Background }))
	// Where every operation mostly waits, latencies do not tell the costly from the
	// cheap. Long traversals are known to be costly, so their count alone is evidence too.
	for _, c := range r.Categories {
		if c.Name == "long traversal" && c.Unfinished > 0 {
			factor = max(factor, r.Ops.finishedShare()/c.finishedShare())
		}
	}
	if r.Ops.Unfinished > uint64(cmp.Or(r.Config.SimulatedCores, min(r.Env.Cores, r.Env.GOMAXPROCS))) {
		return factor, factor > mostSkewPiledUp
	}
	return factor, factor > mostSkewInFlight
}

// skewByLatency is the mean weight of the operations dealt over that of those finished.
func skewByLatency(operations []OperationStats) float64 {
	var dealt, finished struct{ count, weight float64 }
	heaviest := map[string]float64{} // by category
	for i := range operations {
		op := &operations[i]
		weight := op.weight()
		dealt.count, dealt.weight = dealt.count+op.dealt(), dealt.weight+op.dealt()*weight
		finished.count, finished.weight = finished.count+op.finished(), finished.weight+op.finished()*weight
		heaviest[op.Category] = max(heaviest[op.Category], weight)
	}
	// A run may be too short to reach a rare operation at all. The operation's exact share is then less than one, so
	// count half of one as dealt. Its weight is unknown, so take the heaviest in its category.
	for i := range operations {
		if op := &operations[i]; op.dealt() == 0 {
			dealt.count, dealt.weight = dealt.count+0.5, dealt.weight+heaviest[op.Category]/2
		}
	}
	if finished.count == 0 || dealt.weight == 0 {
		return 1
	}
	return dealt.weight / dealt.count / (finished.weight / finished.count)
}

// weight estimates the cost of one operation. Normally that is the median latency, which ignores the few operations
// that had to wait. If half or more never finished, the median covers only the lucky ones, so the mean time spent
// on each operation is used instead.
func (s *OperationStats) weight() float64 {
	switch {
	case s.finished() > float64(s.Unfinished):
		return float64(max(s.P50NS, 0))
	case s.dealt() > 0:
		return float64(max(s.TotalNS, 0)) / s.dealt()
	}
	return 0
}

func (c Counts) finished() float64      { return float64(c.Succeeded) + float64(c.Failed) }
func (c Counts) dealt() float64         { return c.finished() + float64(c.Unfinished) }
func (c Counts) finishedShare() float64 { return c.finished() / c.dealt() }
