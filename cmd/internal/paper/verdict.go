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
	// ofPairs says that the quantity is a share of the pairs of engines.
	ofPairs bool
}

// ratio claims that a ratio is more than bar.
func ratio(quantity string, e stats.Estimate, bar float64) claim {
	return claim{quantity: quantity, Estimate: e, bar: bar, format: stats.Times}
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
	c := claim{quantity: quantity, Estimate: stats.Estimate{Median: value, Lo: value, Hi: value, N: 1}, bar: bar, format: format}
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

// outcome takes the figures at their word.
func (c claim) outcome() outcome { return c.between(c.bar, c.bar) }

// between holds above high, and fails at low or under it.
func (c claim) between(low, high float64) outcome {
	switch {
	case c.Lo > high:
		return holds
	case c.Hi <= low:
		return fails
	}
	return open
}

// A ruling decides a claim from its figures on every machine.
type ruling struct {
	claim // on the first machine
	all   []claim
	// low and high are the bar, moved each way by the model's known error if the study is simulated.
	low, high float64
}

func (l *lab) rule(all []claim) ruling {
	c := all[0]
	switch {
	case !l.simulated():
		return ruling{c, all, c.bar, c.bar}
	case c.ofPairs:
		return ruling{c, all, c.bar - orderError, c.bar + orderError}
	}
	return ruling{c, all, c.bar / ratioError, c.bar * ratioError}
}

// outcome is open unless every machine has the same one.
func (r ruling) outcome() outcome {
	first := r.between(r.low, r.high)
	if slices.ContainsFunc(r.all, func(c claim) bool { return c.between(r.low, r.high) != first }) {
		return open
	}
	return first
}

// machineWith returns the first machine whose figures, taken at their word, have the outcome. It is -1 if none has.
func (r ruling) machineWith(o outcome) int {
	return slices.IndexFunc(r.all, func(c claim) bool { return c.outcome() == o })
}

// figures gives the claim's value on each machine.
func (r ruling) figures() (texts []string) {
	for _, c := range r.all {
		texts = append(texts, c.measured())
	}
	return texts
}

// describeBar also says what a simulated figure must clear.
func (r ruling) describeBar() string {
	if r.low == r.high {
		return r.format(r.bar)
	}
	return fmt.Sprintf("%s (open from %s to %s)", r.format(r.bar), r.format(r.low), r.format(r.high))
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
	rulings []ruling // one for each claim
	verdict verdict
	// decisive is the claim that counts most against the finding.
	decisive ruling
	// why explains an undecided verdict.
	why string
}

// weight orders rulings by how much they count against their finding.
func (r ruling) weight() int {
	switch o := r.outcome(); {
	case o == fails:
		return 4
	case r.machineWith(fails) >= 0:
		return 3
	case r.machineWith(open) >= 0:
		return 2
	case o == open:
		return 1
	}
	return 0
}

func (l *lab) judge(f finding) judgement {
	var analyses []analysis
	for _, m := range l.machines() {
		clear(m.current)
		clear(m.claimed)
		analyses = append(analyses, f.analyse(m))
	}
	j := judgement{finding: f, analysis: analyses[0]}
	for i := range j.figures {
		j.figures[i].Notes = l.omissions()
	}
	for i := range j.claims {
		var all []claim
		for _, a := range analyses {
			all = append(all, a.claims[i])
		}
		j.rulings = append(j.rulings, l.rule(all))
	}
	j.decisive = slices.MaxFunc(j.rulings, func(a, b ruling) int { return a.weight() - b.weight() })
	switch j.decisive.outcome() {
	case holds:
		j.verdict = reproduced
	case fails:
		j.verdict = notReproduced
	case open:
		j.verdict, j.why = undecided, l.whyUndecided(j.decisive)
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

func (l *lab) whyUndecided(r ruling) string {
	switch i := r.machineWith(open); {
	case r.machineWith(holds) >= 0 && r.machineWith(fails) >= 0:
		return "the machines disagree"
	case i >= 0:
		return l.machines()[i].whyOpen(r.all[i])
	case r.machineWith(fails) >= 0:
		return "against it, but within the model's error"
	}
	return "for it, but within the model's error"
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
