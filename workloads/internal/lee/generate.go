package lee

import (
	"math/rand/v2"

	"github.com/stmbench7-go/stmbench7/oo7"
)

// A shape is the side and the number of routes of a generated board.
type shape struct{ side, routes int }

var shapes = map[oo7.Size]shape{oo7.Tiny: {32, 40}, oo7.Small: {75, 200}, oo7.Default: {300, 600}, oo7.Large: {600, 1500}}

// generate puts pads on even coordinates only, so that the odd rows and columns stay open and every
// route can be laid. Most routes are short and a few are long, as on a real board.
func (s shape) generate(seed int64) *board {
	random := rand.New(rand.NewPCG(uint64(seed), uint64(s.side)))
	b, places := &board{width: s.side, height: s.side}, (s.side+1)/2
	near := func(at, reach int) int {
		low, high := max(at-reach, 0), min(at+reach, places-1)
		return low + random.IntN(high-low+1)
	}
	for len(b.routes) < s.routes {
		x, y, reach := random.IntN(places), random.IntN(places), 1+places>>(1+random.IntN(5))
		if r := (route{point{2 * x, 2 * y}, point{2 * near(x, reach), 2 * near(y, reach)}}); r.start != r.goal {
			b.routes, b.pads = append(b.routes, r), append(b.pads, r.start, r.goal)
		}
	}
	return b
}
