package cli

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/internal/param"
)

func TestFlagUnits(t *testing.T) {
	for text, want := range map[string]time.Duration{"10": 10 * time.Second, ".5": 500 * time.Millisecond, "500MS": 500 * time.Millisecond, "1m30s": 90 * time.Second} {
		got, err := param.ParseDuration(text)
		require.NoError(t, err)
		require.Equal(t, want, got, text)
	}
	for text, want := range map[string]int64{"7": 7, "200MB": 200e6, "200 mb": 200e6, "1.5GiB": 3 << 29, "64m": 64 << 20} {
		got, err := param.ParseBytes(text)
		require.NoError(t, err)
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "MB", "-5MB", "0", "1.2.3GB", "99999999TB"} {
		_, err := param.ParseBytes(text)
		require.Error(t, err, text)
	}
}

func TestEveryFlagReadsNumbersAsDecimal(t *testing.T) {
	seeds := 0
	for _, c := range commands() {
		flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
		c.setup(flags)
		flags.VisitAll(func(f *pflag.Flag) {
			name, kind := c.name+" --"+f.Name, f.Value.Type()
			assert.NotRegexp(t, `^(u?int|float|count)`, kind, "%s: pflag's own numbers have Go's syntax", name)
			if slices.Contains([]string{"N", "PERCENT", "FACTOR", "TIME", "SIZE"}, kind) {
				assert.Error(t, f.Value.Set("0x10"), name)
				assert.Error(t, f.Value.Set("0x1p0"), name)
			}
			if f.Name == "seed" {
				seeds++
				for text, want := range map[string]string{"010": "10", "-1_000": "-1000", "0": "0"} {
					require.NoError(t, f.Value.Set(text), name)
					if c.name == "run" { // whose flags keep their text, as a sweep's do
						assert.Equal(t, want, fmt.Sprint(recordOfRun(t, "--benchmark hash --ops 1 --seed "+text).Config.Seed))
					} else if c.name != "sweep" {
						assert.Equal(t, want, f.Value.String(), name)
					}
				}
			}
		})
	}
	assert.GreaterOrEqual(t, seeds, 5)
}
