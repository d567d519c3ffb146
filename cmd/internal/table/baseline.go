package table

import (
	"math"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Baseline is what speed-ups are over, in a word and in full.
type Baseline struct{ Name, Meaning string }

// findBaselines gives each cell the one that its speed-up is over, if the work has it.
func (t *Table) findBaselines() error {
	if t.selection.Baseline == "" {
		t.Baseline = Baseline{"lock", "the best lock at the same thread count"}
		for _, m := range t.Platforms {
			for _, w := range m.Works {
				w.findBestLocks()
			}
		}
		return nil
	}
	found, err := t.find(t.selection.Baseline)
	for _, c := range t.Cells() {
		s, ok := found[c.Platform]
		if !ok {
			continue
		}
		label := c.Platform.looks[s].label
		at, meaning := CellKey{s, c.Threads}, label+" at the same thread count"
		if c.Platform.kinds[s.Engine] == record.KindSequential {
			at.Threads, meaning = 1, label+", the sequential run on one thread"
		}
		t.Baseline = Baseline{label, meaning}
		if base := c.Work.byKey[at]; base != nil && !base.IsInvalid() {
			c.Baseline = base
		}
	}
	return err
}

// findBestLocks gives each cell the faster lock at its own thread count.
// A lock whose every trial was disturbed may be the faster, and then there is no speed-up.
func (w *Work) findBestLocks() {
	atBest := func(c *Cell) float64 {
		var speeds []float64
		for _, t := range c.Trials {
			if !t.Disturbed {
				speeds = append(speeds, t.speed)
			}
		}
		if speeds != nil {
			return stats.Of(speeds).Median
		}
		return math.Inf(1)
	}
	best := map[int]*Cell{}
	for _, c := range w.Cells {
		isLock := c.Platform.kinds[c.Series.Engine] == record.KindLock
		if b := best[c.Threads]; isLock && !c.IsInvalid() && len(c.Trials)+c.Excused > 0 && (b == nil || atBest(c) > atBest(b)) {
			best[c.Threads] = c
		}
	}
	for _, c := range w.Cells {
		c.Baseline = best[c.Threads]
	}
}
