package workloads

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A halving is a program with every part that one can have. In each round the threads take numbers
// from a queue until it is empty, and add each to a sum in a second transaction. A sequential
// step then halves the queue's length, and the rounds end when that is 0.
type halving struct {
	mem        *stm.Memory
	mistake    string
	queue, sum stm.Var[int]
	length     int
	last       stm.Var[int] // the thread that added last, which the replay must find too
}

const popOp, peekOp, addOp, refillOp = 0, 1, 2, 3

// halvingSum adds up 1 to n for n = 16, 8, 4, 2 and 1.
const halvingTasks, halvingRounds, halvingSum = 31, 5, 136 + 36 + 10 + 3 + 1

var halvingsBuilt atomic.Int64

func declareHalving(flags *flag.FlagSet) Planner {
	mistake := flags.String("mistake", "", "")
	return func(Settings) (Plan, error) {
		p := Plan{
			// The category puts refill before add in the mix.
			Operations: []Operation{popOp: {Name: "pop", Category: "queue"}, peekOp: {Name: "peek", ReadOnly: true}, addOp: {Name: "add"}, refillOp: {Name: "refill", Category: "queue"}},
			BuildProgram: func(_ context.Context, mem *stm.Memory, _ int) (Program, error) {
				halvingsBuilt.Add(1)
				return &halving{mem: mem, mistake: *mistake, length: 32}, nil
			},
		}
		switch *mistake {
		case "tasks":
			p.Tasks = 1
		case "both":
			p.Build = func(context.Context, *stm.Memory) (Instance, error) { return nil, nil }
		}
		return p, nil
	}
}

// registerHalving keeps the program from the tests that go through every benchmark.
func registerHalving(t *testing.T) {
	Register(Definition{Name: "halving", Job: true, Parameters: declareHalving})
	t.Cleanup(func() {
		registry.Lock()
		defer registry.Unlock()
		registry.definitions = registry.definitions[:len(registry.definitions)-1]
	})
}

func (h *halving) Run(t *Thread) error {
	for {
		if err := t.Sequential(func() error {
			h.length /= 2
			t.Work(1_000_000)
			return t.Atomically(refillOp, func(tx *stm.Tx) error { h.queue.Set(tx, h.length); return nil })
		}); err != nil || h.length == 0 {
			return err
		}
		if t.ID() == t.Threads()-1 {
			if done, err := h.makeMistake(t); done {
				return err
			}
		}
		if err := h.drain(t); err != nil {
			return err
		}
	}
}

func (h *halving) drain(t *Thread) error {
	for {
		var n int
		if err := t.Atomically(popOp, func(tx *stm.Tx) error {
			if n = h.queue.Get(tx); n > 0 {
				h.queue.Set(tx, n-1)
			}
			return nil
		}); err != nil || n == 0 {
			return err
		}
		t.Work(100_000)
		if err := errors.Join(
			t.ReadOnly(peekOp, func(tx *stm.Tx) error { h.last.Get(tx); return nil }),
			t.Atomically(addOp, func(tx *stm.Tx) error {
				*h.sum.Edit(tx) += n
				h.last.Set(tx, t.ID())
				return nil
			}, stm.Locks(0, stm.LockStructure)),
		); err != nil {
			return err
		}
	}
}

func (h *halving) makeMistake(t *Thread) (done bool, err error) {
	nothing := func(*stm.Tx) error { return nil }
	switch h.mistake {
	case "leaves":
		return true, nil
	case "panics":
		panic("lost")
	case "invalid":
		return true, ErrInvalid
	case "swallows":
		_ = t.Atomically(addOp, func(*stm.Tx) error { return errors.New("refused") })
		return true, nil
	case "endless":
		for err == nil {
			err = t.ReadOnly(peekOp, nothing)
		}
		return true, err
	case "unrepeatable":
		if halvingsBuilt.Load()%2 == 0 {
			return false, t.ReadOnly(peekOp, nothing)
		}
	}
	return false, nil
}

func (h *halving) Check(ctx context.Context) (Outcome, error) {
	var sum int
	err := h.mem.ReadOnly(ctx, func(tx *stm.Tx) error { sum = h.sum.Get(tx); return nil })
	return Outcome{"sum": Number(sum)}, err
}

func (h *halving) State(ctx context.Context) (state string, err error) {
	err = h.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		state = fmt.Sprintf("sum=%d last=%d", h.sum.Get(tx), h.last.Get(tx))
		return nil
	})
	return state, err
}

func runHalving(t *testing.T, c Config, mistake string, want record.Status) Record {
	t.Helper()
	c.Benchmark, c.Params = "halving", params{"mistake": mistake}
	rec, err := Run(t.Context(), c)
	require.NoError(t, err)
	require.Equal(t, want, rec.Status, rec.Cause)
	return rec
}

func TestAProgramIsCountedAndReplayedOnEveryEngine(t *testing.T) {
	registerHalving(t)
	for _, d := range stm.Engines() {
		for _, c := range []Config{{Threads: 5}, {Threads: 5, SimulatedCores: 3}} {
			if c.STM, c.SeqReplay = d.Name, true; d.Name == "none" {
				c.Threads = 1
			}
			rec := runHalving(t, c, "", record.StatusOK)
			assert.Equal(t, record.VerifiedReplay, rec.Verified, d.Name)
			assert.False(t, rec.ReplayLogFull)
			assert.Equal(t, Outcome{"sum": Number(halvingSum)}, rec.Outcome)
			counts, aborts := map[string]int{}, uint64(0)
			for _, op := range rec.Operations {
				counts[op.Name], aborts = int(op.Succeeded), aborts+op.Aborts
			}
			assert.Equal(t, map[string]int{"pop": halvingTasks + halvingRounds*c.Threads, "peek": halvingTasks, "add": halvingTasks, "refill": halvingRounds + 1}, counts)
			assert.Equal(t, rec.Ops.Succeeded, rec.Commits)
			assert.Equal(t, rec.Aborts.Total, aborts)
		}
	}
}

func TestASimulatedProgramWaitsAtBarriersInVirtualTime(t *testing.T) {
	registerHalving(t)
	c := Config{STM: "tinystm", SimulatedCores: 4, Explain: true}
	rec, again := runHalving(t, c, "", record.StatusOK), runHalving(t, c, "", record.StatusOK)
	again.Started = rec.Started
	assert.Equal(t, rec, again)

	sequential := (halvingRounds + 1) * 1e6 * sim.BuiltIn().Costs.Word / 1e9
	assert.Greater(t, rec.ElapsedS, sequential)
	assert.Greater(t, rec.BarrierS, 3*sequential*0.9, "three threads wait for the fourth")
	assert.Less(t, rec.CPUS, 4*rec.ElapsedS-3*sequential*0.9, "and leave their cores idle")
	assert.GreaterOrEqual(t, float64(rec.IdleNS), rec.BarrierS*1e9)
	assert.Greater(t, float64(rec.HarnessNS), sequential*1e9*0.9, "private work is useful")
	assert.InEpsilon(t, 4*rec.ElapsedS*1e9, float64(totalOf(rec.Time)), 1e-6)
}

func TestNoThreadIsLeftAtABarrier(t *testing.T) {
	registerHalving(t)
	for _, c := range []Config{{Threads: 3}, {SimulatedCores: 3}} {
		for mistake, want := range map[string]string{"leaves": "ended while another waited for it", "panics": "panic: lost", "swallows": "add: refused"} {
			assert.Contains(t, runHalving(t, c, mistake, record.StatusCrashed).Cause, want)
		}
		assert.Equal(t, record.FailureInvariant, runHalving(t, c, "invalid", record.StatusInvalid).Failure)

		c.Duration = time.Millisecond
		rec := runHalving(t, c, "endless", record.StatusTimeout)
		assert.Equal(t, record.FailureDeadline, rec.Failure)
		assert.Regexp(t, `^the job was unfinished, with \d+ operations done in 1ms$`, rec.Cause)

		ctx, cancel := context.WithCancel(t.Context())
		c.Benchmark, c.Params, c.Duration = "halving", params{"mistake": "endless"}, 0
		assert.Equal(t, record.StatusInterrupted, must(Options{OnStart: cancel}.Run(ctx, c)).Status)
	}
}

func TestTheReplayNoticesAThreadThatChoosesOtherwise(t *testing.T) {
	registerHalving(t)
	halvingsBuilt.Store(0)
	rec := runHalving(t, Config{Threads: 2}, "unrepeatable", record.StatusInvalid)
	assert.Equal(t, record.FailureReplay, rec.Failure)
	assert.Contains(t, rec.Cause, "was pop on thread 1, but in the sequential replay that thread goes on to peek")
}

func TestAnOrderAgainstTheProgramsOwnIsNotReplayed(t *testing.T) {
	at := func(thread int64, place programPlace) entry {
		return entry{card: newCard(0, thread), value: int64(place)}
	}
	assert.True(t, inProgramOrder([]entry{at(0, 1), at(0, 2), at(1, 1), at(1, nextPhase+2)}, 2))
	assert.False(t, inProgramOrder([]entry{at(0, 2), at(0, 1)}, 2))
	assert.False(t, inProgramOrder([]entry{at(1, nextPhase+1), at(0, 1)}, 2))
}

func TestAProgramsPlanHasNothingToDeal(t *testing.T) {
	registerHalving(t)
	for mistake, want := range map[string]string{"tasks": "neither tasks to deal", "both": "either Build or BuildProgram"} {
		_, err := Resolve(Config{Benchmark: "halving", Params: params{"mistake": mistake}})
		assert.ErrorContains(t, err, want)
	}
}

func TestAProgramIsProfiledAndSampled(t *testing.T) {
	registerHalving(t)
	samples := map[string]int{}
	for _, p := range must(Profile(t.Context(), Config{Benchmark: "halving", Ops: 10})) {
		samples[p.Name] = p.Samples
		assert.Equal(t, p.ReadOnly, p.Writes == 0, p.Name)
	}
	assert.Equal(t, map[string]int{"pop": 10, "peek": 10, "add": 10, "refill": halvingRounds + 1}, samples)

	s := must(newSampler(Config{STM: "tl2", Benchmark: "halving"}))
	measured, virtual := must(s.Run(t.Context(), nil, time.Minute)), must(s.Run(t.Context(), sim.BuiltIn(), time.Minute))
	assert.Equal(t, []string{"refill", "pop", "peek", "add"}, s.Operations[:4])
	assert.Len(t, measured, len(s.Operations))
	assert.Len(t, virtual, len(s.Operations))
	assert.EqualValues(t, 2, virtual[3].Writes)
}
