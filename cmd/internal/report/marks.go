package report

import (
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// This file says how a figure or a LaTeX table shows what is doubtful or missing.

// flagOf is the one flag that a figure has room for.
func flagOf(c *table.Cell) plots.Flag {
	switch flag := PlotFlag(c.Skewed > 0, c.Disturbed > 0); {
	case flag != 0:
		return flag
	case c.Failed > 0:
		return plots.Failed
	case len(c.Starved) > 0:
		return plots.Starved
	case c.Unsettled > 0:
		return plots.Unsettled
	}
	return 0
}

// flagSuffix follows the cell's name in a figure that cannot mark its points.
func flagSuffix(c *table.Cell) string {
	if flag := flagOf(c); flag != 0 {
		return " (" + flag.String() + ")"
	}
	return ""
}

// PlotFlag chooses how to mark a point.
func PlotFlag(skewed, disturbed bool) plots.Flag {
	switch {
	case skewed:
		return plots.Skewed
	case disturbed:
		return plots.Disturbed
	}
	return 0
}

// Omissions returns the notes of a figure or a LaTeX table, which is read apart from its report and its
// warnings. They say if its sweep is unfinished, and name the cells that it lacks for an invalid trial.
func Omissions(unfinished bool, invalid []string) (notes []string) {
	if unfinished {
		notes = append(notes, "Unfinished sweep: trials are missing.")
	}
	if len(invalid) > 0 {
		notes = append(notes, "Left out for an invalid trial: "+table.Some(slices.Compact(slices.Sorted(slices.Values(invalid))))+".")
	}
	return notes
}

func omissions(cells []*table.Cell) []string {
	var invalid []string
	for _, c := range cells {
		if c.IsInvalid() {
			invalid = append(invalid, c.Listed())
		}
	}
	return Omissions(anyUnfinished(cells), invalid)
}

func anyUnfinished(cells []*table.Cell) bool {
	return slices.ContainsFunc(cells, func(c *table.Cell) bool { return c.Unfinished })
}
