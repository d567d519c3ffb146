package all

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// These are small enough that items and customers come and go, and that threads meet in every structure.
var (
	smallVacation = config{Benchmark: "vacation", Params: params{"n": "4", "q": "100", "u": "50", "r": "12", "t": "130"}}
	smallIntruder = config{Benchmark: "intruder", Params: params{"l": "8", "n": "30"}}
)

// The numbers are those of STAMP's sequential programs.
func TestVacationAndIntruderGiveTheOriginalsResults(t *testing.T) {
	for _, c := range []struct {
		benchmark workloads.Benchmark
		params    params
		want      workloads.Outcome
	}{
		{"vacation", params{"n": "2", "q": "90", "u": "98", "r": "16384", "t": "4096"},
			workloads.Outcome{"customers": "16353", "billed": "380120", "reserved": "5343", "capacity": "14755200"}},
		{"vacation", params{"n": "4", "q": "60", "u": "90", "r": "1024", "t": "50000"},
			workloads.Outcome{"customers": "985", "billed": "1429210", "reserved": "19468", "capacity": "1074200"}},
		{"intruder", params{"a": "10", "l": "4", "n": "2048", "s": "1"}, workloads.Outcome{"packets": "3753", "attacks": "174"}},
		{"intruder", params{"a": "10", "l": "16", "n": "4096", "s": "1"}, workloads.Outcome{"packets": "18306", "attacks": "412"}},
	} {
		assert.Equal(t, c.want, run(t, config{Benchmark: c.benchmark, Params: c.params, STM: "none"}, record.StatusOK).Outcome)
	}
}

func TestVacationAndIntruderAreVerifiedOnEveryEngine(t *testing.T) {
	for _, c := range []config{smallVacation, smallIntruder} {
		c.STM, c.SeqReplay = "none", true
		alone := run(t, c, record.StatusOK)
		for _, d := range stm.Engines() {
			if d.Name == "none" {
				continue
			}
			for _, threads := range []int{1, 2, 8, 64} {
				t.Run(fmt.Sprint(c.Benchmark, "/", d.Name, "/", threads), func(t *testing.T) {
					c.STM, c.Threads = d.Name, threads
					rec := run(t, c, record.StatusOK)
					assert.Equal(t, record.VerifiedReplay, rec.Verified)
					// Each of vacation's threads draws tasks of its own, but their number stays the same.
					if c.Benchmark == "vacation" && threads > 1 {
						assert.Equal(t, alone.Ops, rec.Ops)
					} else {
						assert.Equal(t, alone.Outcome, rec.Outcome)
					}
				})
			}
		}
	}
}

func TestVacationAndIntruderAreSimulatedAndExplained(t *testing.T) {
	for object, c := range map[string]config{"reservation": smallVacation, "queue head": smallIntruder} {
		for _, cores := range []int{2, 8, 64} {
			c.STM, c.SimulatedCores, c.Explain = "tl2", cores, true
			rec := run(t, c, record.StatusOK)
			assert.Equal(t, record.VerifiedReplay, rec.Verified)
			var objects []string
			for _, conflict := range rec.Conflicts {
				objects = append(objects, conflict.Object)
			}
			if assert.Contains(t, objects, object); cores == 8 {
				again := run(t, c, record.StatusOK)
				again.Started = rec.Started
				assert.Equal(t, rec, again)
			}
		}
	}
}

func TestVacationAndIntruderFindAnyLostCommit(t *testing.T) {
	for _, c := range []config{smallVacation, smallIntruder} {
		for lost := range int64(30) {
			adapter := new(leaky)
			o := workloads.Options{
				Engine:  &stm.Definition{Name: "leaky", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, adapter) }},
				OnStart: func() { adapter.countdown.Store(1 + 3*lost) },
			}
			assert.Equal(t, record.FailureInvariant, runUnder(t, o, c, record.StatusInvalid).Failure)
		}
	}
}

// An amnesiac descriptor drops every commit of the measured run.
type amnesiac struct {
	stm.Transaction
	measuring *atomic.Bool
}

func (x amnesiac) Commit() {
	if x.measuring.Load() {
		x.Abort()
	} else {
		x.Transaction.Commit()
	}
}

func TestVacationAndIntruderEndWhenEveryCommitIsLost(t *testing.T) {
	for _, c := range []config{smallVacation, smallIntruder} {
		runUnder(t, tamper(t, func(measuring *atomic.Bool, _ *stm.Thread, inner stm.Transaction) stm.Transaction {
			return amnesiac{inner, measuring}
		}), c, record.StatusInvalid)
	}
}

// A tearing descriptor drops one write, and commits the rest of its transaction.
type tearing struct {
	stm.Transaction
	thread    *stm.Thread
	measuring *atomic.Bool
	// countdown counts the writes to tree nodes. The one that takes it to zero is lost.
	countdown int
}

func (x *tearing) Write(c *stm.Cell, d stm.Draft) stm.Version {
	current := c.Current(x.thread)
	if classed, ok := d.Value(current).(interface{ Class() string }); ok && x.measuring.Load() && classed.Class() == "tree node" {
		if x.countdown--; x.countdown == 0 {
			return d.From(current)
		}
	}
	return x.Transaction.Write(c, d)
}

func TestVacationAndIntruderBlameTheEngineForADamagedTree(t *testing.T) {
	for _, c := range []config{smallVacation, smallIntruder} {
		var causes []string
		for lost := range 40 {
			rec, err := tamper(t, func(measuring *atomic.Bool, thread *stm.Thread, inner stm.Transaction) stm.Transaction {
				return &tearing{inner, thread, measuring, 1 + lost}
			}).Run(t.Context(), c)
			require.NoError(t, err)
			// A write to a node that is being removed is not missed.
			assert.Contains(t, []record.Status{record.StatusInvalid, record.StatusOK}, rec.Status, rec.Cause)
			causes = append(causes, rec.Cause)
		}
		assert.Contains(t, fmt.Sprint(causes), "impossible result: the tree's black heights differ")
	}
}

func TestVacationAndIntruderRefuseWhatIsPastTheirLimits(t *testing.T) {
	for benchmark, cases := range map[workloads.Benchmark]map[string]params{
		"vacation": {
			"n must be from 1 to 1024":       {"n": "0"},
			"q must be from 1 to 100":        {"q": "101"},
			"u must be from 0 to 100":        {"u": "-1"},
			"r must be from 1 to 16777216":   {"r": "16777217"},
			"t must be from 1 to 1073741824": {"t": "1073741825"},
			"leaves none to query":           {"q": "4", "r": "12"},
		},
		"intruder": {
			"a must be from 0 to 100":        {"a": "101"},
			"l must be from 1 to 4096":       {"l": "0"},
			"n must be from 1 to 16777216":   {"n": "16777217"},
			"s must be from 0 to 4294967295": {"s": "4294967296"},
			"n times l must be at most":      {"n": "4000000", "l": "128"},
		},
	} {
		for want, p := range cases {
			_, err := workloads.Resolve(config{Benchmark: benchmark, Params: p})
			assert.ErrorContains(t, err, want)
		}
	}
	// Ten times STAMP's usual sizes are within them.
	for benchmark, p := range map[workloads.Benchmark]params{"vacation": {"n": "4", "r": "10485760", "t": "41943040"}, "intruder": {"l": "128", "n": "2621440"}} {
		_, err := workloads.Resolve(config{Benchmark: benchmark, Params: p})
		require.NoError(t, err)
	}
}
