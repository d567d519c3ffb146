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

// A Definition names a benchmark and says which settings apply to it. A run refuses any setting that does not
// apply.
type Definition struct {
	// Name is up to 64 lower-case letters, digits, dots, hyphens and underscores.
	Name Benchmark
	// Summary describes it in one line.
	Summary string
	// Job says that the benchmark's work ends by itself: after [Plan.Tasks] operations, or when its [Program] returns.
	// A job's result is its time to finish. Any other benchmark is a mix, which runs for as long as it is asked to.
	Job bool
	// ReadShare says that the benchmark takes a share of read-only operations, in [Settings.ReadPercent].
	ReadShare bool
	// Input says what the benchmark's input file holds, such as "a circuit board". It is empty if the benchmark takes
	// no file.
	Input string
	// Draws says that the benchmark's data implements [Drawer].
	Draws bool
	// Parameters declares the benchmark's own parameters, if it has any, with lower-case names. It returns a Planner,
	// which is called once the parameters have their values. The Planner checks the values, and may rewrite them in
	// their usual spelling for the record. It may be called several times for one run, so it must leave the real work
	// to [Plan.Build]. The names and values may take 600 bytes in all.
	//
	// Parameters called size, structure, traversals and keys are also set by the flags of those names.
	Parameters func(*flag.FlagSet) Planner
}

// A Planner returns what a benchmark does under the given settings. Its error says why the settings or the
// parameters are bad input, and makes the command exit with status 2.
type Planner func(Settings) (Plan, error)

// Settings are the inputs that all benchmarks have in common.
type Settings struct {
	// ReadPercent is the share of read-only operations, from 0 to 100. It is set only under [Definition.ReadShare].
	ReadPercent int
	// Seed is the run's seed, for a benchmark that generates its data. A sweep changes it in each repetition.
	Seed int64
	// Input is the content of the input file, or nil if the run has none.
	Input []byte
}

// A Plan is a benchmark with its parameters settled.
type Plan struct {
	// Operations lists from 1 to 255 kinds of transaction. Their shares are weights, which need not add up to 1.
	Operations []Operation
	// Tasks is how many operations a job has. Their seeds count from 0, and threads take them in that order.
	Tasks int64
	// Build makes the shared data. The runner then deals operations to the data's clients. The sequential replay calls
	// Build again, so equal settings must give equal data.
	Build func(ctx context.Context, mem *stm.Memory) (Instance, error)
	// BuildProgram takes the place of Build and Tasks, for a job whose threads choose their own transactions.
	// Its operations need no shares.
	BuildProgram func(ctx context.Context, mem *stm.Memory, threads int) (Program, error)

	// The rest is optional.

	// Transactions is about how many transactions a program commits. It only serves to show a run's progress.
	Transactions int64
	// Accesses is about the most reads and writes that one operation makes, by default 4 million. Raise it to give a
	// slow build or operation more time: a run waits 30 seconds for a commit, plus 20 µs for each access. A simulation
	// treats an attempt that makes many times this number of accesses as an endless loop.
	Accesses int
	// Brief says that operations take a few microseconds or less, so that logging or timing each would slow a measured
	// run. Such a run times only a sample of its operations. It gets a sequential replay only under
	// [Config.SeqReplay], and is otherwise verified by [Data.Check] alone.
	Brief bool
	// OwnMix says that the parameters have fixed the shares, although the benchmark has [Definition.ReadShare].
	// A run then refuses a share of read-only operations, and its record has none.
	OwnMix bool
	// LockName names a lock class of [stm.Locks], such as "manual", for the waits of an explained run.
	LockName func(class stm.LockSet) string
	// Batch is how many operations of a mix a thread claims at once. The default is also the maximum: 256, or 2,048
	// under Brief. If operations are slow, a smaller batch lets the threads finish fixed work at about the same time.
	Batch int
	// Variant names these parameters if they change the work that the operations do, as choosing another data
	// structure does. If the model has not timed the variant, a simulation says that its work is guessed.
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
	// Share is the operation's weight in the mix. In the result of [Resolver.Mix], the shares add up to 1.
	Share float64 `json:"share"`

	// Apart gives the operation's category a rate of its own in the results, so that the total cannot hide its
	// starvation.
	Apart bool `json:"-"`
	// Threads, unless it is zero, takes the operation out of the mix and runs it in the background. That many of the
	// run's threads then do nothing else, until the other threads are done. The operation is reported apart, and adds
	// nothing to the throughput.
	Threads int `json:"-"`
	// Long says that the operation takes a thousand times as long as most. If a mix has such an operation, threads
	// claim one operation at a time, and a timed run goes on until it has dealt enough long ones: see
	// [Record.LeastOps]. Profiles and calibration take few samples of a long operation.
	Long bool `json:"-"`

	number int // its index in the plan
}

// Data is a benchmark's shared data, built in one Memory. Its methods are
// called one at a time, and while no operation runs.
type Data interface {
	// Check tests the invariants. It must also test that the data shows every committed update, since Check alone
	// verifies a run that has no replay. An error makes the run invalid. Check is called after the run, and for a mix
	// before the run too. A job that stops early is not checked. The outcome may be nil.
	Check(ctx context.Context) (Outcome, error)
	// State describes the data in a few KEY=VALUE words, such as a hash. The sequential replay must end in the same
	// state.
	State(ctx context.Context) (string, error)
}

// An Instance is the data of a benchmark that is not a [Program]. The runner deals operations to its clients.
type Instance interface {
	Data
	// NewClient is called once for each thread, and while no operation runs.
	NewClient() Client
}

// build makes the data for a run on the given number of threads. The data is a Program if the plan has
// BuildProgram, and otherwise an Instance.
func (p Plan) build(ctx context.Context, mem *stm.Memory, threads int) (Data, error) {
	if p.program {
		return p.BuildProgram(ctx, mem, threads)
	}
	return p.Build(ctx, mem)
}

// A Client runs operations for one thread.
//
// A client runs its own transaction instead of handing the runner a body. That keeps the body from escaping to the
// heap, and lets the client count what has committed.
type Client interface {
	// Do runs the operation with index op in the plan. It must run exactly one transaction, with the option
	// [stm.Observe](report). Pass ctx to the transaction unchanged, since ctx leads to the worker's own stm.Thread.
	//
	// The sequential replay repeats each call, so Do's effect and result must depend on op, seed and the shared data
	// alone. Do returns the transaction's error, or an error that wraps [ErrInvalid].
	Do(ctx context.Context, op int, seed int64, report *stm.Report) (Result, error)
}

// ErrInvalid marks the error of an operation that committed with an impossible result. It makes the run invalid.
var ErrInvalid = errors.New("impossible result")

// A Result is what an operation found. The sequential replay must give the same Result.
type Result struct {
	Value int64
	// Failed says that the operation committed, but had nothing to act on. It does not count in the throughput.
	Failed bool
}

// A Drawer is [Data] that can draw itself as SVG, after the run.
type Drawer interface {
	Draw(ctx context.Context, svg io.Writer) error
}

// A Counter is [Data] that counts its own objects, for the record's census.
type Counter interface {
	// Census returns the counts that the latest Check found. size is the one count that a run's timeline follows, such
	// as the number of keys in a set.
	Census() (counts record.Census, size int)
}

// A Grower is a [Client] of a [Counter], and lets the timeline follow the size while operations run. Grown returns
// the net change that this client's commits have made to the size so far.
type Grower interface{ Grown() int }

// Number converts n to a value of an [Outcome].
func Number[T int | int64 | uint64 | float64](n T) json.Number { return json.Number(fmt.Sprint(n)) }

const mostOutcomes = 64

func checkOutcome(o Outcome) error {
	if len(o) > mostOutcomes {
		return fmt.Errorf("it has %d numbers, past the limit of %d", len(o), mostOutcomes)
	}
	_, err := json.Marshal(o)
	return err
}
