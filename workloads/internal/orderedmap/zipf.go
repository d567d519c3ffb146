package orderedmap

import (
	"math"
	"math/rand/v2"
)

// A distribution draws from 0 to n-1, so that the k-th likeliest has the weight 1/k^exponent.
//
// The standard library's Zipf needs an exponent above 1, but papers use exponents below 1. The method here is
// rejection-inversion (Hörmann and Derflinger, 1996), which is exact for any exponent and needs no table. Each rank
// has a strip of the area under the weight's curve. Draw an area, and find the rank whose strip holds it. Keep that
// rank if the distance from the area to the strip's end is at most the rank's weight.
type distribution struct {
	n        int
	exponent float64
	// low and high bound the areas. The first strip is cut to be just its rank's weight.
	low, high float64
}

func newDistribution(n int, exponent float64) distribution {
	d := distribution{n: n, exponent: exponent}
	d.low, d.high = d.area(1.5)-1, d.area(float64(n)+0.5)
	return d
}

// area is the integral of the weight from 1 to x.
func (d distribution) area(x float64) float64 {
	if q := 1 - d.exponent; q != 0 {
		return math.Expm1(q*math.Log(x)) / q
	}
	return math.Log(x)
}

// reach is the inverse of area.
func (d distribution) reach(area float64) float64 {
	if q := 1 - d.exponent; q != 0 {
		return math.Exp(math.Log1p(max(q*area, -1)) / q)
	}
	return math.Exp(area)
}

// scatter is a prime above any n, so multiplying by it permutes the ranks. That keeps the popular keys from being neighbours.
const scatter = 2654435761

func (d distribution) draw(random *rand.Rand) int {
	if d.exponent == 0 {
		return random.IntN(d.n)
	}
	return int(uint64(d.rank(random)) * scatter % uint64(d.n))
}

// rank is from 1 to n.
func (d distribution) rank(random *rand.Rand) int {
	for {
		area := d.low + random.Float64()*(d.high-d.low)
		x := d.reach(area)
		k := min(max(math.Round(x), 1), float64(d.n))
		// The curve falls, so the upper half of a strip is always kept.
		if x >= k || area >= d.area(k+0.5)-math.Pow(k, -d.exponent) {
			return int(k)
		}
	}
}
