package workloads

import (
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
)

func TestResolveFillsInDefaults(t *testing.T) {
	c, err := Config{STM: "TL2"}.Resolve()
	require.NoError(t, err)
	require.Equal(t, Config{
		STM: "tl2", CM: "backoff", Wait: "yield", Threads: 1, Benchmark: OO7, Workload: Read, ReadPercent: new(90),
		Size: oo7.Default, Structure: oo7.Steady, Duration: DefaultDuration,
	}, c)

	c, err = Config{Benchmark: "Hash", Ops: 5, ReadPercent: new(10)}.Resolve()
	require.NoError(t, err)
	require.Equal(t, DefaultEngine, c.STM)
	require.Equal(t, DefaultKeys, c.Keys)
	require.Equal(t, Write, c.Workload)
	require.Zero(t, c.Duration, "fixed work has no deadline unless one is given")

	c, err = Config{Only: []string{"op1", "t2A", "OP1"}}.Resolve()
	require.NoError(t, err)
	require.Equal(t, []string{"T2a", "OP1"}, c.Only)
}

func TestResolvedConfigSurvivesJSONAndResolvingAgain(t *testing.T) {
	for _, c := range []Config{
		{},
		{Benchmark: RBTree, Keys: 9, ReadPercent: new(0), STM: "coarse"},
		{
			STM: "rstm-lazy-invisible", CM: "Greedy", Wait: "PARK", Validation: "commit", Threads: 3, Workload: "RW",
			Size: "Tiny", Structure: "Classic", NoTraversals: true, NoSMs: true, Only: []string{"op1", "op2"}, Exclude: []string{"op2"},
			Seed: math.MinInt64, Duration: 1234567, Ops: 7, Warmup: time.Second, Converge: &Converge{Window: 4},
			MemLimit: 1 << 30, SeqReplay: true, Histograms: true,
		},
	} {
		resolved, err := c.Resolve()
		require.NoError(t, err)
		text, err := json.Marshal(resolved)
		require.NoError(t, err)
		var read Config
		require.NoError(t, json.Unmarshal(text, &read))
		require.Equal(t, resolved, read)
		again, err := read.Resolve()
		require.NoError(t, err)
		require.Equal(t, resolved, again)
	}
}

func TestBadConfigsAreRefusedBeforeAnyWork(t *testing.T) {
	refused := func(configs map[string]Config, notApplicable bool) {
		for want, c := range configs {
			c.OnProgress = func(Phase, float64) { t.Errorf("%s: work began", want) }
			_, err := Run(t.Context(), c)
			require.ErrorContains(t, err, want)
			require.Equal(t, notApplicable, errors.Is(err, stm.ErrNotApplicable), want)
		}
	}
	refused(map[string]Config{
		"tl2":                           {STM: "tl3"},
		"polka":                         {CM: "waltz"},
		"park":                          {Wait: "nap"},
		"unknown benchmark":             {Benchmark: "queue"},
		"unknown workload":              {Workload: "x"},
		"tiny":                          {Size: "huge"},
		"classic":                       {Structure: "modern"},
		`operation "T9" (choose from T`: {Only: []string{"T9"}},
		"choose from contains":          {Benchmark: List, Exclude: []string{"T1"}},
		"no operation is left":          {Only: []string{"T1"}, Exclude: []string{"t1"}},
		"have none in common":           {Only: []string{"T1"}, NoTraversals: true},
		"not -1":                        {Threads: -1},
		"from 1 to 4096, not 1000000":   {Threads: 1000000},
		"the duration":                  {Duration: -time.Second},
		"the warm-up":                   {Warmup: MaxDuration + 1},
		"the number of operations":      {Ops: -5},
		"from 0 to 100, not 101":        {ReadPercent: new(101)},
		"give one or the other":         {Workload: Write, ReadPercent: new(50)},
		"needs a read percentage":       {Workload: Custom},
		"keys must be":                  {Benchmark: Hash, Keys: MaxKeys + 1},
		"at least 1MiB":                 {MemLimit: 200},
		"the convergence window":        {Converge: &Converge{Window: 1}},
		"the convergence target":        {Converge: &Converge{Target: math.NaN()}},
		"the most iterations":           {Converge: &Converge{MaxIterations: 3}},
		"can log 16777216":              {SeqReplay: true, Ops: MaxReplayOps + 1},
		"can log 8388608":               {SeqReplay: true, Ops: MaxReplayOps, Warmup: 1},
	}, false)
	refused(map[string]Config{
		"one thread only":         {STM: "none", Threads: 2},
		"contention manager":      {STM: "coarse", CM: "polka"},
		"wait policy":             {STM: "medium", Wait: "spin"},
		"validation":              {STM: "tl2", Validation: "commit"},
		"a range of keys":         {Keys: 5},
		"a size":                  {Benchmark: List, Size: oo7.Tiny},
		"structure rules":         {Benchmark: List, Structure: oo7.Steady},
		"long traversals":         {Benchmark: Hash, NoTraversals: true},
		"structure modifications": {Benchmark: RBTree, NoSMs: true},
	}, true)
}
