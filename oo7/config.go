package oo7

import (
	"cmp"
	"fmt"
	"strings"
)

// Config says which structure to build.
type Config struct {
	Size  Size  // empty means Default
	Rules Rules // empty means Steady
	Seed  int64 // 3 gives the original's structure
}

// resolved fills in the defaults and checks the names.
func (c Config) resolved() (Config, error) {
	var err error
	if c.Size, err = ParseSize(string(cmp.Or(c.Size, Default))); err != nil {
		return c, err
	}
	c.Rules, err = ParseRules(string(cmp.Or(c.Rules, Steady)))
	return c, err
}

// Size names a set of [Dimensions].
type Size string

// The sizes. Default is the original's.
const (
	Tiny    Size = "tiny"
	Small   Size = "small"
	Default Size = "default"
	Large   Size = "large"
)

// Sizes returns every size, smallest first.
func Sizes() []Size { return []Size{Tiny, Small, Default, Large} }

// ParseSize returns the size with the given name, in any letter case.
func ParseSize(name string) (Size, error) { return parseName("size", name, Sizes()) }

// Dimensions are the numbers that a structure is built from.
type Dimensions struct {
	PartsPerComposite int // atomic parts in each composite part
	Composites        int // composite parts at the start
	Levels            int // height of the assembly tree, base assemblies included
	DocumentBytes     int // upper bound on a new document's text
	ManualBytes       int // upper bound on the manual's text
}

// Dimensions returns the size's dimensions, which are all zero for an unknown size.
func (s Size) Dimensions() Dimensions {
	switch s {
	case Tiny:
		return Dimensions{10, 40, 5, 500, 10_000}
	case Small:
		return Dimensions{20, 50, 7, 20_000, 1_000_000}
	case Default:
		return Dimensions{200, 500, 7, 20_000, 1_000_000}
	case Large:
		return Dimensions{200, 5_000, 9, 20_000, 1_000_000}
	}
	return Dimensions{}
}

// Census returns the counts of a newly built structure.
func (d Dimensions) Census() Census {
	bases, complexes := 1, 0
	for range d.Levels - 1 {
		complexes += bases
		bases *= initialChildren
	}
	return Census{
		Composites: d.Composites,
		Atomics:    d.Composites * d.PartsPerComposite,
		Bases:      bases,
		Complexes:  complexes,
		Links:      bases * initialLinks,
	}
}

// Rules says how the structure modifications behave.
type Rules string

const (
	// Steady rules keep the structure near its initial size, however long the run.
	Steady Rules = "steady"
	// Classic rules are the original's. Under them the structure loses nearly all its links.
	Classic Rules = "classic"
)

// ParseRules returns the rules with the given name, in any letter case.
func ParseRules(name string) (Rules, error) {
	return parseName("structure rules", name, []Rules{Steady, Classic})
}

func parseName[T ~string](what, name string, choices []T) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(name, string(choice)) {
			return choice, nil
		}
		names[i] = string(choice)
	}
	return "", unknownName(what, name, names)
}

func unknownName(what, name string, choices []string) error {
	return fmt.Errorf("unknown %s %.40q (choose from %s)", what, name, strings.Join(choices, ", "))
}
