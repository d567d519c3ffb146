// Package lee registers the benchmark lee: circuit routing by Lee's algorithm, one transaction for each route.
// Threads take the routes in the board's order.
//
// # Routing
//
// The shared data is a Var for each cell of the board. It holds the cell's depth, which is the number of routes
// through the cell. Entering a cell costs 2^depth, with the exponent capped at 30. The only pad that a route may
// enter is its own goal. Neighbours are tried in the order x-1, y-1, x+1, y+1.
//
//  1. The start gets the label 1, and is the first wave.
//  2. Each cell of a wave offers each neighbour the cell's label plus the neighbour's cost. A neighbour with no
//     label, or with a higher label, takes the offer and joins the next wave, even if it is in that wave already.
//  3. The waves end when the goal's label is below every label in the next wave, or when the next wave is empty.
//  4. The path goes from the goal to the start, always to the neighbour with the lowest label, and to the first of
//     equals. The depth of each cell on the path rises by one.
//
// If the goal gets no label, the route fails and changes nothing.
//
// # Outcome
//
// On one thread the outcome is the same on every engine.
//
//   - routes: the routes that were laid.
//   - depth: the greatest depth of any cell.
//   - cost: the sum of 2^depth - 1 over the cells.
package lee

import (
	"cmp"
	"context"
	"flag"
	"fmt"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "lee",
		Summary:    "Lee-TM: circuit routing, with huge read sets and thin write sets",
		Job:        true,
		Input:      "a circuit board",
		Draws:      true,
		Parameters: declare,
	})
}

func declare(flags *flag.FlagSet) workloads.Planner {
	size := flags.String("size", "", "with no input, that of the board to generate from the seed: tiny, small, default or large")
	return func(s workloads.Settings) (workloads.Plan, error) {
		b, err := chooseBoard(s, size)
		if err != nil {
			return workloads.Plan{}, err
		}
		return workloads.Plan{
			Operations: []workloads.Operation{{Name: "route", Summary: "find the cheapest path between two pads, and lay it", Share: 1}},
			Tasks:      int64(len(b.routes)),
			Accesses:   2 * b.width * b.height,
			Build:      func(ctx context.Context, mem *stm.Memory) (workloads.Instance, error) { return build(ctx, mem, b) },
		}, nil
	}
}

// chooseBoard parses the input, or generates a board if there is no input. It rewrites *size in its usual spelling.
func chooseBoard(s workloads.Settings, size *string) (*board, error) {
	switch {
	case s.Input == nil:
		known, err := oo7.ParseSize(cmp.Or(*size, string(oo7.Default)))
		if err != nil {
			return nil, err
		}
		*size = string(known)
		return shapes[known].generate(s.Seed), nil
	case *size != "":
		return nil, fmt.Errorf("a size %w to a board from a file", stm.ErrNotApplicable)
	}
	return parse(s.Input)
}
