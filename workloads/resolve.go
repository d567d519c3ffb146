package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/params"
	"github.com/stmbench7-go/stmbench7/stm"
)

// Resolve returns c as it would run, with its defaults filled in and its names in
// their usual spelling, or says why it cannot run. It does no work, and resolving
// again changes nothing. The error wraps [stm.ErrNotApplicable] for a setting that
// is sound in itself but does not go with the engine or the benchmark.
func (c Config) Resolve() (Config, error) {
	s, err := newSetup(c)
	return s.config, err
}

// A setup is a resolved Config, with what its benchmark makes of it.
type setup struct {
	config Config
	plan   Plan
	mix    []Operation
}

func newSetup(given Config) (setup, error) {
	s := setup{config: given}
	if err := s.resolveBenchmark(); err != nil {
		return setup{}, err
	}
	c := &s.config
	c.Explain = c.Explain || c.OnConflictProfile != nil || c.OnTimeline != nil
	mem, err := c.open()
	if err != nil {
		return setup{}, err
	}
	c.STM = mem.Settings().Engine
	c.SetEngineOptions(mem.Settings().EngineOptions())
	if err := cmp.Or(c.resolveSimulation(s.mix), s.resolveThreads(mem.Traits()), s.resolveLength()); err != nil {
		return setup{}, err
	}
	return s, nil
}

func (c Config) open(opts ...stm.Option) (*stm.Memory, error) {
	opts = append(opts, stm.WithEngineOptions(c.EngineOptions()))
	if c.SeqReplay {
		opts = append(opts, stm.WithStamps())
	}
	if c.Checks {
		opts = append(opts, stm.WithChecks())
	}
	if c.Engine != nil {
		return c.Engine.Open(opts...)
	}
	return stm.Open(cmp.Or(c.STM, DefaultEngine), opts...)
}

func (s *setup) resolveThreads(traits stm.Traits) error {
	c, background := &s.config, backgroundThreads(s.mix)
	if c.Threads == 0 {
		if c.Threads = 1 + background; !traits.SingleThreaded {
			c.Threads = max(c.Threads, c.SimulatedCores)
		}
	}
	switch err := params.InRange("threads", c.Threads, 1, MaxThreads); {
	case err != nil:
		return err
	case c.Threads <= background:
		return fmt.Errorf("a thread count of %d %w to benchmark %s with %d in the background: give at least %d", c.Threads, stm.ErrNotApplicable, c.Benchmark, background, background+1)
	case c.Threads > 1 && traits.SingleThreaded:
		return fmt.Errorf("a thread count of %d %w to engine %s, which runs one thread only", c.Threads, stm.ErrNotApplicable, c.STM)
	}
	return nil
}

// resolveLength settles how much runs, for how long and in how much memory.
func (s *setup) resolveLength() error {
	c := &s.config
	if c.Duration == 0 && c.Ops == 0 && !c.Job {
		c.Duration = DefaultDuration
	}
	if err := cmp.Or(
		params.InRange("the duration", c.Duration, 0, MaxDuration),
		params.InRange("the warm-up", c.Warmup, 0, MaxDuration),
		params.InRange("the number of operations", c.Ops, 0, MaxOps),
	); err != nil {
		return err
	}
	if c.MemLimit != 0 && c.MemLimit < MinMemLimit {
		return fmt.Errorf("the memory limit must be at least 1MiB, not %d bytes", c.MemLimit)
	}
	if given := c.Converge; given != nil {
		v := Converge{cmp.Or(given.Window, 3), cmp.Or(given.Target, 0.03), cmp.Or(given.MaxIterations, 20)}
		if !(v.Target > 0 && v.Target <= 1) {
			return fmt.Errorf("the convergence target must be above 0 and at most 1, not %v", v.Target)
		}
		if err := cmp.Or(
			params.InRange("the convergence window", v.Window, 2, MaxIterations-1),
			params.InRange("the most iterations (a window and one more)", v.MaxIterations, v.Window+1, MaxIterations),
		); err != nil {
			return err
		}
		c.Converge = &v
	}
	if c.SeqReplay && c.NoReplay {
		return errors.New("the sequential replay is both required and turned off")
	}
	if ops, room := s.fixedOps(), s.roomInLog(); c.SeqReplay && ops > room {
		return fmt.Errorf("the sequential replay can log %d operations of this run, not %d", room, ops)
	}
	return nil
}

// fixedOps is how many operations an interval must get through, or 0 for a timed run.
func (s *setup) fixedOps() int64 { return max(s.config.Ops, s.plan.Tasks) }

// roomInLog is each dealer's part of the replay log. Every interval has one dealer for the
// mix, and one for each operation in the background.
func (s *setup) roomInLog() int64 {
	c, intervals, dealers := &s.config, 1, 1
	if c.Converge != nil {
		intervals = max(c.Converge.MaxIterations, 1)
	}
	if c.Warmup > 0 {
		intervals++
	}
	for _, op := range s.mix {
		dealers += min(op.Threads, 1)
	}
	return int64(MaxReplayOps / intervals / dealers)
}

// resolveBenchmark settles the parameters, the plan and the mix.
func (s *setup) resolveBenchmark() error {
	c := &s.config
	d, err := Lookup(cmp.Or(c.Benchmark, OO7))
	if err != nil {
		return err
	}
	c.Benchmark, c.Job = d.Name, d.Job
	if err := c.refuseInapplicable(d); err != nil {
		return err
	}
	if d.ReadShare {
		if err := c.resolveWorkload(); err != nil {
			return err
		}
	}
	if s.plan, err = c.plan(d); err != nil {
		return err
	}
	ops, err := s.plan.checked()
	if err == nil && s.plan.Tasks != 0 && !d.Job {
		err = errors.New("its plan has tasks, but it is not defined as a job")
	}
	if err != nil {
		return fmt.Errorf("benchmark %s: %w", d.Name, err)
	}
	s.mix, err = c.choose(ops)
	return err
}

func (c *Config) refuseInapplicable(d Definition) error {
	whole := func(what string) error { return fmt.Errorf("%w, a job that runs once and to its end", c.refuse(what)) }
	switch {
	case !d.ReadShare && (c.Workload != "" || c.ReadPercent != nil):
		return c.refuse("a share of read-only operations")
	case !d.Draws && c.OnDrawing != nil:
		return c.refuse("a drawing")
	case !d.Job:
		return nil
	case c.Ops != 0:
		return whole("a number of operations")
	case c.Warmup != 0:
		return whole("a warm-up")
	case c.Converge != nil:
		return whole("converging")
	case len(c.Only)+len(c.Exclude) > 0:
		return whole("a choice of operations")
	}
	return nil
}

func (c *Config) resolveWorkload() (err error) {
	given := c.Workload
	if strings.EqualFold(string(given), string(Custom)) {
		if given = ""; c.ReadPercent == nil {
			return errors.New("a custom workload needs a read percentage")
		}
	} else if given != "" {
		if given, err = ParseWorkload(string(given)); err != nil {
			return err
		}
	}
	percent := readPercents[cmp.Or(given, Read)]
	if c.ReadPercent != nil {
		if given != "" && *c.ReadPercent != percent {
			return fmt.Errorf("workload %s has a read percentage of %d, not %d: give one or the other", given, percent, *c.ReadPercent)
		}
		percent = *c.ReadPercent
	}
	c.Workload, c.ReadPercent = Custom, &percent
	for workload, p := range readPercents {
		if p == percent {
			c.Workload = workload
		}
	}
	return params.InRange("the read percentage", percent, 0, 100)
}
