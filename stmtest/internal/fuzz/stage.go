// Package fuzz runs generated programs on real threads, and shrinks a program that fails. Unlike the explorer
// it takes any engine, even one that blocks on a mutex or a channel. In return, its runs do not repeat
// exactly.
package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"

	"github.com/petermattis/goid"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Pace is how a run's goroutines take turns.
type Pace uint8

const (
	// ByWords switches between a body's words. The engine keeps its fast paths.
	ByWords Pace = iota
	// BySteps also switches between the engine's atomic operations, and at a library's points.
	BySteps
	// Shaken runs the goroutines at once, and has them yield at random at all those places.
	Shaken
	// Plain runs them at once, with yields only between words. The engine waits in its own way.
	Plain
)

// A manner is everything that decides how a program is run, apart from chance.
type manner struct {
	pace                           Pace
	direct, lowThresholds, collide bool
}

// A stage opens engines whose steps and waits go to the director of the run under way. After a
// run that failed it is of no more use, since that run's goroutines may still be about.
type stage struct {
	t *probe.T
	// director is nil between runs.
	director atomic.Pointer[director]
	hooked   atomic.Bool // a library has called its points
	openers  map[manner]func() (*stm.Memory, error)
	yielder  *probe.Yielder
	judge    perform.Judge
	waste
	// threads, unless it is nil, maps the runtime's ID of each goroutine to the goroutine's number in the run.
	threads *sync.Map
}

func newStage(t *probe.T) *stage {
	return &stage{t: t, openers: map[manner]func() (*stm.Memory, error){}, yielder: new(probe.Yielder)}
}

func (s *stage) step(any, bool) {
	if d := s.director.Load(); d != nil {
		d.step(d.stepOdds)
	}
}

func (s *stage) giveWay() {
	if d := s.director.Load(); d != nil {
		d.GiveWay()
	} else {
		probe.Yield()
	}
}

func (s *stage) options(m manner) []stm.Option {
	options := slices.Clone(s.t.Options)
	// An attempt may be aborted before its body runs, and that too tells a livelock from a deadlock.
	observer := stm.Observer{Begin: func(bool) {
		if d := s.director.Load(); d != nil {
			d.attempts.Add(1)
		}
	}}
	point := func(any, bool) {}
	if m.pace == BySteps || m.pace == Shaken {
		observer.Step, point = s.step, func(any, bool) { s.hooked.Store(true); s.step(nil, false) }
	}
	if m.pace != Plain {
		observer.Pause = func(p stm.Pause) (expired bool) { s.giveWay(); return p.Left != contention.UntilDone }
		options = append(options, stm.WithPoints(point, s.giveWay))
	}
	if m.lowThresholds {
		options = append(options, stm.WithLowThresholds())
	}
	if m.collide {
		options = append(options, stm.WithCollisions())
	}
	return append(options, stm.WithObserver(func(*stm.Thread) stm.Observer { return observer }))
}

func (s *stage) open(m manner) *stm.Memory {
	if m.direct = false; s.openers[m] == nil {
		s.openers[m] = s.t.Engine.Opener(s.options(m)...)
	}
	mem, err := s.openers[m]()
	s.t.Must(err)
	return mem
}

// fixture opens the engine anew.
func (s *stage) fixture(m manner, vars int) perform.Fixture {
	mem := s.open(m)
	if m.direct {
		return perform.InLibrary(mem.Library(), vars, s.giveWay)
	}
	f := perform.InMemory(mem, vars)
	if s.t.Adapted || m.collide {
		s.t.Must(mem.ReadOnly(s.t.Ctx, f.Touch))
	}
	return f
}

// A trial is one run that is to be made.
type trial struct {
	program *program.Program
	manner
	// fixture is nil if the run is to open a new fixture.
	fixture perform.Fixture
	// demand is a level of isolation whose breach counts as a Weakness. If it is empty, only the engine's own
	// level is checked.
	demand stm.Isolation
	// patience is how many ticks without progress count as a hang. 0 means enough to be sure.
	patience int
	// told asks for a table of what the goroutines did.
	told bool
	// faults outlasts the run, since an engine may call a body or a hook late. If it is nil, the run gets a
	// pointer of its own.
	faults *atomic.Pointer[perform.Fault]
}

// A finding is a run that went wrong.
type finding struct {
	*perform.Fault
	trial
	// legend has the program. whereabouts says where the goroutines of a hang are, and events is the table.
	legend, whereabouts, events string
}

// try makes a run, and returns nil if nothing was wrong.
func (s *stage) try(tr trial, random *rand.Rand) *finding {
	d := &director{
		seed: random.Uint64(), wordOdds: 2 + random.Uint64N(5), stepOdds: 8 << random.IntN(4),
		yielder: s.yielder, changed: make(chan struct{}, 1),
	}
	if tr.pace == BySteps {
		d.wordOdds *= 2
	}
	d.free.Store(tr.pace >= Shaken)
	r := &perform.Run{Program: tr.program, Host: d, Fixture: tr.fixture, Traits: s.t.Traits, Faults: cmp.Or(tr.faults, new(atomic.Pointer[perform.Fault]))}
	if d.run = r; r.Fixture == nil {
		r.Fixture = s.fixture(tr.manner, perform.VarsFor(tr.program, d))
	}
	var events eventLog
	if tr.told {
		r.Note = events.add
	}
	ctx, cancel := context.WithCancel(s.t.Ctx)
	defer cancel()
	s.director.Store(d)
	for g, act := range r.Start(ctx) {
		d.start(func() { s.name(g); act() })
	}
	patience := cmp.Or(tr.patience, probe.Patience)
	d.handOver(nil)
	w := &watcher{director: d, t: s.t, waste: &s.waste}
	if tr.program.Features.Has(program.Repeating) { // whose transactions can fill a time slice
		w.waste = new(waste)
	}
	ended := w.watch(patience)
	if ended && d.live.Load() == 0 {
		d.free.Store(true)
		d.spawn(func() { s.name(0); r.Finish() }, false)
		ended = w.watch(patience)
	}
	f := &finding{Fault: r.Faults.Load(), trial: tr}
	switch {
	case f.Fault == nil && !ended:
		if f.Fault = cmp.Or(r.Overdue(), d.hang()); tr.patience == 0 {
			f.whereabouts = s.t.Whereabouts()
		}
	case f.Fault == nil && d.live.Load() == 0 && ctx.Err() == nil:
		s.director.Store(nil)
		if f.Fault = s.judge.Verdict(r, cmp.Or(tr.demand, r.Traits.Isolation)); f.Fault == nil {
			return nil
		}
	}
	f.legend, f.events = r.Legend(), events.table()
	cancel()
	d.abandon()
	s.t.StopIfOver()
	return f
}

func (s *stage) name(g int) {
	if s.threads != nil {
		s.threads.Store(goid.Get(), g)
	}
}

// hang names a stall for which no call in particular is to blame.
func (d *director) hang() *perform.Fault {
	if d.attempts.Load() > perform.LivelockAttempts {
		return &perform.Fault{Oracle: perform.Hang, Cause: "livelock", Text: "hung: a livelock, in which attempts keep restarting and no transaction ends"}
	}
	return &perform.Fault{Oracle: perform.Hang, Cause: "deadlock", Text: "hung: a deadlock or an endless wait, in which nothing restarts and no transaction ends"}
}

// An eventLog has the first of a run's events, in about the order in which they happened.
type eventLog struct {
	mu      sync.Mutex
	rows    []string
	columns int
	more    bool
}

func (l *eventLog) add(g int, event string) {
	const most = 60
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.more = len(l.rows) == most; !l.more {
		l.rows, l.columns = append(l.rows, strings.Repeat("\t", g)+event), max(l.columns, g+1)
	}
}

// table has a column for each goroutine.
func (l *eventLog) table() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rows == nil {
		return ""
	}
	var aligned, text strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for g := range l.columns {
		fmt.Fprint(w, perform.GoroutineName(g), "\t")
	}
	for _, row := range l.rows {
		fmt.Fprint(w, "\n", row, strings.Repeat("\t", l.columns-strings.Count(row, "\t")))
	}
	w.Flush()
	for line := range strings.Lines(aligned.String()) {
		text.WriteString("\n" + strings.TrimRight(line, " \n"))
	}
	if l.more {
		text.WriteString("\nand more")
	}
	return text.String()
}
