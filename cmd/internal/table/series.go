package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Series is an engine with its options, as one build ran it. It is one line of a figure.
type Series struct {
	variant.Variant
	Build int // from 1
	// joined says that it stands for several that differ in one parameter, which its Variant lacks.
	joined bool
}

// SeriesOf is the key by which [Groups] makes lines of cells.
func SeriesOf(c *Cell) Series { return c.Series }

// A look is how a series appears in every table and figure.
type look struct {
	// name is what a [Selection] calls it, and label what the reader sees.
	name, label string
	rank        int
	// first says that the style is the engine's own, and not that of a further variant.
	style plots.Style
	first bool
	// named is the part of the variant that the name has.
	named variant.Variant
	// tuning has the parameters of its engine and its manager, by their prefixed names.
	tuning map[string]string
}

// Label is what the reader sees of a series, or of a cell's Line.
func (m *Platform) Label(s Series) string { return m.looks[s].label }

// Style picks the colour and marker of a series, or of a cell's Line.
func (m *Platform) Style(s Series) plots.Style { return m.looks[s].style }

// CompareSeries orders series as they are shown.
func (m *Platform) CompareSeries(a, b Series) int {
	return cmp.Compare(m.looks[a].rank, m.looks[b].rank)
}

// nameSeries puts the baselines first. A name has the parameters that tell an engine's
// variants apart or are not its defaults, and the build if several ran the variant.
func (m *Platform) nameSeries() {
	m.looks = map[Series]*look{}
	for _, c := range CellsIn(m.Works) {
		m.looks[c.Series] = new(look)
	}
	named := func(s Series) []string { return s.Fields()[:1+len(variant.Options)] }
	kind := func(s Series) uint { // the rest come last
		return uint(slices.Index([]record.EngineKind{record.KindSequential, record.KindLock}, m.kinds[s.Engine]))
	}
	m.Series = slices.SortedFunc(maps.Keys(m.looks), func(a, b Series) int {
		return cmp.Or(cmp.Compare(kind(a), kind(b)), slices.Compare(named(a), named(b)), compareParams(a.Own(), b.Own()), slices.Compare(a.Fields(), b.Fields()), cmp.Compare(a.Build, b.Build))
	})
	for _, family := range Groups(m.Series, func(s Series) string { return s.Engine }) {
		varies, first := map[string]bool{}, family[0].Changed().Params()
		for _, s := range family {
			changed := s.Changed().Params()
			for _, name := range slices.Concat(SortedKeys(changed), SortedKeys(first)) {
				varies[name] = varies[name] || changed[name] != first[name]
			}
		}
		for _, s := range family {
			l := m.looks[s]
			l.named, l.tuning = s.Brief(), s.Tuning()
			for name, value := range s.Params() {
				if varies[name] {
					l.named = l.named.With(name, value)
				}
			}
		}
		m.nameApart(family)
	}
}

// nameApart adds the build to the names that would otherwise be the same.
func (m *Platform) nameApart(some []Series) {
	for _, builds := range Groups(some, func(s Series) variant.Variant { return m.looks[s].named }) {
		for _, s := range builds {
			l := m.looks[s]
			if l.name = l.named.String(); len(builds) > 1 {
				l.name += fmt.Sprint("@", s.Build)
			}
			m.relabel(s, l.name)
		}
	}
}

// joinLines makes one line of the series that differ only in the parameter that runs across the page.
func (t *Table) joinLines() {
	if !t.X.OfEngine() {
		return
	}
	for _, m := range t.Platforms {
		var lines []Series
		for _, cells := range Groups(CellsIn(m.Works), SeriesOf) {
			line := cells[0].Series
			if t.X.Of(cells[0]) != "" {
				line = m.join(line, string(t.X))
			}
			for _, c := range cells {
				c.Line = line
			}
			// A series that lacks the parameter is named with the rest, since it may be an earlier build of the same engine.
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		m.nameApart(lines)
	}
}

// join returns the line of the series that differ from s only in a parameter. The line has
// the engine's own style if any of them has, and otherwise that of the first.
func (m *Platform) join(s Series, parameter string) Series {
	line, own := Series{s.Untuned(parameter), s.Build, true}, m.looks[s]
	if m.looks[line] == nil || own.first {
		m.looks[line] = &look{named: own.named.Untuned(parameter), style: own.style}
	}
	if m.unfactored[s.Variant] {
		m.unfactored[line.Variant] = true
	}
	return line
}

func (m *Platform) relabel(s Series, label string) {
	if m.unfactored[s.Variant] {
		label += " (no factors)"
	}
	m.looks[s].label = label
}
