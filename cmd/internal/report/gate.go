package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// A change is one cell before and after.
type change struct {
	before, after *table.Cell
	// shifts begin with that of the speed. They have no ratio and no verdict if the cells are no evidence about each other.
	shifts  []shift
	verdict verdict
	// category names the rate apart that the verdict is about, if it is about one.
	category string
}

// A verdict says what became of one cell. The first group below fails the gate, and the second
// passes it. The third is undecided, which fails only a strict gate.
type verdict string

const (
	regressed verdict = "REGRESSION"
	nowFails  verdict = "NOW FAILS"

	improved    verdict = "faster"
	withinLimit verdict = "within threshold"
	wasZero     verdict = "was zero"

	undecided    verdict = "undecided"
	tooFew       verdict = "too few samples"
	skewed       verdict = "skewed"
	disturbed    verdict = "disturbed"
	stillFails   verdict = "still fails"
	fixed        verdict = "no longer fails"
	otherLength  verdict = "other length"
	otherWork    verdict = "other work"
	otherOptions verdict = "other options"
)

// doubts are the verdicts that neither pass nor fail, as the last line counts them.
var doubts = []struct {
	verdict verdict
	phrase  string
}{
	{undecided, "where such a loss is not ruled out"}, {tooFew, "with too few samples to tell"}, {skewed, "skewed"}, {disturbed, "disturbed"},
	{stillFails, "still failing"}, {fixed, "with too few old figures, since trials failed"},
	{otherLength, "of another length"}, {otherWork, "of other work"}, {otherOptions, "under other options"},
}

// obstacle says why two cells are no evidence about each other, or is empty.
func obstacle(before, after *table.Cell) verdict {
	if before.Work == nil {
		return nowFails // a new cell is judged with no old one only if it fails
	}
	old, new := &before.Work.Settings, &after.Work.Settings
	switch a, b := before.Origin(), after.Origin(); {
	case old.In(setting.Subject, setting.Work) != new.In(setting.Subject, setting.Work) || a.Cores != b.Cores || a.Digest != b.Digest:
		return otherWork
	case old.In(setting.Length) != new.In(setting.Length):
		return otherLength
	case before.Skewed+after.Skewed > 0:
		return skewed
	}
	return ""
}

func (c *Comparison) judge(before, after *table.Cell) change {
	ch := change{before: before, after: after, shifts: []shift{speedShift(before, after)}}
	for _, category := range table.SortedKeys(before.Apart) {
		ch.shifts = append(ch.shifts, apartShift(before, after, category))
	}
	barred := obstacle(before, after)
	for i, s := range ch.shifts {
		if barred != "" {
			ch.shifts[i].ratio = stats.Of(nil)
		} else {
			ch.shifts[i] = s.judged(c.Threshold, after.Simulated())
		}
	}
	switch worst := worstOf(ch.shifts); {
	case after.Failed > 0 && (before.Failed == 0 || len(after.Trials)+after.Excused == 0 && len(before.Trials) > 0):
		ch.verdict = nowFails
	case worst.verdict == regressed:
		ch.verdict, ch.category = regressed, worst.category
	case after.Failed > 0:
		ch.verdict = stillFails
	case barred != "":
		ch.verdict = barred
	case c.variantOf(before) != c.variantOf(after):
		ch.verdict = otherOptions // the new cell only stands in for the old
	case worst.verdict == tooFew && before.Failed > 0:
		ch.verdict = fixed
	case worst.verdict == tooFew && before.Disturbed+after.Disturbed > 0:
		ch.verdict = disturbed
	default:
		ch.verdict, ch.category = worst.verdict, worst.category
	}
	return ch
}

// worstOf returns the shift that keeps its cell furthest from a pass, or else the first.
func worstOf(shifts []shift) shift {
	for _, v := range []verdict{regressed, tooFew, undecided} {
		if i := slices.IndexFunc(shifts, func(s shift) bool { return s.verdict == v }); i >= 0 {
			return shifts[i]
		}
	}
	return shifts[0]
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

func (c *Comparison) refuted() bool { return c.tally(regressed)+c.tally(nowFails) > 0 }

// doubts counts, in words, what the files can neither pass nor fail.
func (c *Comparison) doubts() (phrases []string) {
	for _, d := range doubts {
		if n := c.tally(d.verdict); n > 0 {
			phrases = append(phrases, fmt.Sprint(n, " ", d.phrase))
		}
	}
	if len(c.missing) > 0 {
		phrases = append(phrases, fmt.Sprint(len(c.missing), " missing from ", c.new.phrase))
	}
	return phrases
}

// Failed reports whether a cell regressed beyond the threshold or now fails, or,
// if the gate is strict, whether any is undecided.
func (c *Comparison) Failed() bool { return c.refuted() || c.Strict && len(c.doubts()) > 0 }

// outcome is the comparison's last line. It tells what the files show, whether or not the gate is strict.
func (c *Comparison) outcome() string {
	word, doubts := "PASS", c.doubts()
	if c.refuted() {
		word = "FAIL"
	} else if len(doubts) > 0 {
		word = "UNDECIDED"
	}
	noun := IfSimulated(len(c.changes) > 0 && c.count(func(ch change) bool { return !ch.after.Simulated() }) == 0) + "cell"
	parts := []string{fmt.Sprintf("%d significantly slower by more than %s%%", c.tally(regressed), stats.Trimmed(100*c.Threshold)), fmt.Sprintf("%d now failing", c.tally(nowFails))}
	return fmt.Sprintf("%s: of %s, %s.", word, stats.Count(len(c.changes)+len(c.missing), noun), strings.Join(append(parts, doubts...), ", "))
}
