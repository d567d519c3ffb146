// Package perform runs a program on an engine, and judges the run. A [Host] decides how its
// goroutines interleave: the explorer, or real threads. Every run of every program must pass these oracles:
//
//  1. The history fits the engine's declared isolation (judge.go).
//  2. Each call takes effect exactly once. It returns what its last attempt came to, no attempt
//     or hook runs after that, and each hook runs as often as it should (call.go).
//  3. Nobody sleeps whose condition holds (waker.go).
//  4. A cancelled call returns, though its rivals stay in their bodies (body.go).
//  5. Afterwards the engine holds no lock: a last transaction writes every Var with no restart (judge.go).
package perform

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Host runs a program's goroutines. In each method, g is the number of the calling goroutine.
type Host interface {
	// Step precedes each word, and lets the host run another goroutine. shared says
	// that a switch here matters even on an engine that has steps of its own.
	Step(g int, shared bool)
	// Attempt is called at the start of each run of a body. number is 0 for a call's first attempt.
	Attempt(g, number int)
	// Await returns true once done does, or false if the run has been abandoned. The
	// host may call done at any time, from any goroutine.
	Await(g int, done func() bool) bool
	// Begin precedes a call. End follows it, and returns its first and last moments.
	Begin(g int) (began int64)
	End(g int, began int64) (first, last int64)
}

// An Interjector is a Host that can start more goroutines. Only an Interjector can run a crowd. Any other Host
// must itself make a starved transaction lose its attempts.
type Interjector interface {
	// Interject runs f on a new goroutine. It returns true when f ends or calls arrived, and false if f seems to be blocked.
	Interject(f func(arrived func())) bool
	// GiveWay lets the other goroutines run.
	GiveWay()
}

// An Oracle is a property that every run must have.
type Oracle uint8

// LivelockAttempts is how many restarts make a hang a livelock, and not a deadlock.
const LivelockAttempts = 32

// The oracles. This package finds the first three faults, and a Host finds a Hang or a Crash.
const (
	Isolation Oracle = iota + 1
	ExactlyOnce
	NothingLeft
	Hang
	Crash
	// Weakness is no fault: the history fits the declared isolation, but not a higher level.
	Weakness
	// Undecided is no fault either: the history was too large to judge.
	Undecided
)

// A Fault is what was wrong with a run.
type Fault struct {
	Oracle Oracle
	// Cause is a few words that failures for the same reason have in common.
	Cause string
	Text  string
}

// A Run is one performance of a program.
type Run struct {
	Program *program.Program
	Host    Host
	// Fixture has [VarsFor] Vars or more, which hold 0. Traits are its engine's.
	Fixture Fixture
	Traits  stm.Traits
	// Stamps also checks the serialization order that a Memory reports.
	Stamps bool
	// Note, unless it is nil, hears of what each goroutine does.
	Note func(g int, event string)
	// Faults gets the first fault, which may come at any time, even after the run. Several runs may share it.
	Faults *atomic.Pointer[Fault]

	ctx     context.Context
	library *LibraryFixture // nil if the fixture is a Memory
	actors  []actor         // the program's goroutines, then any waker, and then the last transaction's
	// returns counts the program's calls that have returned. starving counts the starved calls that have yet
	// to lose all their attempts.
	returns, starving atomic.Int32
	rounds            atomic.Int64          // of repeated transactions
	overdue           atomic.Pointer[Fault] // a sleeper that the waker has found to be due
}

// An actor is one goroutine's part in a run.
type actor struct {
	run   *Run
	id    int
	calls []call
	// next is the index of the call that is running, or that will be.
	next atomic.Int32
	// own has the calls that the program does not spell out.
	own    []*call
	writes atomic.Int64
}

// OwnVars is the most Vars that a run needs beside its program's.
const OwnVars = 3

// VarsFor returns how many Vars a run needs. The last few are the kit's own.
func VarsFor(p *program.Program, h Host) int {
	if _, interjects := h.(Interjector); interjects && p.Features.Has(program.Starved) {
		return p.Vars + OwnVars
	}
	if p.Features.Has(program.Privatizing) {
		return p.Vars + 1
	}
	return p.Vars
}

// flag returns the Var that privatizes the others. A starved transaction loses its attempts on the two Vars
// before the flag.
func (r *Run) flag() int { return r.Fixture.Size() - 1 }

func (r *Run) interjects() bool {
	_, ok := r.Host.(Interjector)
	return ok
}

// Start returns the goroutines for the host to run. Ending ctx abandons them.
func (r *Run) Start(ctx context.Context) (goroutines []func()) {
	r.ctx = ctx
	r.library, _ = r.Fixture.(*LibraryFixture)
	lists, sleeps := r.Program.Goroutines, r.Program.Features.Has(program.Sleeping)
	r.actors = make([]actor, len(lists)+1, len(lists)+2)
	if sleeps {
		r.actors = r.actors[:len(lists)+2]
	}
	for id := range r.actors {
		a := &r.actors[id]
		if a.run, a.id = r, id; id >= len(lists) {
			continue
		}
		a.calls = make([]call, len(lists[id]))
		for i := range a.calls {
			a.prepare(&a.calls[i], &lists[id][i], i)
		}
		if r.interjects() && lists[id][0].Losses > 0 {
			a.calls[0].starving.Store(true)
			r.starving.Add(1)
		}
		goroutines = append(goroutines, a.act)
	}
	if sleeps {
		goroutines = append(goroutines, r.actors[len(lists)].wakeSleepers)
	}
	return goroutines
}

func (a *actor) act() {
	r := a.run
	if r.starving.Load() > 0 && !a.calls[0].starving.Load() && !r.Host.Await(a.id, func() bool { return r.starving.Load() == 0 }) {
		return
	}
	for i := 0; i < len(a.calls) && r.ctx.Err() == nil && r.Faults.Load() == nil; i++ {
		switch c := &a.calls[i]; {
		case c.Outside:
			c.accessBare(r.library.Outside())
		case c.Private:
			c.privatize()
		case c.Crowd > 0:
			c.gatherCrowd()
		default:
			c.repeat()
			c.transact()
		}
		r.returns.Add(1) // before the next call can be seen to sleep
		a.next.Add(1)
	}
	a.next.Store(int32(len(a.calls)))
}

// current returns the call that is running or will be, or nil after the last.
func (a *actor) current() *call {
	if i := int(a.next.Load()); i < len(a.calls) {
		return &a.calls[i]
	}
	return nil
}

// do runs a transaction of the kit's own.
func (a *actor) do(words ...program.Word) *call {
	c := new(call)
	a.own = append(a.own, c)
	a.prepare(c, &program.Transaction{Words: words}, ownCall)
	c.transact()
	return c
}

// newValue returns a value that no other write has. It is above 9, so it differs from any digit that a Set
// stores. Its last digit is the goroutine's number, so the goroutines need no shared counter, and the value
// does not depend on other goroutines' steps.
func (a *actor) newValue() int64 { return 10*a.writes.Add(1) + int64(a.id) + 1 }

func (a *actor) isLast() bool { return a.id == len(a.run.actors)-1 }

// Failf records a fault, unless there is one or the run has been abandoned.
func (r *Run) Failf(oracle Oracle, cause, format string, args ...any) {
	if r.ctx.Err() == nil {
		r.Faults.CompareAndSwap(nil, &Fault{oracle, cause, fmt.Sprintf(format, args...)})
	}
}

// Progress counts the program's transactions that have ended.
func (r *Run) Progress() int64 { return int64(r.returns.Load()) + r.rounds.Load() }

// GoroutineName is what messages call a goroutine.
func GoroutineName(g int) string { return fmt.Sprintf("g%d", g+1) }

// Legend gives the program, and a line for each thing that the run adds to it.
func (r *Run) Legend() string {
	text := "program: " + r.Program.String()
	if r.Program.Features.Has(program.Sleeping) {
		text += fmt.Sprintf("\n%s is the kit's: when all others sleep, it reads the Vars and sets one that they wait for", GoroutineName(len(r.Program.Goroutines)))
	}
	if r.Program.Features.Has(program.Privatizing) {
		text += fmt.Sprintf("\n%s is the flag that keeps transactions off the other Vars", history.VarName(r.flag()))
	}
	return text
}
