package shell

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSplitUndoesJoin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a1 '\\\"$\n-é"))), 1, 5).Draw(t, "words")
		require.Equal(t, words, Split(Join(words...)))
	})
}
