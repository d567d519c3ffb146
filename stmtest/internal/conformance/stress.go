package conformance

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Stress checks do a fixed amount of work. Their goroutines yield inside
// transactions, so that these overlap however few processors the process gets.
const workers = 4

func stress(t *probe.T, each int, transact func(worker, n int, random *rand.Rand)) {
	t.Parallel(workers, func(worker int) {
		random := rand.New(rand.NewPCG(uint64(t.Seed), uint64(worker)))
		for n := range each {
			transact(worker, n, random)
		}
	})
}

// A yielder yields at random. Beside a rival that spins, each yield with a lock held costs a
// whole time slice, so it stops once slow ones have used up a budget. Only the time in which the
// process computed counts, since a busy machine also makes a yield slow.
type yielder struct{ lost atomic.Duration }

const slowYield, yieldBudget = 5 * time.Millisecond, 4 * time.Second

func (y *yielder) spent() bool { return y.lost.Load() > yieldBudget }

func (y *yielder) sometimes(oneIn int) {
	if rand.IntN(oneIn) != 0 || y.spent() {
		return
	}
	began, cpu := time.Now(), owntime.CPU()
	runtime.Gosched()
	if took := min(time.Since(began), owntime.CPU()-cpu); took > slowYield {
		y.lost.Add(took)
	}
}

// remark is for the end of a pass's detail.
func (y *yielder) remark() string {
	if y.spent() {
		return "; the later ones did not yield, since rivals spun through the yields"
	}
	return ""
}

func randomHistory(t *probe.T) string {
	var yield yielder
	detail := recordAtRandom(t, inMemory(t, 8), t.Scaled(1500, 50), func(int) { yield.sometimes(6) }, history.Opaque)
	return detail + yield.remark()
}

func preemptedHistory(t *probe.T) string {
	var (
		hooked atomic.Bool
		raced  string
	)
	if t.Adapted {
		raced = "; " + race(t)
	}
	points := stm.WithPoints(func(address any, write bool) { hooked.Store(true); shake(address, write) }, probe.Yield)
	detail := recordAtRandom(t, inMemory(t, 4, append(shaken(), points)...), t.Scaled(1000, 50), nil, history.Opaque)
	switch {
	case hooked.Load():
		detail += ", with yields at the library's own points"
	case t.Adapted:
		detail += ", with yields only between accesses, as the library calls no stm.Points"
	}
	return detail + raced
}

func recordAtRandom(t *probe.T, a fixture, each int, before func(int), level history.Level) string {
	r := newRecorder(t, a)
	t.Doing("%d goroutines on %d Vars", workers, a.size())
	stress(t, each, func(worker, n int, random *rand.Rand) {
		r.run(fmt.Sprintf("G%d.%d", worker, n), randomProgram(random, a.size(), a.rollsBack()), before)
	})
	require(t, r.judge(), level)
	return fmt.Sprintf("%v: %s transactions in %s attempts", level, probe.Count(workers*each), probe.Count(len(r.attempts)-1))
}

func randomProgram(random *rand.Rand, vars int, mayFail bool) program {
	p := program{mode: random.IntN(3) == 0, fails: mayFail && random.IntN(10) == 0}
	for range 2 + random.IntN(3) {
		switch v, how := random.IntN(vars), random.IntN(4); {
		case p.mode == probe.ReadOnly || how < 2:
			p.steps = append(p.steps, get(v))
		case how == 2:
			p.steps = append(p.steps, edit(v))
		default:
			p.steps = append(p.steps, get(v), set(v))
		}
	}
	return p
}

// shaken has goroutines yield at random between an engine's atomic operations, and at an adapted
// STM's own points. That widens windows of a few instructions. An engine that changes its ways
// with a transaction's size does so at these small ones.
func shaken() []stm.Option {
	// A pause stands for the manager's backoff too, so its length must vary.
	pause := func(p stm.Pause) (expired bool) {
		probe.Yield()
		return p.Left != contention.UntilDone
	}
	return []stm.Option{
		stm.WithObserver(func(*stm.Thread) stm.Observer { return stm.Observer{Step: shake, Pause: pause} }),
		stm.WithPoints(shake, probe.Yield),
		stm.WithLowThresholds(),
	}
}

// shake mostly runs on, and sometimes stays away for a rival's whole transaction.
func shake(any, bool) {
	if rand.IntN(8) == 0 {
		for range 1 << rand.IntN(4) {
			runtime.Gosched()
		}
	}
}

func bank(t *probe.T) string {
	each, mem, accounts := t.Scaled(5000, 100), t.Open(), make(probe.Ints, 16)
	t.Doing("%d goroutines on %d accounts that sum to 0", workers, len(accounts))
	var (
		ledgers [workers][16]int64
		yield   yielder
	)
	stress(t, each, func(worker, n int, random *rand.Rand) {
		if n%8 == 0 {
			var total int64
			mem.Commit(probe.Mode(n%16 == 0), func(tx *stm.Tx) {
				total = probe.Sum(tx, accounts[:8])
				yield.sometimes(4)
				if total += probe.Sum(tx, accounts[8:]); total != 0 && t.Traits.Opaque {
					t.Failf("an audit's body saw a total of %d, though the engine declares opacity", total)
				}
			})
			if total != 0 {
				t.Failf("an audit committed with a total of %d", total)
			}
			return
		}
		from, to, amount := random.IntN(len(accounts)), random.IntN(len(accounts)), 1+random.Int64N(100)
		mem.Commit(probe.Update, func(tx *stm.Tx) {
			accounts[from].Set(tx, accounts[from].Get(tx)-amount)
			yield.sometimes(16)
			*accounts[to].Edit(tx) += amount
		})
		ledgers[worker][from] -= amount
		ledgers[worker][to] += amount
	})
	mem.Expect(accounts, func(i int) (balance int64) {
		for _, ledger := range ledgers {
			balance += ledger[i]
		}
		return balance
	})
	return probe.Count(workers*each) + " transfers and audits" + yield.remark()
}

// wideCommit spends much of its time inside commits, where no script can pause an adapter.
func wideCommit(t *probe.T) string {
	commits, mem, vars := t.Scaled(400, 20), t.Open(), make(probe.Ints, 256)
	t.Doing("two writers each set all of %d Vars to one value, while readers compare two", len(vars))
	written := t.Go(func() {
		t.Parallel(2, func(writer int) {
			for n := range commits {
				mem.Commit(probe.Update, func(tx *stm.Tx) {
					for i := range vars {
						vars[i].Set(tx, int64(2*n+writer))
					}
				})
			}
		})
	})
	t.Parallel(2, func(reader int) {
		for n := 0; !probe.Closed(written, 0); n++ {
			i, j := rand.IntN(len(vars)), rand.IntN(len(vars))
			var a, b int64
			// Not through mem: the readers' progress must not hide the writers' hang.
			t.Must(mem.ReadOnly(t.Ctx, func(tx *stm.Tx) error { a, b = vars[i].Get(tx), vars[j].Get(tx); return nil }))
			if a != b {
				t.Failf("a reader committed with %d from Var %d and %d from Var %d, so it saw part of a commit", a, i, b, j)
			}
			if n%32 == 0 {
				runtime.Gosched()
			}
		}
	})
	mem.Expect(vars, probe.All(mem.Values(vars)[0]))
	return fmt.Sprintf("%s commits of %d writes", probe.Count(2*commits), len(vars))
}

func concurrentOO7(t *probe.T) string {
	_, noStamps := t.Engine.Open(append([]stm.Option{stm.WithStamps()}, t.Options...)...)
	var reached float64
	c := workloads.Config{
		STMParams: t.Open().Settings().Params, Threads: workers, Workload: record.ReadWrite, Params: map[string]string{"size": "tiny"},
		Ops: int64(t.Scaled(6000, 100)), Seed: t.Seed, SeqReplay: noStamps == nil,
	}
	o := workloads.Options{
		Engine: &t.Engine,
		OnProgress: func(_ workloads.Phase, done float64) {
			if done != reached {
				reached = done
				t.Progress()
			}
		},
	}
	if t.Traits.SingleThreaded {
		c.Threads = 1
	}
	t.Doing("%s operations on the tiny structure, %d at a time", probe.Count(c.Ops), c.Threads)
	t.Unobserved()
	rec, err := o.Run(t.Ctx, c)
	t.Must(err)
	if rec.Status != record.StatusOK {
		t.Failf("the run's status is %s: %s", rec.Status, rec.Cause)
	}
	return fmt.Sprintf("%s operations, %s aborts, verified by %s", probe.Count(c.Ops), probe.Count(rec.Aborts.Total), rec.Verified)
}
