// Package record is the schema of a results file, which has one JSON [Record] to a line, and reads such files.
// It knows nothing of the runner. A record says all that a report needs, so no reader has to know its benchmark.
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
	Schema int    `json:"schema"`
	Status Status `json:"status"`
	// Failure and Cause say why the status is not ok: by kind, and in words.
	Failure  Failure      `json:"failure,omitempty"`
	Cause    string       `json:"cause,omitempty"`
	Verified Verification `json:"verified"`
	// ReplayLogFull says that a timed run under [Config.SeqReplay] ended early, when the log was full.
	// A job with phases runs to its end all the same, and then has no replay.
	ReplayLogFull bool `json:"replay_log_full,omitempty"`
	// Started is when the run began, in RFC 3339 form.
	Started string `json:"started,omitempty"`
	Config  Config `json:"config"`
	// EngineKind follows from the engine's traits.
	EngineKind EngineKind `json:"engine_kind,omitempty"`
	Env        Env        `json:"env"`
	// Pinning is set if the workers of a real run were pinned.
	Pinning *Pinning `json:"pinning,omitempty"`
	// Simulation is set if the run was simulated. Its times and rates are then
	// virtual, and it says nothing of the build's time or of memory.
	Simulation *Simulation `json:"simulation,omitempty"`

	BuildS   float64 `json:"build_s"`
	ElapsedS float64 `json:"elapsed_s"`
	// DrainS is the part of a timed run's ElapsedS that came after its deadline, while it reached LeastOps and
	// the operations in flight finished. It is nil for fixed work, and for a run that cut those off.
	DrainS *float64 `json:"drain_s,omitempty"`
	// LeastOps is how many operations a timed run had to deal, however long that took, to have run the whole mix.
	LeastOps int64 `json:"least_ops,omitempty"`
	// CPUS is the process's user and system time, or the time that virtual cores were busy.
	CPUS float64 `json:"cpu_s"`
	// BarrierS is the time that a job's threads waited at its barriers, summed over them.
	BarrierS float64 `json:"barrier_s,omitempty"`
	// OpsPerS counts the operations that succeeded, and OpsPerSWithFailed all that
	// finished. Both are nil unless the status is ok. Like Ops, they leave out the operations in the background.
	OpsPerS           *float64 `json:"ops_per_s"`
	OpsPerSWithFailed *float64 `json:"ops_per_s_with_failed"`
	Ops               Counts   `json:"ops"`
	Commits           uint64   `json:"commits"`
	Aborts            Aborts   `json:"aborts"`
	// WastedShare is the time in aborted attempts over the time in all attempts.
	WastedShare float64 `json:"wasted_share"`
	// Latency covers the operations that Ops counts as finished. It is nil if there are none.
	Latency *Latency `json:"latency,omitempty"`
	// Outcome is the benchmark's own account of the run, warm-up included, once that is verified.
	Outcome Outcome `json:"outcome,omitempty"`

	// These five are set under [Config.Explain], unless a thread was given up on. Time
	// adds up to the threads times ElapsedS. HarnessNS is the part of its useful time that
	// lay between transactions, and IdleNS the part of its waiting that came before a thread's start, at a barrier or after its end.
	Time      *TimeSplit `json:"time,omitempty"`
	HarnessNS int64      `json:"harness_ns,omitempty"`
	IdleNS    int64      `json:"idle_ns,omitempty"`
	// Conflicts and Waits have the costliest first.
	Conflicts []Conflict `json:"conflicts,omitzero"`
	Waits     []Wait     `json:"waits,omitzero"`

	// Operations has an entry for each operation in the mix, and Categories one
	// for each of their categories.
	Operations []OperationStats `json:"operations"`
	Categories []OperationStats `json:"categories,omitempty"`
	// Starved names the operations that were starving when the dealing ended, or when the run was stopped:
	// aborted at least 10 times in a row, over at least a second or half of the duration.
	// Merely being in flight then is not starving.
	Starved []string `json:"starved,omitempty"`
	// Skewed says that the run was cut off with its costly operations unfinished, so that its throughput is too high.
	// Skew is how many times as heavy the mix dealt was as the mix finished, if that is finite. No new run is skewed.
	Skewed bool    `json:"skewed,omitempty"`
	Skew   float64 `json:"skew,omitempty"`
	// Disturbed says that the machine took 15% or more of the run's time, so that
	// a low throughput or a timeout need not be the engine's doing. LostShare is how
	// much it took, and SuspendedS how long the whole process stood still.
	Disturbed  bool    `json:"disturbed,omitempty"`
	LostShare  float64 `json:"lost_share,omitempty"`
	SuspendedS float64 `json:"suspended_s,omitempty"`

	Census   Censuses `json:"census"`
	Memory   Memory   `json:"memory"`
	Timeline []Sample `json:"timeline,omitempty"`

	// Convergence is set under [Config.Converge].
	Convergence *Convergence `json:"convergence,omitempty"`
	// Energy, Heap and Sweep are left to whoever drives the run.
	Energy *Energy `json:"energy,omitempty"`
	Heap   *Heap   `json:"heap,omitempty"`
	Sweep  *Trial  `json:"sweep,omitempty"`
}

// Simulated reports whether the record's figures are simulated and not measured.
func (r *Record) Simulated() bool { return r.Config.SimulatedCores != 0 || r.Simulation != nil }

// An Outcome is up to 64 named, finite numbers that say what a run achieved. They are kept as text, so that none is rounded.
type Outcome map[string]json.Number

// A Simulation describes the model behind a simulated run.
type Simulation struct {
	// Model is [Config.Model], and Machine says where its costs were measured.
	Model   string `json:"model"`
	Machine string `json:"machine"`
	// Topology is that of the simulated cores, and the next four are the model's. NearNS and FarNS
	// are how long a cache line takes within a group of cores, and between two.
	Topology       Topology `json:"topology,omitzero"`
	GroupCores     int      `json:"group_cores,omitempty"`
	ThreadsPerCore int      `json:"threads_per_core,omitempty"`
	NearNS         float64  `json:"near_ns,omitempty"`
	FarNS          float64  `json:"far_ns,omitempty"`
	// EngineFactors says that the model has numbers of this engine's own, and EqualTerms that it has none of any engine's.
	// With neither, the engine's speed cannot be set against that of one which has them.
	EngineFactors bool `json:"engine_factors"`
	EqualTerms    bool `json:"equal_terms,omitempty"`
	// WorkGuessed says that the model has not timed the benchmark, whose own work is then a guess.
	WorkGuessed bool `json:"work_guessed,omitempty"`
	// Steps counts the engine's accesses to shared memory.
	Steps uint64 `json:"steps"`
}

// Unequal reports whether the model knows other engines better than this one.
func (s *Simulation) Unequal() bool { return s == nil || !s.EngineFactors && !s.EqualTerms }

// A Topology counts the parts of a machine that some processors are in.
type Topology struct {
	// Sockets is 0 in a simulation, whose groups may be sockets or chiplets.
	Sockets int `json:"sockets,omitempty"`
	// Groups are the sets of cores that share their last cache: sockets, or chiplets.
	Groups          int `json:"groups"`
	Cores           int `json:"cores"`
	HardwareThreads int `json:"hardware_threads"`
}

// A Pinning says where the workers ran.
type Pinning struct {
	Topology
	// Processors has the system's number for each worker's. Further workers begin at the first again.
	Processors []int `json:"processors"`
}

// An EngineKind is an engine's part in a comparison.
type EngineKind string

const (
	// KindSequential cannot roll back and runs one thread only: the ceiling.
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

const (
	// FailureInvariant is a broken invariant.
	FailureInvariant Failure = "invariant"
	// FailureReplay is a result or final state that the sequential replay does not give.
	FailureReplay Failure = "replay"
	// FailurePanic is a panic, or a fatal error of the process.
	FailurePanic Failure = "panic"
	// FailureError is an error from the engine, or an unexplained exit of the process.
	FailureError Failure = "error"
	// FailureMemory is a process that ran out of memory or passed its cap.
	FailureMemory Failure = "out-of-memory"
	// FailureKilled is a process that a signal from outside ended, with no sign that memory ran out.
	FailureKilled Failure = "killed"
	// FailureDeadline is work that was not done in time: fixed work, or what a timed run had dealt.
	FailureDeadline Failure = "deadline"
	// FailureHang is a transaction that did not end when it was cancelled, or a build or check that got stuck.
	FailureHang Failure = "hang"
	// FailureLivelock is a run that went too long with no commit.
	FailureLivelock Failure = "livelock"
	// FailureStarved is fixed work that threads in the background kept from making any progress.
	FailureStarved Failure = "starved"
	// FailureBlocked is an engine that cannot be simulated, since it blocks where no observer sees it.
	FailureBlocked Failure = "blocked"
	// FailureInterrupt is a run that its caller stopped.
	FailureInterrupt Failure = "interrupt"
)

// A Verification is the strongest check that a run has passed.
type Verification string

// The verifications. Each includes those before it.
const (
	Unverified Verification = "none"
	// VerifiedInvariants is found only in older records, where OO7's check could miss a lost update.
	VerifiedInvariants Verification = "invariants"
	// VerifiedUpdates says that the invariants hold, and that the data shows every update that committed.
	VerifiedUpdates Verification = "updates"
	// VerifiedReplay says that a sequential replay gave the same results and the same final state.
	VerifiedReplay Verification = "replay"
)

// Counts sort operations by outcome. A failed operation committed, but found
// nothing to act on. An unfinished one was cancelled: it ran in the background, or the run is not ok.
// Older records of timed runs have them too.
type Counts struct {
	Succeeded  uint64 `json:"succeeded"`
	Failed     uint64 `json:"failed"`
	Unfinished uint64 `json:"unfinished"`
}

// Aborts count the attempts lost to conflicts. Engines may add their own causes.
type Aborts struct {
	Total  uint64            `json:"total"`
	Causes map[string]uint64 `json:"causes"`
}

// A TimeSplit divides some time into parts that do not overlap.
type TimeSplit struct {
	// UsefulNS is the bodies of the attempts that no conflict aborted, and the time between transactions.
	UsefulNS int64 `json:"useful_ns"`
	// WastedNS is the aborted attempts, less their waiting and validation.
	WastedNS int64 `json:"wasted_ns"`
	// WaitingNS is the waits inside attempts, and the time of threads that have yet to start, wait at a barrier or have run out of work.
	WaitingNS int64 `json:"waiting_ns"`
	// BackoffNS is the time between the attempts of one transaction.
	BackoffNS int64 `json:"backoff_ns"`
	// ValidationNS is the validation of any attempt, if the engine tells of it.
	ValidationNS int64 `json:"validation_ns"`
	// CommitNS is the commits that succeeded, less their waiting and validation.
	CommitNS int64 `json:"commit_ns"`
}

// A Conflict is all the aborts of one operation by another, over one class of object and
// with one cause. Rival and Object are empty where they are unknown.
type Conflict struct {
	Victim   string `json:"victim"`
	Rival    string `json:"rival"`
	Object   string `json:"object"`
	Cause    string `json:"cause"`
	Aborts   uint64 `json:"aborts"`
	WastedNS int64  `json:"wasted_ns"`
}

// A Wait is like a [Conflict], for the time that an operation waited inside its attempts.
type Wait struct {
	Waiter    string `json:"waiter"`
	Rival     string `json:"rival"`
	Object    string `json:"object"`
	Cause     string `json:"cause"`
	WaitingNS int64  `json:"waiting_ns"`
}

// OperationStats describe one operation, or one category of them. Latencies run
// from the first attempt to the commit, and cover failed operations too.
type OperationStats struct {
	Name string `json:"name"`
	// Category is empty in a category's own entry.
	Category string `json:"category,omitempty"`
	// Apart says that it has a rate of its own in reports, and Background that it ran on threads of its own.
	Apart      bool `json:"apart,omitempty"`
	Background bool `json:"background,omitempty"`
	Counts
	Aborts      uint64 `json:"aborts"`
	MaxAttempts int    `json:"max_attempts"`
	P50NS       int64  `json:"p50_ns"`
	P99NS       int64  `json:"p99_ns"`
	MaxNS       int64  `json:"max_ns"`
	// SampleSize is as in [Latency].
	SampleSize uint64 `json:"sample_size,omitempty"`
	// TotalNS is the time that threads spent on it, finished or not.
	TotalNS int64 `json:"total_ns"`
	// UnfinishedAgeNS is how long the oldest unfinished one had been running.
	UnfinishedAgeNS int64 `json:"unfinished_age_ns,omitempty"`
	// Time splits the time in an operation's transactions, if [Record.Time] is set.
	Time *TimeSplit `json:"time,omitempty"`
	// Histogram is set under [Config.Histograms]. Empty buckets are left out.
	Histogram []Bucket `json:"histogram,omitempty"`
}

// A Latency has percentiles of the time from an operation's first attempt to its commit.
type Latency struct {
	P50NS  int64 `json:"p50_ns"`
	P90NS  int64 `json:"p90_ns"`
	P99NS  int64 `json:"p99_ns"`
	P999NS int64 `json:"p99_9_ns"`
	MaxNS  int64 `json:"max_ns"`
	// SampleSize is how many operations were timed, or 0 if all were. The percentiles then come from that
	// sample, and MaxNS is an upper bound: the longest time between two readings of a thread's clock.
	SampleSize uint64 `json:"sample_size,omitempty"`
}

// A Bucket counts the latencies up to UpToNS that are in no earlier bucket.
type Bucket struct {
	UpToNS int64  `json:"up_to_ns"`
	Count  uint64 `json:"count"`
}

// Censuses give the size of the structure as built, and after the run.
// End is empty if the run did not get as far as counting.
type Censuses struct {
	Start Census `json:"start,omitempty"`
	End   Census `json:"end,omitempty"`
}

// A Census counts the objects of a benchmark's data, by their kind.
type Census map[string]int

// Memory describes the whole process, so it is the run's own only if nothing
// else runs there.
type Memory struct {
	// PeakRSSBytes is the largest resident size up to the end of the measured
	// interval, with the build and without the replay's log. It is 0 where the system does not tell.
	PeakRSSBytes uint64 `json:"peak_rss_bytes"`
	// LiveHeapBytes is what a collection leaves after the measured interval, and
	// BuiltHeapBytes what one leaves after the build.
	LiveHeapBytes  uint64 `json:"live_heap_bytes"`
	BuiltHeapBytes uint64 `json:"built_heap_bytes"`
	AllocatedBytes uint64 `json:"allocated_bytes"`
	// GCCPUS is the runtime's estimate of the collector's processor time, with a pause counted
	// once. It cannot be compared with [Record.CPUS]. GCCPUShare is its share of the runtime's estimate
	// of all processor time, and is nil in a record that did not measure it.
	GCCPUS     float64  `json:"gc_cpu_s"`
	GCCPUShare *float64 `json:"gc_cpu_share,omitempty"`
	GCCycles   uint64   `json:"gc_cycles"`
}

// A Sample is one point of the timeline.
type Sample struct {
	// AtS is the time since the measured interval began.
	AtS float64 `json:"at_s"`
	// Succeeded counts from the start of the interval. OpsPerS is the rate since
	// the sample before, and is nil in the first and unless the status is ok.
	Succeeded uint64   `json:"succeeded"`
	OpsPerS   *float64 `json:"ops_per_s,omitempty"`
	// HeapBytes includes garbage. LiveHeapBytes is what the latest collection left.
	HeapBytes     uint64 `json:"heap_bytes"`
	LiveHeapBytes uint64 `json:"live_heap_bytes"`
	// Links is the size of a benchmark's data, if it keeps a census: the links of OO7, or a microbenchmark's keys.
	Links int `json:"links"`
}

// Convergence tells how a run got to the iteration that its record reports.
type Convergence struct {
	// Settled is false if the run gave up, and reports its last iteration anyway.
	Settled bool `json:"settled"`
	// CV is the coefficient of variation of the last window before that iteration.
	CV float64 `json:"cv"`
	// Iterations lists them all, from the first to the reported one.
	Iterations []Iteration `json:"iterations"`
}

// An Iteration is one measured interval of a converging run.
type Iteration struct {
	ElapsedS float64 `json:"elapsed_s"`
	CPUS     float64 `json:"cpu_s"`
	Ops      Counts  `json:"ops"`
	Aborts   uint64  `json:"aborts"`
	// OpsPerS is nil unless the run's status is ok.
	OpsPerS *float64 `json:"ops_per_s"`
}

// Energy is what the processor packages used over the measured interval.
// Either Unavailable says why it could not be read, or the figures are set.
type Energy struct {
	Unavailable string  `json:"unavailable,omitempty"`
	Joules      float64 `json:"joules,omitempty"`
	Watts       float64 `json:"watts,omitempty"`
	// JoulesPerOp divides by the operations that succeeded.
	JoulesPerOp float64 `json:"joules_per_op,omitempty"`
	// IdleWatts is the machine's draw at rest. It is not subtracted from the others.
	IdleWatts float64 `json:"idle_watts,omitempty"`
}

// Heap places a run in a sweep over heap sizes: its memory limit is Multiple
// times the smallest in which the configuration completes.
type Heap struct {
	Multiple     float64 `json:"multiple"`
	MinimumBytes int64   `json:"minimum_bytes"`
}

// A Trial places a run in a sweep.
type Trial struct {
	// Plan identifies the whole matrix, and is the same in all its shards.
	Plan string `json:"plan"`
	// Cell identifies the configuration within the plan.
	Cell string `json:"cell,omitempty"`
	// Repetition counts from 1, up to Count.
	Repetition int `json:"repetition"`
	Count      int `json:"count,omitempty"`
	// FileTrials is how many records the results file holds once the sweep has ended, those
	// that it found there included. A file with fewer is unfinished. Older records lack it.
	FileTrials int `json:"file_trials,omitempty"`
	// Shard is "I/N", or empty for a plan that was not split.
	Shard string `json:"shard,omitempty"`
	// Command is the command line of the sweep.
	Command string `json:"command,omitempty"`
	// Reruns counts the earlier runs of this trial, which were disturbed and dropped.
	Reruns int `json:"reruns,omitempty"`
}

// Env describes the machine and the program that made a record.
type Env struct {
	// Version is the version of stmbench7.
	Version string `json:"version"`
	// Build identifies the executable, by the start of its SHA-256. The version does
	// not: the author of an engine rebuilds many times between two commits.
	Build string `json:"build,omitempty"`
	Go    string `json:"go"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	// Kernel, CPU and MemoryBytes are empty where the system does not tell.
	Kernel      string `json:"kernel,omitempty"`
	Host        string `json:"host"`
	CPU         string `json:"cpu"`
	MemoryBytes uint64 `json:"memory_bytes,omitempty"`
	// Cores counts the logical processors that the process may use.
	Cores      int `json:"cores"`
	GOMAXPROCS int `json:"gomaxprocs"`
	// Topology is that of those processors. It is zero where the system does not tell.
	Topology Topology `json:"topology,omitzero"`
	// CPUQuota is the most processor time that a container allows, in cores, or 0.
	CPUQuota float64 `json:"cpu_quota,omitempty"`
	// GOGC is the collector's target percentage, or -1 if it is off.
	GOGC int `json:"gogc"`
	// GOMEMLIMIT is the soft limit in bytes that the process started with, if any.
	GOMEMLIMIT int64 `json:"gomemlimit,omitempty"`
	// Race says that the race detector was on, which makes times meaningless.
	Race bool `json:"race,omitempty"`
}
