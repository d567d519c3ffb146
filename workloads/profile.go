package workloads

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/clock"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
)

// An OperationProfile says how large one operation is. Its figures are over the
// samples that succeeded, and are means unless they say otherwise.
type OperationProfile struct {
	Benchmark Benchmark `json:"benchmark"`
	Operation
	Samples int `json:"samples"`
	// Objects counts the distinct Vars that a transaction reads or writes, index nodes included. Reads counts the Vars
	// whose first access is a read, and Writes counts the Vars that are written.
	Objects    float64 `json:"objects"`
	MaxObjects int     `json:"max_objects"`
	Reads      float64 `json:"reads"`
	Writes     float64 `json:"writes"`
	// AllocatedBytes and TimeNS are on the chosen engine, with no other thread.
	// The time includes one reading of the clock.
	AllocatedBytes float64 `json:"allocated_bytes"`
	TimeNS         float64 `json:"time_ns"`
}

const (
	defaultProfileRounds = 200
	// longEvery spaces out the long traversals, which hardly vary and take seconds.
	longEvery = 100
)

// Profile describes each operation of c's mix. It takes c.Ops samples, by default 200:
//
//   - In a mix, it runs the operations in turn for that many rounds. A long operation runs only in every hundredth
//     round.
//   - In a job, it runs that many of the first operations.
//   - In a program, it samples that many of the first transactions of each kind.
//
// Profile makes three passes: to count objects, to count bytes and to take the time. The byte counts are right only
// if nothing else in the process allocates. It ignores c's threads, durations and simulation. To profile every
// benchmark, call it once for each of [Definitions].
func Profile(ctx context.Context, c Config) ([]OperationProfile, error) {
	rounds := cmp.Or(c.Ops, defaultProfileRounds)
	c.Threads, c.Pin, c.SeqReplay, c.Ops = 0, "", false, 0
	c.SimulatedCores, c.Model, c.ModelDigest = 0, "", ""
	s, err := newSetup(c, Options{}, new(Resolver))
	if err != nil {
		return nil, err
	}
	if err := param.InRange("the number of operations", rounds, 0, maxOps); err != nil {
		return nil, err
	}
	c, mix := s.config, s.mix
	profiles := make([]OperationProfile, len(mix))
	for i, op := range mix {
		profiles[i] = OperationProfile{Benchmark: c.Benchmark, Operation: op}
	}

	var (
		counter     objectCounter
		before, now runtime.MemStats
		began       time.Duration
	)
	counting := s
	counting.options.Engine = &stm.Definition{Name: "counter", New: func(stm.Settings) stm.Engine { return &counter }}
	counting.config.STMParams = nil
	for _, pass := range []profilePass{
		{counting, func() {}, func(p *OperationProfile) {
			p.Samples++
			p.Objects += float64(counter.objects)
			p.MaxObjects = max(p.MaxObjects, counter.objects)
			p.Reads += float64(counter.reads)
			p.Writes += float64(counter.writes)
		}},
		// Only ReadMemStats is exact to the byte.
		{s, func() { runtime.ReadMemStats(&before) }, func(p *OperationProfile) {
			runtime.ReadMemStats(&now)
			p.AllocatedBytes += float64(now.TotalAlloc - before.TotalAlloc)
		}},
		{s, func() { began = clock.Now() }, func(p *OperationProfile) { p.TimeNS += float64(clock.Now() - began) }},
	} {
		if err := pass.run(ctx, rounds, profiles); err != nil {
			return nil, fmt.Errorf("profiling %s: %w", c.Benchmark, err)
		}
	}
	for i := range profiles {
		p := &profiles[i]
		for _, sum := range []*float64{&p.Objects, &p.Reads, &p.Writes, &p.AllocatedBytes, &p.TimeNS} {
			*sum /= float64(max(1, p.Samples))
		}
	}
	return profiles, nil
}

// A profilePass runs the samples on a new structure, so that every pass sees the same data.
type profilePass struct {
	setup
	before    func()
	succeeded func(*OperationProfile)
}

func (pass profilePass) run(ctx context.Context, rounds int64, profiles []OperationProfile) error {
	mem, err := pass.open()
	if err != nil {
		return err
	}
	data, err := pass.buildForTiming(ctx, mem)
	if err != nil {
		return err
	}
	if pass.plan.program {
		return pass.runProgram(ctx, mem, data.(Program), rounds, profiles)
	}
	client := data.(Instance).NewClient()
	for c := range pass.samples(rounds) {
		p := &profiles[c.op()]
		pass.before()
		result, err := client.Do(ctx, p.number, c.seed(), nil)
		if err != nil {
			return err
		}
		if !result.Failed {
			pass.succeeded(p)
		}
	}
	return nil
}

// runProgram runs the whole program, since some operations come only in its last phase.
func (pass profilePass) runProgram(ctx context.Context, mem *stm.Memory, p Program, rounds int64, profiles []OperationProfile) error {
	seen := make([]int64, len(profiles))
	return pass.newThread(mem, 0, 1, nil).run(ctx, p, solo{
		before: func(op int) {
			if seen[op]++; seen[op] <= rounds {
				pass.before()
			}
		},
		after: func(op int) error {
			if seen[op] <= rounds {
				pass.succeeded(&profiles[op])
			}
			return nil
		},
	})
}

// samples yields a mix's operations in turn, or the start of a job.
func (s *setup) samples(rounds int64) iter.Seq[card] {
	if s.config.Job {
		return s.newDealer(s.config.Seed, 1, rounds).all
	}
	return func(yield func(card) bool) {
		random := splitMix(s.config.Seed)
		for round := range rounds {
			for i, op := range s.mix {
				if (!op.Long || round%longEvery == 0) && !yield(newCard(i, card(random.next()).seed())) {
					return
				}
			}
		}
	}
}

// An objectCounter is an engine for one thread that counts the distinct cells of its latest transaction. A cell's
// word holds twice the number of the last transaction to open the cell, plus one if that transaction wrote the
// cell.
type objectCounter struct {
	thread                 *stm.Thread
	mark                   uint64
	objects, reads, writes int
}

func (c *objectCounter) Traits() stm.Traits {
	return stm.Traits{Opaque: true, WritesInPlace: true, NoRollback: true, SingleThreaded: true}
}

func (c *objectCounter) NewTransaction(t *stm.Thread) stm.Transaction {
	c.thread = t // it only names the caller for the schedule explorer, so any will do
	return c
}

func (c *objectCounter) Begin(bool) { *c = objectCounter{thread: c.thread, mark: c.mark + 2} }
func (c *objectCounter) Commit()    {}
func (c *objectCounter) Abort()     {}

func (c *objectCounter) Read(cell *stm.Cell) stm.Version {
	if cell.Word.Load(c.thread) < c.mark {
		cell.Word.Store(c.thread, c.mark)
		c.objects++
		c.reads++
	}
	return cell.Current(c.thread)
}

func (c *objectCounter) Write(cell *stm.Cell, _ stm.Draft) stm.Version {
	if word := cell.Word.Load(c.thread); word <= c.mark {
		cell.Word.Store(c.thread, c.mark+1)
		c.writes++
		if word < c.mark {
			c.objects++
		}
	}
	return cell.Current(c.thread)
}
