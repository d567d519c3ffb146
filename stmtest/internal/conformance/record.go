package conformance

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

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
	// verbPut is a Set of a given value, and verbKeep an Edit that changes nothing.
	verbPut  verb = "Put"
	verbKeep verb = "Edit and keep"
	// verbPeek is a Get in a branch of Select that then retries.
	verbPeek verb = "(in a branch that retries) Get"
)

type step struct {
	verb  verb
	v     int
	value int64
}

func (s step) String() string {
	if s.verb == verbPut {
		return fmt.Sprintf("Set %s=%d", history.VarName(s.v), s.value)
	}
	return fmt.Sprintf("%s %s", s.verb, history.VarName(s.v))
}

func get(v int) step  { return step{verb: verbGet, v: v} }
func edit(v int) step { return step{verb: verbEdit, v: v} }
func set(v int) step  { return step{verb: verbSet, v: v} }
func once(v int) step { return step{verb: verbOnce, v: v} }
func keep(v int) step { return step{verb: verbKeep, v: v} }
func peek(v int) step { return step{verb: verbPeek, v: v} }

func put(v int, value int64) step { return step{verbPut, v, value} }

// A program is a transaction's body.
type program struct {
	mode  probe.Mode
	steps []step
	// fails says that it ends by returning an error.
	fails bool
	// outside says that it is one access to a library's variable, with no transaction.
	outside bool
}

func update(steps ...step) program   { return program{steps: steps} }
func readOnly(steps ...step) program { return program{mode: probe.ReadOnly, steps: steps} }
func failing(steps ...step) program  { return program{steps: steps, fails: true} }
func outside(s step) program         { return program{steps: []step{s}, outside: true} }

// describe gives the program with a pause before the given step, if it has that many.
func (p program) describe(pauseAt int) string {
	var words []string
	for i := range len(p.steps) + 1 {
		if i == pauseAt {
			words = append(words, "PAUSE")
		}
		if i < len(p.steps) {
			words = append(words, p.steps[i].String())
		}
	}
	if p.fails {
		words = append(words, "return an error")
	}
	if p.outside {
		return "outside " + words[0]
	}
	return fmt.Sprintf("%v{%s}", p.mode, strings.Join(words, "; "))
}

func (p program) String() string { return p.describe(-1) }

// mostAttempts bounds the record of one transaction, which may retry for as long
// as a rival is paused. Leaving out aborted attempts invents no anomaly.
const mostAttempts = 200

// A recorder runs programs and keeps their history.
type recorder struct {
	t       *probe.T
	fixture fixture
	// clock gives both the times and the values to write, which makes those unique.
	clock atomic.Int64
	// repeats says that some value was not taken from it.
	repeats atomic.Bool

	mu       sync.Mutex
	attempts []history.Attempt
}

func newRecorder(t *probe.T, a fixture) *recorder {
	r := &recorder{t: t, fixture: a}
	r.clock.Store(9) // above every value that a program puts
	return r
}

// run runs p. It calls before, if that is not nil, ahead of each step and after the last.
func (r *recorder) run(name string, p program, before func(step int)) {
	transact := r.fixture.try
	if p.outside {
		transact = func(_ probe.Mode, body func(accessor) error) error {
			return body(outsider{r.fixture.(*libraryFixture)})
		}
	}
	r.record(name, p, before, transact)
}

// runAlone runs p while nothing else does.
func (r *recorder) runAlone(name string, p program) {
	r.record(name, p, nil, r.fixture.tryAlone)
}

func (r *recorder) record(name string, p program, before func(int), transact func(probe.Mode, func(accessor) error) error) {
	outcome, ending := history.Committed, error(nil)
	if p.fails {
		outcome, ending = history.RolledBack, probe.ErrRollback
		if !r.fixture.validatesErrors() {
			outcome = history.Aborted
		}
	}
	var attempts []history.Attempt
	begin := r.clock.Add(1)
	err := transact(p.mode, func(at accessor) error {
		attempts = append(attempts[:min(len(attempts), mostAttempts-1)], history.Attempt{Name: name, Begin: begin})
		a := &attempts[len(attempts)-1]
		for i := range len(p.steps) + 1 {
			if before != nil {
				before(i)
			}
			if i < len(p.steps) && (p.steps[i].verb != verbOnce || len(attempts) == 1) {
				r.take(at, p.steps[i], a)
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

func (r *recorder) take(at accessor, s step, a *history.Attempt) {
	value := s.value
	if s.verb == verbPut || s.verb == verbKeep {
		r.repeats.Store(true)
	}
	switch s.verb {
	case verbGet:
		a.Ops = append(a.Ops, history.Read(s.v, at.get(s.v)))
		return
	case verbPeek:
		at.(libraryAttempt).choose(func(branch libraryAttempt) { r.take(branch, get(s.v), a); branch.retry() }, func(libraryAttempt) {})
		return
	case verbSet:
		value = r.clock.Add(1)
		at.set(s.v, value)
	case verbPut:
		at.set(s.v, value)
	default:
		at.edit(s.v, func(old int64) int64 {
			a.Ops = append(a.Ops, history.Read(s.v, old))
			if value = old; s.verb != verbKeep {
				value = r.clock.Add(1)
			}
			return value
		})
	}
	a.Ops = append(a.Ops, history.Write(s.v, value))
}

// judge ends the history with a transaction that reads and writes every Var,
// which shows lost writes and forgotten locks, and checks it.
func (r *recorder) judge() history.Report {
	var last program
	for v := range r.fixture.size() {
		last.steps = append(last.steps, edit(v))
	}
	r.runAlone("the last", last)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.repeats.Load() {
		return history.CheckByValue(r.attempts)
	}
	return history.Check(r.attempts)
}

// declared is the level that the engine's traits promise.
func declared(t *probe.T) history.Level {
	if t.Traits.Opaque {
		return history.Opaque
	}
	return history.StrictlySerializable
}

// require fails the check unless the report reaches the level.
func require(t *probe.T, report history.Report, level history.Level) {
	if report.Level < level {
		t.Weakf(!t.Traits.Opaque && report.Level == history.StrictlySerializable, "%v", report)
	}
}
