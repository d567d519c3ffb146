// Package record is the schema of a results file, which has one JSON [Record] to a line, and reads such files.
// It knows nothing of the runner. A record says all that a report needs, so no reader has to know its benchmark.
//
// The comments at the ends of the fields' lines become docs/reference.md. A field without such a comment shares the next field's.
package record

import (
	"encoding/json"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Schema is the version of the record's format. It rises only when a field
// changes its meaning or goes; new fields may appear under the same number.
// A record of an earlier schema is upgraded as it is decoded.
const Schema = 2

// A Record is the result of one run. Its JSON form is one line of a results
// file. Counts and times cover the measured interval alone, unless they say otherwise.
type Record struct {
	Schema   int          `json:"schema"` // the format's version, now 2
	Status   Status       `json:"status"` // ok, invalid, timeout, crashed or interrupted
	Failure  Failure      `json:"failure,omitempty"`
	Cause    string       `json:"cause,omitempty"` // why it is not ok, by kind and in words
	Verified Verification `json:"verified"`        // the strongest check passed: replay, updates, none, or in older records invariants
	// A program, which is a job with phases, is not ended by a full log. It runs to its end, and then has no replay.
	ReplayLogFull bool `json:"replay_log_full,omitempty"` // the replay's log filled, which ends a timed run early
	// Started is in RFC 3339 form.
	Started    string     `json:"started,omitempty"`     // when the run began
	Config     Config     `json:"config"`                // the flags, with their defaults filled in
	EngineKind EngineKind `json:"engine_kind,omitempty"` // stm, lock or sequential
	Env        Env        `json:"env"`                   // the machine and the program
	Pinning    *Pinning   `json:"pinning,omitempty"`     // where pinned workers ran
	// A simulated record's times and rates are virtual. It says nothing of the build's time or of memory.
	Simulation *Simulation `json:"simulation,omitempty"` // the virtual machine, if the run was simulated

	BuildS   float64 `json:"build_s"`   // the time to build the data
	ElapsedS float64 `json:"elapsed_s"` // from the threads' release until the last one stopped
	// DrainS is nil for fixed work, and in older records, whose runs were cut off at the deadline.
	//
	// LeastOps keeps a short run from measuring a lighter mix. A timed run must deal each long operation once, and two
	// long operations for each thread, but need not deal more than 2,000 operations for that.
	DrainS   *float64 `json:"drain_s,omitempty"`   // the part of that time after a timed run's deadline
	LeastOps int64    `json:"least_ops,omitempty"` // how many operations a timed run had to deal
	CPUS     float64  `json:"cpu_s"`               // the process's processor time, or the virtual cores' busy time
	BarrierS float64  `json:"barrier_s,omitempty"` // the threads' total wait at barriers
	// OpsPerS counts the operations that succeeded, and OpsPerSWithFailed all that finished.
	OpsPerS           *float64 `json:"ops_per_s"`
	OpsPerSWithFailed *float64 `json:"ops_per_s_with_failed"` // the throughput, or null unless the status is ok
	Ops               Counts   `json:"ops"`                   // the operations, without those in the background
	Commits           uint64   `json:"commits"`               // committed transactions
	Aborts            Aborts   `json:"aborts"`                // aborted attempts
	// WastedShare counts aborted attempts whole, with their waiting and validation, and leaves the backoff between
	// attempts out of the total. So it is usually larger than the share of [TimeSplit.WastedNS]. If latencies are
	// sampled, WastedShare comes from the sample too, and is rough with more threads than cores.
	WastedShare float64  `json:"wasted_share"`      // time in aborted attempts over time in all attempts
	Latency     *Latency `json:"latency,omitempty"` // from an operation's first attempt to its commit
	Outcome     Outcome  `json:"outcome,omitempty"` // the benchmark's own numbers, warm-up included

	// Time and the four fields after it are the explanation. It is missing if the run failed before its measured
	// interval, or if a thread had to be given up on. Time adds up to the number of threads times ElapsedS. Conflicts
	// add up to Aborts.Total and Time.WastedNS. Waits and IdleNS add up to Time.WaitingNS.
	Time      *TimeSplit `json:"time,omitempty"` // an explained run's split of the threads' time
	HarnessNS int64      `json:"harness_ns,omitempty"`
	IdleNS    int64      `json:"idle_ns,omitempty"`  // the useful and the waiting time outside transactions
	Conflicts []Conflict `json:"conflicts,omitzero"` // an explained run's aborts, costliest first
	Waits     []Wait     `json:"waits,omitzero"`     // an explained run's waits, costliest first

	Operations []OperationStats `json:"operations"`           // an entry for each operation
	Categories []OperationStats `json:"categories,omitempty"` // the same for each category
	// An operation is starving if it is in flight when dealing stops, has been aborted at least 10 times in a row, and
	// has lost a second, or half of the duration, to those attempts and their backoff. It is named even if it commits
	// once its rivals have stopped. An operation that only waits is not starving.
	Starved []string `json:"starved,omitempty"` // the operations that were starving when the run ended
	// Only an upgraded record of schema 1 can be skewed. Skew is 0 if the factor is infinite.
	Skewed bool    `json:"skewed,omitempty"`
	Skew   float64 `json:"skew,omitempty"` // whether an earlier release cut the mix short, and by what factor
	// Disturbed is set only if the run is ok or missed its deadline. The machine excuses no other failure.
	Disturbed  bool    `json:"disturbed,omitempty"`
	LostShare  float64 `json:"lost_share,omitempty"`  // whether the machine took 15% of the run's time, and the share that it took
	SuspendedS float64 `json:"suspended_s,omitempty"` // how long the process stood still

	Census   Censuses `json:"census"`             // the benchmark's objects
	Memory   Memory   `json:"memory"`             // of the whole process
	Timeline []Sample `json:"timeline,omitempty"` // up to 48 samples

	Convergence *Convergence `json:"convergence,omitempty"` // set under --converge
	Energy      *Energy      `json:"energy,omitempty"`      // of the processor packages, in a sweep
	Heap        *Heap        `json:"heap,omitempty"`        // set under --heap-multiples
	Sweep       *Trial       `json:"sweep,omitempty"`       // the trial's place in its sweep
}

// Simulated reports whether the record's figures are simulated and not measured.
func (r *Record) Simulated() bool { return r.Config.SimulatedCores != 0 || r.Simulation != nil }

// An Outcome is up to 64 named, finite numbers that say what a run achieved. They are kept as text, so that none is rounded.
type Outcome map[string]json.Number

// A Simulation describes the model behind a simulated run.
type Simulation struct {
	Model          string   `json:"model"`
	Machine        string   `json:"machine"`           // its name, and where its numbers come from
	Topology       Topology `json:"topology,omitzero"` // the simulated cores
	GroupCores     int      `json:"group_cores,omitempty"`
	ThreadsPerCore int      `json:"threads_per_core,omitempty"`
	// NearNS and FarNS are how long a cache line takes within a group of cores, and between two groups.
	NearNS float64 `json:"near_ns,omitempty"`
	FarNS  float64 `json:"far_ns,omitempty"` // the model's parameters
	// If EngineFactors and EqualTerms are both false, the model was fitted to other engines but not to this engine.
	// Its speed then cannot be compared with theirs.
	EngineFactors bool   `json:"engine_factors"`
	EqualTerms    bool   `json:"equal_terms,omitempty"`  // the model was fitted to this engine, or to none by name
	WorkGuessed   bool   `json:"work_guessed,omitempty"` // the model has not timed this benchmark
	Steps         uint64 `json:"steps"`                  // the simulated accesses to shared memory
}

// Unequal reports whether the model knows other engines better than this one.
func (s *Simulation) Unequal() bool { return s == nil || !s.EngineFactors && !s.EqualTerms }

// A Topology counts the sockets, groups and cores that a set of processors occupies.
type Topology struct {
	// Sockets is 0 in a simulation, whose groups may be sockets or chiplets.
	Sockets         int `json:"sockets,omitempty"`
	Groups          int `json:"groups"`
	Cores           int `json:"cores"`
	HardwareThreads int `json:"hardware_threads"` // counts. A group of cores shares its last cache
}

// A Pinning says where the workers ran.
type Pinning struct {
	Topology
	Processors []int `json:"processors"` // the system's number for each worker's processor
}

// An EngineKind is an engine's part in a comparison.
type EngineKind string

const (
	// KindSequential cannot roll back and runs one thread only. It shows the speed with no synchronization.
	KindSequential EngineKind = "sequential"
	// KindLock cannot roll back: a lock baseline, against which speed-ups are taken.
	KindLock EngineKind = "lock"
	// KindSTM is any other engine.
	KindSTM EngineKind = "stm"
)

// KindOf returns the kind of an engine with these traits.
func KindOf(t stm.Traits) EngineKind {
	switch {
	case !t.NoRollback:
		return KindSTM
	case t.SingleThreaded:
		return KindSequential
	}
	return KindLock
}

// A Status is how a run ended.
type Status string

// The statuses. Only a run that is StatusOK has a throughput.
const (
	StatusOK          Status = "ok"
	StatusInvalid     Status = "invalid"
	StatusTimeout     Status = "timeout"
	StatusCrashed     Status = "crashed"
	StatusInterrupted Status = "interrupted"
)

// A Failure is the kind of cause behind a status other than ok.
type Failure string

// The kinds of failure.
const (
	FailureInvariant Failure = "invariant"     // the data is damaged, or lacks a committed update
	FailureReplay    Failure = "replay"        // the sequential replay gave another result or final state
	FailurePanic     Failure = "panic"         // a panic, or a fatal error
	FailureError     Failure = "error"         // the engine returned an error, or the process left no record
	FailureMemory    Failure = "out-of-memory" // the process ran out of memory, or passed its cap
	FailureKilled    Failure = "killed"        // a signal from outside, with no sign that memory ran out
	FailureDeadline  Failure = "deadline"      // the work was not done in time
	FailureHang      Failure = "hang"          // a cancelled transaction, the build or a check did not end
	FailureLivelock  Failure = "livelock"      // nothing committed for too long
	FailureStarved   Failure = "starved"       // threads in the background held up fixed work
	FailureBlocked   Failure = "blocked"       // the engine waits where the simulator cannot see it
	FailureInterrupt Failure = "interrupt"     // the caller stopped the run
)

// A Verification is the strongest check that a run has passed.
type Verification string

// The verifications, weakest first. Each includes the checks of the weaker ones.
const (
	Unverified Verification = "none"
	// VerifiedInvariants is found only in older records, where OO7's check could miss a lost update.
	VerifiedInvariants Verification = "invariants"
	// VerifiedUpdates says that the invariants hold, and that the data shows every update that committed.
	// It does not rule out that an operation read a state which never existed.
	VerifiedUpdates Verification = "updates"
	// VerifiedReplay says that a sequential replay gave the same results and the same final state.
	// It says nothing of what aborted attempts read.
	VerifiedReplay Verification = "replay"
)

// Counts sort operations by outcome. A failed operation committed, but found nothing to act on. An unfinished
// operation was cancelled, because it ran in the background or because the run is not ok. Older records of timed
// runs also have unfinished operations, which were cut off at the deadline.
type Counts struct {
	Succeeded  uint64 `json:"succeeded"`  // committed, with a result
	Failed     uint64 `json:"failed"`     // committed, but found nothing to act on
	Unfinished uint64 `json:"unfinished"` // cancelled
}

// Aborts count the attempts lost to conflicts. Engines may add their own causes.
type Aborts struct {
	Total  uint64            `json:"total"`
	Causes map[string]uint64 `json:"causes"` // their number, in all and by cause
}

// A TimeSplit divides the threads' time into parts that do not overlap. With more threads than cores, time without
// a core goes to whatever the thread was doing, which is mostly waiting or backoff.
type TimeSplit struct {
	// UsefulNS is the bodies of the attempts that no conflict aborted, and the time between transactions.
	// It includes the engine's reads and writes, and an attempt that the end of the run cancelled.
	UsefulNS int64 `json:"useful_ns"`
	// WastedNS is the aborted attempts, less their waiting and validation.
	WastedNS int64 `json:"wasted_ns"`
	// WaitingNS is the waits inside attempts, and the time of threads that have yet to start, wait at a barrier or have run out of work.
	WaitingNS int64 `json:"waiting_ns"`
	// BackoffNS is the time between the attempts of one transaction.
	BackoffNS int64 `json:"backoff_ns"`
	// ValidationNS is the validation in any attempt, if the engine marks it with [stm.Thread.Validating]. An adapted
	// STM's validation counts as part of its commit.
	ValidationNS int64 `json:"validation_ns"`
	// CommitNS is the commits that succeeded, less their waiting and validation.
	CommitNS int64 `json:"commit_ns"` // these do not overlap
}

// A Conflict is all the aborts of one operation by another, over one class of object and
// with one cause. Rival and Object are empty where they are unknown.
type Conflict struct {
	Victim   string `json:"victim"`
	Rival    string `json:"rival"`
	Object   string `json:"object"`
	Cause    string `json:"cause"`                    // empty where unknown
	False    bool   `json:"false_conflict,omitempty"` // the two only shared a lock
	Aborts   uint64 `json:"aborts"`
	WastedNS int64  `json:"wasted_ns"` // their number and cost
}

// FullCause returns the cause of a [Conflict] or a [Wait] as people read it, which says whether the conflict is false.
func FullCause(cause string, isFalse bool) string {
	if isFalse {
		return "false " + cause
	}
	return cause
}

// A Wait is like a [Conflict], for the time that an operation waited inside its attempts. For a wait on a lock, the
// cause "shared" or "exclusive" is the mode that the waiter asked for.
type Wait struct {
	Waiter    string `json:"waiter"`
	Rival     string `json:"rival"`
	Object    string `json:"object"`
	Cause     string `json:"cause"`
	False     bool   `json:"false_conflict,omitempty"`
	WaitingNS int64  `json:"waiting_ns"` // as for a conflict
}

// OperationStats describe one operation, or one category of them. Latencies run
// from the first attempt to the commit, and cover failed operations too.
type OperationStats struct {
	Name       string `json:"name"`
	Category   string `json:"category,omitempty"` // which one it is
	Apart      bool   `json:"apart,omitempty"`
	Background bool   `json:"background,omitempty"` // it has a rate, or threads, of its own
	Counts
	Aborts          uint64     `json:"aborts"`
	MaxAttempts     int        `json:"max_attempts"` // all its aborts, and the most attempts that one took
	P50NS           int64      `json:"p50_ns"`
	P99NS           int64      `json:"p99_ns"`
	MaxNS           int64      `json:"max_ns"`
	SampleSize      uint64     `json:"sample_size,omitempty"`       // its latency
	TotalNS         int64      `json:"total_ns"`                    // the threads' time on it
	UnfinishedAgeNS int64      `json:"unfinished_age_ns,omitempty"` // the age of the oldest unfinished one
	Time            *TimeSplit `json:"time,omitempty"`              // the split of its time, if explained
	Histogram       []Bucket   `json:"histogram,omitempty"`         // set under --ttc-histograms
}

// A Latency has percentiles of the time from an operation's first attempt to its commit.
//
// Brief operations are sampled. Each thread times the first 1,000 operations of each kind, then about one every 50
// µs, and never fewer than one in 1,024. The percentiles come from that sample, and counts stay exact.
type Latency struct {
	P50NS  int64 `json:"p50_ns"`
	P90NS  int64 `json:"p90_ns"`
	P99NS  int64 `json:"p99_ns"`
	P999NS int64 `json:"p99_9_ns"`
	MaxNS  int64 `json:"max_ns"` // percentiles, exact to 1%, and the longest
	// With a sample, MaxNS is an upper bound: the longest time between two readings of a thread's clock.
	SampleSize uint64 `json:"sample_size,omitempty"` // how many were timed, if not all
}

// A Bucket counts the latencies up to UpToNS that are in no earlier bucket.
type Bucket struct {
	UpToNS int64  `json:"up_to_ns"`
	Count  uint64 `json:"count"` // a power of two, and the latencies in its bucket
}

// Censuses give the size of the structure as built, and after the run.
// End is empty if the run did not get as far as counting.
type Censuses struct {
	Start Census `json:"start,omitempty"`
	End   Census `json:"end,omitempty"` // counts by kind, as built and after the run
}

// A Census counts the objects of a benchmark's data, by their kind.
type Census map[string]int

// Memory describes the whole process, so it is the run's own only if nothing
// else runs there.
type Memory struct {
	// PeakRSSBytes is 0 where it is unknown, as on Windows.
	PeakRSSBytes   uint64 `json:"peak_rss_bytes"` // with the build, and without the replay's log
	LiveHeapBytes  uint64 `json:"live_heap_bytes"`
	BuiltHeapBytes uint64 `json:"built_heap_bytes"` // what a collection leaves after the run, and after the build
	AllocatedBytes uint64 `json:"allocated_bytes"`  // heap allocation
	// GCCPUS is the runtime's estimate of the collector's processor time, and cannot be compared with [Record.CPUS].
	// It counts a pause once, where older records count it for each processor. GCCPUShare is GCCPUS over the runtime's
	// estimate of all processor time. Both cover the cycles that ended in the interval.
	GCCPUS     float64  `json:"gc_cpu_s"`
	GCCPUShare *float64 `json:"gc_cpu_share,omitempty"`
	GCCycles   uint64   `json:"gc_cycles"` // the collector's work, as the runtime estimates it
}

// A Sample is one point of the timeline.
type Sample struct {
	AtS           float64  `json:"at_s"`
	Succeeded     uint64   `json:"succeeded"`
	OpsPerS       *float64 `json:"ops_per_s,omitempty"` // the time, the operations so far, and the latest rate
	HeapBytes     uint64   `json:"heap_bytes"`
	LiveHeapBytes uint64   `json:"live_heap_bytes"` // the heap with its garbage, and without
	Links         int      `json:"links"`           // OO7's links, or a microbenchmark's keys
}

// Convergence tells how a run got to the iteration that its record reports.
type Convergence struct {
	Settled    bool        `json:"settled"`    // false if the run gave up
	CV         float64     `json:"cv"`         // the last window's coefficient of variation
	Iterations []Iteration `json:"iterations"` // from the first to the reported one
}

// An Iteration is one measured interval of a converging run.
type Iteration struct {
	ElapsedS float64  `json:"elapsed_s"`
	CPUS     float64  `json:"cpu_s"`
	Ops      Counts   `json:"ops"`
	Aborts   uint64   `json:"aborts"`
	OpsPerS  *float64 `json:"ops_per_s"` // as for the whole run
}

// Energy is what the processor packages used over the measured interval.
// Either Unavailable says why it could not be read, or the figures are set.
type Energy struct {
	Unavailable string  `json:"unavailable,omitempty"` // why there are no figures
	Joules      float64 `json:"joules,omitempty"`
	Watts       float64 `json:"watts,omitempty"`
	JoulesPerOp float64 `json:"joules_per_op,omitempty"`
	IdleWatts   float64 `json:"idle_watts,omitempty"` // the idle draw is not subtracted
}

// Heap places a run in a sweep over heap sizes: its memory limit is Multiple
// times the smallest in which the configuration completes.
type Heap struct {
	Multiple     float64 `json:"multiple"`
	MinimumBytes int64   `json:"minimum_bytes"` // the memory limit is their product
}

// A Trial places a run in a sweep.
type Trial struct {
	Plan       string `json:"plan"`
	Cell       string `json:"cell,omitempty"` // digests, the same in all shards
	Repetition int    `json:"repetition"`
	Count      int    `json:"count,omitempty"` // which one this is, from 1, and of how many
	// A file with fewer records than FileTrials is unfinished. Older records lack it.
	FileTrials int    `json:"file_trials,omitempty"` // how many records the finished file has
	Shard      string `json:"shard,omitempty"`
	Command    string `json:"command,omitempty"` // as given
	Reruns     int    `json:"reruns,omitempty"`  // earlier runs of this trial, dropped as disturbed
}

// Env describes the machine and the program that made a record.
type Env struct {
	Version string `json:"version"`
	// Build is the start of the executable's SHA-256. Version alone does not identify a program, since the author of
	// an engine rebuilds many times between two commits.
	Build       string   `json:"build,omitempty"` // stmbench7's version, and its executable's hash
	Go          string   `json:"go"`
	OS          string   `json:"os"`
	Arch        string   `json:"arch"`
	Kernel      string   `json:"kernel,omitempty"`
	Host        string   `json:"host"`
	CPU         string   `json:"cpu"`
	MemoryBytes uint64   `json:"memory_bytes,omitempty"` // the system
	Cores       int      `json:"cores"`                  // the logical processors that the process may use
	GOMAXPROCS  int      `json:"gomaxprocs"`             // the runtime's limit on running threads
	Topology    Topology `json:"topology,omitzero"`      // of those processors, on Linux
	CPUQuota    float64  `json:"cpu_quota,omitempty"`    // a container's limit, in cores
	GOGC        int      `json:"gogc"`
	GOMEMLIMIT  int64    `json:"gomemlimit,omitempty"` // the collector's settings. A gogc of -1 is off
	Race        bool     `json:"race,omitempty"`       // the race detector was on
}
