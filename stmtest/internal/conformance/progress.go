package conformance

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/fuzz"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A loser is a transaction that is aborted again and again. Many engines change their protocol for such a
// transaction, for example by making it irrevocable.
type loser struct {
	habit string
	mode  probe.Mode
	// also is what the body does besides conflicting. It is given a different Var as other in each attempt.
	also   func(tx *stm.Tx, other *stm.Var[int64])
	ending error
}

var losers = []loser{
	{habit: "keeps to the same Vars", also: func(*stm.Tx, *stm.Var[int64]) {}},
	{habit: "writes a fresh Var", also: func(tx *stm.Tx, _ *stm.Var[int64]) { new(stm.Var[int]).Set(tx, 1) }},
	{habit: "reads a fresh Var", also: func(tx *stm.Tx, _ *stm.Var[int64]) { stm.NewVar(1).Get(tx) }},
	{habit: "reads a fresh Var", mode: probe.ReadOnly, also: func(tx *stm.Tx, _ *stm.Var[int64]) { stm.NewVar(1).Get(tx) }},
	{habit: "ends in an error", also: func(tx *stm.Tx, other *stm.Var[int64]) { other.Set(tx, 1) }, ending: probe.ErrRollback},
}

func manyLosses(t *probe.T) string {
	most := 0
	for _, l := range losers {
		if l.ending != nil && t.Traits.NoRollback {
			continue
		}
		for _, losses := range []int{3, 20, 70} {
			most = max(most, l.lose(t, losses, false))
			// On an engine that makes rivals wait, a transaction loses only in a cycle of waits, which this
			// check cannot arrange time after time. So the check also aborts the transaction by decree.
			if !t.Adapted && !t.Traits.NoRollback {
				most = max(most, l.lose(t, losses, true))
			}
		}
	}
	if most == 0 {
		t.Skipf("no rival could abort a transaction")
	}
	return fmt.Sprintf("%d kinds of body ended after losing up to %d times", len(losers), most)
}

// lose tries to abort the transaction the given number of times, and then leaves it alone. Rivals cause the
// aborts, unless byDecree has lose call Thread.Abort itself. It returns how often the transaction was aborted.
func (l loser) lose(t *probe.T, losses int, byDecree bool) int {
	t.Doing("%v %s, is aborted up to %d times, and is then left alone", l.mode, l.habit, losses)
	var thread atomic.Pointer[stm.Thread]
	mem := t.Open(stm.WithObserver(func(own *stm.Thread) stm.Observer {
		return stm.Observer{Begin: func(bool) { thread.Store(own) }}
	}))
	vars, others := make(probe.Ints, 2), make(probe.Ints, 8)
	var (
		attempts, attacks, alone int
		rival                    *probe.Rival
	)
	err := mem.Run(l.mode, func(tx *stm.Tx) error {
		if attempts++; rival == nil || rival.Finished(0) {
			alone++
		}
		if alone > t.LoneAttempts() {
			t.Failf("after losing %d times it was aborted %d more with no rival, so it will never commit; %s in all",
				attacks, alone-1, probe.Aborts(mem.Stats().Aborts))
		}
		vars[x].Get(tx)
		l.also(tx, &others[attempts%len(others)])
		if attacks < losses && (rival == nil || rival.Finished(0)) {
			if attacks, alone = attacks+1, 0; byDecree {
				thread.Load().Abort(stm.CauseConflict)
			}
			rival = t.Rival(pause, incrementBoth(mem, vars))
			rival.Interject()
		}
		if vars[y].Get(tx); l.mode == probe.Update {
			*vars[x].Edit(tx)++
			*vars[y].Edit(tx)++
		}
		return l.ending
	})
	if !errors.Is(err, l.ending) {
		t.Failf("it returned %v, want %v", err, l.ending)
	}
	want := int64(1)
	if rival != nil {
		rival.Wait()
		want += int64(attacks)
	}
	if l.mode == probe.Update && err == nil {
		want++
	}
	t.Doing("after %v, which %s, was aborted %d times", l.mode, l.habit, attempts-1)
	mem.InChunks(probe.Update, len(vars), func(tx *stm.Tx, i int) { *vars[i].Edit(tx)++ })
	mem.Expect(vars, probe.All(want))
	return attempts - 1
}

// A member is what a transaction in a relay, or its victim, does with the one Var.
type member struct {
	name   string
	mode   probe.Mode
	writes bool
}

func (m member) access(tx *stm.Tx, v *stm.Var[int64]) {
	if v.Get(tx); m.writes {
		*v.Edit(tx)++
	}
}

func starvation(t *probe.T) string {
	var (
		reader      = member{name: "ReadOnly{Get x}", mode: probe.ReadOnly}
		idleUpdater = member{name: "Atomically{Get x}"}
		writer      = member{name: "Atomically{Get x; Edit x}", writes: true}
	)
	worst := 0
	for _, pair := range [][2]member{{writer, reader}, {writer, idleUpdater}, {reader, writer}, {writer, writer}} {
		worst = max(worst, relay(t, pair[0], pair[1]))
	}
	detail := fmt.Sprintf("each got its turn in a relay, after %d of the others at worst", worst)
	if t.Traits.StarvationFree { // most others would lose for as long as the adversary lasts
		detail += fmt.Sprintf("; against an adversary, by attempt %d at worst", fuzz.Outlast(t))
	}
	return detail
}

// relay runs the victim against a relay of runners. Each runner stays inside its transaction until the next
// runner is inside too, or seems to be blocked. relay returns how many runners ended before the victim did.
func relay(t *probe.T, victim, runner member) (handovers int) {
	const blocked, manyHandovers = 10 * pause, 60
	t.Doing("%s against a relay of %s, of which one is always running", victim.name, runner.name)
	mem, vars := t.Open(), make(probe.Ints, 1)
	var (
		runners []<-chan struct{}
		ticks   int
	)
	start := func() (leave chan struct{}) {
		inside, leave := make(chan struct{}), make(chan struct{})
		enter := sync.OnceFunc(func() { close(inside) })
		runners = append(runners, t.Go(func() {
			mem.Commit(runner.mode, func(tx *stm.Tx) {
				runner.access(tx, &vars[0])
				enter()
				t.Wait(leave)
			})
		}))
		if !probe.Closed(inside, blocked) {
			ticks += blocked
		}
		return leave
	}
	leave := start()
	var attempts atomic.Int64
	done := t.Go(func() {
		mem.Commit(victim.mode, func(tx *stm.Tx) { attempts.Add(1); victim.access(tx, &vars[0]) })
	})
	for ; !probe.Closed(done, 1); handovers++ {
		if ticks++; ticks > probe.Patience && handovers > manyHandovers {
			t.Weakf(!t.Traits.StarvationFree, "it starves: it did not commit in %s attempts, while %s of the others came and went; %s in all",
				probe.Count(attempts.Load()), probe.Count(handovers), probe.Aborts(mem.Stats().Aborts))
		}
		next := start()
		close(leave)
		leave = next
	}
	close(leave)
	t.Wait(runners...)
	var want int64
	if runner.writes {
		want = int64(len(runners))
	}
	if victim.writes {
		want++
	}
	mem.Expect(vars, probe.All(want))
	return handovers
}
