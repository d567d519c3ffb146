package record

import (
	"cmp"
	"slices"
)

// The most skew that a run may have. While each unfinished operation had a processor,
// the run has paid for its time, and an unlucky end gives some skew with no gain.
// More of them than processors are a queue of work that was never paid for.
const (
	mostSkewInFlight = 1.75
	mostSkewPiledUp  = 1.3
)

// skew judges a timed run that was cut off at its deadline. Such a run can
// leave its costly operations unfinished and count only the cheap ones. It says how many times
// as heavy the mix that was dealt is as the mix that finished, and whether that is enough to inflate
// the throughput. The factor is an estimate from the record's own counts and times, and is infinite
// if nothing of any weight finished. A run that finished what it dealt has no skew.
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
	// A run may be too short to reach a rare operation at all. It is then owed less
	// than one, so half on average, which may well be as heavy as any of its kind.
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

// weight stands for the cost of one operation. The median latency leaves out the few
// that had to wait. If most never finished, it is only that of the lucky ones, and
// the mean time spent on each says more.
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
