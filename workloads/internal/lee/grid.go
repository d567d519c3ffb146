package lee

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math/big"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A depth is the number of routes through a cell.
type depth uint32

// Class is the name that --explain gives to a Var of this type.
func (depth) Class() string { return "board cell" }

// A cell is an index into a grid's rows, which have a border around the board.
type cell = int32

// A grid is a board that is being routed.
type grid struct {
	*board
	mem    *stm.Memory
	stride cell
	// blocked has the pads and the border, so that no step needs a test of its coordinates.
	blocked []bool
	depths  []stm.Var[depth]
	// paths has each route's cells, from its goal to its start. A path is nil until its route has been tried, and empty
	// if the route failed. Each path is written once, by the thread that took the route.
	paths [][]cell
}

func (g *grid) cellAt(p point) cell  { return cell(p.y+1)*g.stride + cell(p.x+1) }
func (g *grid) pointOf(c cell) point { return point{int(c%g.stride) - 1, int(c/g.stride) - 1} }

// neighbours are in the order that decides ties.
func (g *grid) neighbours(c cell) [4]cell { return [4]cell{c - 1, c - g.stride, c + 1, c + g.stride} }

func build(ctx context.Context, mem *stm.Memory, b *board) (*grid, error) {
	cells := (b.width + 2) * (b.height + 2)
	g := &grid{
		board: b, mem: mem, stride: cell(b.width + 2),
		blocked: slices.Repeat([]bool{true}, cells), depths: make([]stm.Var[depth], cells), paths: make([][]cell, len(b.routes)),
	}
	for y := range b.height {
		clear(g.blocked[g.cellAt(point{0, y}):][:b.width])
	}
	for _, pad := range b.pads {
		g.blocked[g.cellAt(pad)] = true
	}
	_, err := g.read(ctx) // a Var's first use is slower, so it is made here, before the job
	return g, err
}

// read returns every depth. It takes small transactions, so nothing else may be running.
func (g *grid) read(ctx context.Context) ([]depth, error) {
	const chunk = 256
	depths := make([]depth, len(g.depths))
	for from := 0; from < len(depths); from += chunk {
		if err := g.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
			for c := from; c < min(from+chunk, len(depths)); c++ {
				depths[c] = g.depths[c].Get(tx)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return depths, nil
}

func (g *grid) Check(ctx context.Context) (workloads.Outcome, error) {
	laid, through := 0, make([]depth, len(g.depths))
	for i, path := range g.paths {
		if err := g.checkPath(g.routes[i], path); err != nil {
			return nil, fmt.Errorf("route %d, from %v to %v: %w", i+1, g.routes[i].start, g.routes[i].goal, err)
		}
		laid += min(len(path), 1)
		for _, c := range path {
			through[c]++
		}
	}
	depths, err := g.read(ctx)
	if err != nil {
		return nil, err
	}
	for c, d := range depths {
		if d != through[c] {
			return nil, fmt.Errorf("cell %v has a depth of %d, but %d paths go through it", g.pointOf(cell(c)), d, through[c])
		}
	}
	return workloads.Outcome{"routes": workloads.Number(laid), "cost": cost(depths), "depth": workloads.Number(int(slices.Max(depths)))}, nil
}

func (g *grid) checkPath(r route, path []cell) error {
	switch {
	case path == nil:
		return errors.New("no thread took it")
	case len(path) == 0:
		return nil
	case path[0] != g.cellAt(r.goal) || path[len(path)-1] != g.cellAt(r.start):
		return fmt.Errorf("its path goes from %v to %v", g.pointOf(path[len(path)-1]), g.pointOf(path[0]))
	}
	for i, c := range path[1:] {
		if near := g.neighbours(c); !slices.Contains(near[:], path[i]) {
			return fmt.Errorf("its path jumps from %v to %v", g.pointOf(c), g.pointOf(path[i]))
		}
		if g.blocked[c] && i != len(path)-2 {
			return fmt.Errorf("its path goes through a pad or off the board, at %v", g.pointOf(c))
		}
	}
	return nil
}

// cost is the sum of 2^depth - 1, exactly: 64 routes that share an end would overflow any fixed size.
func cost(depths []depth) json.Number {
	cells := map[depth]int64{}
	for _, d := range depths {
		if d > 0 {
			cells[d]++
		}
	}
	sum := new(big.Int)
	for d, count := range cells {
		n := big.NewInt(count)
		sum.Sub(sum, n).Add(sum, n.Lsh(n, uint(d)))
	}
	return json.Number(sum.String())
}

func (g *grid) State(ctx context.Context) (string, error) {
	depths, err := g.read(ctx)
	return fmt.Sprintf("depths=%08x", crc32.ChecksumIEEE(fmt.Append(nil, depths))), err
}
