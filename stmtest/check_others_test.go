package stmtest_test

import (
	"container/list"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/scenario"
)

// These tests use engines that are not among the seeded faults, to show that the
// checks look for properties.

// A tampered engine is a built-in one with hooks.
type tampered struct {
	stm.Engine
	traits                 func(*stm.Traits)
	begin, read, end, undo func()
	// Each attempt calls stall at its read number stallAt, or as it begins if that is 0.
	stall   func(*stm.Thread)
	stallAt int
}

func (e tampered) over(t *testing.T, name string) stm.Definition {
	d := engineNamed(t, name)
	inner := d.New
	d.New = func(s stm.Settings) stm.Engine {
		e := e
		e.Engine = inner(s)
		return e
	}
	return d
}

func (e tampered) Traits() stm.Traits {
	traits := e.Engine.Traits()
	if e.traits != nil {
		e.traits(&traits)
	}
	return traits
}

func (e tampered) NewTransaction(t *stm.Thread) stm.Transaction {
	return &tamperedTx{Transaction: e.Engine.NewTransaction(t), hooks: e, thread: t}
}

type tamperedTx struct {
	stm.Transaction
	hooks  tampered
	thread *stm.Thread
	reads  int
}

func (*tamperedTx) call(hooks ...func()) {
	for _, hook := range hooks {
		if hook != nil {
			hook()
		}
	}
}

func (x *tamperedTx) reach(reads int) {
	x.reads = reads
	if x.hooks.stall != nil && reads == x.hooks.stallAt {
		x.hooks.stall(x.thread)
	}
}

func (x *tamperedTx) Begin(readOnly bool) {
	x.call(x.hooks.begin)
	x.reach(0)
	x.Transaction.Begin(readOnly)
	x.thread.Bypass(0, nil)
}

func (x *tamperedTx) Read(c *stm.Cell) stm.Version {
	x.call(x.hooks.read)
	x.reach(x.reads + 1)
	return x.Transaction.Read(c)
}

func (x *tamperedTx) Commit() { x.Transaction.Commit(); x.call(x.hooks.end) }
func (x *tamperedTx) Abort()  { x.Transaction.Abort(); x.call(x.hooks.end, x.hooks.undo) }

func TestHangIsAVerdict(t *testing.T) {
	for name, run := range map[string]suite{"alone": checkSuite, "writes": crashSuite} {
		t.Run(name, func(t *testing.T) {
			if name == "alone" {
				t.Parallel()
			}
			stuck := tampered{end: func() { <-t.Context().Done() }}
			run.catches(t, stuck.over(t, "tl2"), name, 0.001, `(?s)hung: no transaction ended.*a deadlock.*check_others_test\.go`)
		})
	}
}

func TestAnEngineThatNeverOpensFailsEveryCheck(t *testing.T) {
	t.Parallel()
	stuck := stm.Definition{Name: "stuck", New: func(stm.Settings) stm.Engine { <-t.Context().Done(); panic("too late") }}
	results := resultsOf(t, stuck, stmtest.Config{})
	assert.Len(t, results, len(stmtest.Checks()))
	for _, r := range results {
		assert.True(t, r.Unexpected(), r.String())
		assert.Regexp(t, `(?s)hung: .*check_others_test\.go`, r.Detail)
	}
}

func TestALivelockIsToldByItsAborts(t *testing.T) {
	t.Parallel()
	checkSuite.catches(t, tampered{stall: quit}.over(t, "tl2"), "alone", 1, `a livelock, with [\d,]+ aborts \(quit `)
}

func quit(t *stm.Thread) { t.Abort("quit") }

func TestAStalledScenarioFailsOnlyIfNothingIsWorking(t *testing.T) {
	var (
		released atomic.Bool
		all      sync.WaitGroup
	)
	defer released.Store(true)
	wait := func(t *stm.Thread) { t.Await(released.Load) }
	compute := func(*stm.Thread) {
		for !released.Load() { // as a huge validation does, which never waits
		}
	}
	for _, c := range []struct {
		engine           tampered
		scenario, detail string
		kind             probe.Kind
	}{
		{tampered{stall: quit, stallAt: 100}, "build-default", `a livelock, with [\d,]+ aborts \(quit `, probe.Failed},
		{tampered{stall: wait, stallAt: 5000}, "writes", `(?s)an endless wait.*check_others_test\.go`, probe.Failed},
		{tampered{stall: compute, stallAt: 5000}, "writes", `(?s)computed for 2s and got no further.*check_others_test\.go`, probe.Undecided},
	} {
		specs, subject := scenario.Scenarios(), probe.Subject{Engine: c.engine.over(t, "tl2"), Scale: 0.01, Backstop: 2 * time.Second}
		spec := specs[slices.IndexFunc(specs, func(s probe.Spec) bool { return s.Name == c.scenario })]
		all.Go(func() {
			o := probe.Run(t.Context(), spec, subject)
			assert.Equal(t, c.kind, o.Kind, o.Detail)
			assert.Regexp(t, c.detail, o.Detail)
		})
	}
	all.Wait()
}

func TestLeakedGoroutinesAreFound(t *testing.T) {
	t.Parallel()
	leaky := tampered{undo: func() { go func() { <-t.Context().Done() }() }}
	checkSuite.catches(t, leaky.over(t, "tl2"), "goroutines", 1, `by an error: \d+ more goroutines remain.*check_others_test\.go`)
}

func TestAnotherGoroutinesGrowthIsNoLeak(t *testing.T) {
	ticker := time.NewTicker(time.Millisecond)
	defer ticker.Stop()
	go func() {
		var kept list.List
		for t.Context().Err() == nil {
			select {
			case <-ticker.C:
				kept.PushBack(new([1024]byte))
			case <-t.Context().Done():
			}
		}
	}()
	checkSuite.sound(t, engineNamed(t, "tl2"), stmtest.Config{Only: []string{"leftovers"}, Scale: 0.1})
}

func TestFalsePromiseOfProgressIsFound(t *testing.T) {
	liar := tampered{traits: func(traits *stm.Traits) { traits.StarvationFree = true }}
	d := liar.over(t, "tl2")
	d.DefaultManager = "suicide"
	crashSuite.catches(t, d, "long-updater", 0.02, "it starves")
}

func TestLogThatStaysLargeIsFound(t *testing.T) {
	var log [][512]byte
	hoarder := tampered{read: func() { log = append(log, [512]byte{}) }, end: func() { log = log[:0] }}
	crashSuite.catches(t, hoarder.over(t, "tl2"), "aftermath", 0.1, "not given back")

	log = nil
	sweeper := tampered{read: hoarder.read, end: func() { clear(log[:cap(log)]); log = log[:0] }}
	crashSuite.catches(t, sweeper.over(t, "tl2"), "aftermath", 0.1, "a small transaction takes")
}

func TestCapOnReadersIsFound(t *testing.T) {
	t.Parallel()
	slots := make(chan struct{}, 64)
	capped := tampered{begin: func() { slots <- struct{}{} }, end: func() { <-slots }}
	crashSuite.catches(t, capped.over(t, "multiversion"), "many-readers", 0.1, "only 64 could read")
}

// A mutexSTM is an outside STM that buffers writes under one lock. If careless, it
// holds the lock only for single accesses and for the write-back.
type mutexSTM struct {
	mu       *sync.Mutex
	careless bool
}

type mutexWrites = map[*stm.Version]stm.Version

func (m mutexSTM) definition() stm.Definition {
	return stm.Definition{Name: "mutex", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, m.open()) }}
}

func (m mutexSTM) open() mutexSTM { return mutexSTM{new(sync.Mutex), m.careless} }

func (mutexSTM) Traits() stm.Traits                    { return stm.Traits{Progress: stm.Blocking, Opaque: true} }
func (mutexSTM) NewVar(first stm.Version) *stm.Version { return &first }

func (m mutexSTM) lockIf(condition bool) (unlock func()) {
	if !condition {
		return func() {}
	}
	m.mu.Lock()
	return m.mu.Unlock
}

func (m mutexSTM) Load(writes mutexWrites, v *stm.Version) (stm.Version, error) {
	if own, ok := writes[v]; ok {
		return own, nil
	}
	defer m.lockIf(m.careless)()
	return *v, nil
}

func (mutexSTM) Store(writes mutexWrites, v *stm.Version, version stm.Version) error {
	writes[v] = version
	return nil
}

func (m mutexSTM) Run(_ bool, attempt func(mutexWrites) error) error {
	defer m.lockIf(!m.careless)()
	writes := mutexWrites{}
	if err := attempt(writes); err != nil {
		return err
	}
	defer m.lockIf(m.careless)()
	for v, version := range writes {
		*v = version
	}
	return nil
}

func TestAdapterThatBlocksIsNotWrong(t *testing.T) {
	t.Parallel()
	assert.Empty(t, checkSuite.sound(t, mutexSTM{}.definition(), stmtest.Config{Scale: 0.02}))
}

// A slowSTM is sound, but takes a lock of its own in a way that costs a check much time.
type slowSTM struct {
	mutexSTM
	held *atomic.Bool
	wait func()
}

func (s slowSTM) Run(readOnly bool, attempt func(mutexWrites) error) error {
	for !s.held.CompareAndSwap(false, true) {
		s.wait()
	}
	defer s.held.Store(false)
	return s.mutexSTM.Run(readOnly, attempt)
}

func TestASlowEngineGetsEveryRun(t *testing.T) {
	t.Parallel()
	for name, wait := range map[string]func(){"sleeps": func() { time.Sleep(10 * time.Millisecond) }, "spins": func() {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := stm.Definition{Name: name, New: func(s stm.Settings) stm.Engine {
				return stm.Adapt(s, slowSTM{mutexSTM{}.open(), new(atomic.Bool), wait})
			}}
			r := resultsOf(t, d, stmtest.Config{Only: []string{"lost-update"}, Scale: 0.1})["lost-update"]
			assert.Equal(t, stmtest.Pass, r.Verdict, r.Detail)
			assert.Contains(t, r.Detail, "40 programs in 200 runs")
		})
	}
}

func TestCarelessAdapterIsFound(t *testing.T) {
	d := mutexSTM{careless: true}.definition()
	checkSuite.catches(t, d, "lost-update", 1, "the history breaks")
	checkSuite.catches(t, d, "torn-commit", 1, "breaks strict serializability")
	checkSuite.catches(t, d, "bank", 1, "an audit|afterwards")
	checkSuite.catches(t, d, "zombie", 1, "x and y differ")
	crashSuite.catches(t, d, "long-reader", 0.1, "committed with a sum of|afterwards")
}
