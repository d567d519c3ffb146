package paper

import (
	"fmt"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// An analysis is what a finding makes of the measurements.
type analysis struct {
	claims  []claim
	tables  []*document.Table
	figures []plots.Figure
}

// A claim is that some quantity is above a bar.
type claim struct {
	quantity string
	stats.Estimate
	bar    float64
	format func(float64) string
}

// ratio claims that a ratio is more than bar.
func ratio(quantity string, e stats.Estimate, bar float64) claim {
	return claim{quantity, e, bar, stats.Times}
}

// beats claims that s is above every rival. Its figures are the least of those
// against each, so that it holds only if they all do, and fails if any does.
func beats(quantity string, s samples, rivals ...samples) claim {
	c := ratio(quantity, s.over(rivals[0]), 1)
	for _, rival := range rivals[1:] {
		e := s.over(rival)
		c.Estimate = stats.Estimate{Median: min(c.Median, e.Median), Lo: min(c.Lo, e.Lo), Hi: min(c.Hi, e.Hi), N: min(c.N, e.N)}
	}
	return c
}

// counted is a claim about a count, which has no noise. NaN means that it is missing.
func counted(quantity string, value, bar float64, format func(float64) string) claim {
	c := claim{quantity, stats.Estimate{Median: value, Lo: value, Hi: value, N: 1}, bar, format}
	if math.IsNaN(value) {
		c.Estimate = stats.Of(nil)
	}
	return c
}

// An outcome is where a claim's interval lies against its bar.
type outcome string

const (
	holds outcome = "holds"
	fails outcome = "fails"
	open  outcome = "open"
)

func (c claim) outcome() outcome {
	switch {
	case c.Lo > c.bar:
		return holds
	case c.Hi <= c.bar:
		return fails
	}
	return open
}

// measured gives the value, with its interval if it has any doubt.
func (c claim) measured() string {
	if c.Lo == c.Hi {
		return c.format(c.Median)
	}
	return c.Format(c.format)
}

// A verdict is what the measurements say of a finding.
type verdict string

const (
	reproduced    verdict = "reproduced"
	notReproduced verdict = "not reproduced"
	undecided     verdict = "undecided"
)

// A judgement is a finding with its verdict.
type judgement struct {
	finding
	analysis
	verdict verdict
	// decisive is the first claim that fails, or else that is open, or else the first.
	decisive claim
	// why explains an undecided verdict.
	why string
}

func (l *lab) judge(f finding) judgement {
	clear(l.current)
	clear(l.claimed)
	j := judgement{finding: f, analysis: f.analyse(l), verdict: reproduced}
	for i := range j.figures {
		j.figures[i].Notes = l.omissions()
	}
	j.decisive = j.claims[0]
	first := func(o outcome) int { return slices.IndexFunc(j.claims, func(c claim) bool { return c.outcome() == o }) }
	if i := first(fails); i >= 0 {
		j.verdict, j.decisive = notReproduced, j.claims[i]
	} else if i := first(open); i >= 0 {
		j.verdict, j.decisive, j.why = undecided, j.claims[i], l.whyOpen(j.claims[i])
	}
	// These cut both ways: a setting that cannot confirm a finding cannot refute it.
	switch {
	case l.Size == oo7.Tiny || l.Size == oo7.Small:
		j.verdict, j.why = undecided, "the structure is smaller than the study's"
	case l.env.Race && !l.simulated():
		j.verdict, j.why = undecided, "the race detector was on"
	case l.cores < f.minCores:
		j.verdict, j.why = undecided, fmt.Sprintf("too few cores: it takes %d", f.minCores)
	}
	return j
}

func (l *lab) whyOpen(c claim) string {
	switch trials := l.trialsOf(l.claimed); {
	case c.N == 0 && slices.ContainsFunc(trials, func(t table.Trial) bool { return t.Status == record.StatusInvalid }):
		return "a trial was invalid"
	case c.N == 0 && flagOf(trials) == plots.Skewed:
		return "it rests on skewed trials"
	case !c.HasInterval() && slices.ContainsFunc(trials, func(t table.Trial) bool { return t.Disturbed }):
		return "trials were disturbed"
	case c.N < l.Count && !c.HasInterval() && countLivelocks(trials) > 0:
		return "both sides of a ratio livelocked"
	case c.N == 0:
		return "a measurement is missing"
	case !c.HasInterval():
		return fmt.Sprintf("too few samples: it takes %d", stats.MinSamples)
	}
	return "the interval allows both"
}
