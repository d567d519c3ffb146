package kmeans

import (
	"math"
	"math/rand/v2"
	"slices"
)

// The arithmetic here has STAMP's precision and order, so that one thread finds the same centres to the
// last bit. Each product is converted before it is added, which keeps the compiler from fusing the two steps.

// points has the coordinates of one point after another.
type points struct {
	values     []float32
	dimensions int
}

func (p points) count() int         { return len(p.values) / p.dimensions }
func (p points) at(i int) []float32 { return p.values[i*p.dimensions:][:p.dimensions] }
func (p points) clone() points      { return points{slices.Clone(p.values), p.dimensions} }

// generate scatters n points closely around random centres in the unit cube, with the distribution of STAMP's random inputs.
func generate(seed int64, n, dimensions, centres int) points {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	middles := make([]float64, centres*dimensions)
	for i := range middles {
		middles[i] = random.Float64()
	}
	deviation := 1 / float64(centres*centres*centres)
	p := points{make([]float32, 0, n*dimensions), dimensions}
	for range n {
		for _, middle := range middles[random.IntN(centres)*dimensions:][:dimensions] {
			p.values = append(p.values, float32(middle+float64(deviation*random.NormFloat64())))
		}
	}
	return p
}

// standardize replaces each value by its z-score in its dimension. A dimension that does not vary becomes 0.
func (p points) standardize() {
	n := float32(p.count())
	means, squares := make([]float32, p.dimensions), make([]float32, p.dimensions)
	for point := range slices.Chunk(p.values, p.dimensions) {
		for d, value := range point {
			means[d] += value
		}
	}
	for d := range means {
		means[d] /= n
	}
	for point := range slices.Chunk(p.values, p.dimensions) {
		for d := range point {
			point[d] -= means[d]
			squares[d] = float32(float64(squares[d]) + float64(float64(point[d])*float64(point[d])))
		}
	}
	for point := range slices.Chunk(p.values, p.dimensions) {
		for d := range point {
			if deviation := float32(math.Sqrt(float64(squares[d] / n))); deviation > 0 {
				point[d] /= deviation
			} else {
				point[d] = 0
			}
		}
	}
}

func squaredDistance(a, b []float32) (sum float32) {
	b = b[:len(a)]
	for d := range a {
		difference := a[d] - b[d]
		sum += float32(difference * difference)
	}
	return sum
}

// nearest returns the index of the point in p that is nearest to the given point. A later point must be clearly
// nearer to win, and a point that is NaN never wins.
func (p points) nearest(to []float32) (index int) {
	least := float32(math.MaxFloat32)
	for i, n := 0, p.count(); i < n && least > 0; i++ {
		if distance := squaredDistance(to, p.at(i)); distance/least < 0.99999 {
			index, least = i, distance
		}
	}
	return index
}
