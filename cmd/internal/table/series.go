package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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

func SeriesOf(c *Cell) Series { return c.Series }

// A look is how a series appears in every table and figure.
type look struct {
	// name is what the report's flags call it, and label what the reader sees.
	name, Label string
	Style       int
	rank        int
	// named is the part of the variant that the name has.
	named  variant.Variant
	tuning map[string]string
}

func (c *Cell) Style() int { return c.Platform.Looks[c.Series].Style }

func (m *Platform) CompareSeries(a, b Series) int {
	return cmp.Compare(m.Looks[a].rank, m.Looks[b].rank)
}

// nameSeries puts the baselines first. A name has the parameters that tell an engine's
// variants apart or are not its defaults, and the build if several ran the variant.
func (m *Platform) nameSeries() {
	m.Looks = map[Series]*look{}
	for _, w := range m.Works {
		for _, c := range w.Cells {
			m.Looks[c.Series] = cmp.Or(m.Looks[c.Series], &look{})
		}
	}
	named := func(s Series) []string { return s.Fields()[:1+len(variant.Options)] }
	kind := func(s Series) uint { // the rest come last
		return uint(slices.Index([]record.EngineKind{record.KindSequential, record.KindLock}, m.kinds[s.Engine]))
	}
	m.Series = slices.SortedFunc(maps.Keys(m.Looks), func(a, b Series) int {
		return cmp.Or(cmp.Compare(kind(a), kind(b)), slices.Compare(named(a), named(b)), compareParams(a.Own(), b.Own()), slices.Compare(a.Fields(), b.Fields()), cmp.Compare(a.Build, b.Build))
	})
	for _, family := range Runs(m.Series, func(s Series) string { return s.Engine }) {
		varies, first := map[string]bool{}, family[0].Changed().Params()
		for _, s := range family {
			changed := s.Changed().Params()
			for _, name := range slices.Concat(SortedKeys(changed), SortedKeys(first)) {
				varies[name] = varies[name] || changed[name] != first[name]
			}
		}
		for _, s := range family {
			l := m.Looks[s]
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
	for _, builds := range Groups(some, func(s Series) variant.Variant { return m.Looks[s].named }) {
		for _, s := range builds {
			l := m.Looks[s]
			if l.name = l.named.String(); len(builds) > 1 {
				l.name += fmt.Sprint("@", s.Build)
			}
			m.relabel(s, l.name)
		}
	}
}

// joinLines makes one line of the series that differ only in the parameter that runs across the page.
func (r *Table) joinLines() {
	for _, m := range r.Platforms {
		var lines []Series
		for _, c := range CellsIn(m.Works) {
			if !r.X.OfEngine() || r.X.Of(c) == "" {
				continue
			}
			own := m.Looks[c.Series]
			if c.Line = (Series{c.Series.Untuned(string(r.X)), c.Series.Build, true}); m.Looks[c.Line] == nil {
				m.Looks[c.Line], lines = &look{named: own.named.Untuned(string(r.X)), Style: own.Style}, append(lines, c.Line)
			}
			if own.Style == Style(c.Series.Engine) {
				m.Looks[c.Line].Style = own.Style
			}
		}
		m.nameApart(lines)
	}
}

func (m *Platform) relabel(s Series, label string) {
	if m.Unfactored[s.Engine] && m.Key.Model != uniformModel {
		label += " (no factors)"
	}
	m.Looks[s].Label = label
}

// houseStyles gives each built-in engine the same colour and marker in every figure of every
// report. Those that are most often drawn together come first, where the colours all differ.
var houseStyles = []string{
	"coarse", "tinystm", "tl2", "multiversion", "rstm-eager-invisible", "rstm-eager-visible", "swisstm", "adaptive",
	"rstm-lazy-invisible", "rstm-lazy-visible", "medium", "norec", "2plsf", "none", "dctl", "astm", "anacrolix",
}

// Style returns a built-in engine's style, or -1 for any other.
func Style(engine string) int { return slices.Index(houseStyles, engine) }

// styleSeries comes before the view leaves any out, so that all figures from the same files agree.
func (r *Table) styleSeries() {
	type key struct {
		variant.Variant
		age int // how many later builds of the platform ran the variant too
	}
	looks := map[key][]*look{}
	for _, m := range r.Platforms {
		for _, builds := range Runs(m.Series, func(s Series) variant.Variant { return s.Variant }) {
			for i, s := range builds {
				k := key{s.Variant, len(builds) - 1 - i}
				looks[k] = append(looks[k], m.Looks[s])
			}
		}
	}
	// An engine's own style goes to its newest build with the fewest options changed.
	brief := map[key]string{}
	for k := range looks {
		brief[k] = k.Brief().String()
	}
	keys := slices.SortedFunc(maps.Keys(looks), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.age, b.age), cmp.Compare(len(a.Brief().Params()), len(b.Brief().Params())), slices.Compare(a.Fields(), b.Fields()))
	})
	var (
		palette                plots.Palette
		house, outside, others []key
	)
	for _, family := range Groups(keys, func(k key) string { return k.Engine }) {
		if others = append(others, family[1:]...); Style(family[0].Engine) >= 0 {
			house = append(house, family[0])
		} else {
			outside = append(outside, family[0])
		}
	}
	for _, k := range slices.Concat(house, outside, others) {
		style := palette.Take(brief[k], Style(k.Engine))
		for _, l := range looks[k] {
			l.Style = style
		}
	}
}

// matching returns the series that a name covers, which may end in a build, and those of them that it means.
func (m *Platform) matching(name string) (covered, meant []Series) {
	name, build, _ := strings.Cut(name, "@")
	for _, s := range m.Series {
		if covers, means := s.Fits(name); covers && (build == "" || build == strconv.Itoa(s.Build)) {
			if covered = append(covered, s); means {
				meant = append(meant, s)
			}
		}
	}
	return covered, meant
}

func (m *Platform) covered(name string) []Series {
	covered, _ := m.matching(name)
	return covered
}

// unknown is the error for a name that covers no series.
func (r *Table) unknown(name string) error {
	var all []string
	for _, m := range r.Platforms {
		all = append(all, m.names(m.Series)...)
	}
	const most = 40
	return fmt.Errorf("the results have no engine %.100q (choose from %s)", name, strings.Join(Top(slices.Compact(slices.Sorted(slices.Values(all))), most), ", "))
}

func (m *Platform) names(list []Series) (names []string) {
	for _, s := range list {
		names = append(names, m.Looks[s].name)
	}
	return names
}

// find returns the one series that a name stands for on each platform that has it. Where
// it covers several, the options that it leaves out are taken to be the defaults.
func (r *Table) find(name string) (map[*Platform]Series, error) {
	found := map[*Platform]Series{}
	for _, m := range r.Platforms {
		covered, meant := m.matching(name)
		if len(covered) == 1 {
			meant = covered
		}
		if len(meant) == 1 {
			found[m] = meant[0]
		} else if len(covered) > 0 {
			return nil, fmt.Errorf("%s could be any of %s", name, Some(m.names(covered)))
		}
	}
	if len(found) == 0 {
		return nil, r.unknown(name)
	}
	return found, nil
}

// CellsOf returns the cells of the series that [Table.find] finds.
func (r *Table) CellsOf(name string) ([]*Cell, error) {
	found, err := r.find(name)
	return slices.DeleteFunc(r.Cells(), func(c *Cell) bool { return c.Series != found[c.Platform] }), err
}

// uniformModel has no factors for any engine.
const uniformModel = "uniform"
