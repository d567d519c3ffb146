package all

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A tape is an outside author's job: each task appends its seed to a list. Its parameter
// "mistake" names one that such an author might make.
type tape struct {
	mem     *stm.Memory
	mistake string
	seeds   stm.Var[string]
}

func init() {
	workloads.Register(workloads.Definition{Name: "tape", Job: true, Input: "a byte for each task", Parameters: func(flags *flag.FlagSet) workloads.Planner {
		mistake := flags.String("mistake", "", "")
		flags.Int("keys", 5, "")
		flags.Func("colour", "", func(string) error { return nil })
		return func(s workloads.Settings) (workloads.Plan, error) {
			ops := []workloads.Operation{{Name: "a", Category: "x", Share: 1}, {Name: "b", Share: 1}, {Name: "c", Category: "x", Share: 1}}
			switch *mistake {
			case "twins":
				ops[1].Name = "A"
			case "share":
				ops[1].Share = math.NaN()
			case "category":
				ops[2].Apart = true
			case "nothing":
				ops = nil
			}
			return workloads.Plan{Operations: ops, Tasks: int64(len(s.Input)), Build: func(_ context.Context, mem *stm.Memory) (workloads.Instance, error) {
				return &tape{mem: mem, mistake: *mistake}, nil
			}}, nil
		}
	}})
}

func (p *tape) NewClient() workloads.Client {
	if p.mistake == "client" {
		panic("no client")
	}
	return p
}

func (p *tape) Do(ctx context.Context, _ int, seed int64, report *stm.Report) (result workloads.Result, err error) {
	switch p.mistake {
	case "report":
		report = nil
	case "slow":
		<-ctx.Done()
	case "two":
		_, err = p.State(ctx)
		result.Value = time.Now().UnixNano()
	}
	return result, errors.Join(err, p.mem.Atomically(ctx, func(tx *stm.Tx) error { *p.seeds.Edit(tx) += fmt.Sprint(seed); return nil }, stm.Observe(report)))
}

func (p *tape) Check(ctx context.Context) (workloads.Outcome, error) {
	seeds, err := p.State(ctx)
	if p.mistake == "outcome" {
		return workloads.Outcome{"mean": workloads.Number(math.NaN())}, err
	}
	return workloads.Outcome{"seeds " + seeds: "1"}, err
}

func (p *tape) State(ctx context.Context) (seeds string, err error) {
	err = p.mem.ReadOnly(ctx, func(tx *stm.Tx) error { seeds = p.seeds.Get(tx); return nil })
	return seeds, err
}

func tapeOf(t *testing.T, content string, given params) config {
	c := config{Benchmark: "Tape", Input: filepath.Join(t.TempDir(), "tape"), Params: given}
	require.NoError(t, os.WriteFile(c.Input, []byte(content), 0o666))
	return c
}

func TestAJobTakesItsTasksInOrderAndEnds(t *testing.T) {
	rec := run(t, tapeOf(t, "........", nil), record.StatusOK)
	assert.Equal(t, workloads.Outcome{"seeds 01234567": "1"}, rec.Outcome)
	assert.True(t, rec.Config.Job)
	assert.Zero(t, rec.Config.Duration)
	assert.Equal(t, []string{"x", "b"}, []string{rec.Categories[0].Name, rec.Categories[1].Name})
	assert.Len(t, rec.Categories, 2)

	c := tapeOf(t, "", nil)
	c.SimulatedCores = 2
	rec = run(t, c, record.StatusOK)
	assert.Zero(t, rec.Ops)
	assert.True(t, rec.Simulation.WorkGuessed)

	c = tapeOf(t, "...", params{"mistake": "slow"})
	c.Duration = time.Millisecond
	rec = run(t, c, record.StatusTimeout)
	assert.Equal(t, "0 of 3 operations were done in 1ms", rec.Cause)
	assert.Nil(t, rec.Outcome)
}

func TestAnAuthorsMistakeIsNamedAndNeverBlamedOnTheEngine(t *testing.T) {
	for mistake, want := range map[string]string{
		"twins": `operation 1 needs a name of its own, not "A"`, "share": "a share of NaN", "category": "a and c share a category", "nothing": "from 1 to 255 operations",
	} {
		_, err := workloads.Resolve(tapeOf(t, ".", params{"mistake": mistake}))
		assert.ErrorContains(t, err, want)
	}
	for mistake, want := range map[string]string{
		"client": "no client", "report": "stm.Observe(report)", "two": "a replay needs one for each", "outcome": `invalid number literal "NaN"`,
	} {
		c := tapeOf(t, ".", params{"mistake": mistake})
		c.SeqReplay = true
		assert.Contains(t, run(t, c, record.StatusCrashed).Cause, want)
	}
	plain := func(*flag.FlagSet) workloads.Planner { return nil }
	for _, d := range []workloads.Definition{
		{Name: "bank", Parameters: plain}, {Name: "Loud", Parameters: plain}, {Name: "empty"},
		{Name: "loud", Parameters: func(flags *flag.FlagSet) workloads.Planner { flags.Int("N", 0, ""); return nil }},
	} {
		assert.Panics(t, func() { workloads.Register(d) }, d.Name)
	}
}

func TestParametersResolveToOneSpelling(t *testing.T) {
	given := params{"KEYS": "50", "zipf": "0.90"}
	c := must(workloads.Resolve(config{Benchmark: "map", Params: given}))
	assert.Equal(t, params{"keys": "50", "zipf": "0.9", "per-tx": "1", "range-percent": "1", "range-length": "1000", "updaters": "0",
		"index": "rbtree", "overwrite-percent": "0", "record-size": "0"}, c.Params)
	assert.Equal(t, c, must(workloads.Resolve(c)))
	assert.Len(t, given, 2, "the caller's map is its own")

	assert.Equal(t, must(workloads.Resolve(config{Params: params{"size": "tiny", "sms": "off"}})), must(workloads.Resolve(config{Params: params{"size": "Tiny", "sms": "OFF", "traversals": "on"}})))

	// A flag.Func cannot say what it was given.
	c = must(workloads.Resolve(tapeOf(t, "", params{"keys": "0", "colour": "red"})))
	assert.Equal(t, params{"keys": "0", "colour": "red"}, must(workloads.Resolve(c)).Params)
}

func TestWhatABenchmarkRefuses(t *testing.T) {
	changed := must(workloads.Resolve(tapeOf(t, "before", nil)))
	require.NoError(t, os.WriteFile(changed.Input, []byte("after"), 0o666))
	_, err := workloads.Options{OnDrawing: func([]byte) {}}.Resolve(config{Benchmark: "bank"})
	assert.ErrorContains(t, err, "a drawing does not apply")
	for want, c := range map[string]config{
		`unknown parameter "n" (choose from accounts)`: {Benchmark: "bank", Params: params{"n": "1"}},
		`accounts cannot be "many" (want int`:          {Benchmark: "bank", Params: params{"accounts": "many"}},
		"zipf must be from 0 to 10, not NaN":           {Benchmark: "map", Params: params{"zipf": "NaN"}},
		"keys must be from 1 to 10000000":              {Benchmark: "map", Params: params{"keys": "10000001"}},
		"keys is given as both 1 and 2":                {Benchmark: "map", Params: params{"keys": "2", "KEYS": "1"}},
		"want on or off":                               {Params: params{"sms": "no"}},
		"past the limit of 600":                        {Benchmark: "tape", Params: params{"colour": strings.Repeat("x", 600)}},
		"not a regular file":                           {Benchmark: "lee", Input: t.TempDir()},
		"has changed":                                  changed,
	} {
		_, err := workloads.Resolve(c)
		assert.ErrorContains(t, err, want)
	}
	for want, c := range map[string]config{
		"an input file":          {Benchmark: "bank", Input: changed.Input},
		"a board from a file":    {Benchmark: "lee", Input: changed.Input, Params: params{"size": "tiny"}},
		"read-only operations":   {Benchmark: "lee", Workload: record.Write},
		"a number of operations": {Benchmark: "lee", Ops: 5},
		"a warm-up":              {Benchmark: "lee", Warmup: time.Second},
		"converging":             {Benchmark: "lee", Converge: new(record.Converge)},
		"a choice of operations": {Benchmark: "lee", Only: []string{"route"}},
	} {
		_, err := workloads.Resolve(c)
		assert.ErrorIs(t, err, stm.ErrNotApplicable)
		assert.ErrorContains(t, err, want)
	}
}

func TestAResolverReadsAnInputOnce(t *testing.T) {
	var resolver workloads.Resolver
	c := tapeOf(t, "...", nil)
	first := must(resolver.Resolve(c))
	require.NoError(t, os.Remove(c.Input))
	c.Threads, c.STM = 2, "tl2"
	assert.Equal(t, first.InputDigest, must(resolver.Resolve(c)).InputDigest)
}
