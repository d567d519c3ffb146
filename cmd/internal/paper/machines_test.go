package paper

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// aheadBy is a world in which finding 6 has its orders by one factor, and by another on chiplets.
func aheadBy(factor, onChiplets float64) world {
	return func(c record.Config) float64 {
		lead := factor
		if strings.HasPrefix(c.Model, "chiplets") {
			lead = onChiplets
		}
		return 1000 * when(lazy(c) == (c.STMParams["cm"] == "polka"), lead)
	}
}

func TestASimulatedVerdictNeedsEveryMachineAndAMargin(t *testing.T) {
	s := New(Options{Only: []int{6}, Quick: true, SimulatedCores: 8}, twoCores)
	for _, c := range []struct {
		world
		want string
	}{
		{aheadBy(2, 2), "reproduced"},
		{aheadBy(0.5, 0.5), "not reproduced"},
		{aheadBy(2, 0.5), "undecided (the machines disagree)"},
		{aheadBy(0.5, 2), "undecided (the machines disagree)"},
		{aheadBy(2, 1.2), "undecided (for it, but within the model's error)"},
		{aheadBy(0.8, 0.5), "undecided (against it, but within the model's error)"},
		{aheadBy(2, 1), "undecided (the interval allows both)"},
	} {
		assert.Equal(t, c.want, judged(s, c.measure(t, s, 1.02, 1)).summary())
	}

	m := aheadBy(2, 2).measure(t, s, 1.02, 1)
	m.Trials = s.byMachine(m.Trials)[s.model]
	assert.Equal(t, "undecided (a measurement is missing)", judged(s, m).summary(), "one machine is not enough")

	measured := New(Options{Only: []int{6}, Quick: true}, eightCores)
	assert.Equal(t, reproduced, judged(measured, aheadBy(1.2, 1.2).measure(t, measured, 1.02, 1)).verdict, "a measurement has no model")
}

func TestTheOtherMachinesRunOnlyWhatTheClaimsNeed(t *testing.T) {
	threads := func(model string) map[string][]int {
		byModel := map[string][]int{}
		for _, c := range New(Options{Only: []int{3}, Quick: true, SimulatedCores: 8, Model: model}, twoCores).cells() {
			byModel[c.Model] = distinct(append(byModel[c.Model], c.Threads)...)
		}
		return byModel
	}
	const pairs = ":group-cores=2:groups=4"
	assert.Equal(t, map[string][]int{
		"two-sockets" + pairs + ":threads-per-core=1": {1, 8}, "chiplets" + pairs + ":threads-per-core=1": {8}, "one-die" + pairs: {8},
	}, threads(""))
	own := threads("chiplets")
	require.Len(t, own, 4, "a model of the user's does not replace a named machine")
	assert.True(t, slices.Equal(own["chiplets"], []int{1, 8}))
}
