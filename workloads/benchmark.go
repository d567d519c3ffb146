package workloads

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Definition names a benchmark and says which settings apply to it. A run refuses the others.
type Definition struct {
	// Name is up to 64 lower-case letters, digits, dots, hyphens and underscores.
	Name Benchmark
	// Summary describes it in one line.
	Summary string
	// Job says that its work ends by itself, after [Plan.Tasks] operations or with its [Program], so that
	// the result is the time to finish. Any other benchmark is a mix that runs for as long as it is asked to.
	Job bool
	// ReadShare says that it takes a share of read-only operations, in [Settings.ReadPercent].
	ReadShare bool
	// Input says what its input file holds, such as "a circuit board". It is empty if it takes none.
	Input string
	// Draws says that its instances are a [Drawer].
	Draws bool
	// Parameters declares the benchmark's own parameters, if it has any, with lower-case names.
	// The result is called once they are set. That checks them, and may put them in their usual
	// spelling for the record. It is called several times for one run, so it must leave the real work to [Plan.Build].
	//
	// Parameters called size, structure, traversals and keys are also set by the flags of those names.
	Parameters func(*flag.FlagSet) Planner
}

// A Planner says what a benchmark does under some settings, or why they are bad input.
type Planner func(Settings) (Plan, error)

// Settings are those that benchmarks have in common.
type Settings struct {
	// ReadPercent is from 0 to 100, under [Definition.ReadShare].
	ReadPercent int
	// Seed is the run's, for a benchmark that generates its data.
	Seed int64
	// Input is the content of the input file, or nil if the run has none.
	Input []byte
}

// A Plan is a benchmark with its parameters settled.
type Plan struct {
	// Operations has from 1 to 255. Their shares are weights, which need not add up to 1.
	Operations []Operation
	// Tasks is how many operations a job has. Their seeds count from 0, and threads take them in that order.
	Tasks int64
	// Build makes the shared data, to whose clients the runner deals operations. Equal settings must give equal data, or a replay cannot check the run.
	Build func(ctx context.Context, mem *stm.Memory) (Instance, error)
	// BuildProgram takes the place of Build and Tasks, for a job whose threads choose their own transactions.
	// Its operations need no shares.
	BuildProgram func(ctx context.Context, mem *stm.Memory, threads int) (Program, error)

	// The rest is optional.

	// Transactions is about how many a program commits. It only serves to show a run's progress.
	Transactions int64
	// Accesses is about the most reads and writes that one operation makes, by default 4 million.
	// A simulation takes an attempt with many times that for an endless loop, and the time that
	// a run waits for a commit grows with it.
	Accesses int
	// Brief says that operations take a few microseconds or less. Logging them would slow a
	// measured run, so it gets no sequential replay unless it asks, and [Instance.Check] has the last word.
	// Timing them all would slow it too, so their latencies are sampled.
	Brief bool
	// OwnMix says that the parameters have fixed the shares, although the benchmark has [Definition.ReadShare].
	// A run then refuses a share of read-only operations, and its record has none.
	OwnMix bool
	// LockName says, for an explanation, what a class of [stm.Locks] covers.
	LockName func(class stm.LockSet) string
	// Batch is how many operations of a mix a thread claims at once, by default and at most 256, or 2,048 if they are Brief.
	// Fewer keep the threads level at the end of fixed work, if operations are slow.
	Batch int
	// Variant is a name for these parameters, if they give operations other work than the defaults do, as another
	// data structure does. A simulation says that its work is guessed unless the model has timed that variant.
	Variant string
	// Calibrated has the parameters of each run that calibration is to time: one for each
	// Variant, or each value of the parameter "size". If it is nil, calibration times the defaults.
	Calibrated []map[string]string

	program bool // it came with BuildProgram
}

// An Operation is one kind of transaction in a mix.
type Operation struct {
	Name string `json:"name"`
	// Category groups operations in the results, and defaults to Name.
	Category string `json:"category"`
	ReadOnly bool   `json:"read_only"`
	Summary  string `json:"summary"`
	// Share is its part of the mix. In the result of [Resolver.Mix], the shares add up to 1.
	Share float64 `json:"share"`

	// Apart gives its category a rate of its own in the results, so that it cannot starve unseen.
	Apart bool `json:"-"`
	// Threads, unless it is zero, takes it out of the mix and puts it in the background: so many of the
	// run's threads do nothing else, until the others are done. It is reported apart, and adds nothing to the throughput.
	Threads int `json:"-"`
	// Long says that it takes a thousand times as long as most. Threads then claim one operation at a
	// time, a timed run goes on until it has had its share of them, and profiles and calibration take few samples of it.
	Long bool `json:"-"`

	number int // its index in the plan
}

// Data is a benchmark's shared data, built in one Memory. Its methods are
// called one at a time, and while no operation runs.
type Data interface {
	// Check tests the invariants, and that the data is what its threads' commits leave, so that a lost
	// update makes the run invalid. It is called after the run, and for a mix before it too. The outcome may be nil.
	Check(ctx context.Context) (Outcome, error)
	// State describes the data in a few KEY=VALUE words, such as a hash. The sequential replay must end with the same.
	State(ctx context.Context) (string, error)
}

// An Instance is the data of a benchmark whose operations the runner deals.
type Instance interface {
	Data
	// NewClient is called once for each thread, and while no operation runs.
	NewClient() Client
}

// build makes the data for a run on so many threads. It is a Program if the plan has one, and otherwise an Instance.
func (p Plan) build(ctx context.Context, mem *stm.Memory, threads int) (Data, error) {
	if p.program {
		return p.BuildProgram(ctx, mem, threads)
	}
	return p.Build(ctx, mem)
}

// A Client runs operations for one thread.
type Client interface {
	// Do runs the operation with index op in the plan, as one transaction that is given [stm.Observe](report).
	// What it does and returns must depend on op, seed and the shared data alone. Its error is
	// the transaction's, or else wraps [ErrInvalid].
	Do(ctx context.Context, op int, seed int64, report *stm.Report) (Result, error)
}

// ErrInvalid marks the error of an operation that committed with an impossible result. It makes the run invalid.
var ErrInvalid = errors.New("impossible result")

// A Result is what an operation found. The sequential replay must find the same.
type Result struct {
	Value int64
	// Failed says that it committed, but had nothing to act on.
	Failed bool
}

// A Drawer is [Data] that can draw itself as SVG, after the run.
type Drawer interface {
	Draw(ctx context.Context, svg io.Writer) error
}

// A Counter is [Data] that keeps a census of itself, for the record.
type Counter interface {
	// Census returns the counts that the latest Check found, and the one of them that a run's timeline follows.
	Census() (counts record.Census, size int)
}

// A Grower is a [Client] of a [Counter]. Grown is how much its commits have added to the size, in all.
type Grower interface{ Grown() int }

// Number returns n for an [Outcome].
func Number[T int | int64 | uint64 | float64](n T) json.Number { return json.Number(fmt.Sprint(n)) }

const mostOutcomes = 64

func checkOutcome(o Outcome) error {
	if len(o) > mostOutcomes {
		return fmt.Errorf("it has %d numbers, past the limit of %d", len(o), mostOutcomes)
	}
	_, err := json.Marshal(o)
	return err
}
