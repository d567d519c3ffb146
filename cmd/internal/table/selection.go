package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Selection says which cells a table keeps, and what it calls them. The zero Selection keeps all.
type Selection struct {
	// MergeBuilds puts the builds of like machines in one table.
	MergeBuilds bool
	// Engines chooses some by name, in their order, and Labels and Styles change how they are shown.
	Engines []string
	Labels  map[string]string
	Styles  map[string]plots.Custom
	// Baseline is the engine that speed-ups are over, in place of the best lock.
	Baseline string
	// Where keeps the cells that have one of the values, for each setting that it names.
	Where map[string][]string
	// X is the setting or parameter that runs across figures, by default the threads.
	X string

	// pooled takes every record for one of the first record's machine and build.
	pooled bool
}

func (t *Table) applySelection() error {
	t.X = t.dimensionNamed(t.selection.X)
	t.joinLines()
	invalid := slices.DeleteFunc(t.Cells(), func(c *Cell) bool { return !c.IsInvalid() })
	// Labels, styles and baselines come first, since they may name engines that are then left out.
	for _, step := range []struct {
		flag  string
		apply func() error
	}{
		{"label", t.applyLabels}, {"style", t.applyStyles}, {"baseline", t.findBaselines},
		{"stm", t.chooseEngines}, {"where", t.chooseSettings}, {"label", t.checkLabels}, {"x", t.checkX},
	} {
		if err := step.apply(); err != nil {
			return fmt.Errorf("--%s: %w", step.flag, err)
		}
	}
	// The reader should hear of a wrong result even in a cell that is not shown, which may have been a baseline.
	if hidden := slices.DeleteFunc(invalid, func(c *Cell) bool { return slices.Contains(c.Work.Cells, c) }); len(hidden) > 0 {
		t.Warnings = append(t.Warnings, fmt.Sprintf("%s with an invalid trial left out, such as %s (%s)", stats.Count(len(hidden), "cell"), hidden[0].Name(), hidden[0].Work.Title))
	}
	for _, m := range t.Platforms {
		if caveat := m.MergeCaveat(); caveat != "" {
			t.Warnings = append(t.Warnings, caveat)
		}
	}
	return nil
}

func (t *Table) applyLabels() error { return applyByName(t, t.selection.Labels, (*Platform).relabel) }

func (t *Table) applyStyles() error {
	return applyByName(t, t.selection.Styles, func(m *Platform, s Series, c plots.Custom) { m.looks[s].style = m.looks[s].style.With(c) })
}

// applyByName applies each value to the series that its name stands for, and to the lines that join such series.
func applyByName[V any](t *Table, values map[string]V, apply func(*Platform, Series, V)) error {
	for _, name := range SortedKeys(values) {
		found, err := t.find(name)
		covered := map[*Platform][]Series{}
		for _, m := range t.Platforms {
			covered[m] = m.covered(name)
		}
		for _, c := range t.Cells() {
			if c.Line.joined && slices.Contains(covered[c.Platform], c.Series) {
				apply(c.Platform, c.Line, values[name])
				err = nil // it may name a line, and none of the line's series alone
			}
		}
		if err != nil {
			return err
		}
		for m, s := range found {
			apply(m, s, values[name])
		}
	}
	return nil
}

// checkLabels lets two series share a label only if they are shown on different benchmarks.
func (t *Table) checkLabels() error {
	type spot struct {
		platform  *Platform
		benchmark record.Benchmark
		label     string
	}
	for _, cells := range Groups(t.Cells(), func(c *Cell) spot { return spot{c.Platform, c.Work.Config.Benchmark, c.Label()} }) {
		if alike := Groups(cells, SeriesOf); len(alike) > 1 && len(t.selection.Labels) > 0 {
			names := cells[0].Platform.names([]Series{alike[0][0].Series, alike[1][0].Series})
			return fmt.Errorf("%s would have the same label", strings.Join(names, " and "))
		}
	}
	return nil
}

// chooseEngines also puts the series in their order.
func (t *Table) chooseEngines() error {
	for _, name := range t.selection.Engines {
		if !strings.EqualFold(name, "all") && !slices.ContainsFunc(t.Platforms, func(m *Platform) bool { return len(m.covered(name)) > 0 }) {
			return t.unknown(name)
		}
	}
	for _, m := range t.Platforms {
		var chosen []Series
		for _, name := range t.selection.Engines {
			if chosen = append(chosen, m.covered(name)...); strings.EqualFold(name, "all") {
				chosen = append(chosen, m.Series...)
			}
		}
		if t.selection.Engines == nil {
			chosen = m.Series
		}
		m.Series = nil
		for _, s := range chosen {
			if l := m.looks[s]; l.rank == 0 {
				m.Series = append(m.Series, s)
				l.rank = len(m.Series)
			}
		}
		for _, w := range m.Works {
			slices.SortFunc(w.Cells, func(a, b *Cell) int {
				return cmp.Or(m.CompareSeries(a.Series, b.Series), cmp.Compare(a.Threads, b.Threads))
			})
		}
	}
	t.keep(func(c *Cell) bool { return c.Platform.looks[c.Series].rank > 0 })
	return nil
}

func (t *Table) chooseSettings() error {
	for _, name := range SortedKeys(t.selection.Where) {
		d := t.dimensionNamed(name)
		present, err := t.valuesOf(d)
		if err != nil {
			return err
		}
		var wanted []string
		for _, value := range t.selection.Where[name] {
			if wanted = append(wanted, d.spell(value)); !slices.Contains(present, d.spell(value)) {
				return fmt.Errorf("no cell has %s=%.100s (choose from %s)", name, value, Some(present))
			}
		}
		t.keep(func(c *Cell) bool { return slices.Contains(wanted, d.Of(c)) || d.OfEngine() && d.Of(c) == "" })
	}
	return nil
}

func (t *Table) checkX() error {
	x := t.X
	if x == "" {
		return nil
	}
	if _, err := t.valuesOf(x); err != nil {
		return err
	}
	// Two inputs can share a name, as all custom mixes do.
	type spot struct {
		platform *Platform
		rest     setting.Values
		value    string
	}
	taken := map[spot]*Work{}
	for _, c := range t.Cells() {
		at := spot{c.Platform, x.Clear(c.Work.Settings, c.Work.Params), x.Of(c)}
		if other := taken[at]; other != nil && other != c.Work && at.value != "" {
			return fmt.Errorf("two tables have %s=%.100s, and differ in %s", x, at.value, strings.Join(Varying(slices.Concat(other.Cells[:1], c.Work.Cells[:1]), ByThreads), "; "))
		}
		taken[at] = c.Work
	}
	return nil
}

// keep drops the other cells, and whatever is then empty.
func (t *Table) keep(wanted func(*Cell) bool) {
	t.Platforms = slices.DeleteFunc(t.Platforms, func(m *Platform) bool {
		m.Works = slices.DeleteFunc(m.Works, func(w *Work) bool {
			w.Cells = slices.DeleteFunc(w.Cells, func(c *Cell) bool { return !wanted(c) })
			return len(w.Cells) == 0
		})
		return len(m.Works) == 0
	})
}
