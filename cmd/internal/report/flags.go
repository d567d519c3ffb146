package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A flag is a reason to doubt a cell's figures, or to have none.
type flag struct {
	word, meaning string
	raised        func(*cell) bool
	// detail, if set, says more of one cell.
	detail func(*cell) string
}

var flags = []flag{
	{"simulated", "predicted on virtual cores, in virtual time, and not measured", (*cell).simulated, nil},
	{"no-factors", NoFactors, func(c *cell) bool { return c.platform.unfactored[c.series.Engine] }, nil},
	{"work-guessed", WorkGuessed, func(c *cell) bool { return c.workGuessed }, nil},
	{"failed", "failed trials, which give no figures", func(c *cell) bool { return c.failed > 0 }, (*cell).failureDetail},
	{"invalid", "a check found a wrong result in a trial, so none of the cell's trials gives figures, and the cell is no baseline", (*cell).isInvalid, nil},
	{"starved", "operations that kept losing until the end of the run, so the throughput is mostly that of the others", func(c *cell) bool { return len(c.starved) > 0 },
		func(c *cell) string { return "starved " + some(sortedKeys(c.starved)) }},
	{"skewed", "an earlier release cut costly operations off at the deadline, so the throughput is that of a lighter mix and gives no speed-up: measure again with this release",
		func(c *cell) bool { return c.skewed > 0 }, (*cell).skewDetail},
	{"disturbed", "trials from which the machine took 15% of the time or more, and which no comparison uses: measure again when it is quiet",
		func(c *cell) bool { return c.disturbed > 0 }, (*cell).disturbanceDetail},
	{"few", fmt.Sprintf("too few samples for a median's 95%% interval, which takes %d", stats.MinSamples),
		func(c *cell) bool { return len(c.trials) > 0 && len(c.trials) < stats.MinSamples }, nil},
	{"oversubscribed", "more threads than cores, or than the CPU quota, so that waiting is measured more than scaling",
		func(c *cell) bool {
			cores := machine.Cores(c.platform.key.Env)
			return cores > 0 && float64(c.threads) > cores
		}, nil},
	{"unsettled", "trials that never converged, and report their last iteration", func(c *cell) bool { return c.unsettled > 0 }, nil},
	{"interrupted", "interrupted trials, which give no figures", func(c *cell) bool { return c.interrupted > 0 }, nil},
	{"partial", "fewer trials than the sweep planned: it is unfinished, or a shard is missing", (*cell).partial, nil},
	{"not-interleaved", "measured in another sweep or build than its baseline, so that its speed-up includes any drift of the machine between the two",
		func(c *cell) bool { return c.baseline != nil && !c.interleaved(c.baseline) }, nil},
	{"unverified", "trials whose results were not checked", func(c *cell) bool { return c.notVerified > 0 }, nil},
	{"race", "the race detector was on, which makes times meaningless", func(c *cell) bool { return c.platform.key.Env.Race }, nil},
	{"heaps", "trials whose minimum heap, and so whose limit, differs by more than 10%", (*cell).heapsDiffer, nil},
}

func (c *cell) isInvalid() bool { return c.invalid > 0 }

// flagWords names the flags that any of the cells has.
func flagWords(cells ...*cell) string {
	var words []string
	for _, f := range flags {
		if slices.ContainsFunc(cells, f.raised) {
			words = append(words, f.word)
		}
	}
	return strings.Join(words, " ")
}

func (c *cell) failureDetail() string {
	causes := sortedKeys(c.failures)
	slices.SortStableFunc(causes, func(a, b string) int { return c.failures[b] - c.failures[a] })
	detail := fmt.Sprintf("%d of %s failed (%s)", c.failed, stats.Count(c.ended()-c.excused, "trial"), causes[0])
	if len(causes) > 1 {
		detail += ", with " + stats.Count(len(causes)-1, "other cause")
	}
	return detail
}

func (c *cell) skewDetail() string {
	detail := fmt.Sprintf("skewed in %d of %s", c.skewed, stats.Count(len(c.trials), "trial"))
	if stats.Finite(c.worstSkew) {
		detail += fmt.Sprintf(" (the mix dealt was up to %s as heavy as the one finished)", stats.Times(c.worstSkew))
	}
	return detail
}

func (c *cell) disturbanceDetail() string {
	detail := fmt.Sprintf("disturbed in %d of %s", c.disturbed, stats.Count(c.ended(), "trial"))
	if c.excused > 0 {
		detail += fmt.Sprintf(", of which %d ran out of time", c.excused)
	}
	return detail
}

// plotFlag is the one flag that a figure has room for.
func (c *cell) plotFlag() plots.Flag {
	switch flag := PlotFlag(c.skewed > 0, c.disturbed > 0); {
	case flag != 0:
		return flag
	case c.failed > 0:
		return plots.Failed
	case len(c.starved) > 0:
		return plots.Starved
	case c.unsettled > 0:
		return plots.Unsettled
	}
	return 0
}

// flagSuffix follows the cell's name in a figure that cannot mark its points.
func (c *cell) flagSuffix() string {
	if flag := c.plotFlag(); flag != 0 {
		return " (" + flag.String() + ")"
	}
	return ""
}

// PlotFlag chooses how to mark a point.
func PlotFlag(skewed, disturbed bool) plots.Flag {
	switch {
	case skewed:
		return plots.Skewed
	case disturbed:
		return plots.Disturbed
	}
	return 0
}

// Omissions returns the notes of a figure or a LaTeX table, which is read apart from its report and its
// warnings. They say if its sweep is unfinished, and name the cells that it lacks for an invalid trial.
func Omissions(unfinished bool, invalid []string) (notes []string) {
	if unfinished {
		notes = append(notes, "Unfinished sweep: trials are missing.")
	}
	if len(invalid) > 0 {
		notes = append(notes, "Left out for an invalid trial: "+some(slices.Compact(slices.Sorted(slices.Values(invalid))))+".")
	}
	return notes
}

func omissions(cells []*cell) []string {
	var invalid []string
	for _, c := range cells {
		if c.isInvalid() {
			invalid = append(invalid, c.listed())
		}
	}
	return Omissions(anyUnfinished(cells), invalid)
}

func anyUnfinished(cells []*cell) bool {
	return slices.ContainsFunc(cells, func(c *cell) bool { return c.unfinished })
}

func (c *cell) heapsDiffer() bool {
	heaps := c.values(minimumHeap)
	return len(heaps) > 0 && slices.Max(heaps) > 1.1*slices.Min(heaps)
}

func (c *cell) name() string { return c.label() + ", " + stats.Count(c.threads, "thread") }

// listed is a name that can stand between commas.
func (c *cell) listed() string { return c.label() + " at " + threadsOf(c) }

// flagDetails says more of each flagged cell, for the flags that have more to say.
func flagDetails(cells []*cell) (lines []string) {
	for _, f := range flags {
		for _, c := range cells {
			if f.detail != nil && f.raised(c) {
				lines = append(lines, c.name()+": "+f.detail(c))
			}
		}
	}
	return lines
}

// flagLegend explains each flag that is raised.
func flagLegend(cells []*cell) (lines []string) {
	for _, f := range flags {
		n := 0
		for _, c := range cells {
			if f.raised(c) {
				n++
			}
		}
		if n > 0 {
			lines = append(lines, fmt.Sprintf("%s (%s): %s", f.word, stats.Count(n, "cell"), f.meaning))
		}
	}
	return lines
}
