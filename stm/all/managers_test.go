package all_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

// decisions is an option that calls hear with each decision of each thread.
func decisions(hear func(stm.Conflict, contention.Decision)) stm.Option {
	return stm.WithObserver(func(*stm.Thread) stm.Observer { return stm.Observer{Conflict: hear} })
}

// Polka's attacker gains one for each wait, so its waits measure the two priorities.
func TestPolkaCountsBypassedReadsToo(t *testing.T) {
	holding := []string{"tinystm", "swisstm", "multiversion", "rstm-eager-invisible", "rstm-eager-visible"}
	forEach(t, under("polka:max-wait=16ns", holding...), always, func(t *testing.T, v variant) {
		for _, c := range []struct{ before, after, attacker int }{{300, 0, 0}, {0, 10, 0}, {0, 300, 0}, {300, 0, 200}} {
			ctx, cancel := context.WithCancel(t.Context())
			waits := 0
			mem := v.open(t, decisions(func(_ stm.Conflict, d contention.Decision) {
				if d.Action == contention.AbortVictim {
					cancel()
				} else if ctx.Err() == nil {
					waits++
				}
			}))
			var x, y stm.Var[int]
			read := func(tx *stm.Tx, times int) {
				for range times {
					y.Get(tx)
				}
			}
			interrupt(t, mem, func(tx *stm.Tx) { read(tx, c.before); x.Edit(tx); read(tx, c.after) }, func() {
				assert.ErrorIs(t, mem.Atomically(ctx, func(tx *stm.Tx) error { read(tx, c.attacker); x.Edit(tx); return nil }), context.Canceled)
			}, nothing)
			cancel()
			victim := c.before + 1 + c.after
			assert.LessOrEqual(t, waits, victim-c.attacker, c)
			assert.GreaterOrEqual(t, waits, victim-victim/16-c.attacker, c)
		}
	})
}

// Were it to read on, it would hold up its attacker, or on RSTM miss its own lost write.
func TestAnAbortedOwnerStopsAtItsNextRead(t *testing.T) {
	eager := func(traits stm.Traits) bool { return traits.Acquire == stm.Eager }
	forEach(t, under("aggressive"), eager, func(t *testing.T, v variant) {
		var thread *stm.Thread
		mem := v.open(t, stm.WithObserver(func(th *stm.Thread) stm.Observer { thread = th; return stm.Observer{} }))
		var x, y stm.Var[int]
		attempts, finished := interrupt(t, mem, func(tx *stm.Tx) { y.Get(tx); x.Edit(tx) },
			func() { thread.Kill(stm.Conflict{Rival: thread.Attempt()}) }, func(tx *stm.Tx) { y.Get(tx) })
		assert.Equal(t, [2]int{2, 1}, [2]int{attempts, finished})
	})
}

// A reader that comes while the writer waits for another finds the cell free.
func TestAWriterAsksAboutVisibleReadersBeforeItAcquires(t *testing.T) {
	forEach(t, under("greedy", "rstm-eager-visible", "rstm-lazy-visible", "dstm2"), always, func(t *testing.T, v variant) {
		d := new(duel)
		var conflicts []stm.Conflict
		mem := v.open(t, append(d.options(), decisions(func(c stm.Conflict, _ contention.Decision) { conflicts = append(conflicts, c) }))...)
		var x stm.Var[int]
		interrupt(t, mem, func(tx *stm.Tx) { x.Get(tx) }, func() {
			d.start(-2, func() { increment(t, mem, &x) })
			require.Len(t, conflicts, 1)
			d.running = 2
			assert.Zero(t, get(t, mem, &x))
			d.running = 0
		}, nothing)
		d.finish()
		assert.Len(t, conflicts, 1)
		assert.Equal(t, 1, get(t, mem, &x))
	})
}

// The writer outranks the first reader that it asks about, and gives way to the second.
func TestAWriterAbortsNoVisibleReaderUnlessItMayAbortAll(t *testing.T) {
	forEach(t, under("polka", "rstm-eager-visible", "rstm-lazy-visible", "dstm2"), always, func(t *testing.T, v variant) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var actions []contention.Action
		depth := 0
		mem := v.open(t, stm.WithThreadIDs(func() int { depth++; return depth }), decisions(func(_ stm.Conflict, d contention.Decision) {
			if actions = append(actions, d.Action); d.Action == contention.Wait {
				cancel()
			}
		}))
		vars := make([]stm.Var[int], 10)
		interrupt(t, mem, func(tx *stm.Tx) { vars[0].Get(tx) }, func() {
			interrupt(t, mem, func(tx *stm.Tx) {
				for i := range vars {
					vars[i].Get(tx)
				}
			}, func() {
				assert.Error(t, mem.Atomically(ctx, func(tx *stm.Tx) error { vars[1].Get(tx); vars[0].Edit(tx); return nil }))
			}, nothing)
		}, nothing)
		assert.Equal(t, []contention.Action{contention.AbortVictim, contention.Wait}, actions)
		assert.Empty(t, mem.Stats().Aborts)
	})
}

func TestAbortAndWaitRestartsOnceTheVictimHasEnded(t *testing.T) {
	// A visible reader's commit is the one that leaves least trace.
	for _, c := range []struct {
		engine string
		hold   func(*stm.Var[int], *stm.Tx) *int
	}{{"tinystm", (*stm.Var[int]).Edit}, {"swisstm", (*stm.Var[int]).Edit}, {"rstm-eager-visible", (*stm.Var[int]).View}} {
		for _, outcome := range []error{nil, errBody} {
			t.Run(fmt.Sprint(c.engine, " ", outcome), func(t *testing.T) {
				d := new(duel)
				mem := variant{engine: c.engine, manager: "suicide:delay"}.open(t, d.options()...)
				var x, y stm.Var[int]
				var rival stm.Report
				assert.Equal(t, outcome, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
					c.hold(&x, tx)
					d.start(-2, func() {
						assert.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error { y.Edit(tx); x.Edit(tx); return nil }, stm.Observe(&rival)))
					})
					for range 20 {
						d.advance()
					}
					assert.Equal(t, [2]int{1, 1}, [2]int{rival.Attempts, rival.Aborts})
					y.Edit(tx) // the rival has let go of it
					return outcome
				}))
				d.finish()
				assert.Equal(t, 2, rival.Attempts)
				assert.Len(t, mem.Stats().Aborts, 1)
			})
		}
	}
}

func TestAwaitForEndsAtItsLimitOrWhenDone(t *testing.T) {
	var (
		thread *stm.Thread
		clock  time.Duration
	)
	mem := variant{engine: "norec"}.open(t, stm.WithObserver(func(th *stm.Thread) stm.Observer {
		thread = th
		return stm.Observer{
			Now:   func() time.Duration { return clock },
			Pause: func(stm.Pause) bool { clock += time.Hour; return false },
		}
	}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	assert.ErrorIs(t, mem.ReadOnly(ctx, func(*stm.Tx) error {
		assert.False(t, thread.AwaitFor(5*time.Hour, func() bool { return false }))
		assert.Equal(t, 5*time.Hour, clock)
		assert.True(t, thread.AwaitFor(5*time.Hour, func() bool { return clock == 7*time.Hour }))
		assert.True(t, thread.AwaitFor(0, func() bool { return true }))
		assert.Equal(t, 7*time.Hour, clock)
		cancel()
		thread.AwaitFor(time.Hour, func() bool { return false })
		return errBody
	}), context.Canceled)
}
