package stamp

import "gonum.org/v1/gonum/mathext/prng"

// A Random draws the numbers that STAMP's generator draws, which is the 32-bit Mersenne Twister.
type Random struct{ twister prng.MT19937 }

// NewRandom returns a generator with the given seed. Where STAMP names no seed, it uses 0.
func NewRandom(seed uint32) *Random {
	r := new(Random)
	r.twister.Seed(uint64(seed))
	return r
}

// Uint32 returns the next number.
func (r *Random) Uint32() uint32 { return r.twister.Uint32() }

// Below returns the next number modulo n, which must be positive and fit in 32 bits.
// The remainder is slightly biased, but it is how STAMP draws from a range.
func (r *Random) Below(n int) int { return int(r.twister.Uint32() % uint32(n)) }

// Shuffle mixes items as STAMP does: it swaps two random items, once for each item.
func Shuffle[T any](r *Random, items []T) {
	for range items {
		i, j := r.Below(len(items)), r.Below(len(items))
		items[i], items[j] = items[j], items[i]
	}
}
