package all

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

var (
	mapIndexes = []string{"rbtree", "skiplist", "btree"}
	// mapMixes are YCSB's workloads, and the map's own mix.
	mapMixes = []string{"a", "b", "c", "e", "f", "own"}
)

func smallMap(index, mix string) config {
	c := config{Benchmark: "map", Ops: 200, Params: params{"index": index, "keys": "48", "record-size": "40"}}
	if mix != "own" {
		c.Params["ycsb"] = mix
		return c
	}
	c.Workload = record.ReadWrite
	maps.Copy(c.Params, params{"overwrite-percent": "50", "range-length": "24", "range-percent": "30", "per-tx": "2", "zipf": "0.9"})
	return c
}

// The engines take turns, since every engine on every case would take too long.
func TestEachIndexAndMixOfTheMapIsVerified(t *testing.T) {
	engines, turn := []string{"tl2", "tinystm", "norec", "swisstm", "multiversion", "2plsf", "medium"}, 0
	for _, index := range mapIndexes {
		for _, mix := range mapMixes {
			for _, threads := range []int{2, 8, 64} {
				for _, cores := range []int{0, threads} {
					c := smallMap(index, mix)
					c.STM, c.Threads, c.SimulatedCores, c.SeqReplay = engines[turn%len(engines)], threads, cores, true
					turn++
					t.Run(fmt.Sprint(index, "/", mix, "/", c.STM, "/", threads, "/", cores), func(t *testing.T) {
						rec := run(t, c, record.StatusOK)
						assert.Equal(t, record.VerifiedReplay, rec.Verified)
						assert.EqualValues(t, c.Ops, rec.Ops.Succeeded)
					})
				}
			}
		}
	}
}

func TestEachKindOfLostUpdateMakesTheMapInvalidWithNoReplay(t *testing.T) {
	for _, index := range mapIndexes {
		for _, lost := range [][2]string{{"a", "update"}, {"b", "update"}, {"e", "insert"}, {"f", "read-modify-write"}, {"own", "update"}, {"own", "overwrite"}} {
			c := smallMap(index, lost[0])
			c.Only, c.NoReplay = lost[1:], true
			rec := runUnder(t, tamper(t, func(armed *atomic.Bool, _ *stm.Thread, inner stm.Transaction) stm.Transaction {
				return &forgetful{Transaction: inner, armed: armed}
			}), c, record.StatusInvalid)
			assert.Regexp(t, "have committed|that committed leave", rec.Cause, "%s, %v", index, lost)
		}
	}
}

func TestARangeQueryWithNoSnapshotIsFoundInEachIndex(t *testing.T) {
	for _, index := range mapIndexes {
		c := smallMap(index, "own")
		c.SimulatedCores, c.Ops, c.NoReplay, c.Params["range-length"] = 8, 5000, true, "48"
		rec := runUnder(t, tamper(t, func(_ *atomic.Bool, thread *stm.Thread, inner stm.Transaction) stm.Transaction {
			return &carelessReader{Transaction: inner, thread: thread}
		}), c, record.StatusInvalid)
		assert.Contains(t, rec.Cause, "saw no snapshot", index)
	}
}

func TestYCSBsMixesAreItsOwn(t *testing.T) {
	for mix, want := range map[string]map[string]float64{
		"a": {"read": 0.5, "update": 0.5}, "b": {"read": 0.95, "update": 0.05}, "c": {"read": 1},
		"e": {"scan": 0.95, "insert": 0.05}, "f": {"read": 0.5, "read-modify-write": 0.5},
	} {
		got := map[string]float64{}
		for _, op := range must(new(workloads.Resolver).Mix(smallMap("btree", mix))) {
			got[op.Name] = op.Share
		}
		assert.Equal(t, want, got, mix)
	}
}

func TestASimulatedMapRepeatsAndNamesWhatItsConflictsAreOver(t *testing.T) {
	for object, c := range map[string]config{"record": smallMap("rbtree", "a"), "B+tree leaf": smallMap("btree", "e"), "skip list link": smallMap("skiplist", "e")} {
		c.STM, c.SimulatedCores, c.Explain = "tl2", 8, true
		first, second := run(t, c, record.StatusOK), run(t, c, record.StatusOK)
		second.Started = first.Started
		assert.Equal(t, first, second)
		require.NotEmpty(t, first.Conflicts, object)
		assert.Equal(t, object, first.Conflicts[0].Object)
	}
}

func TestUpdatersOverwriteTheirShare(t *testing.T) {
	c := smallMap("btree", "own")
	c.STM, c.SimulatedCores, c.Only, c.Params["updaters"] = "multiversion", 3, []string{"range"}, "2"
	outcome := run(t, c, record.StatusOK).Outcome
	assert.InEpsilon(t, must(outcome["updates"].Float64()), must(outcome["overwrites"].Float64()), 0.4)
}

func TestASimulatedMapSaysIfItsWorkIsGuessed(t *testing.T) {
	for _, each := range []struct {
		given   params
		guessed bool
	}{
		{params{}, false}, {params{"index": "btree"}, false}, {params{"ycsb": "c"}, false}, {params{"ycsb": "e"}, false},
		{params{"record-size": "64"}, true}, {params{"ycsb": "a", "record-size": "64"}, true}, {params{"ycsb": "a", "index": "skiplist"}, true},
	} {
		each.given["keys"] = "48"
		rec := run(t, config{Benchmark: "map", Ops: 10, SimulatedCores: 1, Params: each.given}, record.StatusOK)
		assert.Equal(t, each.guessed, rec.Simulation.WorkGuessed, each.given)
	}
}

func TestAMapOfSchema1HasTodaysDefaults(t *testing.T) {
	var old record.Record
	require.NoError(t, json.Unmarshal([]byte(`{"schema": 1, "config": {"benchmark": "map", "keys": 100000,
		"params": {"per-tx": "1", "range-length": "1000", "range-percent": "1", "updaters": "0", "zipf": "0"}}}`), &old))
	assert.Equal(t, must(workloads.Resolve(config{Benchmark: "map"})).Params, old.Config.Params)
}

func TestTheMapsRecordHasOnlyTheParametersThatApply(t *testing.T) {
	own := params{"keys": "100000", "per-tx": "1", "zipf": "0", "range-percent": "1", "range-length": "1000", "updaters": "0"}
	with := func(more params) params { maps.Copy(more, own); return more }
	for _, each := range []struct{ given, want params }{
		{nil, with(params{"index": "rbtree", "overwrite-percent": "0", "record-size": "0"})},
		{params{"index": "BTree"}, with(params{"index": "btree", "overwrite-percent": "0", "record-size": "0"})},
		{params{"overwrite-percent": "5.0"}, with(params{"index": "rbtree", "overwrite-percent": "5", "record-size": "8"})},
		{params{"ycsb": "E"}, params{"ycsb": "e", "index": "rbtree", "record-size": "1000", "keys": "100000", "per-tx": "1"}},
	} {
		c := must(workloads.Resolve(config{Benchmark: "map", Params: each.given}))
		assert.Equal(t, each.want, c.Params)
		assert.Equal(t, c, must(workloads.Resolve(c)))
	}
}

func TestWhatTheMapRefuses(t *testing.T) {
	for want, c := range map[string]config{
		`ycsb cannot be "d": choose from a, b, c, e, f`:  {Params: params{"ycsb": "d"}},
		"choose from btree, rbtree, skiplist":            {Params: params{"index": "hash"}},
		"zipf does not apply to ycsb=a":                  {Params: params{"ycsb": "a", "zipf": "0"}},
		"range-length does not apply to ycsb=e":          {Params: params{"ycsb": "e", "range-length": "10"}},
		"overwrite-percent does not apply to ycsb=b":     {Params: params{"ycsb": "b", "overwrite-percent": "10"}},
		"with these parameters, which fix its mix":       {Params: params{"ycsb": "a"}, Workload: record.Write},
		"record-size cannot be 0":                        {Params: params{"overwrite-percent": "1", "record-size": "0"}},
		"record-size must be from 0 to 65536":            {Params: params{"record-size": "65537"}},
		"overwrite-percent must be from 0 to 100":        {Params: params{"overwrite-percent": "101"}},
		"keys times record-size must be from 0 to 4000":  {Params: params{"ycsb": "c", "keys": "4000001"}},
		"per-tx times record-size must be from 0 to 100": {Params: params{"per-tx": "10000", "record-size": "10001"}},
	} {
		c.Benchmark = "map"
		_, err := workloads.Resolve(c)
		assert.ErrorContains(t, err, want)
	}
}
