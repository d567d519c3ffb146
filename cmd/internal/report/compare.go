package report

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A Comparison sets the cells of an old report beside those of a new one.
type Comparison struct {
	// Warnings say where the work or the machine differs, and what could not be compared.
	Warnings []string

	threshold float64
	changes   []change
	machines  int
}

// A change is one cell before and after.
type change struct {
	before, after *cell
	ratio         float64
	test          stats.Test
	paired        stats.Estimate // of new over old, seed for seed
	verdict       verdict
}

type verdict string

const (
	regressed   verdict = "REGRESSION"
	nowFails    verdict = "NOW FAILS"
	improved    verdict = "faster"
	withinLimit verdict = "within threshold"
	unchanged   verdict = "no significant change"
	tooFew      verdict = "too few samples"
	stillFails  verdict = "still fails"
	fixed       verdict = "no longer fails"
)

// ErrNothingInCommon is the error for reports that share no cell: a gate that
// compares nothing must not pass.
var ErrNothingInCommon = errors.New("no cell is in both files")

// A matchKey is as much of a cell as one round of matching looks at.
type matchKey struct {
	machine  machineKey
	settings settings
	cellKey
}

// matchRounds go from the strictest to the loosest.
var matchRounds = []func(*matchKey){
	func(*matchKey) {},
	func(k *matchKey) { k.machine.env.Version, k.machine.build = "", "" },
	func(k *matchKey) { k.machine = machineKey{} },
	func(k *matchKey) { clear(k.settings[setDuration:]) },
	func(k *matchKey) { clear(k.settings[setReadPercent:]) },
	func(k *matchKey) { k.variant = variant{stm: k.variant.stm} },
}

// Compare pairs the cells and judges each pair. The threshold is the share of its
// throughput that a cell may lose. The warnings are there even with an error.
func Compare(before, after *Report, threshold float64) (*Comparison, error) {
	c := &Comparison{threshold: threshold, machines: len(after.machines)}
	olds, news := before.cells(), after.cells()
	partners := match(olds, news)
	matched := map[*cell]bool{}
	for _, n := range news {
		if o := partners[n]; o != nil {
			matched[o], matched[n] = true, true
			c.changes = append(c.changes, judge(o, n, threshold))
		} else if n.failed > 0 {
			matched[n] = true
			c.changes = append(c.changes, judge(new(cell), n, threshold))
		}
	}
	c.warnOfDifferences(partners, news)
	for i, cells := range [][]*cell{olds, news} {
		if alone := slices.DeleteFunc(cells, func(c *cell) bool { return matched[c] }); len(alone) > 0 {
			c.warn("the work differs: %s only in the %s file, such as %s (%s)",
				count(len(alone), "cell"), []string{"old", "new"}[i], alone[0].name(), alone[0].work.title)
		}
	}
	if n := c.tally(tooFew); n > 0 {
		c.warn("%s with too few samples to show any change: it takes 4 on each side, and 6 are better", count(n, "cell"))
	}
	if len(partners) == 0 {
		return c, ErrNothingInCommon
	}
	return c, nil
}

// match returns each new cell's old one. A round pairs two cells only if no
// other cell of either report, paired or not, looks the same to it.
func match(olds, news []*cell) map[*cell]*cell {
	partners := map[*cell]*cell{}
	for round := 0; round < len(matchRounds) && len(partners) < min(len(olds), len(news)); round++ {
		index := func(cells []*cell) map[matchKey][]*cell {
			byKey := map[matchKey][]*cell{}
			for _, c := range cells {
				key := matchKey{c.machine.key, c.work.settings, c.cellKey}
				for _, loosen := range matchRounds[:round+1] {
					loosen(&key)
				}
				byKey[key] = append(byKey[key], c)
			}
			return byKey
		}
		before := index(olds)
		for key, after := range index(news) {
			if len(after) == 1 && len(before[key]) == 1 {
				partners[after[0]] = before[key][0]
			}
		}
	}
	return partners
}

func judge(before, after *cell, threshold float64) change {
	c := change{before: before, after: after, ratio: after.median(throughput) / before.median(throughput), test: stats.Test{P: math.NaN(), Powerless: true}}
	if len(before.trials) > 0 && len(after.trials) > 0 {
		c.test = stats.Compare(before.values(throughput), after.values(throughput))
	}
	// Seeds can differ by more than the change does. That blinds the U test, but not
	// the sign test on pairs. Each wrongly says "slower" at most 2.5% of the time.
	c.paired = after.over(before)
	significant := c.test.Significant || c.ratio < 1 && c.paired.Hi < 1 || c.ratio > 1 && c.paired.Lo > 1
	// The slack keeps rounding from making a loss of just the threshold a regression.
	beyond := math.Abs(c.ratio-1) > threshold+1e-12
	switch {
	case after.failed > 0 && (before.failed == 0 || len(after.trials) == 0 && len(before.trials) > 0):
		c.verdict = nowFails
	case significant && beyond && c.ratio < 1:
		c.verdict = regressed
	case after.failed > 0:
		c.verdict = stillFails
	case before.failed > 0 && len(after.trials) > 0:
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

func (c *Comparison) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func (c *Comparison) warnOfDifferences(partners map[*cell]*cell, news []*cell) {
	machine, work := map[string]bool{}, map[string]bool{}
	for _, n := range news {
		o := partners[n]
		if o == nil {
			continue
		}
		for _, d := range differences(traitNames[:hardwareTraits], o.machine.key.traits(), n.machine.key.traits()) {
			machine[d] = true
		}
		for _, d := range slices.Concat(
			differences(settingNames[:], o.work.settings[:], n.work.settings[:]),
			differences(variantNames, o.variant.fields(), n.variant.fields())) {
			work[d] = true
		}
		if len(o.trials) > 0 && len(n.trials) > 0 && !shareASeed(o, n) {
			work["the seeds"] = true
		}
	}
	if len(machine) > 0 {
		c.warn("the machine differs, old against new: %s", some(sortedKeys(machine)))
	}
	if len(work) > 0 {
		c.warn("the work differs, old against new: %s", some(sortedKeys(work)))
	}
}

func shareASeed(a, b *cell) bool {
	seeds := map[int64]bool{}
	for _, t := range a.trials {
		seeds[t.seed] = true
	}
	return slices.ContainsFunc(b.trials, func(t trial) bool { return seeds[t.seed] })
}

func (c *Comparison) tally(v verdict) (n int) {
	for _, ch := range c.changes {
		if ch.verdict == v {
			n++
		}
	}
	return n
}

// Failed reports whether a cell regressed beyond the threshold, or now fails.
func (c *Comparison) Failed() bool { return c.tally(regressed)+c.tally(nowFails) > 0 }

// Document returns a table for each work, and the outcome.
func (c *Comparison) Document() *document.Document {
	d := &document.Document{Title: "stmbench7 comparison"}
	for _, changes := range runs(c.changes, func(ch change) *work { return ch.after.work }) {
		first := changes[0].after
		if c.machines > 1 {
			d.Section(fmt.Sprintf("Machine %d: %s", first.machine.number, first.work.title))
		} else {
			d.Section(first.work.title)
		}
		t := document.NewTable("engine", ">threads", ">old ops/s", ">new ops/s", ">change", ">p", ">seed for seed", ">n", "verdict")
		var cells []*cell
		for _, ch := range changes {
			t.Add(ch.row()...)
			cells = append(cells, ch.after)
		}
		d.Table(t)
		d.List(flagDetails(cells)...)
	}
	outcome := "PASS"
	if c.Failed() {
		outcome = "FAIL"
	}
	parts := []string{fmt.Sprintf("%d significantly slower by more than %.4g%%", c.tally(regressed), 100*c.threshold), fmt.Sprintf("%d now failing", c.tally(nowFails))}
	if n := c.tally(tooFew); n > 0 {
		parts = append(parts, fmt.Sprintf("%d with too few samples to tell", n))
	}
	d.Paragraph(fmt.Sprintf("%s: of %s, %s.", outcome, count(len(c.changes), "cell"), strings.Join(parts, ", ")))
	return d
}

func (c change) row() []string {
	p := stats.None
	if !math.IsNaN(c.test.P) {
		p = fmt.Sprintf("%.3f", c.test.P)
	}
	return []string{
		c.after.label(), strconv.Itoa(c.after.threads), stats.Number(c.before.median(throughput)), stats.Number(c.after.median(throughput)),
		delta(c.ratio), p, c.paired.Interval(delta), fmt.Sprintf("%d+%d", len(c.before.trials), len(c.after.trials)), string(c.verdict),
	}
}

func delta(ratio float64) string {
	if math.IsNaN(ratio) {
		return stats.None
	}
	return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
}
