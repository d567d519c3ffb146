package fuzz

import (
	"fmt"
	"runtime"
	"time"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Lasting engine runs program after program on the same Vars. An adapted STM is called directly.
type Lasting struct {
	// Fixture has the programs' Vars first. Next is a Var that every transaction reads and none writes. The
	// kit's own Vars come last.
	Fixture perform.Fixture

	*fuzzer
	written int
	manner  manner
}

// Lasting opens the engine once, for all of the campaign's programs.
func (c Campaign) Lasting(t *probe.T) *Lasting {
	c.Directly = t.Adapted
	return c.start(t).lasting()
}

func (f *fuzzer) lasting() *Lasting {
	const usualVars = 3
	own := *f
	own.stage = newStage(f.t)
	l := &Lasting{fuzzer: &own, written: usualVars, manner: manner{pace: ByWords, direct: f.t.Adapted}}
	if f.t.Program != nil {
		l.written = f.t.Program.Vars
	}
	l.Fixture = l.fixture(l.manner, l.written+1+perform.OwnVars)
	return l
}

// Reset sets the programs' Vars to 0.
func (l *Lasting) Reset() {
	l.t.Must(l.Fixture.Run(l.t.Ctx, perform.Call{}, func(at perform.Accessor) error {
		for v := range l.written {
			at.Edit(v, func(int64) int64 { return 0 })
		}
		return nil
	}))
}

// Run runs so many more programs, once each.
func (l *Lasting) Run(programs int) {
	for range programs {
		l.perform(l.next())
	}
}

func (l *Lasting) perform(p *program.Program) {
	l.Reset()
	if found := l.tryInTime(trial{program: p.Watching(l.written), manner: l.manner, fixture: l.Fixture}); found != nil {
		// Shrinking runs on new Vars, so the Var that is only read must become one of the program's own.
		if whole, err := program.New(found.program.Goroutines, false); err == nil {
			found.program = whole
		}
		l.report(found)
	}
}

// leastLeak is the least growth, in bytes for each run, that counts as a leak. Keeping one more pointer in
// every other run reaches it.
const leastLeak = 4

// grows runs some batches of programs, and returns the heap's growth in the last batch, in bytes for each run.
// It returns 0 as soon as a batch grows the heap by less than leastLeak for each run. Each batch is twice as
// long as the batch before, so that neither a cache that is still filling nor a slice's spare room looks like
// a leak.
//
// Other goroutines of the process may grow the heap too, however slowly. So after a batch that has grown the
// heap, the engine rests for as long as the batch took. If the heap also grows during the rest, the engine's
// share is unknown, and the check is skipped.
func (l *Lasting) grows(next func() *program.Program, first, batches int) (bytes int64) {
	giveUp := func() {
		l.t.Skipf("other goroutines of this process are allocating, so the engine's share of the heap cannot be measured; run nothing beside it")
	}
	run := func(n int) int64 {
		for range n {
			l.perform(next())
		}
		if l.judge = (perform.Judge{}); !probe.HeapAtRest() { // its buffers grow with the longest history
			giveUp()
		}
		return probe.LiveHeap()
	}
	defer runtime.KeepAlive(l)
	for n, before := first, run(first/2); batches > 0; n, batches = 2*n, batches-1 {
		began := time.Now()
		after := run(n)
		if bytes = (after - before) / int64(n); bytes < leastLeak {
			return 0
		}
		l.rest(time.Since(began))
		rested := probe.LiveHeap()
		if rested-after > (after-before)/4 {
			giveUp()
		}
		before = rested
	}
	return bytes
}

// rest sleeps in short spells, so that the check is not taken to have hung.
func (l *Lasting) rest(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); l.t.StopIfOver() {
		time.Sleep(probe.Tick)
		l.t.Progress()
	}
}

// leaksGoroutines runs one batch of programs to warm up, and then a second. If the second batch leaves many
// goroutines that are still there after the given ticks, it describes them. Otherwise it returns "".
func (l *Lasting) leaksGoroutines(next func() *program.Program, ticks int) string {
	const batch = 100
	before := 0
	for n := range 2 * batch {
		if l.perform(next()); n == batch {
			before, _ = l.t.CountGoroutines()
		}
	}
	return l.t.LeakedGoroutines(before, batch/4, ticks)
}

// Leftovers is the check that what an engine keeps does not grow with the transactions that have ended.
func (c Campaign) Leftovers(t *probe.T) string {
	const trialRuns = 600
	l, runs := c.Lasting(t), t.Scaled(c.Programs, trialRuns)
	if leaked := l.leaksGoroutines(l.next, probe.Patience/4); leaked != "" {
		l.blame("leaked goroutines", "after a hundred programs on the same Vars, "+leaked,
			func(p *program.Program) bool {
				return l.lasting().leaksGoroutines(func() *program.Program { return p }, shrinkPatience) != ""
			})
	}
	bytes := l.grows(l.next, runs, 3)
	if bytes == 0 {
		return fmt.Sprintf("the heap did not grow in %s programs on the same Vars%s", probe.Count(runs), l.remark())
	}
	l.blame("leftovers", fmt.Sprintf("the engine keeps %d more bytes after each program on the same Vars, in which every transaction also "+
		"reads a Var that never changes; is a waiter or a reader left registered?", bytes),
		func(p *program.Program) bool {
			return l.lasting().grows(func() *program.Program { return p }, trialRuns, 1) > 0
		})
	return ""
}

// blame fails the check for a fault that only showed over many programs. It looks for a single program that
// shows the fault too, and reports that program shrunken if it finds one.
func (f *fuzzer) blame(cause, text string, shows func(*program.Program) bool) {
	o, deadline := probe.Outcome{Kind: probe.Failed, Detail: text, Cause: cause}, f.t.Ticks()+shrinkTicks
	inTime := func(p *program.Program) bool {
		return f.t.Ticks() < deadline && f.abilities.Lack(p.Features) == "" && shows(p)
	}
	for o.Program == "" && f.t.Ticks() < deadline {
		if p := f.next(); inTime(p) {
			o.Program = program.Shrink(p, inTime).String()
			o.Detail += "\nprogram: " + o.Program
		}
	}
	f.t.Fail(o)
}
