package genome

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

type params = map[string]string

func outcomeOf(t *testing.T, engine string, given params) workloads.Outcome {
	rec, err := workloads.Run(t.Context(), workloads.Config{Benchmark: "genome", STM: engine, Params: given})
	require.NoError(t, err)
	require.Equal(t, record.StatusOK, rec.Status, rec.Cause)
	return rec.Outcome
}

// The figures in these tests are those of STAMP's sequential genome.
func TestEveryEngineGivesTheOriginalsResults(t *testing.T) {
	for _, d := range stm.Engines() {
		assert.Equal(t, workloads.Outcome{"segments": "16384", "unique": "241", "chains": "1", "length": "256", "is_gene": "1"},
			outcomeOf(t, d.Name, params{"g": "256", "s": "16", "n": "16384"}), d.Name)
	}
	assert.Equal(t, workloads.Outcome{"segments": "32768", "unique": "481", "chains": "1", "length": "512", "is_gene": "1"},
		outcomeOf(t, "tinystm", params{"g": "512", "s": "32", "n": "32768"}))
}

func TestShortSegmentsGoAstrayAsInTheOriginal(t *testing.T) {
	for _, c := range []struct {
		given params
		want  workloads.Outcome
	}{
		{params{"g": "1000", "s": "8", "n": "100"}, workloads.Outcome{"segments": "194", "length": "739", "is_gene": "0"}},
		{params{"g": "300", "s": "4", "n": "50"}, workloads.Outcome{"segments": "120", "length": "137", "is_gene": "0"}},
		{params{"g": "50", "s": "2", "n": "5"}, workloads.Outcome{"segments": "49", "length": "16", "is_gene": "0"}},
		{params{"g": "2", "s": "2", "n": "1"}, workloads.Outcome{"segments": "1", "length": "2", "is_gene": "1"}},
	} {
		assert.Subset(t, outcomeOf(t, "none", c.given), c.want)
	}
}

func TestParametersHaveLimits(t *testing.T) {
	for want, given := range map[string]params{
		"g must be from 2 to 262144":     {"g": "262145"},
		"s must be from 2 to 256, not 1": {"s": "1"},
		"s must be from 2 to 10, not 16": {"g": "10"},
		"n must be from 1 to 268435456":  {"n": "0"},
		"g times s must be":              {"g": "262144", "s": "65"},
	} {
		_, err := workloads.Resolve(workloads.Config{Benchmark: "genome", Params: given})
		assert.ErrorContains(t, err, want)
	}
}
