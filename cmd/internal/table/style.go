package table

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
)

// houseStyles gives each built-in engine the same colour and marker in every figure of every
// report. Those that are most often drawn together come first, where the colours all differ.
var houseStyles = []string{
	"coarse", "tinystm", "tl2", "multiversion", "rstm-eager-invisible", "rstm-eager-visible", "swisstm", "adaptive",
	"rstm-lazy-invisible", "rstm-lazy-visible", "medium", "norec", "2plsf", "none", "dctl", "astm", "anacrolix", "dstm2", "biased",
}

// HouseStyle returns the number of a built-in engine's style, or -1 for any other.
func HouseStyle(engine string) int { return slices.Index(houseStyles, engine) }

// FirstStyle gives out the style of an engine's first series. An engine that is not built in is the user's own, and stands out.
func FirstStyle(palette *plots.Palette, name, engine string) plots.Style {
	if HouseStyle(engine) < 0 {
		return palette.TakeProminent(name)
	}
	return palette.Take(name, HouseStyle(engine))
}

// styleSeries comes before the selection leaves any out, so that all figures from the same files agree.
func (t *Table) styleSeries() {
	type key struct {
		variant.Variant
		age int // how many later builds of the platform ran the variant too, even with more parameters at their defaults
	}
	looks := map[key][]*look{}
	for _, m := range t.Platforms {
		for _, builds := range Groups(m.Series, func(s Series) variant.Variant { return s.Changed() }) {
			slices.SortFunc(builds, func(a, b Series) int { return cmp.Compare(a.Build, b.Build) })
			for i, s := range builds {
				k := key{s.Variant, len(builds) - 1 - i}
				looks[k] = append(looks[k], m.looks[s])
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
		if others = append(others, family[1:]...); HouseStyle(family[0].Engine) >= 0 {
			house = append(house, family[0])
		} else {
			outside = append(outside, family[0])
		}
	}
	for _, k := range slices.Concat(house, outside) {
		style := FirstStyle(&palette, brief[k], k.Engine)
		for _, l := range looks[k] {
			l.style, l.first = style, true
		}
	}
	for _, k := range others {
		style := palette.Take(brief[k], -1)
		if HouseStyle(k.Engine) < 0 {
			style = style.Emboldened()
		}
		for _, l := range looks[k] {
			l.style = style
		}
	}
}
