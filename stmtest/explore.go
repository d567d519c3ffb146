package stmtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/explore"
)

const (
	// NoPreemptions is the value of [Search.Preemptions] that allows no preemption, since zero means the
	// default.
	NoPreemptions = -1
	// MaxPreemptions is the highest value of [Search.Preemptions].
	MaxPreemptions = 100

	defaultPreemptions = 2
	defaultRandomWork  = 8_000_000
)

// A Search says which schedules [Explore] runs. The zero Search runs every schedule with at most two
// preemptions, however long that takes.
type Search struct {
	// Preemptions bounds how often a schedule switches away from a goroutine that could go on. Zero means 2.
	// An exhaustive search raises its bound from 0 to this value, and no further.
	Preemptions int
	// Unreduced also runs the schedules that differ only in the order of independent steps. Set it if the
	// engine or the program accesses shared memory with no scheduling point before the access. The explorer
	// takes such an access for a part of the step before it, and so may wrongly take two steps for
	// independent.
	Unreduced bool
	// Random draws schedules from Seed by random priorities (probabilistic concurrency testing, or PCT). It is
	// for a program that has too many schedules to run them all. Preemptions is then the number of priority
	// changes.
	Random bool
	Seed   int64
	// MaxSchedules and MaxWork end the search early, unless they are zero. Neither depends on time, so the
	// search ends at the same schedule on every machine. MaxWork is in steps, like [Exploration.Work]. A
	// random search, or a search of [Generated], gets a MaxWork of 8 million if it has no limit at all.
	// Shrinking a failure may take about 30 million steps more.
	MaxSchedules, MaxWork int64
	// Budget is a limit by the wall clock, unless it is zero. How far the search gets then
	// depends on the machine and its load. Shrinking a failure may go four seconds past it.
	Budget time.Duration
	// Conflict, unless it is zero, asks to be shown a passing schedule with a conflict, and each decision of
	// the contention manager in that schedule. A manager's reasons are shown too, if its contenders have a
	// String method.
	//
	// A program can come to its first conflict in several ways, which differ in who attacks whom, who is
	// older, and how far each has got. Conflict picks one of these ways, counting from 1. The manager has had
	// no say by then, so a number means the same way under every manager, provided that the search is
	// exhausted.
	Conflict int
}

// An Exploration is what [Explore] found on one program.
//
// Its verdict is Pass if every schedule was sound and the search did all that was asked. An exhaustive search
// must have run all its schedules, and a random search must have reached its limit. Undecided is no pass, so
// test for Pass, or use [Strict].
//
// A schedule that is not opaque is an expected failure on an engine that declares a weaker isolation. The
// search then goes on, and holds the engine to the level that it declares.
//
// The Detail of a failure has the shrunken program and a table of its steps, with a column for each goroutine.
// In that table:
//
//   - x.word, x.version and x.meta are the three parts of the Var x. On an engine with an undo log, the body's
//     use of x.value is a step too. Other objects are named after the engine's fields.
//   - A word is shown as it stands after the step, and its highest bit as "top".
//   - A value that wx wrote ends in its goroutine's number.
//   - A line that starts with "--" is a remark and no step. A pause's length does not order the schedule,
//     since time is virtual.
//   - A loop of three rounds or more is shown once, with a count.
type Exploration struct {
	Result
	// Schedules counts the schedules that ran. Exhausted says that every schedule within the bound ran.
	// Preemptions is the highest bound whose schedules all ran, or -1 if there is none.
	Schedules   int64 `json:"schedules"`
	Preemptions int   `json:"preemptions"`
	Exhausted   bool  `json:"exhausted"`
	// Work is what the search and any shrinking cost, in steps. Setting up a schedule counts as 200 steps, or
	// 1,000 on an adapted STM. Waiting to be sure of a hang counts as 20 million.
	Work int64 `json:"work"`
	// Schedule is a token that repeats the failing schedule, or the schedule that [Search.Conflict] asked for.
	// [ParseSchedule] reads it.
	Schedule string `json:"schedule,omitempty"`
}

// String gives the whole result and any token, for a test's log.
func (e Exploration) String() string {
	if e.Schedule == "" {
		return e.Result.String()
	}
	return e.Result.String() + "\ntoken: " + e.Schedule
}

var errNoProgram = errors.New("the program is empty: use Programs, ParseProgram, GenerateProgram or NewProgram")

// Explore runs a program on the engine one step at a time, under schedule after schedule. It judges each
// schedule for anomalies, panics, deadlock and livelock. The same arguments give the same schedules, unless
// [Search.Budget] cuts the search short.
//
// A step is an operation on a [stm.Word], [stm.Pointer] or [stm.Cell], a call of the contention manager, or a
// call of [stm.Thread.Point]. On an adapted STM a step is a whole Load, Store or commit, unless the library
// calls its [stm.Points]. Time is virtual, so nothing sleeps and the wait policy has no effect. The engine is
// opened with [stm.WithLowThresholds], so that a small program reaches code that is meant for large
// transactions.
//
// Code with no steps is not interleaved, such as the recycling of buffers or a Var's first use. Every schedule
// is fair in the end, so a pass says nothing about starvation or obstruction freedom. docs/testing-an-stm.md
// lists the other limits, and what makes a search undecided.
//
// The engine runs in the caller's process, so a fatal error in the engine ends that process.
//
// The error is for arguments that make no sense. If ctx ends, the verdict is Undecided.
func Explore(ctx context.Context, engine stm.Definition, program Program, search Search, opts ...stm.Option) (Exploration, error) {
	e := Exploration{Result: Result{STM: engine.Name, Name: program.name}, Preemptions: -1}
	plan, err := search.plan(program)
	if err != nil {
		return e, err
	}
	mem, err := engine.Open(opts...)
	if err != nil {
		return e, err
	}
	target := explore.Target{Engine: engine, Options: opts}
	if e.Isolation = mem.Traits().Isolation; mem.Traits().NoRollback || mem.Traits().SingleThreaded {
		e.Detail = "the engine runs a body under its locks, so there are no steps to interleave"
	} else if script, ok := program.program.(*explore.Script); ok {
		e.Detail = target.Lack(mem, script)
	}
	if e.Detail != "" {
		e.Verdict = Skipped
		return e, nil
	}
	var report explore.Report
	if program.generated {
		report, err = explore.ExploreGenerated(ctx, target, plan)
	} else {
		report, err = explore.Explore(ctx, target, program.program, plan)
	}
	if err != nil {
		return e, err
	}
	e.Exhausted = !plan.Random && report.Covered == plan.Preemptions
	e.conclude(report, extent(plan, report, mem.Library() != nil), e.Exhausted || (plan.Random || program.generated) && ctx.Err() == nil)
	return e, nil
}

func (s Search) plan(program Program) (explore.Search, error) {
	switch {
	case program.program == nil && !program.generated:
		return explore.Search{}, errNoProgram
	case program.generated && s.Conflict > 0:
		return explore.Search{}, errors.New("a conflict can be shown only in one program, and not in the generated ones")
	case s.Preemptions < NoPreemptions || s.Preemptions > MaxPreemptions:
		return explore.Search{}, fmt.Errorf("the preemptions must be from 0 to %d, not %d", MaxPreemptions, s.Preemptions)
	case s.Budget < 0 || s.MaxSchedules < 0 || s.MaxWork < 0:
		return explore.Search{}, errors.New("a limit on the search cannot be negative")
	case s.Conflict < 0:
		return explore.Search{}, errors.New("the conflicts are numbered from 1")
	case s.Random && s.Unreduced:
		return explore.Search{}, errors.New("a random search has no reduction to turn off")
	case (s.Random || program.generated) && s.Budget == 0 && s.MaxSchedules == 0 && s.MaxWork == 0:
		s.MaxWork = defaultRandomWork
	}
	plan := explore.Search{
		Preemptions: max(cmp.Or(s.Preemptions, defaultPreemptions), 0),
		Random:      s.Random, Unreduced: s.Unreduced, Seed: s.Seed, MaxSchedules: s.MaxSchedules, MaxWork: s.MaxWork, Conflict: s.Conflict,
	}
	if s.Budget > 0 {
		plan.Deadline = time.Now().Add(s.Budget)
	}
	return plan, nil
}

// extent says how far a search got, and on an adapted STM how coarse its steps were.
func extent(plan explore.Search, r explore.Report, adapted bool) string {
	text := explore.Count(r.Schedules, "schedule")
	switch {
	case r.Programs > 0:
		text = fmt.Sprintf("%s of %s, seed %d", text, explore.Count(r.Programs, "program"), plan.Seed)
	case plan.Random:
		text = fmt.Sprintf("%s by random priorities, seed %d, not exhausted", text, plan.Seed)
	case r.Covered == plan.Preemptions:
		text += ", exhausted at " + explore.Count(r.Covered, "preemption")
	case r.Covered >= 0 && (r.Failure == nil || r.Failure.Expected):
		text += fmt.Sprintf(", exhausted at %s but not at %d", explore.Count(r.Covered, "preemption"), r.Covered+1)
	default:
		text += ", not exhausted"
	}
	if r.Hooked {
		text += ", in steps between the library's own points"
	} else if adapted {
		text += ", in steps of a whole Load, Store or commit"
	}
	if r.LeftOut != "" {
		text += "; " + r.LeftOut
	}
	if r.Jittered > 0 {
		text += fmt.Sprintf("; %d ended under random backoff", r.Jittered)
	}
	return text
}

// conclude sets the verdict. complete says that the search did all that was asked.
func (e *Exploration) conclude(r explore.Report, extent string, complete bool) {
	e.Schedules, e.Work, e.Preemptions, e.Detail = r.Schedules, r.Work, r.Covered, extent
	switch f := r.Failure; {
	case f != nil && (complete || !f.Expected): // an expected failure leaves open whether there is a worse one
		e.Verdict, e.Expected, e.Cause, e.Detail = Fail, f.Expected, f.Cause, extent+": "+f.Text
		if f.Token != nil {
			e.Schedule = f.Token.String()
		}
	case r.Obstacle != "":
		e.Verdict, e.Detail = Undecided, extent+": "+r.Obstacle
	case complete:
		e.Verdict = Pass
	case f != nil:
		e.Verdict, e.Detail = Undecided, extent+": stopped early, with nothing wrong so far but the lack of opacity that the engine declares"
	default:
		e.Verdict, e.Detail = Undecided, extent+": stopped early, with nothing wrong so far"
	}
	if shown := r.Example; shown != nil {
		// It takes the place of the steps of any failure that the engine announces.
		summary, _, _ := strings.Cut(e.Detail, "\n")
		e.Detail, e.Schedule = summary+"\n"+shown.Text, ""
		if shown.Token != nil {
			e.Schedule = shown.Token.String()
		}
	}
}

// A Schedule is one order of a program's steps on one engine, read from a token.
type Schedule struct{ token explore.Token }

// ParseSchedule reads the token of an [Exploration].
func ParseSchedule(token string) (*Schedule, error) {
	t, err := explore.ParseToken(token)
	if err != nil {
		return nil, err
	}
	return &Schedule{*t}, nil
}

// Engine returns the name of the schedule's engine.
func (s *Schedule) Engine() string { return s.token.Engine }

// Options returns the options that the schedule ran under.
func (s *Schedule) Options() []stm.Option { return s.token.Options() }

// Replay repeats the schedule, step for step. The token of a script contains the script, so program may then
// be the zero Program. If the program was Go code, pass it again. Replay returns an error if the engine or the
// program no longer takes the same steps.
func (s *Schedule) Replay(ctx context.Context, engine stm.Definition, program Program) (Exploration, error) {
	if script := s.token.Script; script != nil {
		program = Program{name: cmp.Or(program.name, script.String()), program: script}
	} else if _, ok := program.program.(explore.Custom); !ok {
		return Exploration{}, errors.New("the schedule is of a program in Go: pass that program to stmtest.Schedule.Replay")
	}
	report, steps, err := s.token.Replay(ctx, engine, program.program)
	if err != nil {
		return Exploration{}, err
	}
	e := Exploration{Result: Result{STM: engine.Name, Name: program.name}}
	if mem, err := engine.Open(s.Options()...); err == nil {
		e.Isolation = mem.Traits().Isolation
	}
	e.conclude(report, "replayed", true)
	e.Detail = strings.TrimSpace(e.Detail + "\n" + steps)
	return e, nil
}
