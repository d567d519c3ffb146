package param

import (
	"flag"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func declared() *flag.FlagSet {
	flags := new(flag.FlagSet)
	flags.Int("int", 1, "")
	flags.Int64("int64", 1, "a usage may rename its kind to `N`")
	flags.Uint("uint", 1, "")
	flags.Uint64("uint64", 1, "")
	flags.Float64("float", 1, "")
	return flags
}

func TestNumbersAreDecimal(t *testing.T) {
	for text, want := range map[string]int{"10": 10, "010": 10, "0089": 89, "0": 0, "000": 0, "1_000": 1000, "0_10": 10} {
		whole, err := ParseInteger[int](text)
		require.NoError(t, err, text)
		assert.Equal(t, want, whole, text)
		fraction, err := ParseFloat(text)
		require.NoError(t, err, text)
		assert.EqualValues(t, want, fraction, text)

		flags := declared()
		flags.VisitAll(func(f *flag.Flag) {
			require.NoError(t, set(flags, f.Name, text))
			assert.Equal(t, strconv.Itoa(want), f.Value.String(), "%s=%s", f.Name, text)
		})
	}
	for _, text := range []string{"0x10", "0X10", "0o10", "0b10", "0x1p4", "-0x10", "_1", "1_", "1__0", "1,000", ".", "", "1e999"} {
		_, err := ParseInteger[int](text)
		assert.Error(t, err, text)
		_, err = ParseFloat(text)
		assert.Error(t, err, text)

		flags := declared()
		flags.VisitAll(func(f *flag.Flag) {
			assert.ErrorContains(t, set(flags, f.Name, text), " in decimal, such as ", "%s=%s", f.Name, text)
		})
	}
}

// A record keeps what a parameter shows, and a sweep sets it from that again.
func TestAParameterTakesWhatItShows(t *testing.T) {
	for name, texts := range map[string][]string{"int": {"-10"}, "uint64": {"18446744073709551615"}, "float": {"0.99", "-0.5", "1e-07", "1e+06", "+Inf"}} {
		for _, text := range texts {
			flags := declared()
			require.NoError(t, set(flags, name, text))
			assert.Equal(t, text, flags.Lookup(name).Value.String())
		}
	}
}

func TestTextThatLooksLikeANumberIsLeftAlone(t *testing.T) {
	var flags flag.FlagSet
	name := flags.String("name", "", "")
	for _, text := range []string{"007", "0x10", "1_000"} {
		require.NoError(t, set(&flags, "name", text))
		assert.Equal(t, text, *name)
	}
}
