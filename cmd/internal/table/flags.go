package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A Flag is a reason to doubt a cell's figures, or to have none.
type Flag struct {
	Word, Meaning string
	Raised        func(*Cell) bool
	// detail, if set, says more of one cell.
	detail func(*Cell) string
}

// Flags has every flag, in the order in which they are shown.
var Flags = []Flag{
	{"simulated", "predicted on virtual cores, in virtual time, and not measured", (*Cell).Simulated, nil},
	{"no-factors", NoFactors, (*Cell).Unfactored, nil},
	{"work-guessed", WorkGuessed, func(c *Cell) bool { return c.workGuessed }, nil},
	{"failed", "failed trials, which give no figures", func(c *Cell) bool { return c.Failed > 0 }, (*Cell).failureDetail},
	{"invalid", "a check found a wrong result in a trial, so none of the cell's trials gives figures, and the cell is no baseline", (*Cell).IsInvalid, nil},
	{"starved", "operations that kept losing until the end of the run, so the throughput is mostly that of the others", func(c *Cell) bool { return len(c.Starved) > 0 },
		func(c *Cell) string { return "starved " + Some(SortedKeys(c.Starved)) }},
	{"skewed", "an earlier release cut costly operations off at the deadline, so the throughput is too high and gives no speed-up: measure again with this release",
		func(c *Cell) bool { return c.Skewed > 0 }, (*Cell).skewDetail},
	{"disturbed", "trials from which the machine took 15% of the time or more, and which no comparison uses: measure again when it is quiet",
		func(c *Cell) bool { return c.Disturbed > 0 }, (*Cell).disturbanceDetail},
	{"few", fmt.Sprintf("too few samples for a median's 95%% interval, which takes %d", stats.MinSamples),
		func(c *Cell) bool { return len(c.Trials) > 0 && len(c.Trials) < stats.MinSamples }, nil},
	{"oversubscribed", "more threads than cores, or than the CPU quota, so that waiting is measured more than scaling",
		func(c *Cell) bool {
			cores := machine.Cores(c.Platform.Key.Env)
			return cores > 0 && float64(c.Threads) > cores
		}, nil},
	{"unsettled", "trials that never converged, and report their last iteration", func(c *Cell) bool { return c.Unsettled > 0 }, nil},
	{"interrupted", "interrupted trials, which give no figures", func(c *Cell) bool { return c.interrupted > 0 }, nil},
	{"partial", "fewer trials than the sweep planned: it is unfinished, or a shard is missing", (*Cell).partial, nil},
	{"not-interleaved", "measured in another sweep or build than its baseline, so that its speed-up includes any drift of the machine between the two",
		func(c *Cell) bool { return c.Baseline != nil && !c.Interleaved(c.Baseline) }, nil},
	{"unverified", "trials whose results were not checked", func(c *Cell) bool { return c.notVerified > 0 }, nil},
	{"race", "the race detector was on, which makes times meaningless", func(c *Cell) bool { return c.Platform.Key.Env.Race }, nil},
	{"heaps", "trials whose minimum heap, and so whose limit, differs by more than 10%", (*Cell).heapsDiffer, nil},
}

// FlagWords names the flags that any of the cells has.
func FlagWords(cells ...*Cell) string {
	var words []string
	for _, f := range Flags {
		if slices.ContainsFunc(cells, f.Raised) {
			words = append(words, f.Word)
		}
	}
	return strings.Join(words, " ")
}

func (c *Cell) failureDetail() string {
	causes := SortedKeys(c.failures)
	slices.SortStableFunc(causes, func(a, b string) int { return c.failures[b] - c.failures[a] })
	detail := fmt.Sprintf("%d of %s failed (%s)", c.Failed, stats.Count(c.ended()-c.Excused, "trial"), causes[0])
	if len(causes) > 1 {
		detail += ", with " + stats.Count(len(causes)-1, "other cause")
	}
	return detail
}

func (c *Cell) skewDetail() string {
	detail := fmt.Sprintf("skewed in %d of %s", c.Skewed, stats.Count(len(c.Trials), "trial"))
	if stats.Finite(c.worstSkew) {
		detail += fmt.Sprintf(" (the mix dealt was up to %s as heavy as the one finished)", stats.Times(c.worstSkew))
	}
	return detail
}

func (c *Cell) disturbanceDetail() string {
	detail := fmt.Sprintf("disturbed in %d of %s", c.Disturbed, stats.Count(c.ended(), "trial"))
	if c.Excused > 0 {
		detail += fmt.Sprintf(", of which %d ran out of time", c.Excused)
	}
	return detail
}

func (c *Cell) heapsDiffer() bool {
	heaps := Values(c.Trials, MinimumHeap)
	return len(heaps) > 0 && slices.Max(heaps) > 1.1*slices.Min(heaps)
}

// FlagDetails says more of each flagged cell, for the flags that have more to say.
func FlagDetails(cells []*Cell) (lines []string) {
	for _, f := range Flags {
		for _, c := range cells {
			if f.detail != nil && f.Raised(c) {
				lines = append(lines, c.Name()+": "+f.detail(c))
			}
		}
	}
	return lines
}

// FlagLegend explains each flag that is raised.
func FlagLegend(cells []*Cell) (lines []string) {
	for _, f := range Flags {
		n := 0
		for _, c := range cells {
			if f.Raised(c) {
				n++
			}
		}
		if n > 0 {
			lines = append(lines, fmt.Sprintf("%s (%s): %s", f.Word, stats.Count(n, "cell"), f.Meaning))
		}
	}
	return lines
}

// NoFactors says what it means that a model knows other engines better than this one.
const NoFactors = "the model was fitted to other engines, and not to this one with these parameters: " +
	"its scaling is predicted, but not its speed against theirs"

// WorkGuessed says what it means that a model has not timed a benchmark.
const WorkGuessed = "the model has not timed the benchmark with these parameters, so its own work is taken to be like that of the others: stmbench7 calibrate times each benchmark's usual ones"
