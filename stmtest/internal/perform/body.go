package perform

import (
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// An ending is how a body or a branch has ended, as a phrase that follows "its last attempt".
type ending string

const (
	neverBegan ending = "never began"
	cutShort   ending = "was cut short"
	completed  ending = "came to its end"
	retried    ending = "retried"
	failed     ending = "returned an error"
	panicked   ending = "panicked"
)

// An attempt is the record of one run of a body.
type attempt struct {
	history.Attempt
	try    int
	ending ending
	// flaw describes something wrong that the attempt's Ops cannot show. It does not count if the attempt
	// aborts.
	flaw string
}

// A body does a transaction's words.
type body struct {
	*attempt
	call *call
	// defeated says that a rival has just overwritten what the attempt has read.
	defeated bool
	// inLastBranches says that no choice has another branch left, so that a retry would sleep.
	inLastBranches bool
	limited        bool // a retry has had the call's limit
}

func (c *call) newBody() *body {
	c.tries++
	c.attempts = append(c.attempts[:min(len(c.attempts), mostAttempts-1)], attempt{try: c.tries, ending: cutShort})
	at := &c.attempts[len(c.attempts)-1]
	at.Ops = make([]history.Op, 0, 2*len(c.Words))
	return &body{attempt: at, call: c, inLastBranches: true}
}

// attempt is the body that the engine runs.
func (c *call) attempt(at Accessor) error {
	if c.late("body") {
		return errFail
	}
	r, b := c.actor.run, c.newBody()
	c.finishing.Store(false)
	if c.actor.isLast() && c.tries > 1+r.Traits.LoneRestarts {
		r.Failf(NothingLeft, "a conflict with no rival", "a last transaction was aborted with no other running, so the engine has kept a lock or "+
			"something else from those before. An engine that restarts by design declares Traits.LoneRestarts, which is %d", r.Traits.LoneRestarts)
		b.ending = failed
		return errFail
	}
	if c.tries > 1 && (r.library != nil || r.interjects()) {
		c.note("restarts")
	}
	r.Host.Attempt(c.actor.id, c.tries-1)
	if c.starving.Load() {
		b.lose(at)
	}
	words := c.Words
	if r.Program.Features.Has(program.Privatizing) && c.index != ownCall && b.read(at, r.flag()) != 0 {
		words = nil
	}
	if c.pause != nil && len(words) > 0 {
		_ = b.run(words[:1], at) // it is a read
		c.pause()
		words = words[1:]
	}
	err := b.run(words, at)
	if r.Host.Step(c.actor.id, false); err == nil {
		b.end(completed)
	}
	return err
}

func (b *body) end(e ending) {
	b.ending = e
	b.call.asleep.Store(e == retried)
	b.call.finishing.Store(e == completed)
}

func (b *body) run(words []program.Word, at Accessor) error {
	c, a := b.call, b.call.actor
	for _, w := range words {
		if w.Once && c.tries > 1 {
			continue
		}
		switch a.run.Host.Step(a.id, w.Verb == program.Cancel); w.Verb {
		case program.Read:
			b.read(at, w.Var)
		case program.Write:
			// What a write replaces gives the checker the order of versions.
			value := a.newValue()
			at.Edit(w.Var, func(old int64) int64 { b.record(history.Read(w.Var, old)); return value })
			b.record(history.Write(w.Var, value))
		case program.Set:
			at.Set(w.Var, w.Value)
			b.record(history.Write(w.Var, w.Value))
		case program.Keep:
			value := at.Keep(w.Var)
			b.record(history.Read(w.Var, value))
			b.record(history.Write(w.Var, value))
		case program.Await:
			if b.read(at, w.Var) == 0 {
				b.retry(at.(LibraryAttempt))
			}
		case program.Retry:
			b.retry(at.(LibraryAttempt))
		case program.Choose:
			b.choose(w.Branches, at.(LibraryAttempt))
		case program.Hook:
			c.note("registers hooks")
			c.register(at.(LibraryAttempt))
		case program.Cancel:
			b.cancel(w.Var)
		case program.Fail:
			b.end(failed)
			return errFail
		case program.Panic:
			b.end(panicked)
			panic(errPanic)
		}
	}
	return nil
}

func (b *body) record(op history.Op) {
	if b.Ops = append(b.Ops, op); b.call.actor.run.Note != nil {
		b.call.note("%v", op)
	}
}

func (b *body) read(at Accessor, v int) int64 {
	value := at.Get(v)
	b.record(history.Read(v, value))
	return value
}

func (b *body) retry(at LibraryAttempt) {
	c := b.call
	c.actor.run.Host.Step(c.actor.id, true) // a write may come between the reads and the sleep
	c.note("retries")
	if b.ending = retried; b.inLastBranches {
		c.stopStarving()
		b.end(retried)
	}
	// Only one retry of a timed attempt has the time limit. In half of the calls that is the retry that
	// sleeps. In the other half it is the first retry, even if its branch is then given up.
	if c.Timed && at.fixture.RetryFor != nil && !b.limited && (b.inLastBranches || (c.actor.id+c.index)%2 == 0) {
		b.limited = true
		at.Retry(retryLimit)
	}
	at.Retry(0)
}

// choose runs a choice, and keeps the attempt's record in step with it. A branch that retries loses its writes
// and hooks, but its reads stay. After a conflict, a library may go back and run a branch again.
func (b *body) choose(branches [][]program.Word, at LibraryAttempt) {
	type mark struct{ ops, hooks int }
	var (
		c     = b.call
		begun []mark
		taken bool
	)
	outer := b.inLastBranches
	at.Choose(len(branches), func(i int, at LibraryAttempt) error {
		if again := i < len(begun); again || len(begun) > 0 {
			from := begun[min(i, len(begun)-1)]
			if c.abandonHooks(from.hooks); again {
				b.Ops, begun, b.limited = b.Ops[:from.ops], begun[:i], false
			} else if b.abandon(from.ops); b.ending != retried {
				b.flaw = fmt.Sprintf("Select went on to branch %d, though the one before had not retried", i+1)
			}
		}
		if i > len(begun) {
			b.flaw = fmt.Sprintf("Select ran branch %d before branch %d", i+1, len(begun)+1)
		}
		begun, taken, b.ending = append(begun, mark{len(b.Ops), len(c.hooks)}), false, cutShort
		b.inLastBranches = outer && i == len(branches)-1
		c.note("tries branch %d", i+1)
		defer func(from int) {
			if b.ending == retried { // it may be the last branch, after which no other would do this
				c.abandonHooks(from)
			}
		}(len(c.hooks))
		err := b.run(branches[i], at)
		taken = err == nil
		return err
	})
	if b.inLastBranches, b.ending = outer, cutShort; !taken {
		b.flaw = "Select returned nil, though no branch had come to its end"
	}
}

// abandon takes out of the record the writes from an index on, and the reads that saw them.
func (b *body) abandon(from int) {
	branch, kept := slices.Clone(b.Ops[from:]), b.Ops[:from]
	own := map[int]int64{}
	for _, op := range branch {
		switch value, written := own[op.Var]; {
		case op.Write:
			own[op.Var] = op.Value
		case !written:
			kept = append(kept, op)
		case op.Value != value:
			b.flaw = fmt.Sprintf("a branch %v after writing %d", op, value)
		}
	}
	b.Ops = kept
}

// cancel ends the context of the call that a goroutine is making, or will make next. It then stays in
// this body, with whatever the attempt holds, until that call has returned.
func (b *body) cancel(g int) {
	c, r := b.call, b.call.actor.run
	victim := r.actors[g].current()
	if b.defeated || c.hasCancelled[g] || victim == nil || victim.cancel == nil {
		return
	}
	c.hasCancelled[g] = true
	c.note("cancels %s", GoroutineName(g))
	victim.cancelled.Store(true)
	if victim.cancel(); victim == c || !victim.started.Load() {
		return
	}
	// A commit that is safe for privatization may have to outwait every running body.
	quiesces := r.library != nil && r.library.LoadPrivate != nil
	c.awaited.Store(victim)
	r.Host.Await(c.actor.id, func() bool {
		return victim.returned.Load() || c.cancelled.Load() || quiesces && victim.finishing.Load()
	})
	c.awaited.Store(nil)
}

// lose makes the attempt lose: a rival overwrites two Vars between the attempt's reads of them. If the engine
// makes the rival wait instead, the transaction stops starving early.
func (b *body) lose(at Accessor) {
	c, r := b.call, b.call.actor.run
	first, second := r.flag()-1, r.flag()-2
	at.Get(first)
	b.defeated = r.Host.(Interjector).Interject(func(func()) {
		tries := 0
		err := r.Fixture.Run(r.ctx, Call{}, func(at Accessor) error {
			r.Host.Attempt(c.actor.id, tries)
			tries++
			at.Edit(first, Increment)
			at.Edit(second, Increment)
			return nil
		})
		if err != nil {
			r.Failf(ExactlyOnce, "wrong result", "a rival of %s returned %v", c.name(), err)
		}
	})
	if c.losses++; !b.defeated || c.losses == c.Losses {
		c.stopStarving()
	}
	if at.Get(second); !c.ReadOnly() && !r.Traits.NoRollback {
		at.Edit(first, Increment)
	}
}

// stopStarving lets the other goroutines start.
func (c *call) stopStarving() {
	if c.starving.Swap(false) {
		c.note("has been made to lose %d times", c.losses)
		c.actor.run.starving.Add(-1)
	}
}
