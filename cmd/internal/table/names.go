package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file finds the series that a name in a flag stands for.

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
func (t *Table) unknown(name string) error {
	var all []string
	for _, m := range t.Platforms {
		all = append(all, m.names(m.Series)...)
	}
	const most = 40
	return fmt.Errorf("the results have no engine %.100q (choose from %s)", name, strings.Join(Top(slices.Compact(slices.Sorted(slices.Values(all))), most), ", "))
}

func (m *Platform) names(list []Series) (names []string) {
	for _, s := range list {
		names = append(names, m.looks[s].name)
	}
	return names
}

// find returns the one series that a name stands for on each platform that has it. Where
// it covers several, the options that it leaves out are taken to be the defaults.
func (t *Table) find(name string) (map[*Platform]Series, error) {
	found := map[*Platform]Series{}
	for _, m := range t.Platforms {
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
		return nil, t.unknown(name)
	}
	return found, nil
}

// CellsOf returns the cells of the one series that a name stands for on each platform.
func (t *Table) CellsOf(name string) ([]*Cell, error) {
	found, err := t.find(name)
	return slices.DeleteFunc(t.Cells(), func(c *Cell) bool { return c.Series != found[c.Platform] }), err
}
