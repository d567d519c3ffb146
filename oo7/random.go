package oo7

// generator is the 48-bit linear congruential generator that Java documents for java.util.Random.
// Matching the original's results takes the very same draws.
type generator uint64

const (
	multiplier = 0x5DEECE66D
	increment  = 0xB
	stateMask  = 1<<48 - 1
)

func seeded(seed int64) generator { return (generator(seed) ^ multiplier) & stateMask }

// next draws 31 bits.
func (g *generator) next() uint32 {
	*g = (*g*multiplier + increment) & stateMask
	return uint32(*g >> 17)
}

// below draws from [0, n).
func (g *generator) below(n int) int {
	bound := uint32(n)
	if bound&(bound-1) == 0 {
		return int(uint64(bound) * uint64(g.next()) >> 31)
	}
	for {
		u := g.next()
		// A draw from the last, partial run of residues would favour the small ones.
		if r := u % bound; u-r+(bound-1) < 1<<31 {
			return int(r)
		}
	}
}
