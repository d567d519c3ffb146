package perform

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

const (
	// mostAttempts bounds the record of one call, which may restart for as long as a
	// rival is paused. Leaving out aborted attempts invents no anomaly.
	mostAttempts = 200
	// retryLimit is about as long as the rest of a run, so that a timeout often races with a wake-up.
	retryLimit = 50 * time.Microsecond
	// ownCall is the index of a call that is not in the program.
	ownCall = -1
)

var (
	errFail  = errors.New("the body's own error")
	errPanic = errors.New("the body's own panic")
)

// A call is one transaction of a run.
type call struct {
	*program.Transaction
	actor *actor
	index int
	ctx   context.Context
	// cancel is nil unless the call can be cancelled.
	cancel context.CancelFunc
	// pause, unless it is nil, follows the first word of the first attempt.
	pause func()

	// Other goroutines read these. asleep says that the latest body to end has retried. finishing says that
	// the body has completed, so the call may be committing.
	started, returned, cancelled, asleep, finishing, starving atomic.Bool
	// awaited is a call that this one has cancelled, and waits for.
	awaited atomic.Pointer[call]

	// The rest belongs to whoever runs an attempt.
	attempts      []attempt
	tries, losses int
	hooks         []*hook
	hasCancelled  [program.MaxGoroutines]bool
	began         int64
	// first and last are the moments of the call's start and end, and are valid once hasEnded is set. A commit
	// hook ends the call before it returns.
	first, last int64
	hasEnded    bool
	report      stm.Report
}

func (a *actor) prepare(c *call, t *program.Transaction, index int) {
	c.Transaction, c.actor, c.index, c.ctx = t, a, index, a.run.ctx
	if a.run.Program.Features.Has(program.Cancelling) && index != ownCall && !t.Outside && !t.Private && t.Repeat <= 1 && t.Crowd == 0 {
		c.ctx, c.cancel = context.WithCancel(c.ctx)
	}
}

// name is what messages call it.
func (c *call) name() string {
	switch a := c.actor; {
	case a.isLast():
		return "the final check"
	case c.index != ownCall && len(a.calls) > 1:
		return fmt.Sprintf("%s tx %d", GoroutineName(a.id), c.index+1)
	default:
		return GoroutineName(a.id)
	}
}

// note reports an event. It leaves out the final check, a crowd and a starving transaction's losses, whose
// events would bury the others.
func (c *call) note(format string, args ...any) {
	if a := c.actor; a.run.Note != nil && !a.isLast() && c.pause == nil && !c.starving.Load() {
		a.run.Note(a.id, fmt.Sprintf(format, args...))
	}
}

func (c *call) begin() {
	c.began = c.actor.run.Host.Begin(c.actor.id)
	c.started.Store(true)
}

func (c *call) end() {
	if !c.hasEnded {
		c.hasEnded = true
		c.first, c.last = c.actor.run.Host.End(c.actor.id, c.began)
	}
}

// transact makes the call, and checks that its result agrees with its attempts.
func (c *call) transact() {
	r, ctx := c.actor.run, c.ctx
	how := Call{ReadOnly: c.ReadOnly(), Cancellable: c.cancel != nil}
	if r.Stamps {
		how.Report = &c.report
	}
	var called time.Time
	if c.Timed {
		called = time.Now()
	}
	if c.Timed && r.library.RetryFor == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, retryLimit)
		defer cancel()
		how.Cancellable = true
	}
	r.Host.Step(c.actor.id, false)
	c.begin()
	err := c.tryRun(ctx, how)
	c.end()
	c.returned.Store(true)
	c.stopStarving()
	if c.cancel != nil {
		c.cancel()
	}
	c.judgeHooks(c.conclude(err, called))
}

// tryRun turns the body's own panic into an error, as an adapter may.
func (c *call) tryRun(ctx context.Context, how Call) (err error) {
	defer func() {
		if c.lastEnding() == panicked && recover() != nil {
			err = errPanic
		}
	}()
	return c.actor.run.Fixture.Run(ctx, how, c.attempt)
}

func (c *call) lastEnding() ending {
	if len(c.attempts) == 0 {
		return neverBegan
	}
	return c.attempts[len(c.attempts)-1].ending
}

// conclude gives the last attempt its outcome, and reports whether it committed.
func (c *call) conclude(err error, called time.Time) (committed bool) {
	r, last := c.actor.run, c.lastEnding()
	switch {
	case err == nil && last == completed:
		c.attempts[len(c.attempts)-1].Outcome = history.Committed
		c.note("has committed")
		return true
	case errors.Is(err, context.Canceled) && c.cancelled.Load():
		c.note("returns, cancelled")
	case c.Timed && (errors.Is(err, stm.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)):
		if c.note("returns, timed out"); time.Since(called) < retryLimit {
			r.Failf(ExactlyOnce, "early timeout", "%s timed out before its limit of %v had passed", c.name(), retryLimit)
		}
	case last == failed && errors.Is(err, errFail), last == panicked && err != nil:
		// A Memory lets an error out only if the attempt saw one state. A library with zombies need not.
		if r.library == nil || !r.Traits.Isolation.AllowsZombies() {
			c.attempts[len(c.attempts)-1].Outcome = history.RolledBack
		}
		c.note("has rolled back")
	default:
		r.Failf(ExactlyOnce, "wrong result", "%s returned %v, though its last attempt %s", c.name(), err, last)
	}
	return false
}

// late reports whether the call has already returned. An engine must not run a body or a hook after that, so
// late then records a fault.
func (c *call) late(what string) bool {
	if c.returned.Load() {
		c.actor.run.Failf(ExactlyOnce, what+" after the return", "the %s of %s (%v) was run after that call had returned", what, c.name(), c.Transaction)
		return true
	}
	return false
}

// A hook is what one word registered.
type hook struct {
	try             int
	abandoned       bool // with its branch
	commits, aborts atomic.Int32
}

func (c *call) register(at LibraryAttempt) {
	if c.tries > mostAttempts {
		return
	}
	r, h := c.actor.run, &hook{try: c.tries}
	c.hooks = append(c.hooks, h)
	if r.library.OnCommit != nil {
		r.library.OnCommit(at.Tx, func() {
			if h.commits.Add(1); !c.late("commit hook") {
				// Whoever begins from now on must see the commit.
				c.end()
				c.note("commit hook")
				r.Host.Step(c.actor.id, true)
			}
		})
	}
	if r.library.OnAbort != nil {
		r.library.OnAbort(at.Tx, func() {
			if h.aborts.Add(1); !c.late("abort hook") {
				c.note("abort hook")
			}
		})
	}
}

func (c *call) abandonHooks(from int) {
	for _, h := range c.hooks[from:] {
		h.abandoned = true
	}
}

func (c *call) judgeHooks(committed bool) {
	r := c.actor.run
	for _, h := range c.hooks {
		commits, aborts, where := int32(0), int32(1), "an attempt that did not commit"
		if h.abandoned {
			aborts, where = min(h.aborts.Load(), 1), "a branch that was given up"
		} else if committed && h.try == c.tries {
			commits, aborts, where = 1, 0, "the attempt that committed"
		}
		if got := h.commits.Load(); r.library.OnCommit != nil && got != commits {
			r.Failf(ExactlyOnce, "commit hook", "%s: the commit hook of %s was called %d times, want %d", c.name(), where, got, commits)
		}
		if got := h.aborts.Load(); r.library.OnAbort != nil && got != aborts {
			r.Failf(ExactlyOnce, "abort hook", "%s: the abort hook of %s was called %d times, want %d", c.name(), where, got, aborts)
		}
	}
}

// accessBare makes the call's accesses with no transaction. They count as one.
func (c *call) accessBare(at Accessor) {
	c.begin()
	b := c.newBody()
	_ = b.run(c.Words, at) // none of its words ends it
	b.Outcome = history.Committed
	c.end()
}

func (c *call) privatize() {
	r := c.actor.run
	c.actor.do(program.Word{Verb: program.Set, Var: r.flag(), Value: 1})
	c.note("takes the Vars as plain memory")
	c.accessBare(r.library.private())
	c.actor.do(program.Word{Verb: program.Set, Var: r.flag()})
}

// repeat runs all but the last round of a repeated transaction. These rounds write back what they have read.
// So they change only the engine's counters, and the history can leave them out.
func (c *call) repeat() {
	if c.Repeat <= 1 {
		return
	}
	r, tries := c.actor.run, 0
	body := func(at Accessor) error {
		r.Host.Attempt(c.actor.id, tries)
		if tries++; r.Program.Features.Has(program.Privatizing) && at.Get(r.flag()) != 0 {
			return nil
		}
		for _, w := range c.Words {
			if w.Verb == program.Read {
				at.Get(w.Var)
			} else {
				at.Edit(w.Var, func(old int64) int64 { return old })
			}
		}
		return nil
	}
	for n, how := 1, (Call{ReadOnly: c.ReadOnly()}); n < c.Repeat; n, tries = n+1, 0 {
		if err := r.Fixture.Run(c.ctx, how, body); err != nil {
			r.Failf(ExactlyOnce, "wrong result", "%s returned %v in its round %d", c.name(), err, n)
			return
		}
		r.rounds.Add(1)
	}
	c.note("has run %d times, writing back what it read", c.Repeat-1)
}

// gatherCrowd starts the readers one by one, and lets the other goroutines run while the readers are paused.
// The later half of the readers is released last. A writer that keeps track of only the first readers then
// commits while the later readers are still paused.
func (c *call) gatherCrowd() {
	r := c.actor.run
	host := r.Host.(Interjector)
	var (
		halves  = [2]chan struct{}{make(chan struct{}), make(chan struct{})}
		running atomic.Int32
		paused  int
	)
	for arrived := true; arrived && paused < c.Crowd; paused++ {
		member, leave := new(call), halves[2*paused/c.Crowd]
		c.actor.prepare(member, c.Transaction, c.index)
		c.actor.own = append(c.actor.own, member)
		running.Add(1)
		arrived = host.Interject(func(arrived func()) {
			defer running.Add(-1)
			member.pause = sync.OnceFunc(func() { arrived(); <-leave })
			member.transact()
		})
	}
	c.note("has %d readers paused", paused)
	for _, leave := range halves {
		host.GiveWay()
		close(leave)
	}
	r.Host.Await(c.actor.id, func() bool { return running.Load() == 0 })
}
