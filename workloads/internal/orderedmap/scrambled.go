package orderedmap

import (
	"math"
	"math/rand/v2"
)

// YCSB's "zipfian" requests do not follow Zipf's law over the records. YCSB draws a rank out of ten billion,
// however many records there are, and hashes the rank to a record. So the most popular record gets about 3.8% of
// the requests at any size, and about half of the requests are spread evenly. Exact Zipf over 100,000 records gives
// the most popular record 7.8%.
const (
	ycsbRanks    = 1e10 + 1
	ycsbExponent = 0.99
	// ycsbZeta is the sum of all the ranks' weights.
	ycsbZeta = 26.46902820178302
)

var (
	// firstTwoWeights is the sum of the first two ranks' weights.
	firstTwoWeights = 1 + math.Pow(2, -ycsbExponent)
	// tailSlope makes the approximate curve for the later ranks begin where the second rank ends.
	tailSlope = (1 - math.Pow(2/ycsbRanks, 1-ycsbExponent)) / (1 - firstTwoWeights/ycsbZeta)
)

// ycsbRank turns a uniform number from 0 up to 1 into a rank, which counts from 0. It is
// exact for the first two ranks, and for the others it is the approximation that YCSB uses.
func ycsbRank(uniform float64) uint64 {
	switch weight := uniform * ycsbZeta; {
	case weight < 1:
		return 0
	case weight < firstTwoWeights:
		return 1
	}
	return uint64(ycsbRanks * math.Exp(math.Log(1-tailSlope*(1-uniform))/(1-ycsbExponent)))
}

// ycsbHash is the absolute value of a rank's FNV-1a hash, taken as a signed number. Package hash/fnv would need a
// buffer and an interface.
func ycsbHash(rank uint64) uint64 {
	hash := uint64(0xcbf29ce484222325)
	for range 8 {
		hash, rank = foldWord(hash, rank&0xff), rank>>8
	}
	return min(hash, -hash)
}

// drawScrambled draws a record from 0 to n-1. YCSB hashes to a number from 0 to n, and draws again if it gets n.
// Doing the same here makes the same records popular.
func drawScrambled(random *rand.Rand, n int) int {
	for {
		if number := int(ycsbHash(ycsbRank(random.Float64())) % uint64(n+1)); number < n {
			return number
		}
	}
}
