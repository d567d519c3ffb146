package explore

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// locking is two-phase locking, with each test's own way to take a lock.
type locking struct {
	lock   func(t *stm.Thread, c *stm.Cell)
	unlock func(t *stm.Thread, c *stm.Cell, committed bool)
	thread *stm.Thread
	held   []*stm.Cell
	own    map[*stm.Cell]stm.Version
}

func (*locking) Traits() stm.Traits { return stm.Traits{Opaque: true} }

func (e *locking) NewTransaction(t *stm.Thread) stm.Transaction {
	return &locking{lock: e.lock, unlock: e.unlock, thread: t}
}

func (x *locking) Begin(bool) { x.held, x.own = nil, map[*stm.Cell]stm.Version{} }

func (x *locking) Read(c *stm.Cell) stm.Version {
	if _, ok := x.own[c]; !ok {
		x.lock(x.thread, c)
		x.held = append(x.held, c)
		x.own[c] = c.Current(x.thread)
	}
	return x.own[c]
}

func (x *locking) Write(c *stm.Cell, d stm.Draft) stm.Version {
	own := d.From(x.Read(c))
	x.own[c] = own
	return own
}

func (x *locking) Commit() {
	for _, c := range x.held {
		c.Publish(x.thread, x.own[c])
		x.unlock(x.thread, c, true)
	}
}

func (x *locking) Abort() {
	for _, c := range x.held {
		x.unlock(x.thread, c, false)
	}
}

func (e locking) target() Target {
	if e.unlock == nil {
		e.unlock = func(t *stm.Thread, c *stm.Cell, _ bool) { c.Word.Store(t, 0) }
	}
	return Target{Engine: stm.Definition{Name: "locking", New: func(stm.Settings) stm.Engine { return &e }}}
}

func try(t *stm.Thread, c *stm.Cell) bool {
	return c.Word.Load(t) == 0 && c.Word.CompareAndSwap(t, 0, 1)
}

func await(t *stm.Thread, c *stm.Cell) { t.Await(func() bool { return try(t, c) }) }

func giveUp(t *stm.Thread, c *stm.Cell) {
	if !try(t, c) {
		t.Abort(stm.CauseConflict)
	}
}

func spin(t *stm.Thread, c *stm.Cell) {
	for !try(t, c) {
	}
}

// persist waits for a while, counting the rounds where the scheduler cannot see it.
func persist(t *stm.Thread, c *stm.Cell) {
	rounds := 0
	t.Await(func() bool {
		if rounds++; rounds > 20 {
			t.Abort(stm.CauseConflict)
		}
		return try(t, c)
	})
}

func leakOnAbort(t *stm.Thread, c *stm.Cell, committed bool) {
	if committed {
		c.Word.Store(t, 0)
	}
}

func TestHangsAreFoundAndNothingElseIs(t *testing.T) {
	const crossed, straight = "wx wy | wy wx", "wx wy | wx wy | wy"
	for name, c := range map[string]struct {
		engine        locking
		program, want string
	}{
		"waiting in order":     {locking{lock: await}, straight, ""},
		"spinning in order":    {locking{lock: spin}, "wx | wx", ""},
		"giving up":            {locking{lock: giveUp}, crossed, ""},
		"giving up in the end": {locking{lock: persist}, crossed, ""},
		"waiting in a cycle":   {locking{lock: await}, crossed, "deadlock: g1 and g2 would wait for ever"},
		"retrying on a leak":   {locking{lock: giveUp, unlock: leakOnAbort}, crossed, "livelock: g"},
		"restarts on a leak":   {locking{lock: giveUp, unlock: leakOnAbort}, "wx fail", "a last transaction was aborted with no other running"},
		"a lock left behind":   {locking{lock: await, unlock: leakOnAbort}, "wx fail", "deadlock: the final check cannot finish"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			on := c.engine.target()
			report, err := Explore(t.Context(), on, script(t, c.program), Search{Preemptions: 1})
			require.NoError(t, err)
			if c.want == "" {
				assert.Nil(t, report.Failure)
				assert.Equal(t, 1, report.Covered)
				return
			}
			require.NotNil(t, report.Failure)
			assert.Contains(t, report.Failure.Text, c.want)
			token := report.Failure.Token
			again, _, err := token.Replay(t.Context(), on.Engine, token.Script)
			require.NoError(t, err)
			assert.Equal(t, report.Failure.Text, again.Failure.Text)
		})
	}
}

func TestAWaitThatTimesOutByTheClockIsUndecided(t *testing.T) {
	for _, limit := range []time.Duration{200 * time.Millisecond, 1500 * time.Millisecond} {
		t.Run(limit.String(), func(t *testing.T) {
			t.Parallel()
			engine := locking{lock: func(t *stm.Thread, c *stm.Cell) {
				began := time.Now()
				t.Await(func() bool {
					if time.Since(began) > limit {
						t.Abort(stm.CauseConflict)
					}
					return try(t, c)
				})
			}}
			report, err := Explore(t.Context(), engine.target(), script(t, "wx wy | wy wx"), Search{Preemptions: 1})
			require.NoError(t, err)
			assert.Nil(t, report.Failure)
			assert.Contains(t, report.Obstacle, "Thread.AwaitFor")
		})
	}
}

func TestRepeatedWaitsAreFolded(t *testing.T) {
	account, p := replay(t.Context(), locking{lock: await}.target(), script(t, "wx wy | wy wx"), []switchTo{{4, 1}}, everyStep)
	require.Equal(t, deadlock, p.kind)
	assert.Regexp(t, `-- the last 4 lines, \d\d more times`, account.Text)
	assert.Less(t, strings.Count(account.Text, "-- waits"), 8, account.Text)
}

func TestAnEngineThatDoesNotRepeatIsStillTriedAtRandom(t *testing.T) {
	calls := 0
	engine := locking{lock: func(t *stm.Thread, c *stm.Cell) {
		calls++
		for range calls % 3 {
			t.Point()
		}
		t.Await(func() bool { return c.Word.Load(t) == 0 })
		c.Word.Store(t, 1) // not atomically with the load
	}}
	report, err := Explore(t.Context(), engine.target(), script(t, "wx | wx"), Search{Preemptions: 2})
	require.NoError(t, err)
	require.NotNil(t, report.Failure)
	assert.Contains(t, report.Failure.Text, "lost update")
}

func TestSpinningForEverWithNoRestartIsADeadlock(t *testing.T) {
	m := newMachine(locking{lock: spin}.target(), script(t, "wx wy | wy wx"))
	defer m.close(false)
	assert.Equal(t, deadlock, m.run(&recorded{[]switchTo{{4, 1}}}).kind)
}

// A waiter must be woken by a write that comes between its check and its pause.
func TestNoWakeUpIsLost(t *testing.T) {
	search := Search{Preemptions: 3, Unreduced: true, visit: func(m *machine) { assert.LessOrEqual(t, m.pauses, 2) }}
	report, found := search.run(t.Context(), locking{lock: await}.target(), script(t, "wx | wx"))
	assert.Equal(t, sound, found.kind, found.text)
	assert.Equal(t, 3, report.Covered)
}

func TestWaitingOnAPlainAtomicIsNoDeadlock(t *testing.T) {
	var held atomic.Bool
	engine := locking{
		lock:   func(t *stm.Thread, _ *stm.Cell) { t.Await(func() bool { return held.CompareAndSwap(false, true) }) },
		unlock: func(*stm.Thread, *stm.Cell, bool) { held.Store(false) },
	}
	report, err := Explore(t.Context(), engine.target(), script(t, "wx | wx"), Search{Preemptions: 2})
	require.NoError(t, err)
	assert.Nil(t, report.Failure)
	assert.Equal(t, 2, report.Covered)
}

func TestBlockingLeavesItUndecided(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	engine := locking{lock: func(*stm.Thread, *stm.Cell) { mu.Lock() }, unlock: func(*stm.Thread, *stm.Cell, bool) { mu.Unlock() }}
	report, err := Explore(t.Context(), engine.target(), script(t, "wx | wx"), Search{Preemptions: 2})
	require.NoError(t, err)
	assert.Nil(t, report.Failure)
	assert.Contains(t, report.Obstacle, "blocks outside any scheduling point")
	mu.Lock() // the suspended holder has been let go
	defer mu.Unlock()
}

func TestAnEngineThatDoesNotRepeatIsUndecided(t *testing.T) {
	calls := 0
	engine := locking{lock: func(t *stm.Thread, c *stm.Cell) {
		calls++
		for range calls % 3 {
			t.Point()
		}
		await(t, c)
	}}
	report, err := Explore(t.Context(), engine.target(), script(t, "wx | wx"), Search{Preemptions: 2})
	require.NoError(t, err)
	assert.Equal(t, errUnrepeatable.text, report.Obstacle)
}

func TestAHugeProgramIsUndecided(t *testing.T) {
	huge := Custom(func(s *Stage) {
		vars := make([]stm.Var[int], maxSteps)
		s.Goroutines = append(s.Goroutines, func(ctx context.Context) error {
			return s.Memory().ReadOnly(ctx, func(tx *stm.Tx) error {
				for i := range vars {
					vars[i].Get(tx)
				}
				return nil
			})
		})
	})
	report, err := Explore(t.Context(), target(t, "tl2"), huge, Search{})
	require.NoError(t, err)
	assert.Contains(t, report.Obstacle, "longer than")
}

// stubborn waits out any rival for a number of rounds, and then gives way.
type stubborn struct{ rounds int }

func (stubborn) Start(bool)                           {}
func (stubborn) Open(bool)                            {}
func (stubborn) Abort() time.Duration                 { return time.Microsecond }
func (stubborn) Commit()                              {}
func (s stubborn) NewContender() contention.Contender { return s }

func (s stubborn) Resolve(_ contention.Contender, waits int) contention.Decision {
	if waits < s.rounds {
		return contention.Decision{Action: contention.Wait, Delay: time.Microsecond}
	}
	return contention.Decision{Action: contention.AbortSelf}
}

func TestLongBackoffIsLeftToJitter(t *testing.T) {
	if _, err := contention.Lookup("stubborn"); err != nil {
		contention.Register(contention.Definition{Name: "stubborn", New: func() contention.Manager { return stubborn{jitterFrom} }})
	}
	on := target(t, "tinystm", stm.WithManager("stubborn"))
	report, err := Explore(t.Context(), on, script(t, "wx wy | wy wx"), Search{Preemptions: 1})
	require.NoError(t, err)
	assert.Nil(t, report.Failure)
	assert.Equal(t, 1, report.Covered)
	assert.Positive(t, report.Jittered)
}
