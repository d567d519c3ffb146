package workloads

import (
	"math/bits"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A latency is one timed operation, packed into a word. From the top it has the time in nanoseconds, 12 bits for
// the number of operations that this sample stands for, and 8 bits for an index into the mix.
type latency uint64

// longestLatency is where the histograms end, at 18 minutes. Maxima are kept apart, exactly.
const longestLatency = 1 << 40

func newLatency(op, weight int, took time.Duration) latency {
	return latency(min(took, longestLatency))<<20 | latency(weight)<<8 | latency(op)
}

// newHistogram returns a histogram that is exact to 1%, and takes 35 kB.
func newHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(1, longestLatency, 2) }

// A histogramSet has a histogram for each operation of the mix. At 24 threads, a set for each worker would take
// more memory than the benchmark's data, and so change how often the collector runs. Workers therefore share a few
// sets, and add to them in batches.
type histogramSet struct {
	mu   sync.Mutex
	byOp []*hdrhistogram.Histogram
	_    cacheLinePad
}

// newHistogramSets makes at most 64 histograms. That is one set for OO7, whose
// operations are slow enough to share it, and up to 21 for a microbenchmark.
func newHistogramSets(ops, workers int) []histogramSet {
	sets := make([]histogramSet, max(1, min(64/ops, workers)))
	for i := range sets {
		for range ops {
			sets[i].byOp = append(sets[i].byOp, newHistogram())
		}
	}
	return sets
}

func (s *histogramSet) add(batch []latency) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range batch {
		_ = s.byOp[uint8(l)].RecordValues(int64(l>>20), int64(l>>8&0xFFF)) // newLatency has put it in range
	}
}

// buckets regroups h by powers of two.
func buckets(h *hdrhistogram.Histogram) []record.Bucket {
	var all []record.Bucket
	for _, bar := range h.Distribution() {
		if bar.Count == 0 {
			continue
		}
		if upTo := int64(1)<<bits.Len64(uint64(bar.To)) - 1; len(all) == 0 || all[len(all)-1].UpToNS != upTo {
			all = append(all, record.Bucket{UpToNS: upTo})
		}
		all[len(all)-1].Count += uint64(bar.Count)
	}
	return all
}
