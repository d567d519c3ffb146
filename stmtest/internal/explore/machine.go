// Package explore is a stateless model checker for STM engines, after CHESS
// (Musuvathi and Qadeer, 2007). It runs a small program on the real engine again
// and again, each time in a fresh Memory and under another schedule.
//
// A step is one access to shared memory and the private work that follows it.
// The program's goroutines are coroutines, so exactly one runs at a time, and
// before each step a policy says whose turn it is: depth-first search
// (exhaustive.go), random priorities (pct.go) or a recorded schedule (replay.go).
// turn.go has the rules that all three obey.
package explore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// MaxGoroutines is the most goroutines that a program may have.
const MaxGoroutines = program.MaxGoroutines

// A Target is an engine with its options.
type Target struct {
	Engine  stm.Definition
	Options []stm.Option
}

// A phase decides what the machine does at a scheduling point.
type phase uint8

const (
	// alone is setting up or checking, with no other goroutine to switch to.
	alone phase = iota
	// priming brings each goroutine to its first point.
	priming
	scheduling
)

// A machine runs schedules of one program, and observes the threads of each.
// After a schedule that did not run to its end it can only be closed.
type machine struct {
	program Program
	open    func() (*stm.Memory, error) // a new one for each schedule
	undoLog bool                        // the engine has that trait
	ctx     context.Context             // the transactions'; it ends when the machine is closed
	cancel  context.CancelFunc

	// The watchdog shares these, and each goroutine's claim.
	closed    atomic.Bool
	heartbeat atomic.Int64
	schedules atomic.Int64
	grace     atomic.Int64 // points passed since closing
	hooked    atomic.Bool  // an adapted STM has points of its own

	goroutines [MaxGoroutines]goroutine
	tracer     *tracer  // nil unless the schedule is to be printed
	witness    *witness // nil unless a schedule with a conflict is sought
	host       *host    // nil unless the program is a Script

	// naps has the lengths of real time to sleep, one after another, before a schedule counts as hung.
	naps []time.Duration

	// work is what all the schedules so far have cost.
	work int64

	// The schedule being run.
	memory    *stm.Memory
	policy    policy
	phase     phase
	current   int // the goroutine that runs, or none
	soloSteps int
	problem   problem
	turns
}

type goroutine struct {
	body   func(context.Context) error
	thread *stm.Thread
	// pending is the step that it will take when its turn comes.
	pending step
	// until is what it waits for, while it is among the awaiting.
	until func() bool
	// muted is how many more pauses the goroutine makes before its steps are scheduled. A starved transaction
	// loses its attempts meanwhile.
	muted int
	// repeats counts its steps since it last touched something new.
	repeats int
	// pausedAt orders the paused goroutines, and began is the first step of its transaction.
	pausedAt, began int
	starting        bool
	calledManager   bool // in its latest step
	problem         problem

	claim  atomic.Bool // held by whoever resumes the coroutine
	resume func() (finished, ok bool)
	stop   func()
	yield  func(finished bool) bool
}

func newMachine(target Target, program Program) *machine {
	m := &machine{program: program}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	options := append(slices.Clip(target.Options), stm.WithLowThresholds(),
		stm.WithThreadIDs(m.threadID), stm.WithObserver(m.observe), stm.WithSerialPoints(m.libraryStep, m.libraryPause))
	counter := stm.Observer{Begin: func(bool) { m.countAttempt() }}
	options = append(options, stm.WithObserver(func(*stm.Thread) stm.Observer { return counter }))
	if script, ok := program.(*Script); ok && script.collides() {
		options = append(options, stm.WithCollisions())
	}
	m.open = target.Engine.Wrap(func(e stm.Engine) stm.Engine {
		m.undoLog = e.Traits().UndoLog
		m.label("", e)
		if m.tracer == nil {
			return e
		}
		return labeled{e, m.tracer}
	}).Opener(options...)
	m.objectIDs = map[uintptr]int32{}
	return m
}

// observe takes over a thread's steps and pauses. Its waits get no jitter, since any
// pause may end at any time.
func (m *machine) observe(t *stm.Thread) stm.Observer {
	m.goroutines[t.ID()].thread = t
	o := stm.Observer{Step: m.beforeStep, Pause: m.giveWay, Random: func(int64) int64 { return 0 }}
	if m.undoLog {
		o.Read, o.Write = m.readValue, m.writeValue
	}
	if m.tracer != nil {
		m.tracer.label(perform.GoroutineName(t.ID()), t)
		m.traceConflicts(t, &o)
	} else if m.witness != nil {
		m.witnessConflicts(t, &o)
	}
	return o
}

// readValue and writeValue make a body's use of a value a step. Where values change in
// place they are shared memory, and the order of two uses can matter.
func (m *machine) readValue(a stm.Access)  { m.beforeStep(m.valueOf(a), false) }
func (m *machine) writeValue(a stm.Access) { m.beforeStep(m.valueOf(a), true) }

func (m *machine) valueOf(a stm.Access) (pointer any) {
	pointer = a.Value()
	if m.tracer != nil {
		m.tracer.labelValue(a.Cell, pointer)
	}
	return pointer
}

// run runs one schedule and returns what was wrong with it, if anything.
func (m *machine) run(p policy) problem {
	m.heartbeat.Add(1)
	m.policy, m.problem = p, problem{}
	m.turns.reset()
	if m.witness != nil {
		m.witness.reset()
	}
	var cast instance
	if m.runAlone("setting up", func() problem { return m.setUp(&cast) }); m.problem.kind != sound {
		return m.problem
	}
	m.phase = priming
	for id, body := range cast.goroutines {
		g := &m.goroutines[id]
		g.body, g.repeats, g.muted, g.starting = body, 0, 0, false
		m.live.add(id)
		m.current = id
		if m.resume(id); m.problem.kind != sound {
			return m.problem
		}
	}
	m.phase, m.current = scheduling, none
	for m.live != 0 && m.problem.kind == sound {
		if !m.live.has(m.current) {
			m.current = m.decide()
		}
		if m.current != none {
			m.resume(m.current)
		}
	}
	if m.problem.kind == sound {
		m.runAlone("the final check", cast.judge)
	}
	m.schedules.Add(1)
	return m.problem
}

func (m *machine) setUp(cast *instance) problem {
	if script, ok := m.program.(*Script); ok && m.host == nil {
		m.host = script.newHost(m)
	}
	var err error
	if m.memory, err = m.open(); err != nil {
		return problem{failed, "error", err.Error()}
	}
	if m.memory.Library() == nil {
		m.work += scheduleWork
	} else {
		m.work += adaptedWork
	}
	*cast = m.program.instantiate(m)
	if n := len(cast.goroutines); n == 0 || n > MaxGoroutines {
		return problem{malformed, "", fmt.Sprintf("the program starts %d goroutines, and must start 1 to %d", n, MaxGoroutines)}
	}
	if cast.touch == nil {
		return problem{}
	}
	// This creates every thread now: an engine may list them outside any point.
	m.current = len(cast.goroutines) - 1
	if err := m.memory.ReadOnly(m.ctx, cast.touch); err != nil {
		return problem{failed, "error", "a first transaction, alone, returned: " + err.Error()}
	}
	return problem{}
}

// errStuck and errClosed are panics that get a goroutine out of the engine.
var (
	errStuck  = errors.New("explore: a transaction that runs alone does not end")
	errClosed = errors.New("explore: the schedule was abandoned")
)

func (m *machine) runAlone(what string, do func() problem) {
	m.phase, m.current, m.soloSteps = alone, 0, 0
	m.progress()
	defer func() {
		switch p := recover(); {
		case p == errStuck && m.attempts[m.current] > perform.LivelockAttempts:
			m.problem = problem{livelock, "livelock", "livelock: " + what + " restarts for ever, though no other transaction is running"}
		case p == errStuck:
			m.problem = problem{deadlock, "deadlock", "deadlock: " + what + " cannot finish a transaction, though no other is running"}
		case p != nil:
			m.problem = panicked(what, p)
		}
	}()
	m.problem = do()
}

// resume runs a goroutine until it hands over or finishes.
func (m *machine) resume(id int) {
	g := &m.goroutines[id]
	if !g.claim.CompareAndSwap(false, true) {
		m.problem = problem{kind: abandoned}
		return
	}
	if g.resume == nil {
		// One coroutine serves all schedules, which keeps its grown stack.
		g.resume, g.stop = iter.Pull(func(yield func(bool) bool) {
			for g.yield = yield; g.perform(m.ctx, id) && yield(true); {
			}
		})
	}
	finished, _ := g.resume()
	g.claim.Store(false)
	switch {
	case m.closed.Load():
		m.problem = problem{kind: abandoned}
	case g.problem.kind != sound:
		m.problem = g.problem
	case finished:
		m.completeRow()
		m.finish(id)
	}
}

// perform runs the goroutine's body, and reports whether it can run another.
func (g *goroutine) perform(ctx context.Context, id int) (returned bool) {
	defer func() {
		if p := recover(); p != nil {
			g.problem = panicked(perform.GoroutineName(id), p)
		} else if !returned {
			g.problem = problem{failed, "error", perform.GoroutineName(id) + " called runtime.Goexit"}
			g.yield(true) // or the Goexit would take the search with it
		}
	}()
	if err := g.body(ctx); err != nil {
		g.problem = problem{failed, "error", perform.GoroutineName(id) + " returned: " + err.Error()}
	}
	return true
}

// threadID gives each goroutine the thread with its own number.
func (m *machine) threadID() int {
	if m.closed.Load() {
		panic(errClosed)
	}
	return m.current
}

// unscheduled reports whether there is nothing to decide at this point, because the machine is closed or the
// goroutine runs alone. Such points are limited, so that an endless loop ends in a panic. weight is how much
// of the limit this point uses.
func (m *machine) unscheduled(weight int) bool {
	const graceLimit, soloLimit = 1 << 20, 1 << 24
	switch {
	case m.closed.Load():
		// The ended context soon unwinds a goroutine, unless it never looks.
		if m.grace.Add(int64(weight)) > graceLimit {
			panic(errClosed)
		}
	case m.phase == alone || m.goroutines[m.current].muted > 0:
		if m.soloSteps += weight; m.soloSteps > soloLimit {
			panic(errStuck)
		}
		if m.soloSteps%1024 == 0 || weight > 1 {
			m.heartbeat.Add(1)
		}
	default:
		return false
	}
	return true
}

// beforeStep is stm.Observer.Step. It decides on the caller's own stack, so a step
// that switches no context costs no more than the decision.
func (m *machine) beforeStep(object any, write bool) {
	if !m.closed.Load() { // once it is, goroutines run together
		m.work++
	}
	if m.unscheduled(1) {
		return
	}
	id := m.current
	g := &m.goroutines[id]
	g.pending = step{object: anything, write: write, goroutine: int8(id), begins: g.starting}
	_, g.calledManager = object.(*stm.Memory)
	if object != nil {
		g.pending.object = m.identify(reflect.ValueOf(object).Pointer(), object)
	}
	if m.tracer != nil {
		m.completeRow()
		m.tracer.announce(id, object)
	}
	m.detectSpin(id)
	if m.phase == scheduling {
		if m.current = m.decide(); m.current == id {
			return
		}
	}
	g.yield(false)
}

// giveWay is stm.Observer.Pause. The goroutine gives way at its next step, so
// that every goroutine that is not running has a step pending.
func (m *machine) giveWay(p stm.Pause) (expired bool) {
	const weight = 1 << 10
	if !m.closed.Load() && m.phase != alone && m.paused.has(m.current) {
		m.beforeStep(nil, true) // it waits for something that is no scheduling point
	}
	if !m.unscheduled(weight) {
		m.pause(m.current, p.Left, stallsPerPause)
	} else if !m.closed.Load() && m.phase != alone {
		m.goroutines[m.current].muted--
	}
	return p.Left != contention.UntilDone
}

// libraryStep and libraryPause are an adapted STM's stm.Points. They may be called on the
// bridge's coroutine, which then hands over in place of the goroutine that it works for.
func (m *machine) libraryStep(address any, write bool) {
	m.hooked.Store(true)
	m.beforeStep(address, write)
}

func (m *machine) libraryPause() { m.giveWay(stm.Pause{Left: contention.UntilDone}) }

// countAttempt is called when an attempt starts. The count of restarts tells a livelock from a deadlock.
func (m *machine) countAttempt() {
	if !m.closed.Load() {
		m.attempts[m.current]++
	}
}
