package fuzz

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/petermattis/goid"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// DeadValues is the check that an engine lets go of every value once the Vars are dropped,
// whatever conflicts, waits and endings it has met.
func (c Campaign) DeadValues(t *probe.T) string {
	if t.Program != nil && t.Program.Features.Has(program.Starved|program.Crowded) {
		t.Skipf("it gives each goroutine a thread of its own, so it cannot run starved or crowd")
	}
	f := c.start(t)
	programs := t.Scaled(c.Programs, 20)
	if !f.keepsValues(f.next, programs) {
		return fmt.Sprintf("every value of %s programs was collected", probe.Count(programs))
	}
	f.blame("dead values", "values are still reachable after their Vars were dropped, and after later transactions and collections; "+
		"does an attempt that loses a conflict leave something in a log?",
		func(p *program.Program) bool { return f.keepsValues(func() *program.Program { return p }, 50) })
	return ""
}

// The remains of a run are an engine whose Vars have been dropped, and weak pointers to every value that the
// Vars ever held.
type remains struct {
	// other has a Var that the run did not use.
	other   perform.Fixture
	threads int

	mu     sync.Mutex
	values []weak.Pointer[int64]
}

// newValue returns a value that is too large to share an allocation with anything else.
func (r *remains) newValue(n int64) *int64 {
	value := &(&[4]int64{n})[0]
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values = append(r.values, weak.Make(value))
	return value
}

func (r *remains) collected() bool {
	return !slices.ContainsFunc(r.values, func(value weak.Pointer[int64]) bool { return value.Value() != nil })
}

// keepsValues runs the given number of programs, and reports whether any value stays alive. An engine may
// reclaim lazily, so each of its threads gets further transactions in which to reclaim.
func (f *fuzzer) keepsValues(next func() *program.Program, programs int) bool {
	s := newStage(f.t)
	s.threads = new(sync.Map)
	s.name(0)
	var all []*remains
	for range programs {
		all = append(all, f.leaveRemains(s, next()))
	}
	s.judge = perform.Judge{}
	for round := range 6 {
		runtime.GC()
		if all = slices.DeleteFunc(all, (*remains).collected); len(all) == 0 {
			return false
		}
		for _, r := range all {
			for n := range r.threads << (2 * round) {
				s.name(n % r.threads)
				f.t.Must(r.other.Run(f.t.Ctx, perform.Call{}, func(at perform.Accessor) error { at.Edit(0, perform.Increment); return nil }))
				f.t.Progress()
			}
		}
	}
	runtime.GC()
	return len(slices.DeleteFunc(all, (*remains).collected)) > 0
}

func (f *fuzzer) leaveRemains(s *stage, p *program.Program) *remains {
	r, m := &remains{threads: len(p.Goroutines)}, f.manner(p, Pace(f.random.IntN(2)))
	mem, err := f.t.Engine.Open(append(s.options(m), stm.WithThreadIDs(func() int {
		g, _ := s.threads.Load(goid.Get())
		return g.(int)
	}))...)
	f.t.Must(err)
	tr, vars := trial{program: p, manner: m}, perform.VarsFor(p, new(director))
	if m.direct {
		fixture := perform.InLibrary(mem.Library(), vars, s.giveWay)
		fixture.Version, tr.fixture, r.other = r.newValue, fixture, perform.InLibrary(mem.Library(), 1, s.giveWay)
	} else {
		fixture := &perform.MemoryFixture[*int64]{Memory: mem, Vars: make([]stm.Var[*int64], vars), Wrap: r.newValue, Unwrap: func(value *int64) int64 {
			if value == nil {
				return 0
			}
			return *value
		}}
		// This creates every thread now, and gives each Var its first use.
		s.name(r.threads - 1)
		f.t.Must(mem.ReadOnly(f.t.Ctx, fixture.Touch))
		tr.fixture, r.other = fixture, perform.InMemory(mem, 1)
	}
	if found := s.try(tr, f.random); found != nil {
		f.report(found)
	}
	return r
}
