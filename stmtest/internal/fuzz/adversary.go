package fuzz

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

const (
	// A victim starves if it has lost manyLosses attempts, and goes on losing until the check's patience is over.
	manyLosses = 200
	// mostRivals bounds the rivals of one attempt, so that a loop within it comes to an end.
	mostRivals = 64
	// A wait of more than manyPauses rounds counts as blocked, so that only the other transaction can end it.
	manyPauses = 24
	// A goroutine that waits where no observer can see counts as blocked after blockedTicks. One wrong guess
	// lets the victim commit. So once the victim has lost manyLosses attempts, the adversary waits for
	// sureTicks instead.
	blockedTicks, sureTicks = 4, 200
)

// An adversary tries to make one transaction, its victim, lose for ever. It starts a new rival in the same
// way in each attempt, and every rival ends, so the schedule is fair. An engine that is free of starvation
// must let the victim commit all the same, or make a rival wait.
type adversary struct {
	t             *probe.T
	fixture       perform.Fixture
	victim, rival *program.Transaction
	// stayFrom is the victim's step at which a rival begins, and then stays in its body until the attempt is
	// over. If it is negative, a whole rival runs at every step.
	stayFrom int

	rivalPauses atomic.Int32
	victimID    atomic.Int64 // of its goroutine, while it runs
	edits       [2]atomic.Int64

	// The rest belongs to the victim's goroutine.
	attempts, steps, pauses, rivals int
	blocked                         bool // a rival has been, in this attempt
	latest                          *rival
}

type rival struct {
	arrived, leave chan struct{}
	done           <-chan struct{}
	release        func()
}

// Outlast is the check of an engine that declares StarvationFree. It returns the most attempts that a victim needed.
func Outlast(t *probe.T) (worst int) {
	random := rand.New(rand.NewPCG(uint64(t.Seed), 0))
	mix := program.Mix{Goroutines: program.Exactly(2), Transactions: program.Exactly(1), Vars: program.Exactly(2), Words: program.Range{Least: 2, Most: 3}, Readers: 50}
	for n := range t.Scaled(48, 16) {
		p, victim := mix.Generate(random), random.IntN(4)/3
		a := &adversary{t: t, victim: &p.Goroutines[victim][0], rival: &p.Goroutines[1-victim][0], stayFrom: -1}
		if n%2 == 1 {
			a.stayFrom = random.IntN(1 << random.IntN(6))
		}
		a.open(n%8 > 1)
		a.attack()
		worst = max(worst, a.attempts)
	}
	return worst
}

func (a *adversary) open(lowThresholds bool) {
	step := func(any, bool) { a.step() }
	options := []stm.Option{stm.WithPoints(step, a.pause), stm.WithObserver(func(*stm.Thread) stm.Observer {
		return stm.Observer{
			Begin: func(bool) { a.newAttempt() }, Step: step,
			Pause: func(p stm.Pause) (expired bool) { a.pause(); return p.Left != contention.UntilDone },
		}
	})}
	if lowThresholds {
		options = append(options, stm.WithLowThresholds())
	}
	if mem := a.t.Open(options...); a.t.Adapted {
		a.fixture = perform.InLibrary(mem.Library(), len(a.edits), a.pause)
	} else {
		a.fixture = perform.InMemory(mem.Memory, len(a.edits))
	}
}

func (a *adversary) attack() {
	t := a.t
	if a.stayFrom < 0 {
		t.Doing("a victim runs %q, and at each of its steps a new rival runs %q", a.victim, a.rival)
	} else {
		t.Doing("a victim runs %q, and from step %d of each attempt to its end a new rival stays in %q", a.victim, a.stayFrom+1, a.rival)
	}
	began := t.Ticks()
	t.Wait(t.Go(func() {
		a.victimID.Store(goid.Get())
		defer a.victimID.Store(0)
		a.transact(a.victim, func() {
			if t.Adapted {
				a.newAttempt()
			}
			if t.Progress(); a.attempts > manyLosses && t.Ticks()-began > probe.Patience {
				t.Blamef("starvation", "it starves: it has lost %s attempts in a row, though the engine declares StarvationFree", probe.Count(a.attempts))
			}
		}, func() {})
	}))
	if a.latest != nil {
		a.latest.release()
		t.Wait(a.latest.done)
	}
	// Whatever let the victim through must not outlast it.
	attempts, values := 0, make([]int64, len(a.edits))
	t.Must(a.fixture.Run(t.Ctx, perform.Call{}, func(at perform.Accessor) error {
		if attempts++; attempts > 1+t.Traits.LoneRestarts {
			t.Blamef("a conflict with no rival", "afterwards a transaction was aborted with no other running, so the engine has kept something from the victim")
		}
		for v := range values {
			at.Edit(v, func(old int64) int64 { values[v] = old; return old })
		}
		return nil
	}))
	if want := []int64{a.edits[0].Load(), a.edits[1].Load()}; !slices.Equal(values, want) {
		t.Blamef("lost update", "afterwards x and y hold %v, though the commits have incremented them %v times", values, want)
	}
}

// transact runs a transaction whose writes are increments. It calls first and last at the ends of each body.
func (a *adversary) transact(tx *program.Transaction, first, last func()) {
	a.t.Must(a.fixture.Run(a.t.Ctx, perform.Call{ReadOnly: tx.ReadOnly()}, func(at perform.Accessor) error {
		first()
		for _, w := range tx.Words {
			if a.step(); w.Verb == program.Read {
				at.Get(w.Var)
			} else {
				at.Edit(w.Var, perform.Increment)
			}
		}
		a.step()
		last()
		return nil
	}))
	for _, w := range tx.Words {
		if w.Verb == program.Write {
			a.edits[w.Var].Add(1)
		}
	}
}

func (a *adversary) onVictim() bool { return goid.Get() == a.victimID.Load() }

func (a *adversary) newAttempt() {
	if !a.onVictim() {
		return
	}
	a.attempts++
	a.steps, a.pauses, a.rivals, a.blocked = 0, 0, 0, false
	if r := a.latest; r != nil {
		r.release()
		a.await(r.done)
		a.blocked = false
	}
}

func (a *adversary) step() {
	if !a.onVictim() {
		return
	}
	a.steps++
	if a.stayFrom >= 0 && a.steps != a.stayFrom+1 || a.rivals == mostRivals || a.latest != nil && !a.await(a.latest.done) {
		return
	}
	a.rivals++
	r := &rival{arrived: make(chan struct{}), leave: make(chan struct{})}
	arrive := sync.OnceFunc(func() { close(r.arrived) })
	r.release = sync.OnceFunc(func() { close(r.leave) })
	tries, ticks := 0, a.patience()
	r.done = a.t.Go(func() {
		a.transact(a.rival, func() {
			if tries++; tries > 1 && a.t.Adapted {
				a.pause()
			}
		}, func() {
			if a.stayFrom >= 0 {
				arrive()
				probe.Closed(r.leave, ticks)
			}
		})
	})
	if a.latest = r; a.stayFrom >= 0 {
		a.await(r.arrived)
	} else {
		a.await(r.done)
	}
}

// pause is one round of a wait. A rival may not stay for ever, so if the victim keeps waiting, the rival is
// released.
func (a *adversary) pause() {
	if !a.onVictim() {
		a.rivalPauses.Add(1)
	} else if a.pauses++; a.pauses > manyPauses && a.latest != nil {
		a.latest.release()
	}
	runtime.Gosched()
}

func (a *adversary) patience() int {
	if a.attempts > manyLosses {
		return sureTicks
	}
	return blockedTicks
}

// await reports whether the rival gets as far as closing the channel. It returns false if the rival seems to
// be blocked.
func (a *adversary) await(closed <-chan struct{}) bool {
	const yields = 200
	pauses := a.rivalPauses.Load()
	over := func() bool { return probe.Closed(closed, 0) || a.rivalPauses.Load() > pauses+manyPauses }
	for n := 0; n < yields && !over(); n++ {
		runtime.Gosched()
	}
	if !a.blocked {
		probe.Within(a.patience(), over)
	}
	through := probe.Closed(closed, 0)
	a.blocked = a.blocked || !through
	return through
}
