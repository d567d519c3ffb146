package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A View says what a report shows, and how. The zero View shows everything.
type View struct {
	// MergeBuilds puts the builds of like machines in one table.
	MergeBuilds bool
	// Engines chooses some by name, in their order, and Labels renames them.
	Engines []string
	Labels  map[string]string
	// Baseline is the engine that speed-ups are over, in place of the best lock.
	Baseline string
	// Where keeps the cells that have one of the values, for each setting that it names.
	Where map[string][]string
	// X is the setting that runs across a figure or a LaTeX table, by default the threads.
	// Y is the quantity in those that show only one, by default the benchmark's main result.
	X, Y string
	// Scale is "linear" or "log", or empty to go by the values.
	Scale                 string
	Width                 plots.Width
	Title, XLabel, YLabel string
}

func (r *Report) applyView() error {
	invalid := slices.DeleteFunc(r.cells(), func(c *cell) bool { return !c.isInvalid() })
	// Labels and baselines come first, since they may name engines that are then left out.
	for _, step := range []struct {
		flag  string
		apply func() error
	}{{"label", r.applyLabels}, {"baseline", r.findBaselines}, {"stm", r.chooseEngines}, {"where", r.chooseSettings}, {"x", r.checkX}, {"y", r.checkY}} {
		if err := step.apply(); err != nil {
			return fmt.Errorf("--%s: %w", step.flag, err)
		}
	}
	// The reader should hear of a wrong result even in a cell that is not shown, which may have been a baseline.
	if hidden := slices.DeleteFunc(invalid, func(c *cell) bool { return slices.Contains(c.work.cells, c) }); len(hidden) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s with an invalid trial left out, such as %s (%s)", stats.Count(len(hidden), "cell"), hidden[0].name(), hidden[0].work.title))
	}
	for _, m := range r.platforms {
		if caveat := m.mergeCaveat(); caveat != "" {
			r.Warnings = append(r.Warnings, caveat)
		}
	}
	return nil
}

func (r *Report) applyLabels() error {
	for _, name := range sortedKeys(r.view.Labels) {
		found, err := r.find(name)
		if err != nil {
			return err
		}
		for m, s := range found {
			m.relabel(s, r.view.Labels[name])
		}
	}
	return nil
}

// chooseEngines also puts the series in their order.
func (r *Report) chooseEngines() error {
	for _, name := range r.view.Engines {
		if !strings.EqualFold(name, "all") && !slices.ContainsFunc(r.platforms, func(m *platform) bool { return len(m.matching(name)) > 0 }) {
			return r.unknown(name)
		}
	}
	for _, m := range r.platforms {
		var chosen []series
		for _, name := range r.view.Engines {
			if chosen = append(chosen, m.matching(name)...); strings.EqualFold(name, "all") {
				chosen = append(chosen, m.series...)
			}
		}
		if r.view.Engines == nil {
			chosen = m.series
		}
		m.series = nil
		for _, s := range chosen {
			if l := m.looks[s]; l.rank == 0 {
				m.series = append(m.series, s)
				l.rank = len(m.series)
			}
		}
		for _, alike := range groups(m.series, func(s series) string { return m.looks[s].label }) {
			if len(alike) > 1 && len(r.view.Labels) > 0 {
				return fmt.Errorf("%s would have the same label", strings.Join(m.names(alike), " and "))
			}
		}
		for _, w := range m.works {
			slices.SortFunc(w.cells, func(a, b *cell) int {
				return cmp.Or(m.compareSeries(a.series, b.series), cmp.Compare(a.threads, b.threads))
			})
		}
	}
	r.keep(func(c *cell) bool { return c.platform.looks[c.series].rank > 0 })
	return nil
}

func (r *Report) chooseSettings() error {
	for _, name := range sortedKeys(r.view.Where) {
		d := dimensionNamed(name)
		present, err := r.valuesOf(d)
		if err != nil {
			return err
		}
		var wanted []string
		for _, value := range r.view.Where[name] {
			if wanted = append(wanted, d.spell(value)); !slices.Contains(present, d.spell(value)) {
				return fmt.Errorf("no cell has %s=%.100s (choose from %s)", name, value, some(present))
			}
		}
		r.keep(func(c *cell) bool { return slices.Contains(wanted, d.of(c)) })
	}
	return nil
}

func (r *Report) checkX() error {
	if r.view.X == "" {
		return nil
	}
	x := dimensionNamed(r.view.X)
	if _, err := r.valuesOf(x); err != nil {
		return err
	}
	// Two inputs can share a name, as all custom mixes do.
	type spot struct {
		platform *platform
		rest     settings
		value    string
	}
	taken := map[spot]*work{}
	for _, c := range r.cells() {
		at := spot{c.platform, x.clear(c.work.settings, c.work.config.Params), x.of(c)}
		if other := taken[at]; other != nil && other != c.work && at.value != "" {
			return fmt.Errorf("two tables have %s=%.100s, and differ in %s", x, at.value, strings.Join(varying(slices.Concat(other.cells[:1], c.work.cells[:1]), byThreads), "; "))
		}
		taken[at] = c.work
	}
	return nil
}

// keep drops the other cells, and whatever is then empty.
func (r *Report) keep(wanted func(*cell) bool) {
	r.platforms = slices.DeleteFunc(r.platforms, func(m *platform) bool {
		m.works = slices.DeleteFunc(m.works, func(w *work) bool {
			w.cells = slices.DeleteFunc(w.cells, func(c *cell) bool { return !wanted(c) })
			return len(w.cells) == 0
		})
		return len(m.works) == 0
	})
}
