package lee

import (
	"context"
	"math"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A mark is what an attempt knows of a cell. The high bits hold the cell's label, and the low bits the exponent of
// its cost. A cell with no label has the mark 0. Because the mark keeps the cost, an attempt reads a cell once,
// however often it visits the cell. So no engine's read set can outgrow the board.
type mark uint64

const (
	exponentBits = 5
	mostExponent = 30
)

func newMark(label, exponent uint64) mark { return mark(label<<exponentBits | exponent) }
func (m mark) label() uint64              { return uint64(m >> exponentBits) }
func (m mark) exponent() uint64           { return uint64(m & (1<<exponentBits - 1)) }

// A router lays routes for one thread. An attempt can be cut short at any access, so each attempt starts by
// clearing what the previous attempt left.
type router struct {
	*grid
	marks                      []mark
	labelled, wave, next, path []cell
	_                          [128]byte
}

func (g *grid) NewClient() workloads.Client {
	return &router{grid: g, marks: make([]mark, len(g.depths))}
}

// Do lays the route with the given index. Its result is a hash of the path.
func (r *router) Do(ctx context.Context, _ int, index int64, report *stm.Report) (workloads.Result, error) {
	start, goal := r.cellAt(r.routes[index].start), r.cellAt(r.routes[index].goal)
	if err := r.mem.Atomically(ctx, func(tx *stm.Tx) error {
		r.expand(tx, start, goal)
		r.walkBack(start, goal)
		for _, c := range r.path {
			*r.depths[c].Edit(tx)++
		}
		return nil
	}, stm.Locks(0, stm.LockStructure), stm.Observe(report)); err != nil {
		return workloads.Result{}, err
	}
	r.paths[index] = append([]cell{}, r.path...)
	result := workloads.Result{Failed: len(r.path) == 0}
	for _, c := range r.path {
		result.Value = 31*result.Value + int64(c)
	}
	return result, nil
}

// expand labels cells with the cost of reaching them, a wave at a time, until no cheaper way to the goal is left.
func (r *router) expand(tx *stm.Tx, start, goal cell) {
	marks := r.marks
	for _, c := range r.labelled {
		marks[c] = 0
	}
	marks[start], r.labelled, r.wave = newMark(1, 0), append(r.labelled[:0], start), append(r.wave[:0], start)
	for len(r.wave) > 0 {
		// Labels only fall, and a cell whose label falls joins the next wave. So the lowest label given in this pass is the
		// lowest label in the next wave.
		next, lowest := r.next[:0], uint64(math.MaxUint64)
		for _, from := range r.wave {
			here := marks[from].label()
			for _, c := range r.neighbours(from) {
				old := marks[c]
				exponent := old.exponent()
				if old == 0 {
					if r.blocked[c] && c != goal {
						continue
					}
					exponent, r.labelled = uint64(min(r.depths[c].Get(tx), mostExponent)), append(r.labelled, c)
				}
				// The start is a pad, but needs no test: its label is below every sum, so it is never relabelled.
				if sum := here + 1<<exponent; old == 0 || old.label() > sum {
					marks[c], next, lowest = newMark(sum, exponent), append(next, c), min(lowest, sum)
				}
			}
		}
		if r.wave, r.next = next, r.wave; marks[goal] != 0 && marks[goal].label() < lowest {
			return
		}
	}
}

// walkBack follows the lowest labels from the goal to the start. It leaves the path empty if the goal was not reached.
func (r *router) walkBack(start, goal cell) {
	if r.path = r.path[:0]; r.marks[goal] == 0 {
		return
	}
	for at := goal; at != start; {
		r.path = append(r.path, at)
		lowest := uint64(math.MaxUint64)
		for _, c := range r.neighbours(at) {
			if m := r.marks[c]; m != 0 && m.label() < lowest {
				at, lowest = c, m.label()
			}
		}
	}
	r.path = append(r.path, start)
}
