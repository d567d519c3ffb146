package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A setup is a resolved Config, with the plan and the mix that its benchmark gives for it.
type setup struct {
	config  Config
	options Options
	plan    Plan
	mix     []Operation
	model   *sim.Model // nil unless the run is simulated
}

func newSetup(given Config, o Options, r *Resolver) (setup, error) {
	s := setup{config: given, options: o}
	if err := s.resolveBenchmark(r); err != nil {
		return setup{}, err
	}
	c := &s.config
	c.Explain = c.Explain || o.OnConflictProfile != nil || o.OnTimeline != nil
	mem, err := s.open()
	if err != nil {
		return setup{}, err
	}
	c.STM, c.STMParams = mem.Settings().Engine, mem.Settings().Params
	if err := cmp.Or(checkLength(c.STMParams), s.resolveSimulation(r), s.resolveThreads(mem.Traits()), s.resolvePin(), s.resolveLength()); err != nil {
		return setup{}, err
	}
	return s, nil
}

func (s *setup) open(opts ...stm.Option) (*stm.Memory, error) {
	opts = append(opts, stm.WithParams(s.config.STMParams))
	if s.config.SeqReplay {
		opts = append(opts, stm.WithStamps())
	}
	if s.options.Checks {
		opts = append(opts, stm.WithChecks())
	}
	d, err := s.engine()
	if err != nil {
		return nil, err
	}
	return d.Open(opts...)
}

func (s *setup) engine() (stm.Definition, error) {
	if s.options.Engine != nil {
		return *s.options.Engine, nil
	}
	return stm.Lookup(cmp.Or(s.config.STM, DefaultEngine))
}

// refuse is the error for a setting that c's benchmark lacks.
func refuse(c *Config, what string) error {
	return fmt.Errorf("%s %w to benchmark %s", what, stm.ErrNotApplicable, c.Benchmark)
}

func (s *setup) resolveThreads(traits stm.Traits) error {
	c, background := &s.config, backgroundThreads(s.mix)
	if c.Threads == 0 {
		if c.Threads = 1 + background; !traits.SingleThreaded {
			c.Threads = max(c.Threads, c.SimulatedCores)
		}
	}
	switch err := param.InRange("threads", c.Threads, 1, MaxThreads); {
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
		c.Duration = defaultDuration
	}
	if err := cmp.Or(
		param.InRange("the duration", c.Duration, 0, maxDuration),
		param.InRange("the warm-up", c.Warmup, 0, maxDuration),
		param.InRange("the number of operations", c.Ops, 0, maxOps),
	); err != nil {
		return err
	}
	if c.MemLimit != 0 && c.MemLimit < MinMemLimit {
		return fmt.Errorf("the memory limit must be at least 1MiB, not %d bytes", c.MemLimit)
	}
	if given := c.Converge; given != nil {
		v := record.Converge{Window: cmp.Or(given.Window, 3), Target: cmp.Or(given.Target, 0.03), MaxIterations: cmp.Or(given.MaxIterations, 20)}
		if !(v.Target > 0 && v.Target <= 1) {
			return fmt.Errorf("the convergence target must be above 0 and at most 1, not %v", v.Target)
		}
		if err := cmp.Or(
			param.InRange("the convergence window", v.Window, 2, maxIterations-1),
			param.InRange("the most iterations (a window and one more)", v.MaxIterations, v.Window+1, maxIterations),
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
	return int64(maxReplayOps / intervals / dealers)
}

// resolveBenchmark settles the parameters, the plan and the mix.
func (s *setup) resolveBenchmark(r *Resolver) error {
	c := &s.config
	d, err := Lookup(cmp.Or(c.Benchmark, OO7))
	if err != nil {
		return err
	}
	c.Benchmark, c.Job = d.Name, d.Job
	if err := s.refuseInapplicable(d); err != nil {
		return err
	}
	shareGiven := c.Workload != "" || c.ReadPercent != nil
	if d.ReadShare {
		if err := resolveWorkload(c); err != nil {
			return err
		}
	}
	if s.plan, err = r.plan(c, d); err != nil {
		return err
	}
	if s.plan.OwnMix {
		if shareGiven {
			return fmt.Errorf("%w with these parameters, which fix its mix", refuse(c, "a share of read-only operations"))
		}
		c.Workload, c.ReadPercent = "", nil
	}
	s.mix, err = choose(c, slices.Clone(s.plan.Operations))
	return err
}

func (s *setup) refuseInapplicable(d Definition) error {
	c := &s.config
	whole := func(what string) error { return fmt.Errorf("%w, a job that runs once and to its end", refuse(c, what)) }
	switch {
	case !d.ReadShare && (c.Workload != "" || c.ReadPercent != nil):
		return refuse(c, "a share of read-only operations")
	case !d.Draws && s.options.OnDrawing != nil:
		return refuse(c, "a drawing")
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

func resolveWorkload(c *Config) (err error) {
	given := c.Workload
	if strings.EqualFold(string(given), string(record.Custom)) {
		if given = ""; c.ReadPercent == nil {
			return errors.New("a custom workload needs a read percentage")
		}
	} else if given != "" {
		if given, err = record.ParseWorkload(string(given)); err != nil {
			return err
		}
	}
	percent := cmp.Or(given, record.Read).ReadPercent()
	if c.ReadPercent != nil {
		if given != "" && *c.ReadPercent != percent {
			return fmt.Errorf("workload %s has a read percentage of %d, not %d: give one or the other", given, percent, *c.ReadPercent)
		}
		percent = *c.ReadPercent
	}
	c.Workload, c.ReadPercent = record.Custom, &percent
	for _, workload := range record.Workloads() {
		if workload.ReadPercent() == percent {
			c.Workload = workload
		}
	}
	return param.InRange("the read percentage", percent, 0, 100)
}
