package conformance

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A verb is a way to access a Var.
type verb string

const (
	verbGet  verb = "Get"
	verbEdit verb = "Edit"
	// verbSet should follow a Get of its Var, which tells the checker what it replaced.
	verbSet verb = "Set"
	// verbOnce is an Edit that later attempts leave out.
	verbOnce verb = "(first attempt only) Edit"
)

type step struct {
	verb verb
	v    int
}

func get(v int) step  { return step{verbGet, v} }
func edit(v int) step { return step{verbEdit, v} }
func set(v int) step  { return step{verbSet, v} }
func once(v int) step { return step{verbOnce, v} }

// A program is a transaction's body.
type program struct {
	mode  probe.Mode
	steps []step
	// fails says that it ends by returning an error.
	fails bool
}

func update(steps ...step) program   { return program{steps: steps} }
func readOnly(steps ...step) program { return program{mode: probe.ReadOnly, steps: steps} }
func failing(steps ...step) program  { return program{steps: steps, fails: true} }

// describe gives the program with a pause before the given step, if it has that many.
func (p program) describe(pauseAt int) string {
	var words []string
	for i := range len(p.steps) + 1 {
		if i == pauseAt {
			words = append(words, "PAUSE")
		}
		if i < len(p.steps) {
			words = append(words, fmt.Sprintf("%s %s", p.steps[i].verb, history.VarName(p.steps[i].v)))
		}
	}
	if p.fails {
		words = append(words, "return an error")
	}
	return fmt.Sprintf("%v{%s}", p.mode, strings.Join(words, "; "))
}

func (p program) String() string { return p.describe(-1) }

// mostAttempts bounds the record of one transaction, which may retry for as long
// as a rival is paused. Leaving out aborted attempts invents no anomaly.
const mostAttempts = 200

// A recorder runs programs and keeps their history.
type recorder struct {
	t    *probe.T
	mem  probe.Memory
	vars probe.Ints
	// clock gives both the times and the values to write, which makes those unique.
	clock atomic.Int64

	mu       sync.Mutex
	attempts []history.Attempt
}

func newRecorder(t *probe.T, vars int, opts ...stm.Option) *recorder {
	return &recorder{t: t, mem: t.Open(opts...), vars: make(probe.Ints, vars)}
}

// run runs p. It calls before, if that is not nil, ahead of each step and after the last.
func (r *recorder) run(name string, p program, before func(step int)) {
	r.record(name, p, before, func(body func(*stm.Tx) error) error { return r.mem.Try(r.t.Ctx, p.mode, body) })
}

// runAlone runs p while nothing else does.
func (r *recorder) runAlone(name string, p program) {
	r.record(name, p, nil, func(body func(*stm.Tx) error) error { return r.mem.TryAlone(p.mode, body) })
}

func (r *recorder) record(name string, p program, before func(int), transact func(func(*stm.Tx) error) error) {
	outcome, ending := history.Committed, error(nil)
	if p.fails {
		outcome, ending = history.RolledBack, probe.ErrRollback
	}
	var attempts []history.Attempt
	begin := r.clock.Add(1)
	err := transact(func(tx *stm.Tx) error {
		attempts = append(attempts[:min(len(attempts), mostAttempts-1)], history.Attempt{Name: name, Begin: begin})
		a := &attempts[len(attempts)-1]
		for i := range len(p.steps) + 1 {
			if before != nil {
				before(i)
			}
			if i < len(p.steps) && (p.steps[i].verb != verbOnce || len(attempts) == 1) {
				r.take(tx, p.steps[i], a)
			}
		}
		return ending
	})
	end := r.clock.Add(1)
	if !errors.Is(err, ending) || attempts == nil {
		r.t.Failf("%s returned %v after %d runs of its body, want %v", name, err, len(attempts), ending)
	}
	for i := range attempts {
		if attempts[i].End = end; len(attempts) > 1 {
			attempts[i].Name = fmt.Sprintf("%s attempt %d", name, i+1)
		}
	}
	attempts[len(attempts)-1].Outcome = outcome
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts = append(r.attempts, attempts...)
}

func (r *recorder) take(tx *stm.Tx, s step, a *history.Attempt) {
	switch v := &r.vars[s.v]; s.verb {
	case verbGet:
		a.Ops = append(a.Ops, history.Read(s.v, v.Get(tx)))
	case verbSet:
		value := r.clock.Add(1)
		v.Set(tx, value)
		a.Ops = append(a.Ops, history.Write(s.v, value))
	default:
		own, value := v.Edit(tx), r.clock.Add(1)
		a.Ops = append(a.Ops, history.Read(s.v, *own), history.Write(s.v, value))
		*own = value
	}
}

// judge ends the history with a transaction that reads and writes every Var,
// which shows lost writes and forgotten locks, and checks it.
func (r *recorder) judge() history.Report {
	var last program
	for v := range r.vars {
		last.steps = append(last.steps, edit(v))
	}
	r.runAlone("the last", last)
	r.mu.Lock()
	defer r.mu.Unlock()
	return history.Check(r.attempts)
}

// require fails the check unless the report reaches the level.
func require(t *probe.T, report history.Report, level history.Level) {
	if report.Level < level {
		t.Weakf(!t.Traits.Opaque && report.Level == history.StrictlySerializable, "%v", report)
	}
}
