package calibrate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/release"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// MeasureCosts times each kind of event on this machine, in about half a second.
// It needs two processors, and nothing else running.
func MeasureCosts() (c sim.Costs) {
	measureOneCore(&c)
	measureTwoCores(&c)
	measureWaking(&c)
	measureSlice(&c)
	return c
}

// These bound the costs that a machine can have. The upper bounds are about ten times the costs of a slow virtual
// machine with distant sockets. They are still far below a time slice, which is what a thread loses if it has to
// share its core. Only a few costs have a lower bound: the rest are differences, which noise can take below zero.
var (
	lowestPlausible  = sim.Costs{Load: sim.LeastCost, Store: sim.LeastCost, Transaction: sim.LeastCost, Slice: sim.LeastSlice}
	highestPlausible = sim.Costs{
		Load: 200, Reload: 200, Store: 500, Release: 500, Word: 200, Fetch: 3e3, Move: 5e3, Copy: 1e4, CopyKB: 1e4, FetchKB: 1e4, Transaction: 2e4, Abort: 1e5,
		Spin: 2e4, Yield: 2e4, Signal: 5e5, Wake: 8e5, Steal: 1e6, ShortSleep: 5e7, LongSleep: 5e7, Slice: 2e8,
	}
)

// plausible refuses a measurement that no machine could give. That catches a disturbance which the system does not report.
func (m measurement) plausible() error {
	c := m.costs
	for _, ns := range m.distances {
		c.Move = max(c.Move, ns)
	}
	for field, value := range reflect.ValueOf(c).Fields() {
		of := func(limits sim.Costs) float64 { return reflect.ValueOf(limits).FieldByIndex(field.Index).Float() }
		if ns := value.Float(); !(max(ns, 0) >= of(lowestPlausible) && ns <= of(highestPlausible)) {
			return fmt.Errorf("the cost %q came out as %.0f ns, which no machine has", field.Tag.Get("json"), ns)
		}
	}
	return nil
}

// MeanCosts combines measurements.
func MeanCosts(all []sim.Costs) (mean sim.Costs) {
	for field, value := range reflect.ValueOf(&mean).Elem().Fields() {
		var values []float64
		for _, c := range all {
			values = append(values, reflect.ValueOf(c).FieldByIndex(field.Index).Float())
		}
		value.SetFloat(sim.Rounded(trimmedMean(values), sim.LeastCost, sim.MostCost))
	}
	return mean
}

// trimmedMean leaves out the extremes. A virtual machine's cores are sometimes near each other and sometimes far,
// and a median would reflect only one of the two states.
func trimmedMean(values []float64) (mean float64) {
	values = slices.Sorted(slices.Values(values))[len(values)/8 : len(values)-len(values)/8]
	for _, v := range values {
		mean += v
	}
	return mean / float64(len(values))
}

// timed returns the nanoseconds that work takes for each of its events.
func timed(events int, work func()) float64 {
	began := time.Now()
	work()
	return float64(time.Since(began)) / float64(events)
}

// typical is the median of some measurements.
func typical(times int, measure func() float64) float64 {
	values := make([]float64, times)
	for i := range values {
		values[i] = measure()
	}
	return sim.Median(values)
}

// each returns the nanoseconds that event takes.
func each(events int, event func()) float64 {
	return typical(5, func() float64 {
		return timed(events, func() {
			for range events {
				event()
			}
		})
	})
}

// A bare is an engine that does nothing. If loses is set, it aborts the first attempt of each transaction.
type bare struct {
	thread *stm.Thread
	loses  bool
}

func (b *bare) Traits() stm.Traits                           { return stm.Traits{Opaque: true} }
func (b *bare) NewTransaction(t *stm.Thread) stm.Transaction { b.thread = t; return b }
func (b *bare) Begin(bool)                                   {}
func (b *bare) Commit()                                      {}
func (b *bare) Abort()                                       {}

func (b *bare) Read(c *stm.Cell) stm.Version {
	if b.loses && b.thread.Aborts() == 0 {
		b.thread.Abort(stm.CauseConflict)
	}
	return c.Current(b.thread)
}

func (b *bare) Write(c *stm.Cell, draft stm.Draft) stm.Version { return draft.From(b.Read(c)) }

func measureOneCore(c *sim.Costs) {
	var (
		engine bare
		v      stm.Var[[2]int64]
		report stm.Report
	)
	mem, _ := stm.Definition{Name: "bare", New: func(stm.Settings) stm.Engine { return &engine }}.Open() // it has no options to refuse
	lease := mem.Lease(context.Background())
	defer lease.Release()
	lease.SetBrief(true) // as a worker runs a small transaction
	transaction := func(writes int) float64 {
		return each(20_000/(writes+1), func() {
			_ = mem.Atomically(lease, func(tx *stm.Tx) error { // nothing here fails
				v.View(tx)
				for range writes {
					v.Edit(tx)
				}
				return nil
			}, stm.Observe(&report))
		})
	}
	const writes = 100
	c.Transaction = transaction(0)
	c.Copy = (transaction(writes) - c.Transaction) / writes
	engine.loses = true
	c.Abort = transaction(0) - c.Transaction

	var filter, other [256]uint64
	c.Word = each(1000, func() {
		for i := range filter {
			filter[i] |= other[i]
		}
	}) / float64(len(filter))
	// Four to a round, so that the loop's own time counts for little.
	var lock release.Uint64
	c.Release = each(1000, func() {
		for i := range uint64(64) {
			lock.Store(i)
			lock.Store(i + 1)
			lock.Store(i + 2)
			lock.Store(i + 3)
		}
	}) / 256
	c.Reload = each(1000, func() {
		for range 64 {
			_, _, _, _ = lock.Load(), lock.Load(), lock.Load(), lock.Load()
		}
	}) / 256

	origin := time.Now()
	c.Spin, c.Yield = each(10_000, func() { _ = time.Since(origin) }), each(10_000, runtime.Gosched)
	c.ShortSleep = timed(40, func() {
		for i := range 40 {
			time.Sleep(time.Microsecond << (i % 4))
		}
	})
	c.LongSleep = each(1, func() { time.Sleep(200 * time.Microsecond) })
}

// A partner does work for another goroutine, on a core of its own.
type partner struct {
	work func()
	_    [2 * cacheLine]byte
	busy atomic.Bool
	_    [2 * cacheLine]byte
}

func (p *partner) serve() {
	for work := func() {}; work != nil; p.busy.Store(false) {
		for !p.busy.Load() {
		}
		if work = p.work; work != nil {
			work()
		}
	}
}

// beside has the partner run work, while the calling core runs own.
func (p *partner) beside(work, own func()) {
	p.work = work
	p.busy.Store(true)
	for own(); p.busy.Load(); {
	}
}

// do returns once the work is done. Nil ends the partner.
func (p *partner) do(work func()) { p.beside(work, func() {}) }

const cacheLine = 64

type paddedWord struct {
	atomic.Int64
	_ [cacheLine - 8]byte
}

func measureTwoCores(c *sim.Costs) {
	p := new(partner)
	go p.serve()
	defer p.do(nil)
	// extra times work twice: after this core has run prepare, and after the partner has. It returns the first time,
	// and how much longer the second is.
	extra := func(events int, prepare, work func()) (local, more float64) {
		local = typical(15, func() float64 { prepare(); return timed(events, work) })
		return local, typical(15, func() float64 { p.do(prepare); return timed(events, work) }) - local
	}

	words := make([]paddedWord, 1<<13)
	order := rand.Perm(len(words))
	stores := func() {
		for _, i := range order {
			words[i].Add(1)
		}
	}
	loads := func() {
		for _, i := range order {
			words[i].Load()
		}
	}
	c.Store = typical(15, func() float64 { return timed(len(words), stores) })
	c.Load, c.Fetch = extra(len(words), stores, loads)
	c.Move = p.pingPong()

	from, to := make([]byte, 1<<20), make([]byte, 1<<20)
	c.CopyKB, c.FetchKB = extra(len(from)>>10, func() {
		for i := 0; i < len(from); i += cacheLine {
			from[i]++
		}
	}, func() { copy(to, from) })
}

// measureWaking times two cases, while the waker stays busy. If two goroutines are woken, an idle core finds one of
// them in the queue. If only one is woken, the idle core must steal it.
func measureWaking(c *sim.Costs) {
	wake := func(sleepers int) (signal, delay float64) {
		const times = 40
		for range times {
			var (
				ended sync.WaitGroup
				ran   atomic.Bool
				gate  = make(chan struct{})
			)
			for range sleepers {
				ended.Go(func() { <-gate; ran.Store(true) })
			}
			runtime.Gosched()
			for began := time.Now(); time.Since(began) < 300*time.Microsecond; { // until the other core is asleep
			}
			began := time.Now()
			close(gate)
			signal += float64(time.Since(began)) / times
			for !ran.Load() {
			}
			delay += float64(min(time.Since(began), time.Millisecond)) / times
			ended.Wait()
		}
		return signal, delay
	}
	c.Signal, c.Wake = wake(2)
	_, stolen := wake(1)
	c.Steal = stolen - c.Wake
}

// measureSlice counts how often busy goroutines take over from each other on one processor.
func measureSlice(c *sim.Costs) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const turns = 6
	var (
		ended sync.WaitGroup
		turn  atomic.Int32
	)
	c.Slice = timed(turns, func() {
		for side := range int32(2) {
			ended.Go(func() {
				for now := turn.Load(); now <= turns; now = turn.Load() {
					if now%2 == side {
						turn.Add(1)
					}
				}
			})
		}
		ended.Wait()
	})
}
