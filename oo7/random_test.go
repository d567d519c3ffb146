package oo7

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestGeneratorGivesJavasDraws(t *testing.T) {
	for _, known := range []struct {
		seed  int64
		bound int
		draws []int
	}{
		{42, 10, []int{0, 3, 8, 4, 0, 5, 5, 8, 9, 3}},
		{0, 100, []int{60, 48, 29, 47, 15, 53, 91, 61, 19, 54}},
	} {
		rng := seeded(known.seed)
		for _, want := range known.draws {
			assert.Equal(t, want, rng.below(known.bound))
		}
	}
}

// The definition in unbounded integers catches an overflow, on 32-bit machines too. Bounds just
// above 2^30 reject half of their draws.
func TestGeneratorFollowsItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Int64().Draw(t, "seed")
		modulus := big.NewInt(1 << 48)
		state := big.NewInt(seed ^ 0x5DEECE66D)
		draw := func() int64 {
			state.Mul(state, big.NewInt(0x5DEECE66D)).Add(state, big.NewInt(0xB)).Mod(state, modulus)
			return state.Int64() >> 17
		}
		rng := seeded(seed)
		for range 20 {
			n := rapid.SampledFrom([]int64{1, 2, 3, 64, 1000, 1_050_000, 1 << 30, 1<<30 + 1, 1<<31 - 1}).Draw(t, "n")
			u := draw()
			want := n * u >> 31
			if n&(n-1) != 0 {
				for u-u%n+n-1 >= 1<<31 {
					u = draw()
				}
				want = u % n
			}
			require.EqualValues(t, want, rng.below(int(n)))
		}
	})
}
