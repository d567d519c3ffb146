package workloads

import (
	"time"

	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A timeline samples the workers' counters and the heap. It runs no transaction, so
// it never waits for the engine and causes no conflict. Whenever it fills up, it
// drops every other sample and halves its pace, so any run takes the same room.
type timeline struct {
	workers   []*worker
	builtSize int
	every     time.Duration
	samples   []record.Sample
}

// maxSamples is odd, so that thinning keeps the first and the last.
const maxSamples = 49

func newTimeline(workers []*worker, builtSize int, every time.Duration) *timeline {
	t := &timeline{workers: workers, builtSize: builtSize, every: every, samples: make([]record.Sample, 0, maxSamples)}
	t.sample(0)
	return t
}

func (t *timeline) sample(at time.Duration) {
	s := record.Sample{
		AtS: at.Seconds(), Links: t.builtSize,
		HeapBytes: system.ReadMetric("/memory/classes/heap/objects:bytes").Uint64(), LiveHeapBytes: liveHeap(),
	}
	for _, w := range t.workers {
		succeeded, _ := w.progress()
		s.Succeeded += succeeded
		s.Links += int(w.grown.Load())
	}
	if t.samples = append(t.samples, s); len(t.samples) == maxSamples {
		for i := range maxSamples/2 + 1 {
			t.samples[i] = t.samples[2*i]
		}
		t.samples, t.every = t.samples[:maxSamples/2+1], 2*t.every
	}
}

// finish adds the last sample. It first drops any samples very near the end, since a rate over so short a time
// would be noise.
func (t *timeline) finish(elapsed time.Duration) []record.Sample {
	for len(t.samples) > 1 && t.samples[len(t.samples)-1].AtS > (elapsed-t.every/2).Seconds() {
		t.samples = t.samples[:len(t.samples)-1]
	}
	t.sample(elapsed)
	return t.samples
}
