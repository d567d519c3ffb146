package explore

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
)

// This file has what a tracer says between the steps: conflicts and pauses.

// labeled is an engine whose descriptors' words get their goroutine's name.
type labeled struct {
	stm.Engine
	tracer *tracer
}

func (l labeled) NewTransaction(t *stm.Thread) stm.Transaction {
	x := l.Engine.NewTransaction(t)
	l.tracer.label(perform.GoroutineName(t.ID()), x)
	return x
}

var decisions = map[contention.Action]string{
	contention.AbortSelf: "gives way", contention.AbortVictim: "may abort it",
	contention.Wait: "will wait", contention.AbortAndWait: "gives way, and will wait",
}

// traceConflicts has o remark on the attempts, conflicts and aborts of one thread.
func (m *machine) traceConflicts(t *stm.Thread, o *stm.Observer) {
	id := t.ID()
	o.Begin = func(bool) {
		if m.phase != alone {
			m.tracer.beginning[id] = "begins"
			if t.Aborts() > 0 {
				m.tracer.beginning[id] = "restarts"
			}
		}
	}
	say := func(text string) {
		if m.phase == scheduling && m.goroutines[id].muted == 0 {
			m.note(id, text)
		}
	}
	o.Conflict = func(c stm.Conflict, d contention.Decision) {
		var grounds string
		if m.goroutines[id].calledManager {
			grounds = standings(t.Contender(), c.Rival.Thread().Contender())
		} else if t.Contender() != nil {
			grounds = ", as the rival is ending"
		}
		say(fmt.Sprintf("conflict%s: %s%s", m.tracer.describe(c), cmp.Or(decisions[d.Action], "gives way"), grounds))
	}
	o.End = func(_ bool, lost stm.Conflict) {
		if lost.Cause != "" {
			say(fmt.Sprintf("aborts: %s%s", lost.Cause, m.tracer.describe(lost)))
		}
	}
}

// standings gives what a manager goes by, if its contenders say.
func standings(attacker, rival contention.Contender) string {
	if _, ok := attacker.(fmt.Stringer); !ok {
		return ""
	}
	return fmt.Sprintf(" (%s against %s)", attacker, rival)
}

// describe gives what is known of a conflict, as " on x with g2".
func (tr *tracer) describe(c stm.Conflict) (text string) {
	if name := tr.cells[reflect.ValueOf(c.Cell).Pointer()]; name != "" {
		text += " on " + name
	}
	if rival := c.Rival.Thread(); rival != nil {
		text += " with " + perform.GoroutineName(rival.ID())
	}
	return text
}

const backsOff = "backs off"

func (m *machine) tracePause(id int, length time.Duration) {
	switch {
	case m.tracer == nil:
	case length == contention.UntilDone:
		m.note(id, "waits")
	case length == 0:
		m.note(id, backsOff)
	default:
		m.note(id, fmt.Sprint(backsOff, " for up to ", length))
	}
}
