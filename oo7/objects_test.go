package oo7

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The compact representations each assume a bound on the sizes.
func TestEverySizeFitsTheRepresentation(t *testing.T) {
	for _, size := range Sizes() {
		d := size.Dimensions()
		composites := d.Composites + headroomFor(d.Composites)
		assert.LessOrEqual(t, d.PartsPerComposite, maxParts)
		assert.LessOrEqual(t, d.Levels, maxLevels)
		assert.NotZero(t, titleKey(appendTitle(nil, int32(composites))))
		assert.Less(t, composites*d.PartsPerComposite/dateSpan*10, math.MaxUint16, "slots in a date's set")
	}
	assert.Equal(t, Census{5000, 1_000_000, 6561, 3280, 19683}, Large.Dimensions().Census())
}

func TestTitleKeysSortAsTitlesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := appendTitle(nil, rapid.Int32Range(1, 9999).Draw(t, "a"))
		b := appendTitle(nil, rapid.Int32Range(1, 9999).Draw(t, "b"))
		require.Equal(t, bytes.Compare(a, b), cmp.Compare(titleKey(a), titleKey(b)))
	})
	assert.Zero(t, titleKey([]byte("Composite Pant #1")))
}

func TestFlipCaseAgainstReplaceAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.SliceOfN(rapid.OneOf(rapid.ByteRange(0, 127), rapid.ByteRange('H', 'J'), rapid.ByteRange('h', 'j')), 1, 70).Draw(t, "pattern")
		letter := rapid.SampledFrom([]byte("Ii")).Draw(t, "letter")
		body := newText(string(pattern), rapid.IntRange(0, 40_000).Draw(t, "size"))
		flipped := []byte{letter ^ caseBit}
		want := bytes.ReplaceAll(body.bytes(), []byte{letter}, flipped)
		require.Equal(t, bytes.Count(want, flipped), body.flipCase(letter))
		require.True(t, bytes.Equal(want, body.bytes()))
	})
}

func TestToggleChangesTheOpeningOnly(t *testing.T) {
	original := newText("I am here. ", 40)
	edited := original.Clone()
	assert.Equal(t, 1, edited.toggle())
	assert.Equal(t, "This is here. I am here. I am here. ", string(edited.bytes()))
	assert.Equal(t, strings.Repeat("I am here. ", 3), string(original.bytes()))
	assert.Equal(t, 1, edited.toggle())
	assert.Equal(t, original.bytes(), edited.bytes())
}

// A built graph's ring makes its walk a straight line, so this uses graphs that need backtracking.
func TestWalkAgainstRecursion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := graph{destinations: make([][outDegree]uint8, rapid.IntRange(1, maxParts).Draw(t, "parts"))}
		rng := seeded(rapid.Int64().Draw(t, "seed"))
		for i := range len(g.destinations) * outDegree {
			g.destinations[i/outDegree][i%outDegree] = uint8(rng.below(len(g.destinations)))
		}
		var want []uint8
		var visit func(uint8)
		visit = func(p uint8) {
			if bytes.IndexByte(want, p) < 0 {
				want = append(want, p)
				for _, to := range g.destinations[p] {
					visit(to)
				}
			}
		}
		visit(0)
		require.Equal(t, want, g.walk(new([maxParts]uint8)))
	})
}

func newText(pattern string, size int) (t text) {
	t.fill(pattern, size)
	return t
}
