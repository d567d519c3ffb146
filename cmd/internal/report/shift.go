package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// A shift is one rate of a cell before and after: its speed, or the rate of a category that is reported apart.
type shift struct {
	category string // empty for the speed
	old, new []stats.Sample
	// ratio is new over old. Its interval runs from the low end of atWorst to the high end of atBest.
	ratio stats.Estimate
	// atWorst and atBest are the same as the ratio, unless the rates come from counts that may be one short.
	atWorst, atBest stats.Estimate
	verdict         verdict
}

// speedShift is the same ratio that a report would give as a speed-up.
func speedShift(before, after *table.Cell) shift {
	ratio := after.Over(before)
	return shift{old: before.Speeds(), new: after.Speeds(), ratio: ratio, atWorst: ratio, atBest: ratio}
}

// apartShift allows for the grain of a count. A trial that ends after 2 operations of a category may have been
// about to finish its third, so counts of 2 and 2 do not rule out a loss of a third, however often they recur.
// Fixed work has no such grain in the foreground, where a trial lasts until its last operation ends.
func apartShift(before, after *table.Cell, category string) shift {
	s := shift{category: category, old: before.ApartSamples(category, 0), new: after.ApartSamples(category, 0)}
	grain := 1.0
	if c := &before.Work.Config; (c.Ops > 0 || c.Job) && !before.Apart[category].Background {
		grain = 0
	}
	s.atWorst = stats.Ratio(s.new, before.ApartSamples(category, grain))
	s.atBest = stats.Ratio(after.ApartSamples(category, grain), s.old)
	s.ratio = stats.Estimate{Median: stats.Ratio(s.new, s.old).Median, Lo: s.atWorst.Lo, Hi: s.atBest.Hi, N: s.atWorst.N}
	return s
}

// slack keeps rounding from turning a loss of just the threshold into one beyond it.
const slack = 1e-12

// judged returns the shift with its verdict. It passes only if its whole interval is within the threshold.
func (s shift) judged(threshold float64, simulated bool) shift {
	floor, e := 1-threshold-slack, s.ratio
	switch {
	case simulated && len(s.old) > 0 && slices.Equal(s.old, s.new):
		// A simulation has no noise, so the same figures mean the same schedules, however few they are.
		s.verdict, s.ratio = withinLimit, stats.Estimate{Median: 1, Lo: 1, Hi: 1, N: len(s.old)}
	case min(len(s.old), len(s.new)) < stats.MinPairs:
		s.verdict = tooFew
	case slices.Max(stats.Values(s.old)) == 0:
		s.verdict, s.ratio = wasZero, stats.Of(nil)
	case e.Lo > 1 && e.Median > 1+threshold:
		s.verdict = improved
	case e.Lo >= floor:
		s.verdict = withinLimit
	case e.Hi < 1 && e.Median < floor:
		s.verdict = regressed
	default:
		s.verdict = undecided
	}
	return s
}

// mostTrials is as many repetitions as a sweep takes.
const mostTrials = 1000

// doubt says what an undecided shift rules out, and what would decide it.
func (s shift) doubt(threshold float64) string {
	ruledOut := "no loss is ruled out"
	if s.ratio.Lo > 0 {
		ruledOut = "only a loss of more than " + stats.Percent(1-s.ratio.Lo) + " is ruled out"
	}
	if s.verdict == tooFew {
		return fmt.Sprintf("%s; it takes at least %d trials on each side", ruledOut, stats.MinPairs)
	}
	// If the ratio stays as it is, the shift will either pass or be shown slower.
	narrowing, bar := s.atWorst, 1-threshold
	withinGrain := narrowing.Median < bar
	if s.ratio.Median < bar {
		narrowing, bar = s.atBest, 1
		withinGrain = narrowing.Median >= bar
	}
	if withinGrain || !stats.Finite(math.Log(narrowing.Hi/narrowing.Lo)) {
		return ruledOut + "; too few of its operations finish in a trial, so it takes longer trials"
	}
	if n := narrowing.SamplesToClear(bar, mostTrials); n > 0 {
		return fmt.Sprintf("%s; about %s on each side would decide it", ruledOut, stats.Count(n, "trial"))
	}
	return fmt.Sprintf("%s; it would take more than %s on each side, or less noise", ruledOut, stats.Count(mostTrials, "trial"))
}
