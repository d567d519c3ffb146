package report

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
)

// A Gate says what a comparison lets through.
//
// Each cell is judged by its own 95% interval, with no correction for the number of cells.
// Every cell must pass, so a comparison of many cells needs more trials than that of a single cell.
type Gate struct {
	// Threshold is the share that a cell may lose of its speed, and of each rate that is reported apart.
	Threshold float64
	// Strict fails whatever the files leave undecided.
	Strict bool
}

// A Comparison sets the cells of an old report beside those of a new one.
type Comparison struct {
	Gate
	// Warnings say where the work or the machine differs, and what could not be compared.
	Warnings []string

	changes  []change
	missing  []*table.Cell // old cells that no new one matches
	machines int
	// old and new name the two sides. acrossEngines says that they are two engines.
	old, new      side
	acrossEngines bool
}

// A side is one half of a comparison: a word for its column, and a phrase for prose.
type side struct{ word, phrase string }

// errNothingInCommon is the error for reports that share no cell: a gate that
// compares nothing must not pass.
var errNothingInCommon = errors.New("no cell is in both files")

// A matchKey is as much of a cell as one round of matching looks at.
type matchKey struct {
	machine  machine.Key
	settings setting.Values
	variant  variant.Variant
	threads  int
	// Every round keeps these: a prediction says nothing of a measurement, and the cost
	// of explaining is no regression.
	simulated, slowed bool
}

// matchRounds go from the strictest to the loosest. After the exact matches, they overlook in turn the
// build, the machine, the trials' length, the work and the engine's options. No round overlooks the
// subject, which is the benchmark with its input and its own parameters.
var matchRounds = []func(*matchKey){
	func(*matchKey) {},
	func(k *matchKey) { k.machine = k.machine.AnyBuild() },
	func(k *matchKey) { k.machine = machine.Key{} },
	func(k *matchKey) { k.settings = k.settings.In(setting.Subject, setting.Work) },
	func(k *matchKey) { k.settings = k.settings.In(setting.Subject) },
	func(k *matchKey) { k.variant = variant.Variant{Engine: k.variant.Engine} },
}

// Compare pairs the cells and judges each pair. The warnings are there even with an error.
func Compare(before, after *Report, gate Gate) (*Comparison, error) {
	c := &Comparison{Gate: gate, machines: len(after.Platforms), old: side{"old", "the old file"}, new: side{"new", "the new file"}}
	return c, c.compare(before.Cells(), after.Cells())
}

// CompareEngines is [Compare] for the cells of one engine in each report, which may be the same report.
func CompareEngines(before, after *Report, baseline, engine string, gate Gate) (*Comparison, error) {
	c := &Comparison{Gate: gate, machines: len(after.Platforms), acrossEngines: true}
	olds, err := before.CellsOf(baseline)
	if err != nil {
		return c, fmt.Errorf("--baseline: %w", err)
	}
	news, err := after.CellsOf(engine)
	switch {
	case err != nil:
		return c, fmt.Errorf("--stm: %w", err)
	case olds[0] == news[0]:
		return c, fmt.Errorf("--baseline and --stm both name %s", olds[0].Label())
	}
	c.old, c.new = side{olds[0].Label(), olds[0].Label() + "'s results"}, side{news[0].Label(), news[0].Label() + "'s results"}
	if err := c.compare(olds, news); err != nil {
		return c, fmt.Errorf("%s and %s have no setting and thread count in common", c.old.word, c.new.word)
	}
	if n := c.count(func(ch change) bool { return ch.before.Work != nil && !ch.after.Interleaved(ch.before) }); n > 0 {
		c.warn("in %s the two engines were not interleaved, so the change includes any drift of the machine", stats.Count(n, "cell"))
	}
	return c, nil
}

func (c *Comparison) compare(olds, news []*table.Cell) error {
	partners := c.match(olds, news)
	matched := map[*table.Cell]bool{}
	for _, n := range news {
		if o := partners[n]; o != nil {
			matched[o], matched[n] = true, true
			c.changes = append(c.changes, c.judge(o, n))
		} else if n.Failed > 0 {
			matched[n] = true
			c.changes = append(c.changes, c.judge(new(table.Cell), n))
		}
	}
	c.warnOfDifferences(partners, news)
	if slices.ContainsFunc(olds, (*table.Cell).Simulated) != slices.ContainsFunc(news, (*table.Cell).Simulated) {
		c.warn("only one of the files is simulated, and a simulated cell is never compared with a measured one")
	}
	if slices.ContainsFunc(olds, (*table.Cell).Slowed) != slices.ContainsFunc(news, (*table.Cell).Slowed) {
		c.warn("only one of the files is explained, and an explained measurement is never compared with a plain one")
	}
	isMatched := func(c *table.Cell) bool { return matched[c] }
	c.missing = slices.DeleteFunc(olds, isMatched)
	for i, alone := range [][]*table.Cell{c.missing, slices.DeleteFunc(news, isMatched)} {
		if len(alone) > 0 {
			c.warn("the work differs: %s only in %s, such as %s (%s)",
				stats.Count(len(alone), "cell"), []side{c.old, c.new}[i].phrase, alone[0].Name(), alone[0].Work.Title)
		}
	}
	if n := c.tally(skewed); n > 0 {
		c.warn("%s skewed, which shows no change: measure again with this release", stats.Count(n, "cell"))
	}
	if len(partners) == 0 && !c.Strict { // a strict gate fails on the missing cells
		return errNothingInCommon
	}
	return nil
}

// match returns each new cell's old one. A round pairs two cells only if no
// other cell of either report, paired or not, looks the same to it.
func (c *Comparison) match(olds, news []*table.Cell) map[*table.Cell]*table.Cell {
	partners := map[*table.Cell]*table.Cell{}
	for round := 0; round < len(matchRounds) && len(partners) < min(len(olds), len(news)); round++ {
		index := func(cells []*table.Cell) map[matchKey][]*table.Cell {
			byKey := map[matchKey][]*table.Cell{}
			for _, at := range cells {
				key := matchKey{at.Origin(), at.Work.Settings, c.variantOf(at), at.Threads, at.Simulated(), at.Slowed()}
				for _, loosen := range matchRounds[:round+1] {
					loosen(&key)
				}
				byKey[key] = append(byKey[key], at)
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

// variantOf is the part of a cell's engine that its partner should share.
func (c *Comparison) variantOf(at *table.Cell) variant.Variant {
	if c.acrossEngines {
		return variant.Variant{}
	}
	return at.Series.Changed()
}

func (c *Comparison) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func (c *Comparison) warnOfDifferences(partners map[*table.Cell]*table.Cell, news []*table.Cell) {
	traits, work := map[string]bool{}, map[string]bool{}
	for _, n := range news {
		o := partners[n]
		if o == nil {
			continue
		}
		for _, d := range o.Origin().AnyBuild().Against(n.Origin().AnyBuild()) {
			traits[d] = true
		}
		differences := machine.Differences(setting.Columns, o.Work.Settings[:], n.Work.Settings[:])
		if c.variantOf(o) != c.variantOf(n) {
			differences = append(differences, machine.Differences(variant.Columns(), o.Series.Fields(), n.Series.Fields())...)
		}
		for _, d := range differences {
			work[d] = true
		}
		if len(o.Trials) > 0 && len(n.Trials) > 0 && !shareASeed(o, n) {
			work["the seeds"] = true
		}
	}
	if len(traits) > 0 {
		c.warn("the machine differs, %s against %s: %s", c.old.word, c.new.word, table.Some(table.SortedKeys(traits)))
	}
	if len(work) > 0 {
		c.warn("the work differs, %s against %s: %s", c.old.word, c.new.word, table.Some(table.SortedKeys(work)))
	}
}

func shareASeed(a, b *table.Cell) bool {
	seeds := map[int64]bool{}
	for _, t := range a.Trials {
		seeds[t.Seed] = true
	}
	return slices.ContainsFunc(b.Trials, func(t table.Trial) bool { return seeds[t.Seed] })
}
