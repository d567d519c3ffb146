package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A change is one cell before and after.
type change struct {
	before, after *cell
	// old and new are the trials that are compared: those that were not disturbed.
	old, new []trial
	ratio    float64
	test     stats.Test
	paired   stats.Estimate // of new over old, seed for seed
	verdict  verdict
}

type verdict string

const (
	regressed   verdict = "REGRESSION"
	nowFails    verdict = "NOW FAILS"
	improved    verdict = "faster"
	withinLimit verdict = "within threshold"
	unchanged   verdict = "no significant change"
	tooFew      verdict = "too few samples"
	skewed      verdict = "skewed"
	disturbed   verdict = "disturbed"
	stillFails  verdict = "still fails"
	fixed       verdict = "no longer fails"
)

func judge(before, after *cell, threshold float64) change {
	c := change{before: before, after: after, old: before.undisturbed(), new: after.undisturbed(), test: stats.Test{P: math.NaN(), Powerless: true}}
	c.ratio = medianSpeed(c.new) / medianSpeed(c.old)
	if len(c.old) > 0 && len(c.new) > 0 {
		c.test = stats.Compare(values(c.old, speed), values(c.new, speed))
	}
	// Seeds can differ by more than the change does. That blinds the U test, but not
	// the sign test on pairs. Each wrongly says "slower" at most 2.5% of the time.
	c.paired = after.over(before)
	significant := c.test.Significant || c.ratio < 1 && c.paired.Hi < 1 || c.ratio > 1 && c.paired.Lo > 1
	// The slack keeps rounding from making a loss of just the threshold a regression.
	beyond := math.Abs(c.ratio-1) > threshold+1e-12
	switch {
	case after.failed > 0 && (before.failed == 0 || len(after.trials)+after.excused == 0 && len(before.trials) > 0):
		c.verdict = nowFails
	case significant && beyond && c.ratio < 1:
		c.verdict = regressed // even if skewed, which must not let a slower engine through
	case after.failed > 0:
		c.verdict = stillFails
	case before.skewed+after.skewed > 0:
		c.verdict = skewed
	case c.test.Powerless && before.disturbed+after.disturbed > 0:
		c.verdict = disturbed
	case before.failed > 0 && len(c.new) > 0 && (len(c.old) == 0 || !c.test.Powerless):
		c.verdict = fixed
	case c.test.Powerless:
		c.verdict = tooFew
	case !significant:
		c.verdict = unchanged
	case beyond:
		c.verdict = improved
	default:
		c.verdict = withinLimit
	}
	return c
}

// otherWork reports whether the new cell only stands in for the old: it has another
// mix, size or engine option, or another simulated machine.
func (c *Comparison) otherWork(ch change) bool {
	if ch.before.work == nil {
		return false
	}
	before, after := ch.before.origin(), ch.after.origin()
	return c.variantOf(ch.before) != c.variantOf(ch.after) || before.Cores != after.Cores || before.Digest != after.Digest ||
		!slices.Equal(ch.before.work.settings[:setDuration], ch.after.work.settings[:setDuration])
}

func (c *Comparison) count(is func(change) bool) (n int) {
	for _, ch := range c.changes {
		if is(ch) {
			n++
		}
	}
	return n
}

func (c *Comparison) tally(v verdict) int {
	return c.count(func(ch change) bool { return ch.verdict == v })
}

// doubts counts, in words, what the files can neither pass nor fail.
func (c *Comparison) doubts() (phrases []string) {
	for _, d := range []struct {
		n      int
		phrase string
	}{
		{c.tally(tooFew), "with too few samples to tell"}, {c.tally(skewed), "skewed"}, {c.tally(disturbed), "disturbed"},
		{c.tally(stillFails), "still failing"}, {c.count(c.otherWork), "compared across other work or options"},
		{len(c.missing), "missing from " + c.new.phrase},
	} {
		if d.n > 0 {
			phrases = append(phrases, fmt.Sprint(d.n, " ", d.phrase))
		}
	}
	return phrases
}

// Failed reports whether a cell regressed beyond the threshold or now fails, or,
// if the gate is strict, whether any is undecided.
func (c *Comparison) Failed() bool {
	return c.tally(regressed)+c.tally(nowFails) > 0 || c.Strict && len(c.doubts()) > 0
}

// outcome is the comparison's last line.
func (c *Comparison) outcome() string {
	word, doubts := "PASS", c.doubts()
	if c.Failed() {
		word = "FAIL"
	} else if len(doubts) > 0 {
		word = "UNDECIDED"
	}
	noun := IfSimulated(len(c.changes) > 0 && c.count(func(ch change) bool { return !ch.after.simulated() }) == 0) + "cell"
	parts := []string{fmt.Sprintf("%d significantly slower by more than %s%%", c.tally(regressed), stats.Trimmed(100*c.Threshold)), fmt.Sprintf("%d now failing", c.tally(nowFails))}
	return fmt.Sprintf("%s: of %s, %s.", word, stats.Count(len(c.changes)+len(c.missing), noun), strings.Join(append(parts, doubts...), ", "))
}
