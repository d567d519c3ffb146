package paper

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A cell is what tells one timed configuration of the study from another.
// An empty option is the default.
type cell struct {
	engine, manager, validation string
	wait                        contention.WaitPolicy
	threads                     int
	benchmark                   record.Benchmark
	mix                         record.Workload
	onlyT1                      bool
}

func cellOf(c record.Config) cell {
	p := c.STMParams
	return cell{c.STM, p["cm"], p["validation"], contention.WaitPolicy(p["wait"]), c.Threads, c.Benchmark, c.Workload, len(c.Only) > 0}
}

func (c cell) at(threads int) cell                  { c.threads = threads; return c }
func (c cell) in(mix record.Workload) cell          { c.mix = mix; return c }
func (c cell) on(b record.Benchmark) cell           { c.benchmark = b; return c }
func (c cell) waiting(w contention.WaitPolicy) cell { c.wait = w; return c }

func (c cell) micro() bool       { return c.benchmark != "" && c.benchmark != workloads.OO7 }
func (c cell) incremental() bool { return c.validation == "incremental" }

func (c cell) variant() variant.Variant {
	return variant.New(c.engine, map[string]string{"cm": c.manager, "wait": string(c.wait), "validation": c.validation})
}

// label names the engine, and the options that were chosen for it.
func (c cell) label() string { return c.variant().String() }

// String describes a resolved cell.
func (c cell) String() string {
	return fmt.Sprintf("%s on %s, %s mix, threads %d", c.label(), c.benchmark, c.mix, c.threads)
}

// config is the run behind a cell.
func (s *Study) config(c cell) record.Config {
	config := record.Config{
		STM: c.engine, STMParams: c.variant().Params(), Threads: c.threads,
		Benchmark: c.benchmark, Workload: c.mix, Seed: 1, SimulatedCores: s.SimulatedCores, Model: s.model,
	}
	if s.EqualPaths {
		config.STMParams = param.With(config.STMParams, "inline", "off")
	}
	switch {
	case c.micro():
	case c.onlyT1:
		config.Params, config.Only = map[string]string{"size": string(s.Size)}, []string{"T1"}
	case s.Traversals:
		config.Params = map[string]string{"size": string(s.Size)}
	default:
		config.Params = map[string]string{"size": string(s.Size), "traversals": "off"}
	}
	switch {
	case c.onlyT1 && c.incremental():
		config.Ops, config.Duration = fixedT1s, s.incrementalT1Deadline()
	case s.Duration == 0:
		config.Ops = s.fixedWork(c)
	default:
		config.Warmup, config.Duration = s.fixedTime(c)
	}
	return config
}

// stallFactor lengthens the trials that the study expects to stall. In the usual time
// they would be dealt too few operations for a fair sample of the mix.
const stallFactor = 6

func (s *Study) fixedTime(c cell) (warmup, length time.Duration) {
	if length = s.Duration; c.micro() {
		length = max(length/4, 1) // they do a hundred times the operations
	}
	if c.incremental() || c.wait == contention.Spin && c.threads == s.crowded {
		return length / 5, length * stallFactor
	}
	return length / 5, length
}

// A simulated trial does fixed work. Threads that share cores get
// more of it, so that they last for several time slices.
const (
	simulatedOps, longerFactor = 2000, 5
	fixedT1s                   = 3
)

// incrementalT1Deadline cuts short a T1 that may take minutes. A timed trial would wait for it to finish.
func (s *Study) incrementalT1Deadline() time.Duration {
	return cmp.Or(s.Duration*stallFactor, 300*time.Millisecond)
}

func (s *Study) fixedWork(c cell) int64 {
	switch {
	case c.onlyT1:
		return fixedT1s
	case c.incremental():
		return simulatedOps / 10
	case c.micro() || c.threads > s.cores:
		return simulatedOps * longerFactor
	}
	return simulatedOps
}

// describeLength says what fixedTime or fixedWork gives.
func (s *Study) describeLength() string {
	if s.Duration == 0 {
		return fmt.Sprintf("%d operations (%d times as many for microbenchmarks or past the cores; a tenth under incremental validation; T1 %d times, within %v under incremental validation)",
			simulatedOps, longerFactor, fixedT1s, s.incrementalT1Deadline())
	}
	return fmt.Sprintf("%v after %v of warm-up (a quarter of both for microbenchmarks; %d times as long under incremental validation or crowded spinning, where T1 gets that long to run %d times)",
		s.Duration, s.Duration/5, stallFactor, fixedT1s)
}
