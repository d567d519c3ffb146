package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/placement"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// resolveSimulation settles the model, and the defaults that differ from a real run's.
func (s *setup) resolveSimulation(r *Resolver) (err error) {
	c := &s.config
	if c.SimulatedCores == 0 {
		if c.Model != "" || c.ModelDigest != "" {
			return errors.New("a model needs a simulated run: give --simulate")
		}
		return nil
	}
	if err := param.InRange("simulated cores", c.SimulatedCores, 1, MaxSimulatedCores); err != nil {
		return err
	}
	if c.MemLimit != 0 {
		return errors.New("a simulation has no collector, so a memory limit cannot go with it")
	}
	if c.Duration == 0 && c.Ops == 0 && !c.Job {
		if c.Ops = DefaultSimulatedOps; anyLong(s.mix) {
			c.Ops /= 5
		}
	}
	s.model, err = r.model(c)
	return err
}

// simulation is nil for a real run.
func (s *setup) simulation() *record.Simulation {
	c, model := s.config, s.model
	if c.SimulatedCores == 0 {
		return nil
	}
	if model == nil {
		model, _ = new(Resolver).model(&c) // a record can still be made if the model's file is gone
	}
	described := &record.Simulation{Model: c.Model}
	if model != nil {
		t := model.Topology
		described.Machine, described.GroupCores, described.ThreadsPerCore, described.NearNS, described.FarNS = model.Machine, t.GroupCores, t.ThreadsPerCore, t.Near, t.Far
		described.Topology = placement.Count(t.Place(c.SimulatedCores, c.Pin))
		described.Topology.Sockets = 0
		described.EngineFactors, described.EqualTerms = model.Measured(s.modelledEngine()), model.EqualTerms()
		described.WorkGuessed = !model.HasWork(s.variantName())
	}
	return described
}

// modelledEngine returns the identity under which a model looks the engine up. The identity includes the engine's
// own parameters, but not the manager or the other parameters that engines have in common.
func (s *setup) modelledEngine() sim.Engine {
	c := &s.config
	e := sim.Engine{Name: c.STM, Variant: c.STM, Kind: sim.STM}
	mem, err := s.open()
	if err != nil {
		return e // a record can do without an engine that is gone
	}
	if mem.Traits().NoRollback {
		e.Kind = sim.Lock
	} else if mem.Library() != nil {
		e.Kind = sim.Adapter
	}
	d, _ := s.engine() // it has opened
	declared := param.Declared(d.Parameters)
	own := declared.Changed(c.STMParams)
	maps.DeleteFunc(own, func(name, _ string) bool { return !declared.Has(name) })
	e.Variant = param.Join(c.STM, own)
	return e
}

// variantName is the benchmark's name, with its plan's variant.
func (s *setup) variantName() string {
	return strings.TrimSuffix(string(s.config.Benchmark)+":"+s.plan.Variant, ":")
}

// structureName is the name under which a model looks up the benchmark's work, such as "oo7/small".
func (s *setup) structureName() string {
	return strings.TrimSuffix(s.variantName()+"/"+s.config.Params["size"], "/")
}

func (s *setup) wait() contention.WaitPolicy {
	return contention.WaitPolicy(s.config.STMParams["wait"])
}

// A simulator is the host of a simulated run.
type simulator struct {
	machine *sim.Machine
	prices  map[int]sim.Price // by the operation's number
	steps   uint64            // in the latest measured interval
	slice   time.Duration
}

func (r *runner) newSimulator(model *sim.Model) *simulator {
	c := &r.config
	s := &simulator{machine: sim.New(model, c.SimulatedCores, c.Pin), prices: map[int]sim.Price{}, slice: time.Duration(model.Costs.Slice)}
	engine := r.modelledEngine()
	for _, op := range r.mix {
		s.prices[op.number] = model.Price(engine, string(c.Benchmark), r.structureName(), op.Name)
	}
	return s
}

func (s *simulator) options() []stm.Option       { return s.machine.Options() }
func (s *simulator) clock() func() time.Duration { return s.machine.Now }
func (s *simulator) client(c Client) Client      { return pricedClient{c, s} }
func (s *simulator) newGate() gate               { return s.machine.NewGate() }

func (s *simulator) thread(t *Thread) *Thread {
	t.simulator = s
	return t
}

// charge tells the machine which operation of the plan the calling thread is about to run.
func (s *simulator) charge(op int) { s.machine.Charge(s.prices[op]) }

// A pricedClient charges for each operation.
type pricedClient struct {
	Client
	*simulator
}

func (c pricedClient) Do(ctx context.Context, op int, seed int64, report *stm.Report) (Result, error) {
	c.charge(op)
	return c.Client.Do(ctx, op, seed, report)
}

// complete records the steps, and clears the build's time and the memory, which describe the simulator's process.
func (s *simulator) complete(rec *Record, _ *fault) {
	rec.Simulation.Steps, rec.BuildS, rec.Memory = s.steps, 0, record.Memory{}
	for i := range rec.Timeline {
		rec.Timeline[i].HeapBytes, rec.Timeline[i].LiveHeapBytes = 0, 0
	}
}

func (s *simulator) run(ctx context.Context, r *runner, iv *interval, p intervalPlan) (measurement, *fault) {
	line := newTimeline(iv.workers, r.builtSize, 100*time.Microsecond)
	nextSample := line.every
	// patience allows each thread three turns on a core, plus the time of the longest operation.
	accesses := r.plan.accesses()
	patience := 3*s.slice*time.Duration(1+(r.config.Threads-1)/r.config.SimulatedCores) + time.Duration(accesses)*time.Microsecond
	job := sim.Job{
		Threads: len(iv.workers), Work: func(thread int) { iv.workers[thread].work(iv) },
		Wait: r.wait(), WritesInPlace: r.mem.Traits().WritesInPlace, Seed: uint64(r.config.Seed), Stream: p.stream, Cancel: iv.stop,
		MostAccesses: mostAccesses(accesses, r.mem.Traits()),
		Tick:         func(now time.Duration) { r.progress(p.phase, iv.progress(p, now)) },
		Alarm: func(now time.Duration) time.Duration {
			if now >= nextSample {
				line.sample(now)
				iv.giveUpIfOverdue(now, r.drain)
				// The virtual machine detects a stall by the lack of commits. Commits in the background would hide a stalled
				// mix from it, so that case is checked here.
				if iv.hasBackground() && p.duration == 0 {
					iv.giveUpIfStalled(now, patience)
				}
				nextSample = now + line.every
			}
			if now < iv.deadline {
				return min(nextSample, iv.deadline)
			}
			iv.timeUp()
			return nextSample
		},
	}
	var result sim.Result
	// After a worker's crash the others get virtual time to end in, so that a crashed run repeats exactly too.
	engine := r.measured(p, func() { result = s.machine.Run(ctx, job) }).engine

	m, f := iv.sum(result.Now, r.config.Histograms)
	m.meters, m.timeline = meters{engine: engine, cpu: result.Busy}, line.finish(m.elapsed)
	if p.phase == PhaseMeasure {
		s.steps = result.Steps
	}
	if f == nil || f.failure == record.FailureHang {
		f = cmp.Or(faultOfJob(result, r.config.STM), f)
	}
	return m, f
}

// mostAccesses is how many accesses an attempt may make before it counts as an endless loop.
func mostAccesses(planned int, traits stm.Traits) uint64 {
	visits := uint64(planned)
	if traits.Isolation.AllowsZombies() { // a zombie may loop for a million accesses before it is restarted, and for twice as many each time after
		return 1<<24 + 64*visits
	}
	return 1<<18 + 32*visits
}

func faultOfJob(result sim.Result, engine string) *fault {
	switch {
	case result.Blocked:
		return &fault{record.StatusTimeout, record.FailureBlocked, fmt.Sprintf("engine %s cannot be simulated: it blocks where the simulator cannot see it, "+
			"as on a mutex, a channel or a loop over its own atomics. It must wait through stm.Thread's Await or LockMutex", engine)}
	case result.Stall != nil && !result.Ended:
		return &fault{record.StatusTimeout, record.FailureHang, "the simulated threads stopped committing, and did not end when they were cancelled"}
	case result.Stall != nil && result.Stall.Endless:
		return &fault{record.StatusTimeout, record.FailureLivelock, "an attempt made far more accesses than any operation needs, as in an endless loop"}
	case result.Stall != nil:
		return &fault{record.StatusTimeout, record.FailureLivelock, fmt.Sprintf("nothing committed in %v of virtual time, during %d aborts",
			result.Stall.Length.Round(time.Microsecond), result.Stall.Aborts)}
	}
	return nil
}
