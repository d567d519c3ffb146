package explore

import (
	"math/rand/v2"
	"slices"
)

// pct draws schedules by probabilistic concurrency testing (Burckhardt, Kothari,
// Musuvathi and Nagarakatte, 2010). The goroutines get random priorities and the
// highest runs; at a few random steps, the one running drops to the bottom. With
// n goroutines, k steps and d drops, a bug that needs d+1 events in a certain
// order shows in about one schedule of n·kᵈ, or more often.
//
// A goroutine that pauses drops too, but only every other time, so that some
// waits outlast a stalled owner.
type pct struct {
	random   *rand.Rand
	priority [MaxGoroutines]int
	bottom   int
	drops    []int   // the steps at which the running goroutine drops
	length   float64 // a moving average of the steps in a schedule
}

func newPCT(seed int64, drops int) *pct {
	p := &pct{random: rand.New(rand.NewPCG(uint64(seed), 0)), drops: make([]int, drops)}
	p.draw()
	return p
}

func (p *pct) draw() {
	for id := range p.priority {
		p.priority[id] = p.random.IntN(1 << 30)
	}
	for i := range p.drops {
		p.drops[i] = p.random.IntN(int(p.length) + 1)
	}
	p.bottom = 0
}

func (p *pct) choose(m *machine, c choice) int {
	if m.current != none && (slices.Contains(p.drops, m.steps) || m.paused.has(m.current) && p.random.IntN(2) == 0) {
		p.bottom--
		p.priority[m.current] = p.bottom
	}
	best := c.runnable.first()
	for rest := c.runnable; rest != 0; rest &= rest - 1 {
		if id := rest.first(); p.priority[id] > p.priority[best] {
			best = id
		}
	}
	return best
}

func (p *pct) advance(m *machine) bool {
	if p.length == 0 {
		p.length = float64(len(m.trace))
	}
	p.length += (float64(len(m.trace)) - p.length) / 16
	p.draw()
	return true
}
