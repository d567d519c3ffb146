package workloads

import (
	"fmt"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// The defaults that [Config.Resolve] fills in.
const (
	DefaultEngine   = "multiversion"
	DefaultDuration = 10 * time.Second
	DefaultKeys     = 256
	// defaultSimulatedOps is a simulated run's length, in place of DefaultDuration. A mix
	// with long traversals gets a fifth of it.
	defaultSimulatedOps = 10_000
)

// The limits that [Config.Resolve] enforces.
const (
	MaxThreads    = 4096
	MaxKeys       = 1 << 20
	MaxDuration   = 30 * 24 * time.Hour
	MaxOps        = 1_000_000_000_000
	MaxIterations = 1000
	// MaxReplayOps bounds the log behind the sequential replay, which takes 24 bytes an
	// operation. A longer run is not replayed. Under [Config.SeqReplay] the warm-up and each
	// iteration get equal parts of it, and a timed one that fills its part ends there, early.
	MaxReplayOps = 1 << 24
	// MinMemLimit is about what the Go runtime needs for itself.
	MinMemLimit = 1 << 20
	// MaxSimulatedCores bounds [Config.SimulatedCores].
	MaxSimulatedCores = sim.MaxCores

	maxInputBytes = 64 << 20
	maxParamBytes = 600
)

// A Config describes a run. The zero Config is a valid one: ten seconds of OO7's
// read-dominated mix, on one thread of the default engine. Names ignore letter
// case. All but the last group of fields survive a trip through JSON.
type Config struct {
	// STM names the engine. CM, Wait and Validation are its options, and stay
	// empty where they do not apply.
	STM        string                `json:"stm"`
	CM         string                `json:"cm"`
	Wait       contention.WaitPolicy `json:"wait"`
	Validation string                `json:"validation"`
	Threads    int                   `json:"threads"`

	Benchmark Benchmark `json:"benchmark"`
	// Job is set by Resolve, from [Definition.Job].
	Job      bool     `json:"job,omitempty"`
	Workload Workload `json:"workload"`
	// ReadPercent is the share of read-only operations. Give it or Workload;
	// Resolve sets both, if the benchmark takes them.
	ReadPercent *int `json:"read_percent,omitempty"`
	// These five hold the benchmark's parameters size, structure, traversals, sms and keys, if it has them.
	// NoTraversals and NoSMs leave out OO7's long traversals and structure modifications.
	Size         oo7.Size  `json:"size"`
	Structure    oo7.Rules `json:"structure"`
	NoTraversals bool      `json:"no_traversals"`
	NoSMs        bool      `json:"no_sms"`
	Keys         int       `json:"keys,omitempty"`
	// Params has its parameters by name. Resolve adds the defaults, and moves those five to their fields.
	Params map[string]string `json:"params,omitempty"`
	// Input names its input file. Resolve sets InputDigest, and refuses a file that no longer has it.
	Input       string `json:"input,omitempty"`
	InputDigest string `json:"input_digest,omitempty"`
	// Only and Exclude name operations. Those that remain keep their relative weights.
	Only    []string `json:"only,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Seed decides the sequence of operations, and any data that the benchmark generates. OO7's structure is always the same.
	Seed int64 `json:"seed"`

	// Duration is how long operations are dealt for, or until [Record.LeastOps] have been. Those in flight
	// then finish, and the rates are over the whole time. Ops fixes the work instead. With both, the time is a deadline.
	// A job takes only the deadline, and no warm-up, convergence or choice of operations.
	Duration time.Duration `json:"duration_ns"`
	Ops      int64         `json:"ops"`
	// Warmup is how long the mix runs before anything is measured.
	Warmup time.Duration `json:"warmup_ns"`
	// Converge, if set, repeats the measured interval until its throughput settles.
	Converge *Converge `json:"converge,omitempty"`

	// MemLimit is the Go runtime's soft memory limit during the run, in bytes.
	// It applies to the whole process.
	MemLimit int64 `json:"mem_limit_bytes,omitempty"`
	// The sequential replay repeats the run on one thread in serialization order, warm-up included,
	// and compares every result and the final state. A run has one unless that is impossible or would
	// disturb the measurement; [Record.Verified] tells. SeqReplay requires it, and NoReplay leaves it out.
	SeqReplay bool `json:"seq_replay"`
	NoReplay  bool `json:"no_replay,omitempty"`
	// Histograms keeps each operation's latency histogram in the record.
	Histograms bool `json:"ttc_histograms,omitempty"`
	// Explain adds to the record who aborted whom, and where the threads' time went. It slows
	// a real run a little, and changes no figure of a simulated one.
	Explain bool `json:"explain,omitempty"`

	// SimulatedCores, unless it is zero, runs the threads on that many virtual cores, and
	// is the default of Threads. All times, the ones above too, are then virtual, and
	// the same Config always gives the same figures.
	SimulatedCores int `json:"simulated_cores,omitempty"`
	// Model has the simulated machine's costs: "default", "uniform", or the name of a file that
	// holds the result of [Calibrate]. Resolve sets ModelDigest, and refuses a model that no longer has it.
	Model       string `json:"model,omitempty"`
	ModelDigest string `json:"model_digest,omitempty"`

	// Engine, if set, is used in place of looking STM up, and need not be registered.
	Engine *stm.Definition `json:"-"`
	// Checks opens the engine with [stm.WithChecks], which is slow.
	Checks bool `json:"-"`
	// OnStart and OnStop are called just before and just after the measured
	// interval, on Run's goroutine. Under Converge they are called for each
	// iteration, and the last pair is the one that the record reports.
	OnStart func() `json:"-"`
	OnStop  func() `json:"-"`
	// OnConflictProfile and OnTimeline each imply Explain. They are called on Run's goroutine
	// if the record gets an explanation: one with a pprof profile of the wasted time, and the
	// other with each thread's first attempts, as trace-event JSON.
	OnConflictProfile func(pprof []byte) `json:"-"`
	OnTimeline        func(json []byte)  `json:"-"`
	// OnDrawing is called on Run's goroutine with the data as SVG, if the run is ok. It needs [Definition.Draws].
	OnDrawing func(svg []byte) `json:"-"`
	// ProfileLabels gives the workers the pprof label "operation", for a CPU profile.
	ProfileLabels bool `json:"-"`
	// OnProgress is called on Run's goroutine as each phase begins, and a few times
	// a second while operations run, with the share of the phase that is done.
	// It must not block.
	OnProgress func(phase Phase, done float64) `json:"-"`
}

// EngineOptions returns the engine's options as one value.
func (c Config) EngineOptions() stm.EngineOptions {
	return stm.EngineOptions{Manager: c.CM, Wait: c.Wait, Validation: c.Validation}
}

// SetEngineOptions sets all of the engine's options.
func (c *Config) SetEngineOptions(o stm.EngineOptions) {
	c.CM, c.Wait, c.Validation = o.Manager, o.Wait, o.Validation
}

// Converge says when a run has reached a steady state: when the coefficient of
// variation of the throughput of Window iterations in a row is under Target.
// The iteration after them is reported. Zero fields take their defaults.
type Converge struct {
	// Window defaults to 3, and Target to 0.03.
	Window int     `json:"window"`
	Target float64 `json:"target"`
	// MaxIterations counts the reported one too, and defaults to 20.
	MaxIterations int `json:"max_iterations"`
}

// A Phase is a part of a run.
type Phase string

// The phases. The invariants are checked both before the warm-up and after measuring.
const (
	PhaseBuild   Phase = "build"
	PhaseCheck   Phase = "check"
	PhaseWarmup  Phase = "warm-up"
	PhaseMeasure Phase = "measure"
	PhaseReplay  Phase = "replay"
)

// A Workload names a share of read-only operations.
type Workload string

// The workloads. Custom stands for any other [Config.ReadPercent].
const (
	Read      Workload = "read"       // 90% read-only
	ReadWrite Workload = "read-write" // 60%
	Write     Workload = "write"      // 10%
	Custom    Workload = "custom"
)

var readPercents = map[Workload]int{Read: 90, ReadWrite: 60, Write: 10}

// Workloads returns the three standard workloads.
func Workloads() []Workload { return []Workload{Read, ReadWrite, Write} }

// ParseWorkload finds a standard workload by its name or by r, rw or w, in any letter case.
func ParseWorkload(name string) (Workload, error) {
	switch strings.ToLower(name) {
	case "r", string(Read):
		return Read, nil
	case "rw", string(ReadWrite):
		return ReadWrite, nil
	case "w", string(Write):
		return Write, nil
	}
	return "", fmt.Errorf("unknown workload %q (choose from r, rw, w, or read, read-write, write)", name)
}
