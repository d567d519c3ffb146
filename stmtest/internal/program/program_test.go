package program

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parsed(t *testing.T, text string) *Program {
	p, err := Parse(text)
	require.NoError(t, err, text)
	return p
}

func TestEveryGeneratedProgramCanBeReadBackAndEnds(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), Features(0)
	for range 3000 {
		p := Mix{Sometimes: Every}.Generate(random)
		again := parsed(t, p.String())
		require.Equal(t, p.String(), again.String())
		require.Equal(t, p.Features, again.Features, p)
		seen |= p.Features
		// Setting what a sleeper awaits, as the waker does, gets it through.
		for _, tx := range slices.Concat(p.Goroutines...) {
			state := State(random.Uint64())
			for v, retries := tx.Awaits(state); retries; v, retries = tx.Awaits(state) {
				require.True(t, v >= 0 && state&(1<<v) == 0, "%v awaits Var %d", &tx, v)
				state |= 1 << v
			}
		}
	}
	assert.Equal(t, Every, seen)
}

func TestAMixKeepsToItsFeatures(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		p := Mix{Always: Choosing, Sometimes: Failing}.Generate(random)
		require.Equal(t, Choosing, p.Features&^Failing, p)
	}
}

func TestTheModelOfRetryAndChoice(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		text   string
		values []int64
		awaits int
	}{
		{"ax ay", []int64{0, 0}, 0},
		{"ax ay", []int64{5, 0}, 1},
		{"x=1 ax ay", []int64{0, 7}, none},
		{"kx ax", []int64{0}, 0},
		{"(ax or ay)", []int64{0, 1}, none},
		{"(wy ax or) ay", []int64{0, 0}, 0},
		{"(wy ax or) ay", []int64{1, 0}, none},
		{"(ax or fail) ay", []int64{0, 0}, none},
	} {
		v, retries := parsed(t, c.text).Goroutines[0][0].Awaits(StateOf(c.values))
		if assert.Equal(t, c.awaits != none, retries, c); retries {
			assert.Equal(t, c.awaits, v, c)
		}
	}
}

func TestNonsenseIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"rx retry":                           "would retry for ever",
		"x=0 ax":                             "would retry for ever",
		"(rx or ry":                          "no closing parenthesis",
		"(rx)":                               "two branches",
		"rx or ry":                           "not inside a choice",
		"(fail rx or ry)":                    "nothing can follow fail",
		"rx cancel2":                         "no goroutine 2",
		"cancel1":                            "reads and writes nothing",
		"outside wx":                         "outside takes one word",
		"outside rx ry":                      "outside takes one word",
		"private rx | private rx":            "only one goroutine",
		"private rx | ax":                    "private cannot go with",
		"timed rx":                           "timed needs a retry",
		"once ax":                            "must follow once",
		"once rx ay":                         "once cannot go with",
		"crowd=3 wx":                         "only reads",
		"crowd=0 rx":                         "from 1 to 1024",
		"repeat=99999999999999999 wx":        "needs a number",
		"repeat=2 crowd=2 rx":                "cannot go with each other",
		"ax|rx|rx|rx|rx|rx|rx|rx":            "at most 7 goroutines",
		strings.Repeat("(", 100_000):         "more than 128 words",
		"(" + strings.Repeat(" or", 100_000): "more than 128 branches",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want, "%.40s", text)
	}
}

func TestShrinkingKeepsOnlyWhatIsNeeded(t *testing.T) {
	p := parsed(t, "colliding starved rz wx; ry | wy cancel1 | rx (ry (wz hook retry or ry) or rx) wv7 fail; crowd=9 rx")
	abandonsAHook := func(p *Program) bool { return strings.Contains(p.String(), "hook retry") }
	assert.Equal(t, "rx (hook retry or)", Shrink(p, abandonsAHook).String())
	cancelsAWriter := func(p *Program) bool {
		return p.Features.Has(Cancelling) && p.Goroutines[0][0].writes()
	}
	assert.Equal(t, "wx | cancel1", Shrink(p, cancelsAWriter).String())
}
