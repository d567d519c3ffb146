package explore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Program is something to explore: a [Script] or a [Custom].
type Program interface {
	// instantiate sets the program up in m's new Memory.
	instantiate(m *machine) instance
}

// An instance is a program that is ready for one schedule.
type instance struct {
	goroutines []func(context.Context) error
	// touch is the body of a transaction that runs before the goroutines. It is nil if they do not use the
	// Memory.
	touch func(*stm.Tx) error
	// judge runs when all have finished.
	judge func() problem
}

// A Search says which schedules to run.
type Search struct {
	// Preemptions is the bound, or under Random the number of priority drops.
	Preemptions       int
	Random, Unreduced bool
	Seed              int64
	// Deadline, MaxSchedules and MaxWork end the search early, unless they are zero.
	Deadline              time.Time
	MaxSchedules, MaxWork int64

	// Conflict, unless it is zero, asks for the [Report.Example] with that number.
	Conflict int

	// Avoid lists sets of features. A generated program is left out if it has every feature of any one set.
	// With OwnLevel, a report on generated programs leaves out a lack of opacity that the engine announces.
	Avoid    []program.Features
	OwnLevel bool

	// wantsOpacity ends the search at a schedule that is not opaque, even if the engine's traits announce
	// that.
	wantsOpacity bool
	// strictlyFair allows no free overtaking, which makes for shorter schedules.
	strictlyFair bool
	// visit, if set, is called after each schedule that ran to its end.
	visit func(*machine)
}

// A Report is what a search found.
type Report struct {
	Schedules int64
	// Programs counts the generated programs, and LeftOut says which words they could not have.
	Programs int
	LeftOut  string
	// Work includes that of confirming and shrinking a failure.
	Work int64
	// Jittered counts the schedules whose end was left to random backoff.
	Jittered int64
	// Covered is the highest bound whose schedules have all run, or -1.
	Covered int
	// Hooked says that the steps included an adapted STM's own points.
	Hooked bool
	// Obstacle is why the program cannot be explored, if it cannot.
	Obstacle string
	// Failure is nil if every schedule was sound.
	Failure *Account
	// Example is a sound schedule with a conflict, if one was asked for and none failed.
	Example *Account
}

func (r *Report) add(more Report) {
	r.Schedules, r.Work, r.Jittered, r.Hooked = r.Schedules+more.Schedules, r.Work+more.Work, r.Jittered+more.Jittered, r.Hooked || more.Hooked
}

// A strategy is a policy for one schedule after another.
type strategy interface {
	policy
	// advance learns from the schedule that m has run, and reports whether there is another.
	advance(m *machine) bool
}

// A finding is a schedule and its problem.
type finding struct {
	problem
	program  Program
	switches []switchTo
}

// Explore searches the program's schedules until one fails, and shrinks that one.
// A failure that the engine's traits announce does not end the search, and is
// reported only if there is no other. The error is for a malformed program.
func Explore(ctx context.Context, target Target, program Program, s Search) (Report, error) {
	passed := examples{}
	if s.Conflict > 0 {
		// Which schedules a reduction keeps depends on the manager's own steps.
		s.visit, s.Unreduced = passed.consider, true
	}
	report, found := s.run(ctx, target, program)
	if found.kind == unrepeatable && s.Conflict == 0 {
		found = s.sample(ctx, target, program, &report, found)
	}
	ended, err := s.conclude(ctx, target, found, &report)
	if err == nil && s.Conflict > 0 && ctx.Err() == nil && (ended == sound || ended == notOpaque) {
		report.Example, err = passed.tell(ctx, target, program, s.Conflict)
	}
	return report, err
}

// conclude confirms a finding, shrinks it and puts it in the report. It returns the kind that it has turned out to be.
func (s Search) conclude(ctx context.Context, target Target, found finding, report *Report) (kind, error) {
	if found.kind.hangs() {
		if report.Work += waitWork; !hangsInRealTime(ctx, target, found) {
			found = finding{problem: errTimed}
		}
	}
	switch {
	case found.kind >= notOpaque:
		small, work := shrink(ctx, target, found, s)
		report.Work += work
		failure, p := replay(context.WithoutCancel(ctx), target, small.program, small.switches, everyStep)
		if report.Failure = failure; p.kind != found.kind {
			// It did fail, so the verdict stands; but no token would bring it back.
			report.Failure = &Account{Expected: found.kind == notOpaque, Cause: found.cause, Text: found.text}
			if script, ok := found.program.(*Script); ok {
				report.Failure.Text += "\nprogram: " + script.String()
			}
			report.Failure.Text += "\nThere is no token, because " + errUnrepeatable.text + "."
		}
	case found.kind == malformed:
		return malformed, errors.New(found.text)
	case found.kind.inconclusive():
		report.Obstacle = found.text
	}
	return found.kind, nil
}

// sample tries random schedules when an exhaustive search has stopped because a schedule did not repeat.
// Random schedules need not repeat. But they cannot show that all is well, so sample returns the obstacle
// unless a schedule fails.
func (s Search) sample(ctx context.Context, target Target, program Program, report *Report, obstacle finding) finding {
	const schedules = 3000
	left := int64(schedules)
	if s.MaxSchedules > 0 {
		left = min(left, s.MaxSchedules-report.Schedules)
	}
	if left <= 0 {
		return obstacle
	}
	s.Random, s.MaxSchedules = true, left
	more, found := s.run(ctx, target, program)
	if report.add(more); found.kind > notOpaque {
		return found
	}
	return obstacle
}

// run returns the problem that ended the search, or else the first schedule that was not opaque.
func (s Search) run(ctx context.Context, target Target, program Program) (Report, finding) {
	m := newMachine(target, program)
	if s.Conflict > 0 {
		m.witness = new(witness)
	}
	w := &walk{Search: s, machine: m, report: Report{Covered: -1}}
	if p := m.guard(ctx, func() { w.all(ctx) }); p.kind != sound {
		return Report{Schedules: m.schedules.Load(), Work: waitWork, Covered: -1}, finding{problem: p}
	}
	w.report.Schedules, w.report.Work, w.report.Hooked = m.schedules.Load(), m.work, m.hooked.Load()
	return w.report, w.found
}

// A walk is a search in progress.
type walk struct {
	Search
	machine *machine
	report  Report
	found   finding
}

func (w *walk) all(ctx context.Context) {
	if w.Random {
		w.follow(ctx, newPCT(w.Seed, w.Preemptions))
		return
	}
	// Raising the bound by steps repeats a small share of the work. In return the
	// simplest failure comes first, and a search cut short has still shown something.
	allowance := freeOvertakes
	if w.strictlyFair {
		allowance = 0
	}
	for bound := 0; bound <= w.Preemptions && w.follow(ctx, &exhaustive{bound: bound, allowance: allowance, reduce: !w.Unreduced}); bound++ {
		w.report.Covered = bound
	}
}

// follow runs the strategy's schedules, and reports whether it came to their end.
func (w *walk) follow(ctx context.Context, next strategy) bool {
	for m := w.machine; !w.over(ctx, m.schedules.Load(), m.work); {
		p := m.run(next)
		if p.kind != sound && (w.found.kind == sound || w.ends(p.kind)) {
			w.found = finding{p, m.program, m.switches()}
		}
		if p.kind != sound && w.ends(p.kind) {
			return false
		}
		if m.jitter != nil {
			w.report.Jittered++
		}
		if w.visit != nil {
			w.visit(m)
		}
		if !next.advance(m) {
			if m.problem.kind == unrepeatable {
				w.found = finding{problem: m.problem}
			}
			return m.problem.kind != unrepeatable
		}
	}
	return false
}

// ends reports whether a problem ends the search. Most leave the machine unusable.
func (w *walk) ends(k kind) bool { return k != notOpaque || w.wantsOpacity }

// over reports whether the search must end, after so many schedules and so much work.
func (s Search) over(ctx context.Context, schedules, work int64) bool {
	return ctx.Err() != nil || s.MaxSchedules > 0 && schedules >= s.MaxSchedules || s.MaxWork > 0 && work >= s.MaxWork ||
		schedules > 0 && !s.Deadline.IsZero() && time.Now().After(s.Deadline)
}

// A Custom is a program written in Go. It is called before each schedule.
type Custom func(*Stage)

// A Stage collects the parts of a Custom program.
type Stage struct {
	machine    *machine
	Goroutines []func(context.Context) error
	Checks     []func(context.Context) error
}

// Memory returns the schedule's Memory.
func (s *Stage) Memory() *stm.Memory { return s.machine.memory }

// Label names the Vars and Words in what pointer points to.
func (s *Stage) Label(name string, pointer any) { s.machine.label(name, pointer) }

func (c Custom) instantiate(m *machine) instance {
	stage := &Stage{machine: m}
	c(stage)
	return instance{
		goroutines: stage.Goroutines,
		touch:      func(*stm.Tx) error { return nil },
		judge: func() problem {
			for _, check := range stage.Checks {
				if err := check(m.ctx); err != nil {
					return problem{failed, "error", fmt.Sprint("the final check returned: ", err)}
				}
			}
			return problem{}
		},
	}
}
