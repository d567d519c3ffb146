package workloads

import (
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// These are the types of package record that a benchmark, or a caller of [Run], has to name.
type (
	Config    = record.Config
	Record    = record.Record
	Benchmark = record.Benchmark
	Outcome   = record.Outcome
)

// The defaults that [Resolve] fills in.
const (
	DefaultEngine   = "multiversion"
	DefaultMachine  = sim.Default
	defaultDuration = 10 * time.Second
	// DefaultSimulatedOps is the default length of a simulated run, in operations. A mix with long operations gets a
	// fifth as many.
	DefaultSimulatedOps = 10_000
)

// The limits that [Resolve] enforces.
const (
	MaxThreads    = 4096
	maxDuration   = 30 * 24 * time.Hour
	maxOps        = 1_000_000_000_000
	maxIterations = 1000
	// maxReplayOps bounds the sequential replay's log, which takes 24 bytes an operation. A longer run is not
	// replayed. Under [Config.SeqReplay] the warm-up and each possible iteration get equal parts of the log. A timed
	// interval that fills its part ends early.
	maxReplayOps = 1 << 24
	// MinMemLimit is about what the Go runtime needs for itself.
	MinMemLimit = 1 << 20
	// MaxSimulatedCores bounds [Config.SimulatedCores].
	MaxSimulatedCores = sim.MaxCores

	maxInputBytes = 64 << 20
	maxParamBytes = 600
)

// Options are a run's inputs other than its Config. They are not stored in the record.
type Options struct {
	// Engine, if set, is the engine to run, in place of the one that Config.STM names. It need not be registered.
	Engine *stm.Definition
	// Checks opens the engine with [stm.WithChecks], which is slow.
	Checks bool
	// OnStart and OnStop are called just before and just after the measured
	// interval, on Run's goroutine. Under Converge they are called for each
	// iteration, and the last pair is the one that the record reports.
	OnStart func()
	OnStop  func()
	// OnConflictProfile receives a pprof profile of the wasted time. OnTimeline receives each thread's first attempts,
	// as trace-event JSON. Setting either implies [Config.Explain]. They are called on Run's goroutine, and only if
	// the record gets an explanation.
	OnConflictProfile func(pprof []byte)
	OnTimeline        func(json []byte)
	// OnDrawing is called on Run's goroutine with the data as SVG, if the run is ok. It needs [Definition.Draws].
	OnDrawing func(svg []byte)
	// ProfileLabels gives the workers the pprof label "operation", for a CPU profile.
	ProfileLabels bool
	// OnProgress is called on Run's goroutine as each phase begins, and a few times
	// a second while operations run, with the share of the phase that is done.
	// It must not block.
	OnProgress func(phase Phase, done float64)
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

// NewRecord returns the record of a run of a resolved Config on this machine, with no status and
// nothing measured. It is the start of a record for a run that died.
func NewRecord(c Config) Record { return (&setup{config: c}).newRecord() }

func (s *setup) newRecord() Record {
	rec := Record{
		Schema: record.Schema, Verified: record.Unverified, Config: s.config, Env: CurrentEnv(), Pinning: describePinning(s.pinned()), Simulation: s.simulation(),
		Aborts: record.Aborts{Causes: map[string]uint64{}}, Operations: []record.OperationStats{},
	}
	if mem, err := s.open(); err == nil {
		rec.EngineKind = record.KindOf(mem.Traits())
	}
	return rec
}

// CurrentEnv describes this machine and this process as they are now.
func CurrentEnv() record.Env { return system.Env() }
