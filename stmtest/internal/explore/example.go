package explore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

// This file picks a passing schedule that shows how a conflict is resolved.
//
// A manager has no say before a schedule's first conflict. So schedules are grouped by their opening, which is
// how things stand at that moment. The openings are sorted and numbered without regard to what follows them.
// The same number then gives the same opening under every manager.

// An opening is how things stand at a schedule's first conflict.
type opening struct {
	attacker, rival int // the rival may be none
	// managed says that the manager was asked, and older that the attacker began before its rival.
	managed, older bool
	accesses       [MaxGoroutines]int // that each goroutine has made
}

// compare puts first the openings in which managers differ most.
func (o opening) compare(p opening) int {
	rank := func(o opening) []int {
		accesses := 0
		for _, n := range o.accesses {
			accesses += n
		}
		return append([]int{-oneIf(o.managed), -oneIf(o.older), -accesses, o.attacker, o.rival}, o.accesses[:]...)
	}
	return slices.Compare(rank(o), rank(p))
}

// A witness follows the conflicts of one schedule.
type witness struct {
	opening
	opened bool
	// decided has each pair of attempts that the manager has been asked about, the attacker first.
	decided map[[2]stm.Attempt]bool
	// overtaken says that in one such pair the older transaction had the younger attempt, because it had
	// restarted. Only then does it matter whether a restart renews a timestamp, which is how Greedy and
	// Serializer differ.
	overtaken bool
	// started has the number of the first step of each goroutine's attempt. It is none until that step is
	// taken.
	started [MaxGoroutines]int
}

func (w *witness) reset() { *w = witness{decided: map[[2]stm.Attempt]bool{}} }

// witnessConflicts has o tell the witness of one thread's accesses and conflicts.
func (m *machine) witnessConflicts(t *stm.Thread, o *stm.Observer) {
	w, id := m.witness, t.ID()
	g := &m.goroutines[id]
	o.Read = func(stm.Access) {
		if m.phase == scheduling && !w.opened {
			w.accesses[id]++
		}
	}
	o.Write = o.Read
	o.Begin = func(bool) { w.started[id] = none }
	o.Step = func(object any, write bool) {
		m.beforeStep(object, write)
		if w.started[id] == none {
			w.started[id] = m.steps
		}
	}
	meet := func(c stm.Conflict, managed bool) {
		if m.phase != scheduling || g.muted > 0 {
			return
		}
		rival, older := none, false
		if peer := c.Rival.Thread(); peer != nil {
			rival, older = peer.ID(), g.began < m.goroutines[peer.ID()].began
		}
		if !w.opened {
			w.opened, w.opening = true, opening{id, rival, managed, older, w.accesses}
		}
		if managed {
			w.decided[[2]stm.Attempt{t.Attempt(), c.Rival}] = true
			w.overtaken = w.overtaken || older != (w.started[id] < w.started[rival])
		}
	}
	o.Conflict = func(c stm.Conflict, _ contention.Decision) { meet(c, g.calledManager) }
	o.End = func(_ bool, lost stm.Conflict) {
		if lost.Cause != "" {
			meet(lost, false)
		}
	}
}

// An example is the schedule that stands for an opening.
type example struct {
	switches []switchTo
	merit    []int
}

// examples has the most telling passing schedule of each opening. The best is a schedule in which a restart
// has changed who is older. A tie goes to the schedule with the most conflicts, and then to the shortest.
type examples map[opening]example

func (all examples) consider(m *machine) {
	if !m.witness.opened || m.problem.kind != sound || m.jitter != nil {
		return
	}
	w := m.witness
	merit := []int{oneIf(w.overtaken), len(w.decided), -m.steps}
	if slices.Compare(merit, all[w.opening].merit) > 0 {
		all[w.opening] = example{m.switches(), merit}
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// tell describes the example with the given number, from 1.
func (all examples) tell(ctx context.Context, target Target, program Program, number int) (*Account, error) {
	if len(all) == 0 {
		return &Account{Text: "no passing schedule has a conflict"}, nil
	}
	if number > len(all) {
		return nil, fmt.Errorf("there is no conflict %d: on %s, the program can begin to conflict in %s", number, target.Engine.Name, Count(len(all), "way"))
	}
	chosen := slices.SortedFunc(maps.Keys(all), opening.compare)[number-1]
	account, p := replay(ctx, target, program, all[chosen].switches, remarksOnly)
	if p.kind != sound {
		return &Account{Text: "the schedule cannot be shown, because " + errUnrepeatable.text}, nil
	}
	account.Text = fmt.Sprintf("conflict %d of %d\n%s", number, len(all), account.Text)
	return account, nil
}
