package calibrate

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/workloads/internal/placement"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// pingPong returns the nanoseconds that a line takes between the calling core and its partner's core. Both cores
// spin on a compare-and-swap, which is also how the named machines' distances were measured.
func (p *partner) pingPong() float64 {
	const rallies = 50
	var (
		table = new(struct{ _, ball, _, over, _ paddedWord })
		times []float64
	)
	p.beside(func() {
		for table.over.Load() == 0 {
			table.ball.CompareAndSwap(1, 0)
		}
	}, func() {
		for began := time.Now(); times == nil || time.Since(began) < 2*time.Millisecond; {
			times = append(times, timed(2*rallies, func() {
				for range rallies {
					for !table.ball.CompareAndSwap(0, 1) {
					}
				}
			}))
		}
		table.over.Store(1)
	})
	return sim.Median(times)
}

// mostDistances bounds the time of a round on a huge machine.
const mostDistances = 1024

// oneOfEachCore returns a hardware thread of each core.
func oneOfEachCore(all []placement.Processor) []placement.Processor {
	return placement.Order(all, record.PinSpread)[:min(placement.Count(all).Cores, mostDistances)]
}

// measureDistances returns the distances from the first of the cores to each of the others.
func measureDistances(cores []placement.Processor) (distances []float64, _ error) {
	unpin, err := system.Pin(cores[0].ID)
	if err != nil {
		return nil, err
	}
	defer unpin()
	for _, core := range cores[1:] {
		var (
			p     = new(partner)
			ready atomic.Bool
			ended = make(chan struct{})
		)
		go func() {
			defer close(ended)
			var unpin func()
			unpin, err = system.Pin(core.ID)
			if ready.Store(true); unpin != nil {
				defer unpin()
				p.serve()
			}
		}()
		for !ready.Load() {
			runtime.Gosched()
		}
		if err != nil {
			return nil, err
		}
		distances = append(distances, p.pingPong())
		p.do(nil)
		<-ended
	}
	return distances, nil
}

// groupGap is the least ratio between neighbouring distances that separates near from far. On one die the farthest
// core is up to about 1.5 times as far as the nearest, but the other cores lie in between and leave no such gap.
const groupGap = 1.4

// topologyOf finds the groups of a machine from the distances between one of its cores and each of the others. It
// splits the distances into near and far at their widest gap.
func topologyOf(distances []float64, threadsPerCore int) sim.Topology {
	sorted := slices.Sorted(slices.Values(distances))
	near, widest := len(sorted), groupGap
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] / sorted[i-1]; gap >= widest {
			near, widest = i, gap
		}
	}
	median := func(some []float64) float64 { return sim.Rounded(sim.Median(some), sim.LeastCost, sim.MostCost) }
	t := sim.Topology{Groups: 1 + len(sorted)/(near+1), GroupCores: near + 1, ThreadsPerCore: threadsPerCore, Near: median(sorted[:near])}
	t.Far = max(t.Near, median(sorted[near:]))
	return t
}
