package calibrate

import (
	"maps"
	"slices"

	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// An observation is one operation's totals on one engine, with no private work in its virtual time.
type observation struct {
	totals
	// weight is its share of its benchmark's time, so that each benchmark counts alike.
	weight float64
}

func observe(byOp map[string]totals) (observed []observation) {
	all, order := 0.0, slices.Sorted(maps.Keys(byOp))
	for _, op := range order {
		all += byOp[op].real
	}
	for _, op := range order {
		if t := byOp[op]; t.real > 0 {
			observed = append(observed, observation{t, t.real / all})
		}
	}
	return observed
}

// fitPrivate finds the private work that best explains the time that the operations took beyond their virtual time.
// It minimizes the squares of the relative errors, by coordinate descent. No price may be negative, so no engine
// can come out faster than an engine with no private work.
func fitPrivate(observed []observation) sim.Private {
	var ns [3]float64
	for round := range 1000 * len(ns) {
		i := round % len(ns)
		var slope, curvature float64
		for _, o := range observed {
			counts := [...]float64{o.attempts, o.accesses - o.writes, o.writes}
			left := o.real - o.virtual - counts[0]*ns[0] - counts[1]*ns[1] - counts[2]*ns[2]
			w := o.weight / (o.real * o.real)
			slope, curvature = slope+w*counts[i]*left, curvature+w*counts[i]*counts[i]
		}
		if curvature > 0 {
			ns[i] = max(ns[i]+slope/curvature, 0)
		}
	}
	return sim.Private{Attempt: roundedWork(ns[0]), Read: roundedWork(ns[1]), Write: roundedWork(ns[2])}
}

func roundedWork(ns float64) float64 {
	if ns < sim.LeastCost {
		return 0
	}
	return sim.Rounded(ns, 0, sim.MostCost)
}
