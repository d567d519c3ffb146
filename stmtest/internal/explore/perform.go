package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/internal/library"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
)

// starvedAttempts is how many attempts a starved transaction has lost when its
// schedule starts. It is enough to make multiversion's updater irrevocable.
const starvedAttempts = 16

var errRollback = errors.New("the script rolls back")

// A performance runs a script and records its history. It serves all the
// schedules of one machine, so that they share its buffers.
type performance struct {
	machine *machine
	script  *Script
	vars    []stm.Var[int64]
	// library is nil unless the script runs on an adapted STM itself, and on libraryVars.
	library     *library.Library
	libraryVars []library.Var
	// actors has one for each goroutine, and a last one for the final check.
	actors  []actor
	cast    instance
	history []history.Attempt
	checker history.Checker
}

type actor struct {
	*performance
	id           int
	transactions []transaction
	doing        *transaction
	body         func(*stm.Tx) error
	attempts     []attempt
	writes       int64
	report       stm.Report
}

type attempt struct {
	history.Attempt
	transaction, try int
	order            uint64
}

func (s *Script) instantiate(m *machine) instance {
	if m.performance == nil {
		m.performance = s.newPerformance(m)
	}
	p := m.performance
	p.vars, p.libraryVars = make([]stm.Var[int64], s.vars), p.libraryVars[:0]
	if s.suitsLibrary() {
		p.library = m.memory.Library()
	}
	for v := 0; v < s.vars && p.library != nil; v++ {
		p.libraryVars = append(p.libraryVars, p.library.NewVar(library.Version(0)))
	}
	for i := range p.actors {
		p.actors[i].attempts, p.actors[i].writes = p.actors[i].attempts[:0], 0
	}
	for v := 0; v < s.vars && m.tracer != nil; v++ {
		m.label(history.VarName(v), &p.vars[v])
	}
	return p.cast
}

func (s *Script) newPerformance(m *machine) *performance {
	// The final check writes every Var, and so meets any lock that was left behind.
	var final transaction
	for v := range s.vars {
		final.accesses = append(final.accesses, access{Op: history.Write(v, 0)})
	}
	p := &performance{machine: m, script: s, actors: make([]actor, len(s.goroutines)+1)}
	p.cast = instance{touch: p.touch, judge: p.judge}
	for id, transactions := range append(slices.Clone(s.goroutines), []transaction{final}) {
		a := &p.actors[id]
		*a = actor{performance: p, id: id, transactions: transactions}
		a.body = a.attempt
		if id < len(s.goroutines) {
			p.cast.goroutines = append(p.cast.goroutines, a.act)
		}
	}
	return p
}

func (p *performance) touch(tx *stm.Tx) error {
	for v := range p.vars {
		p.vars[v].View(tx)
	}
	return nil
}

func (a *actor) final() bool { return a.id == len(a.actors)-1 }

func (a *actor) act(ctx context.Context) error {
	for i := range a.transactions {
		a.machine.beginTransaction(a.id)
		if a.transactions[i].starved {
			a.machine.goroutines[a.id].muted = starvedAttempts
		}
		attempts, err := a.transact(ctx, i)
		if err != nil {
			return err
		}
		begin, end := a.machine.endTransaction(a.id)
		for k := range attempts {
			attempts[k].Begin, attempts[k].End = begin, end
		}
	}
	return nil
}

// transact runs the actor's i-th transaction, and returns its attempts.
func (a *actor) transact(ctx context.Context, i int) ([]attempt, error) {
	mem, first := a.machine.memory, len(a.attempts)
	var observe stm.TxOption
	if mem.Settings().Stamps {
		observe = stm.Observe(&a.report)
	}
	var err error
	switch a.doing = &a.transactions[i]; {
	case a.library != nil:
		err = a.runDirectly(ctx)
	case a.doing.readOnly():
		err = mem.ReadOnly(ctx, a.body, observe)
	default:
		err = mem.Atomically(ctx, a.body, observe)
	}
	attempts := a.attempts[first:]
	if err != nil && err != errRollback {
		return nil, err
	}
	for k := range attempts {
		attempts[k].transaction, attempts[k].try = i, k
	}
	last := &attempts[len(attempts)-1]
	if last.order = a.report.Order; err == nil {
		last.Outcome = history.Committed
		a.say("has committed")
	} else {
		last.Outcome = history.RolledBack
		a.say("has rolled back")
	}
	return attempts, nil
}

func (a *actor) attempt(tx *stm.Tx) error {
	if !a.final() && a.machine.goroutines[a.id].muted > 0 {
		a.machine.goroutines[a.id].thread.Abort(stm.CauseConflict)
	}
	at := a.newAttempt()
	for _, op := range a.doing.accesses {
		switch v := &a.vars[op.Var]; {
		case op.blind:
			v.Set(tx, op.Value)
			a.record(at, op.Op)
		case op.Write:
			// What a write replaces gives the checker the order of versions.
			own := v.Edit(tx)
			a.record(at, history.Read(op.Var, *own))
			*own = a.valueFor(op)
			a.record(at, history.Write(op.Var, *own))
		default:
			a.record(at, history.Read(op.Var, v.Get(tx)))
		}
	}
	if a.doing.fails {
		return errRollback
	}
	return nil
}

func (a *actor) newAttempt() *attempt {
	a.attempts = slices.Grow(a.attempts, 1)[:len(a.attempts)+1]
	at := &a.attempts[len(a.attempts)-1]
	*at = attempt{Attempt: history.Attempt{Ops: at.Ops[:0]}}
	return at
}

// valueFor returns what a write is to store. Unless it is blind, the last digit is its
// goroutine's, so the value is unique and no other goroutine's steps affect it.
func (a *actor) valueFor(write access) int64 {
	if write.blind {
		return write.Value
	}
	a.writes++
	return 10*a.writes + int64(a.id) + 1
}

func (a *actor) record(at *attempt, op history.Op) {
	if at.Ops = append(at.Ops, op); a.machine.tracer != nil {
		a.say(op.String())
	}
}

func (a *actor) say(what string) {
	if !a.final() {
		a.machine.note(a.id, what)
	}
}

// name is what an explanation calls the attempt.
func (a *actor) name(at *attempt) string {
	if a.final() {
		return "the final check"
	}
	name := goroutineName(a.id)
	if len(a.transactions) > 1 {
		name += fmt.Sprintf(" tx %d", at.transaction+1)
	}
	if at.try > 0 {
		name += fmt.Sprintf(" try %d", at.try+1)
	}
	return name
}

func (p *performance) judge() problem {
	attempts, err := p.actors[len(p.actors)-1].transact(p.machine.ctx, 0)
	if err != nil {
		return problem{failed, "the final check returned: " + err.Error()}
	}
	for k := range attempts {
		attempts[k].Begin, attempts[k].End = math.MaxInt32, math.MaxInt32
	}
	p.history = p.history[:0]
	for i := range p.actors {
		for k := range p.actors[i].attempts {
			at := &p.actors[i].attempts[k]
			if p.machine.tracer != nil {
				at.Name = p.actors[i].name(at)
			}
			p.history = append(p.history, at.Attempt)
		}
	}
	mem, check := p.machine.memory, p.checker.Check
	if p.script.blind {
		check = history.CheckByValue
	}
	report := check(p.history)
	if report.Level == history.Neither || report.Level != history.Opaque && mem.Traits().Opaque {
		return problem{anomaly, report.String()}
	}
	if mem.Settings().Stamps && p.library == nil {
		if wrong := p.judgeStamps(); wrong.kind != sound {
			return wrong
		}
	}
	if report.Level != history.Opaque {
		return problem{notOpaque, report.String()}
	}
	return problem{}
}

// judgeStamps repeats the committed attempts in the order that the engine reported.
func (p *performance) judgeStamps() problem {
	var committed []attempt
	for i := range p.actors {
		for _, at := range p.actors[i].attempts {
			if at.Outcome == history.Committed {
				committed = append(committed, at)
			}
		}
	}
	slices.SortStableFunc(committed, func(a, b attempt) int { return cmp.Compare(a.order, b.order) })
	var state [MaxVars]int64
	for _, at := range committed {
		for _, op := range at.Ops {
			if op.Write {
				state[op.Var] = op.Value
			} else if op.Value != state[op.Var] {
				return problem{anomaly, fmt.Sprintf("the stamps are not a serialization order: %s, at place %d, %s where that order gives %d", at.Name, at.order, op, state[op.Var])}
			}
		}
	}
	return problem{}
}
