package report

import (
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A baseline is what speed-ups are over, in a word and in full.
type baseline struct{ name, meaning string }

// findBaselines gives each cell the one that its speed-up is over, if the work has it.
func (r *Report) findBaselines() error {
	if r.view.Baseline == "" {
		r.baseline = baseline{"lock", "the best lock at the same thread count"}
		for _, m := range r.platforms {
			for _, w := range m.works {
				w.findBestLocks()
			}
		}
		return nil
	}
	found, err := r.find(r.view.Baseline)
	for _, c := range r.cells() {
		s, ok := found[c.platform]
		if !ok {
			continue
		}
		label := c.platform.looks[s].label
		at, meaning := cellKey{s, c.threads}, label+" at the same thread count"
		if c.platform.kinds[s.Engine] == workloads.KindSequential {
			at.threads, meaning = 1, label+", the sequential run on one thread"
		}
		r.baseline = baseline{label, meaning}
		if base := c.work.byKey[at]; base != nil && !base.isInvalid() {
			c.baseline = base
		}
	}
	return err
}

// findBestLocks gives each cell the faster lock at its own thread count.
// A lock whose every trial was disturbed may be the faster, and then there is no speed-up.
func (w *work) findBestLocks() {
	atBest := func(c *cell) float64 {
		if trials := slices.DeleteFunc(slices.Clone(c.trials), func(t trial) bool { return t.disturbed }); len(trials) > 0 {
			return stats.Of(values(trials, speed)).Median
		}
		return math.Inf(1)
	}
	best := map[int]*cell{}
	for _, c := range w.cells {
		isLock := c.platform.kinds[c.series.Engine] == workloads.KindLock
		if b := best[c.threads]; isLock && !c.isInvalid() && len(c.trials)+c.excused > 0 && (b == nil || atBest(c) > atBest(b)) {
			best[c.threads] = c
		}
	}
	for _, c := range w.cells {
		c.baseline = best[c.threads]
	}
}
