package workloads

import "time"

// Two readings of the clock take longer than a small transaction. So a worker times only a sample of
// the operations of a Brief plan, and counts them all.
//
// Each kind of operation has a stride. With a stride of n, one operation in n is timed, and counts n times in the
// histogram. The stride is chosen before its operations run, so slow operations are as likely to be timed as quick
// ones. The stride adapts to how often the kind comes up, so a rare or a slow kind is timed every time.
const (
	// firstTimed is how many of a kind each worker times before it begins to sample.
	firstTimed = 1000
	// sampleEvery is the time that a stride aims to last. Timing then costs about 1%.
	sampleEvery   = 50 * time.Microsecond
	longestStride = 1024
)

// A stride chooses which operations of one kind a worker times.
type stride struct {
	skip   int // how many more may pass untimed
	length int // skip+1, as it was after the last timed one
	// lastEnded is when the last timed one ended.
	lastEnded time.Duration
}

// weight is how many operations the next timed one stands for.
func (s *stride) weight() int { return max(s.length-s.skip, 1) }

// restart chooses the next stride, after a timed operation. A stride at most doubles each time.
func (s *stride) restart(ended time.Duration, sampling bool) {
	length := 1
	if weight := s.weight(); sampling {
		fitting := sampleEvery * time.Duration(weight) / max(ended-s.lastEnded, 1)
		length = max(int(min(fitting, longestStride, time.Duration(2*weight))), 1)
	}
	*s = stride{length - 1, length, ended}
}

// gaps are the stretches between two readings of a worker's clock in which untimed operations ran.
type gaps struct {
	total, longest time.Duration
	// estimated has, by operation, the sample's estimate of the time that the untimed operations took.
	estimated []times
	// withWork says that the gaps also hold a program's private work.
	withWork bool
}

func (g *gaps) add(length time.Duration) { g.total, g.longest = g.total+length, max(g.longest, length) }

// complete adds the untimed operations' times to a worker's tallies. The gaps' total time is known exactly, and the
// sample only decides how to divide it among the operations. The longest gap is an upper bound on the latency of
// any untimed operation.
func (g *gaps) complete(tallies []tally) {
	var all times
	for _, e := range g.estimated {
		all.add(e)
	}
	scale := float64(g.total) / float64(max(all.total, 1))
	if g.withWork {
		scale = min(scale, 1)
	}
	for op := range tallies {
		if t := &tallies[op]; t.timed < t.Succeeded+t.Failed {
			t.add(g.estimated[op].scaled(scale))
			t.slowest = max(t.slowest, g.longest)
		}
	}
}
