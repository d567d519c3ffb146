package record

import (
	"fmt"
	"strings"
	"time"
)

// A Config describes a run. The zero Config is a valid one: ten seconds of OO7's
// read-dominated mix, on one thread of the default engine. Names ignore letter
// case. Its maps and slices are shared by its copies, so replace them instead of changing them.
type Config struct {
	// STM names the engine. STMParams has the engine's parameters by name: its own, "inline", and whichever of "cm",
	// "wait" and "validation" apply to it. Resolving the Config, as workloads.Resolve does, adds the defaults.
	STM       string            `json:"stm"`
	STMParams map[string]string `json:"stm_params,omitempty"` // the engine, and its parameters with cm, wait and validation
	Threads   int               `json:"threads"`
	// Pin, if set, keeps each thread on one processor. In a simulation it chooses the virtual cores.
	Pin Pin `json:"pin,omitempty"` // as their flags

	Benchmark Benchmark `json:"benchmark"` // its name
	// Job says that the benchmark runs to its end. Resolving sets it.
	Job      bool     `json:"job,omitempty"` // the benchmark runs to its end
	Workload Workload `json:"workload"`
	// ReadPercent is the share of read-only operations. Give it or Workload.
	// Resolving sets both, if the benchmark takes them.
	ReadPercent *int `json:"read_percent,omitempty"`
	// Params has the benchmark's parameters by name, such as OO7's "size". Resolving adds the defaults.
	Params map[string]string `json:"params,omitempty"` // the mix, and the benchmark's parameters
	// Input names the benchmark's input file. Resolving sets InputDigest to the start of the file's SHA-256. If
	// InputDigest is already set, resolving refuses a file whose digest differs.
	Input       string `json:"input,omitempty"`
	InputDigest string `json:"input_digest,omitempty"` // the input's path and hash
	// Only and Exclude name operations to keep or to leave out. The operations that remain keep their relative weights.
	Only    []string `json:"only,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Seed decides the sequence of operations, and any data that the benchmark generates. OO7's structure is always the same.
	Seed int64 `json:"seed"`

	// Duration makes a timed run. It deals operations for that long, or longer if it has not yet dealt
	// [Record.LeastOps]. The operations in flight then finish, and the rates are over the whole time.
	//
	// Ops fixes the number of operations instead. If both are set, Duration is a deadline, and a run that misses it is
	// a timeout. A job takes only a deadline: no Ops, warm-up, convergence or choice of operations.
	Duration time.Duration `json:"duration_ns"`
	Ops      int64         `json:"ops"`
	// Warmup is how long the mix runs before anything is measured. The operations in flight at its end are cancelled.
	// It changes the data, so a run with a warm-up does not repeat exactly, unless it is simulated.
	Warmup time.Duration `json:"warmup_ns"` // as their flags
	// Converge, if set, repeats the measured interval until its throughput settles.
	Converge *Converge `json:"converge,omitempty"` // set under --converge

	// MemLimit is the Go runtime's soft memory limit during the run, in bytes.
	// It applies to the whole process.
	MemLimit int64 `json:"mem_limit_bytes,omitempty"`
	// The sequential replay repeats the run on one thread in serialization order, warm-up included, and compares every
	// result and the final state. It takes as long as one thread needs for the work of all. By default a run is
	// replayed unless that is impossible or would disturb the measurement, and [Record.Verified] says whether it was.
	// SeqReplay requires the replay, and NoReplay leaves it out.
	//
	// SeqReplay is refused if the engine gives no serialization order, or if fixed work is too long for the log. A
	// timed run that fills the log ends early, and sets [Record.ReplayLogFull].
	SeqReplay bool `json:"seq_replay"`
	NoReplay  bool `json:"no_replay,omitempty"`
	// Histograms keeps each operation's latency histogram in the record.
	Histograms bool `json:"ttc_histograms,omitempty"`
	// Explain adds to the record who aborted whom, and where the threads' time went. It slows
	// a real run a little, and changes no figure of a simulated one.
	Explain bool `json:"explain,omitempty"` // as their flags

	// SimulatedCores, unless it is zero, runs the threads on that many virtual cores, and is the default of Threads.
	// All times are then virtual, Duration and Warmup too, and the same Config always gives the same figures.
	SimulatedCores int `json:"simulated_cores,omitempty"`
	// Model is the simulated machine: a machine's name or a file that calibration wrote, with any parameters, as in
	// "chiplets:far=90ns". Resolving sets ModelDigest. If ModelDigest is already set, resolving refuses a model whose
	// digest differs.
	Model       string `json:"model,omitempty"`
	ModelDigest string `json:"model_digest,omitempty"` // the virtual machine, and a hash of its numbers
}

// A Benchmark is a benchmark's name.
type Benchmark string

// A Pin is an order in which threads get processors.
type Pin string

const (
	// PinCompact fills one chiplet or socket before the next: first its cores, and then their other hardware threads.
	PinCompact Pin = "compact"
	// PinSpread takes the sockets and chiplets in turn, and gives every core one thread before any gets two.
	PinSpread Pin = "spread"
)

// ParsePin finds a Pin by its name, in any letter case.
func ParsePin(name string) (Pin, error) {
	if pin := Pin(strings.ToLower(name)); pin == PinCompact || pin == PinSpread {
		return pin, nil
	}
	return "", fmt.Errorf("unknown way to pin %q (choose from %s, %s)", name, PinCompact, PinSpread)
}

// Converge says when a run has reached a steady state: when the coefficient of
// variation of the throughput of Window iterations in a row is under Target.
// The next iteration is then reported. Zero fields take their defaults.
type Converge struct {
	// Window defaults to 3, and Target to 0.03.
	Window int     `json:"window"`
	Target float64 `json:"target"`
	// MaxIterations counts the reported iteration too, and defaults to 20. A run that never settles reports its last.
	MaxIterations int `json:"max_iterations"` // the three --converge flags, with the target as a fraction
}

// A Workload names a share of read-only operations.
type Workload string

// The workloads. Custom stands for any other [Config.ReadPercent].
const (
	Read      Workload = "read"       // 90% read-only
	ReadWrite Workload = "read-write" // 60%
	Write     Workload = "write"      // 10%
	Custom    Workload = "custom"
)

// ReadPercent returns a standard workload's share of read-only operations.
func (w Workload) ReadPercent() int { return readPercents[w] }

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
