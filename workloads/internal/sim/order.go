package sim

import "math/bits"

// An order is a tournament tree of the cores' clocks. Node i has the earlier of nodes 2i and 2i+1, and the second
// half of the nodes are the cores. Of two equal clocks, the core with the lower number wins.
type order []entrant

type entrant struct {
	clock picos
	core  int
}

func newOrder(cores int) order {
	o := make(order, 2<<bits.Len(uint(cores-1)))
	for i := range o {
		o[i].clock = never
	}
	return o
}

// update must be called after every change of a core's clock.
func (o order) update(c *core) {
	i := len(o)/2 + c.number
	for o[i] = (entrant{c.clock, c.number}); i > 1; i /= 2 {
		left, right := o[i&^1], o[i|1]
		if right.clock < left.clock {
			left = right
		}
		o[i/2] = left
	}
}

// earliest returns the core that is furthest behind, and the earliest clock of the others.
func (o order) earliest() (core int, second picos) {
	core, second = o[1].core, never
	for i := len(o)/2 + core; i > 1; i /= 2 {
		second = min(second, o[i^1].clock)
	}
	return core, second
}
