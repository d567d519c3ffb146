package explore

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Script is a program in the kit's own language, which package perform runs and judges.
type Script struct{ *program.Program }

// ParseScript reads a script such as "rx wy; wx | ry wx fail".
func ParseScript(text string) (*Script, error) {
	p, err := program.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Script{p}, nil
}

func (s *Script) collides() bool { return s.Features.Has(program.Colliding) }

// A host is the machine as a [perform.Host]. It serves all the schedules of one script.
type host struct {
	*machine
	// direct says that the script runs on an adapted STM itself, and not through the bridge.
	direct bool
	// ownPoints says that the adapted STM calls its own points, so the explorer need not add a step around
	// each call.
	ownPoints bool
	judge     perform.Judge
	run       *perform.Run
	begun     set
}

// newHost decides how the script is to run. It opens a Memory of its own, so it must be called before the
// first schedule's Memory is opened.
func (s *Script) newHost(m *machine) *host {
	h := &host{machine: m}
	if mem, err := m.open(); err == nil && mem.Library() != nil {
		inMemory, directly := abilitiesOf(mem).Ways(s.Features)
		// Only the bridge learns that a transaction is starved, since each loss ends the library's Run.
		_, directlyIfFed := abilitiesOf(mem).Ways(s.Features &^ program.Starved)
		h.ownPoints = directlyIfFed && m.hasOwnPoints(mem)
		// A bridge reads before each write, and gives each write a version of its own. So a blind write would
		// never reach the library as one.
		h.direct = h.ownPoints || directly && (!inMemory || s.Features.Has(program.Blind))
	}
	return h
}

// hasOwnPoints reports whether a library calls its points both in Load and in a commit. If it does, the
// explorer adds no step around each call of the library. An added step counts as touching anything, so it
// would keep the reduction from skipping any schedule.
func (m *machine) hasOwnPoints(mem *stm.Memory) (inLoad bool) {
	f := perform.InLibrary(mem.Library(), 1, func() { m.giveWay(stm.Pause{}) })
	_ = f.Run(m.ctx, perform.Call{}, func(at perform.Accessor) error { // the script will meet any error again
		m.hooked.Store(false)
		at.Get(0)
		inLoad = m.hooked.Load()
		at.Set(0, 1)
		m.hooked.Store(false)
		return nil
	})
	return inLoad && m.hooked.Load()
}

func (s *Script) instantiate(m *machine) instance {
	h := m.host
	h.run, h.begun = &perform.Run{Program: s.Program, Host: h, Traits: m.memory.Traits(), Faults: new(atomic.Pointer[perform.Fault])}, 0
	cast := instance{judge: h.verdict}
	if vars := perform.VarsFor(s.Program, h); h.direct {
		f := perform.InLibrary(m.memory.Library(), vars, func() {})
		if h.run.Fixture = f; !h.ownPoints || s.Features.Has(program.ReadingOutside|program.WritingOutside|program.Privatizing) {
			f.Point = func() { m.beforeStep(nil, true) }
		}
	} else {
		f := perform.InMemory(m.memory, vars)
		h.run.Fixture, h.run.Stamps, cast.touch = f, m.memory.Settings().Stamps, f.Touch
		m.labelVars(f.Vars)
	}
	if m.tracer != nil {
		h.run.Note = m.note
	}
	for _, act := range h.run.Start(m.ctx) {
		cast.goroutines = append(cast.goroutines, func(context.Context) error { act(); return nil })
	}
	return cast
}

func (h *host) verdict() problem {
	h.run.Finish()
	return problemOf(h.judge.Verdict(h.run, stm.Opacity))
}

func problemOf(f *perform.Fault) problem {
	if f == nil {
		return problem{}
	}
	kinds := [...]kind{
		perform.Isolation: anomaly, perform.ExactlyOnce: failed, perform.NothingLeft: failed,
		perform.Hang: deadlock, perform.Weakness: notOpaque, perform.Undecided: tooLong,
	}
	return problem{kinds[f.Oracle], f.Cause, f.Text}
}

// Step adds a step only if shared is set. For most words, the engine's own steps already lie between one word
// and the next.
func (h *host) Step(_ int, shared bool) {
	if shared {
		h.beforeStep(nil, true)
	}
}

// Attempt aborts a starved transaction until it has lost all the attempts that it should. When a library is
// called directly, Attempt also stands in for the retry loop's backoff.
func (h *host) Attempt(id, number int) {
	switch {
	case h.closed.Load():
	case h.direct && number > 0:
		h.countAttempt()
		h.giveWay(stm.Pause{})
	case h.phase != alone && h.goroutines[id].muted > 0:
		h.goroutines[id].thread.Abort(stm.CauseConflict)
	}
}

func (h *host) Await(id int, done func() bool) bool {
	if !h.closed.Load() {
		h.goroutines[id].until = done
		h.awaiting.add(id)
		h.beforeStep(nil, true)
	}
	return !h.closed.Load()
}

func (h *host) Begin(id int) int64 {
	if h.closed.Load() || h.phase == alone {
		return 0
	}
	g, lists := &h.goroutines[id], h.run.Program.Goroutines
	if !h.begun.has(id) && id < len(lists) && !h.direct {
		g.muted = lists[id][0].Losses
	}
	h.begun.add(id)
	g.starting, g.repeats = true, 0
	return 0
}

// End returns the numbers of the transaction's first and last steps.
func (h *host) End(id int, _ int64) (first, last int64) {
	if h.closed.Load() || h.phase == alone {
		return math.MaxInt32, math.MaxInt32
	}
	if s := h.lastStepOf(id); s != nil {
		s.ends = true
	}
	h.progress()
	return int64(h.goroutines[id].began), int64(h.steps - 1)
}
