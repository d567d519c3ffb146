package workloads

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/calibrate"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Calibration says what [Calibrate] is to measure. The zero Calibration is everything.
type Calibration struct {
	// Engines names the engines whose private work is measured. A name may have parameters, as in "tl2:clock=gv4". The
	// default is every registered engine that is not hidden.
	Engines []string
	// Duration is about how long calibration may take, and defaults to 100 seconds. With less time, operations get
	// fewer samples, or none. Time in which other work disturbs the machine does not count.
	Duration time.Duration
	// Note, if set, is told of each step, and of each engine that fails or gets no time.
	Note func(string)
}

// Calibrate measures this machine, and returns the content of a file for [Config.Model].
// It needs two cores, with nothing else running on them, and otherwise fails with [ErrDisturbed].
//
// It times the same operations on one real thread and on one virtual core. On the engine none, the difference
// between the two times is the operations' own work. On any other engine, the difference that remains after that is
// the engine's private work. No engine runs on more than one thread, so the model's speed-ups are predictions.
func Calibrate(ctx context.Context, c Calibration) ([]byte, error) {
	k := calibrate.New(system.Env(), cmp.Or(c.Duration, 100*time.Second), c.Note)
	if err := addSamplers(k, c.Engines); err != nil {
		return nil, err
	}
	return k.Run(ctx)
}

// ErrDisturbed is wrapped by the error of a [Calibrate] that found the machine busy with other work.
var ErrDisturbed = calibrate.ErrDisturbed

// addSamplers gives k a sampler for the work of each structure, and one for each engine on each benchmark.
func addSamplers(k *calibrate.Calibrator, engines []string) error {
	var (
		benchmarks []Benchmark
		failures   []error
	)
	add := func(to *[]*calibrate.Sampler, c Config) {
		s, err := newSampler(c)
		*to, failures = append(*to, s), append(failures, err)
	}
	for _, d := range Definitions() {
		c := Config{STM: "none", Benchmark: d.Name}
		s, err := newSetup(c, Options{}, new(Resolver))
		if err != nil {
			k.Note("%s is left out, since it does not run on one thread with its defaults: %v", d.Name, err)
			continue
		}
		if benchmarks = append(benchmarks, d.Name); s.plan.Calibrated == nil {
			add(&k.Work, c)
		}
		for _, c.Params = range s.plan.Calibrated {
			add(&k.Work, c)
		}
	}
	if len(engines) == 0 {
		for _, d := range stm.Engines() {
			if !d.Hidden {
				engines = append(engines, d.Name)
			}
		}
	}
	// Benchmarks are the outer loop. If time runs out, every engine then loses its last benchmarks, and no engine
	// loses all of them.
	for _, b := range benchmarks {
		for _, engine := range engines {
			name, params, err := param.Split(engine)
			failures = append(failures, err)
			add(&k.Engines, Config{STM: name, STMParams: params, Benchmark: b})
		}
	}
	return cmp.Or(failures...)
}

// calibrationSeed is far from the seeds that runs and their repetitions use by default.
const calibrationSeed = -1 << 40

// A sampler runs one sequence of operations on one thread, again and again.
type sampler struct {
	setup
	// cards is the sequence. A program chooses its own operations, so its cards are copied from its longest run so far.
	cards     []card
	described *calibrate.Sampler
}

// programSamples is enough for every phase of a small program.
const programSamples = 100_000

// newSampler deals the short operations in the proportions of a mix, so that the caches hold what they would hold
// in a run. After them it deals each long operation once.
func newSampler(c Config) (_ *calibrate.Sampler, err error) {
	if c, err = Resolve(c); err != nil {
		return nil, err
	}
	if c.ReadPercent != nil {
		c.Workload, c.ReadPercent = "", new(60)
	}
	s := new(sampler)
	if s.setup, err = newSetup(c, Options{}, new(Resolver)); err != nil {
		return nil, err
	}
	count := 20_000
	if s.config.Job {
		count = 100
	} else if s.slow() {
		count = 4000
	}
	s.cards = slices.Collect(s.newDealer(calibrationSeed, 0, int64(count)).all)
	if !s.config.Job {
		s.cards = slices.DeleteFunc(s.cards, func(c card) bool { return s.mix[c.op()].Long })
		for i, op := range s.mix {
			if op.Long {
				s.cards = append(s.cards, card(i))
			}
		}
	}
	s.described = &calibrate.Sampler{Engine: s.modelledEngine(), Benchmark: string(s.config.Benchmark), Structure: s.structureName(), Slow: s.slow(), Run: s.run}
	s.describeCards()
	return s.described, nil
}

// describeCards names the operations that have no name yet.
func (s *sampler) describeCards() {
	for _, c := range s.cards[len(s.described.Operations):] {
		s.described.Operations = append(s.described.Operations, s.mix[c.op()].Name)
	}
}

// slow reports whether the operations take far longer than a microbenchmark's.
func (s *setup) slow() bool { return s.config.Job || s.plan.batch() < defaultBatch }

// buildForTiming builds the data. A Var's first use costs more than a short operation, so if operations are short
// it also runs a check, which takes those first uses as it does in a run.
func (s *setup) buildForTiming(ctx context.Context, mem *stm.Memory) (Data, error) {
	data, err := s.plan.build(ctx, mem, 1)
	if err == nil && !s.slow() {
		_, err = data.Check(ctx)
	}
	return data, err
}

// run times as many of the cards as it can within limit, on a new structure. It simulates them if there is a model.
func (s *sampler) run(ctx context.Context, model *sim.Model, limit time.Duration) ([]calibrate.Timing, error) {
	r := &runner{setup: s.setup, host: thisMachine{}, grace: time.Second}
	now := r.host.clock()
	read := func() calibrate.Timing { return calibrate.Timing{Took: now()} }
	within := func(_ context.Context, work func()) *fault { work(); return nil }
	if model != nil {
		r.config.SimulatedCores = 1
		host := r.newSimulator(model)
		r.host, read = host, func() calibrate.Timing {
			t := host.machine.Tally()
			return calibrate.Timing{Took: host.machine.Now(), Attempts: t.Attempts, Accesses: t.Accesses, Writes: t.Writes}
		}
		within = func(ctx context.Context, work func()) *fault {
			job := sim.Job{Threads: 1, Work: func(int) { work() }, Wait: r.wait(), MostAccesses: math.MaxUint64, Cancel: func() {}}
			return faultOfJob(host.machine.Run(ctx, job), r.config.STM)
		}
	}
	var (
		timings []calibrate.Timing
		chosen  []card // by a program
	)
	const patience = 10 * time.Second
	f := r.step(ctx, PhaseMeasure, limit+patience, func(ctx context.Context) (f *fault) {
		timed, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		mem, err := r.open(r.host.options()...)
		if err == nil {
			r.data, err = s.buildForTiming(ctx, mem)
		}
		if err != nil {
			return faultOf(err, record.StatusCrashed, record.FailureError, "building")
		}
		runtime.GC()
		if stuck := within(ctx, func() {
			protect(func() *fault {
				lease := mem.Lease(timed)
				defer lease.Release()
				lease.SetBrief(s.plan.Brief)
				if s.plan.program {
					timings, chosen, err = timeProgram(lease, r.host.thread(s.newThread(mem, 0, 1, new(stm.Report))), r.data.(Program), read)
				} else {
					timings, err = s.time(lease, r.host.client(r.data.(Instance).NewClient()), read, model != nil)
				}
				return faultOf(err, record.StatusCrashed, record.FailureError, "running")
			}, func(failed *fault) { f = failed })
		}); stuck != nil {
			return stuck
		}
		return f
	})
	if f != nil {
		return nil, errors.New(f.cause)
	}
	if len(chosen) > len(s.cards) {
		s.cards = chosen
		s.describeCards()
	}
	return timings, nil
}

// costOf returns the least time between two readings.
func costOf(read func() calibrate.Timing) time.Duration {
	least := time.Duration(math.MaxInt64)
	for range 100 {
		before := read()
		least = min(least, read().Took-before.Took)
	}
	return least
}

var errSampled = errors.New("there are samples enough")

// timeProgram times a program's first transactions, and says which operations they were. It leaves out the work
// between transactions, since the program declares that work itself through [Thread.Work].
func timeProgram(lease *stm.Lease, t *Thread, p Program, read func() calibrate.Timing) (timings []calibrate.Timing, chosen []card, err error) {
	var before calibrate.Timing
	reading := costOf(read)
	err = t.run(lease, p, solo{
		before: func(int) { before = read() },
		after: func(op int) error {
			took := read().Since(before)
			took.Took = max(took.Took-reading, 0)
			if timings, chosen = append(timings, took), append(chosen, card(op)); len(timings) == programSamples {
				return errSampled
			}
			return lease.Err()
		},
	})
	if errors.Is(err, errSampled) || lease.Err() != nil {
		err = nil
	}
	return timings, chosen, err
}

// time measures what each operation costs a worker. A worker reads no clock around most brief operations, and a
// reading would keep the processor from overlapping one operation with the next. So brief operations run a second
// time with no readings, and the first timings are scaled to add up to that second total.
func (s *sampler) time(lease *stm.Lease, c Client, read func() calibrate.Timing, simulated bool) ([]calibrate.Timing, error) {
	var report stm.Report
	do := func(cards []card, after func()) error {
		for _, card := range cards {
			if _, err := c.Do(lease, s.mix[card.op()].number, card.seed(), &report); lease.Err() != nil {
				break
			} else if err != nil {
				return err
			}
			after()
		}
		return nil
	}
	reading := costOf(read)
	var sum time.Duration
	timings, before := make([]calibrate.Timing, 0, len(s.cards)), read()
	err := do(s.cards, func() {
		now := read()
		t := now.Since(before)
		t.Took = max(t.Took-reading, 0)
		timings, sum, before = append(timings, t), sum+t.Took, now
	})
	if err != nil || simulated || !s.plan.Brief || s.config.Job {
		return timings, err
	}
	again := make([]card, len(s.cards))
	for i, c := range s.cards {
		seeds := splitMix(c)
		again[i] = newCard(c.op(), int64(seeds.next())) // the same seeds would find their data in the cache
	}
	before = read()
	if err := do(again, func() {}); err != nil || lease.Err() != nil {
		return timings, err
	}
	scale := float64(read().Took-before.Took) / float64(max(sum, 1))
	for i := range timings {
		timings[i].Took = time.Duration(math.Round(scale * float64(timings[i].Took)))
	}
	return timings, nil
}
