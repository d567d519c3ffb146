package workloads

import (
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestResolveFillsInDefaults(t *testing.T) {
	c, err := Resolve(Config{STM: "TL2"})
	require.NoError(t, err)
	require.Equal(t, Config{
		STM: "tl2", STMParams: params{"clock": "gv1", "cm": "backoff", "inline": "on", "locks": "0", "wait": "yield"}, Threads: 1, Benchmark: OO7, Workload: record.Read, ReadPercent: new(90),
		Params: params{"size": "default", "structure": "steady", "traversals": "on", "sms": "on"}, Duration: defaultDuration,
	}, c)

	c, err = Resolve(Config{Benchmark: "Hash", Ops: 5, ReadPercent: new(10)})
	require.NoError(t, err)
	require.Equal(t, DefaultEngine, c.STM)
	require.Equal(t, params{"keys": "256", "updates": "split"}, c.Params)
	require.Equal(t, record.Write, c.Workload)
	require.Zero(t, c.Duration, "fixed work has no deadline unless one is given")

	c, err = Resolve(Config{Only: []string{"op1", "t2A", "OP1"}})
	require.NoError(t, err)
	require.Equal(t, []string{"T2a", "OP1"}, c.Only)
}

func TestResolvedConfigSurvivesJSONAndResolvingAgain(t *testing.T) {
	for _, c := range []Config{
		{},
		{Benchmark: RBTree, Params: params{"keys": "9"}, ReadPercent: new(0), STM: "coarse"},
		{
			STM: "rstm-lazy-invisible", STMParams: params{"cm": "Greedy", "wait": "PARK", "validation": "commit"}, Threads: 3, Workload: "RW",
			Params: params{"size": "Tiny", "structure": "Classic", "traversals": "off", "sms": "off"}, Only: []string{"op1", "op2"}, Exclude: []string{"op2"},
			Seed: math.MinInt64, Duration: 1234567, Ops: 7, Warmup: time.Second, Converge: &record.Converge{Window: 4},
			MemLimit: 1 << 30, SeqReplay: true, Histograms: true,
		},
	} {
		resolved, err := Resolve(c)
		require.NoError(t, err)
		text, err := json.Marshal(resolved)
		require.NoError(t, err)
		var read Config
		require.NoError(t, json.Unmarshal(text, &read))
		require.Equal(t, resolved, read)
		again, err := Resolve(read)
		require.NoError(t, err)
		require.Equal(t, resolved, again)
	}
}

func TestBadConfigsAreRefusedBeforeAnyWork(t *testing.T) {
	refused := func(configs map[string]Config, notApplicable bool) {
		for want, c := range configs {
			_, err := Options{OnProgress: func(Phase, float64) { t.Errorf("%s: work began", want) }}.Run(t.Context(), c)
			require.ErrorContains(t, err, want)
			require.Equal(t, notApplicable, errors.Is(err, stm.ErrNotApplicable), want)
		}
	}
	refused(map[string]Config{
		"tl2":                                  {STM: "tl3"},
		"polka":                                {STMParams: params{"cm": "waltz"}},
		"park":                                 {STMParams: params{"wait": "nap"}},
		"unknown benchmark":                    {Benchmark: "queue"},
		`unknown parameter "keys"`:             {Params: params{"keys": "5"}},
		`engine tl2: unknown parameter "bits"`: {STM: "tl2", STMParams: params{"bits": "5"}},
		"unknown workload":                     {Workload: "x"},
		"tiny":                                 {Params: params{"size": "huge"}},
		"classic":                              {Params: params{"structure": "modern"}},
		`operation "T9" (choose from T`:        {Only: []string{"T9"}},
		"choose from contains":                 {Benchmark: List, Exclude: []string{"T1"}},
		"no operation is left":                 {Only: []string{"T1"}, Exclude: []string{"t1"}},
		"have none in common":                  {Only: []string{"T1"}, Params: params{"traversals": "off"}},
		"not -1":                               {Threads: -1},
		"from 1 to 4096, not 1000000":          {Threads: 1000000},
		"the duration":                         {Duration: -time.Second},
		"the warm-up":                          {Warmup: maxDuration + 1},
		"the number of operations":             {Ops: -5},
		"from 0 to 100, not 101":               {ReadPercent: new(101)},
		"give one or the other":                {Workload: record.Write, ReadPercent: new(50)},
		"needs a read percentage":              {Workload: record.Custom},
		"keys must be":                         {Benchmark: Hash, Params: params{"keys": "1048577"}},
		"at least 1MiB":                        {MemLimit: 200},
		"the convergence window":               {Converge: &record.Converge{Window: 1}},
		"the convergence target":               {Converge: &record.Converge{Target: math.NaN()}},
		"the most iterations":                  {Converge: &record.Converge{MaxIterations: 3}},
		"can log 16777216":                     {SeqReplay: true, Ops: maxReplayOps + 1},
		"can log 8388608":                      {SeqReplay: true, Ops: maxReplayOps, Warmup: 1},
	}, false)
	refused(map[string]Config{
		"one thread only":    {STM: "none", Threads: 2},
		"contention manager": {STM: "coarse", STMParams: params{"cm": "polka"}},
		"wait policy":        {STM: "medium", STMParams: params{"wait": "spin"}},
		"validation":         {STM: "tl2", STMParams: params{"validation": "commit"}},
	}, true)
}
