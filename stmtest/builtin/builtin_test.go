// Package builtin holds the built-in engines to the kit's checks. It is a package of its own so that it runs beside the kit's tests.
package builtin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

// conform runs every check at a small scale, and names the expected failures.
func conform(t *testing.T, d stm.Definition, options ...stm.Option) (expected []string) {
	results, err := stmtest.Check(t.Context(), d, stmtest.Config{Scale: 0.05, Options: options})
	require.NoError(t, err)
	assert.NoError(t, stmtest.Strict(results...))
	for _, r := range results {
		if r.Expected {
			expected = append(expected, r.Name)
		}
	}
	return expected
}

func TestBuiltInEnginesConform(t *testing.T) {
	for _, d := range stm.Engines() {
		if d.Hidden {
			continue
		}
		t.Run(d.Name, func(t *testing.T) {
			t.Parallel()
			expected := conform(t, d)
			switch d.Name {
			case "none", "coarse", "biased", "medium":
				assert.Equal(t, []string{"rollback-error", "rollback-panic", "rollback-goexit", "cancel"}, expected)
			case "anacrolix":
				assert.Subset(t, expected, []string{"torn-attempt", "blocking-panic"})
			default:
				assert.Empty(t, expected)
			}
		})
	}
}

func TestEnginesThatWaitOrLagConform(t *testing.T) {
	for engine, option := range map[string]stm.Option{
		"rstm-eager-visible":  stm.WithManager("greedy"),
		"rstm-lazy-invisible": stm.WithValidation("commit"),
	} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			d, err := stm.Lookup(engine)
			require.NoError(t, err)
			conform(t, d, option)
		})
	}
}
