package all_test

import (
	"context"
	"iter"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

// These tests show each design point by behaviour. A rival that runs inside
// another transaction's body finds that one paused between two accesses.

// under returns the engines named, or all that take a manager, under that manager.
func under(manager string, engines ...string) (vs []variant) {
	for _, d := range stm.Engines() {
		if len(engines) == 0 && d.DefaultManager != "" {
			vs = append(vs, variant{engine: d.Name, manager: manager})
		}
	}
	for _, name := range engines {
		vs = append(vs, variant{engine: name, manager: manager})
	}
	return vs
}

// tryWrite makes one attempt to add to x, and reports how far it got.
func tryWrite(mem *stm.Memory, x *stm.Var[int]) (wrote, committed bool) {
	attempts := 0
	err := mem.Atomically(context.Background(), func(tx *stm.Tx) error {
		if attempts++; attempts > 1 {
			return errBody
		}
		*x.Edit(tx)++
		wrote = true
		return nil
	})
	return wrote, err == nil
}

// interrupt runs before, then rival on the first attempt only, then after. It
// returns how many attempts there were, and how many reached their commit.
func interrupt(t *testing.T, mem *stm.Memory, before func(*stm.Tx), rival func(), after func(*stm.Tx)) (attempts, finished int) {
	require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
		attempts++
		if before(tx); attempts == 1 {
			aside(rival)
		}
		after(tx)
		finished++
		return nil
	}))
	return attempts, finished
}

// aside lets a body play its own rival. It calls f on another goroutine, and passes on a panic or a failed require.
func aside(f func()) {
	next, _ := iter.Pull(func(func(struct{}) bool) { f() })
	next()
}

func nothing(*stm.Tx) {}

func TestEagerFindsAWriteConflictAtTheWrite(t *testing.T) {
	eager := []string{"tinystm", "swisstm", "multiversion", "adaptive", "dctl", "dstm2", "rstm-eager-visible", "rstm-eager-invisible"}
	forEach(t, under("suicide", eager...), always, func(t *testing.T, v variant) {
		mem, x := v.open(t), new(stm.Var[int])
		assert.Equal(t, stm.Eager, mem.Traits().Acquire)
		interrupt(t, mem, func(tx *stm.Tx) { *x.Edit(tx)++ }, func() {
			wrote, _ := tryWrite(mem, x)
			assert.False(t, wrote)
		}, nothing)
		assert.Equal(t, map[stm.Cause]uint64{stm.CauseWriteWrite: 1}, mem.Stats().Aborts)
	})
}

func TestLazyFindsAWriteConflictAtCommit(t *testing.T) {
	lazy := append(under("aggressive", "tl2", "rstm-lazy-visible", "rstm-lazy-invisible"), under("", "norec", "anacrolix")...)
	forEach(t, lazy, always, func(t *testing.T, v variant) {
		mem, x := v.open(t), new(stm.Var[int])
		assert.Equal(t, stm.Lazy, mem.Traits().Acquire)
		attempts, finished := interrupt(t, mem, func(tx *stm.Tx) { *x.Edit(tx)++ }, func() {
			_, committed := tryWrite(mem, x)
			assert.True(t, committed)
		}, nothing)
		assert.Equal(t, [3]int{2, 2, 2}, [3]int{attempts, finished, get(t, mem, x)})
	})
}

func TestAWriterSeesOnlyVisibleReaders(t *testing.T) {
	forEach(t, under("suicide"), always, func(t *testing.T, v variant) {
		mem, x := v.open(t), new(stm.Var[int])
		interrupt(t, mem, func(tx *stm.Tx) { x.Get(tx) }, func() {
			_, committed := tryWrite(mem, x)
			assert.Equal(t, mem.Traits().Reads == stm.Invisible, committed)
			assert.Equal(t, !committed, mem.Stats().Aborts[stm.CauseReadWrite] == 1)
		}, nothing)
	})
}

func TestVisibleReadersHaveNoCap(t *testing.T) {
	forEach(t, under("suicide", "rstm-eager-visible", "rstm-lazy-visible", "dstm2"), always, func(t *testing.T, v variant) {
		mem, shared, own := v.open(t), new(stm.Var[int]), make([]stm.Var[int], 150)
		var read func(depth int)
		read = func(depth int) {
			if depth < len(own) {
				interrupt(t, mem, func(tx *stm.Tx) { shared.Get(tx); own[depth].Get(tx) }, func() { read(depth + 1) }, nothing)
				return
			}
			for i := range own {
				_, committed := tryWrite(mem, &own[i])
				assert.False(t, committed, "reader %d went unseen", i)
			}
		}
		read(0)
		_, committed := tryWrite(mem, shared)
		assert.True(t, committed, "a reader stayed registered")
	})
}

func TestOnlySwissTMReadsPastAnOwner(t *testing.T) {
	for engine, want := range map[string]bool{"swisstm": true, "tinystm": false, "rstm-eager-invisible": false} {
		mem, x := variant{engine: engine, manager: "suicide"}.open(t), new(stm.Var[int])
		interrupt(t, mem, func(tx *stm.Tx) { x.Set(tx, 1) }, func() {
			var report stm.Report
			err := mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
				if report.Attempts > 1 || x.Get(tx) != 0 {
					return errBody
				}
				return nil
			}, stm.Observe(&report))
			assert.Equal(t, want, err == nil, engine)
		}, nothing)
	}
}

func TestAReaderValidatedAtCommitContendsWithAnActiveOwner(t *testing.T) {
	mem, err := stm.Open("rstm-eager-invisible", stm.WithValidation("commit"), stm.WithManager("aggressive"))
	require.NoError(t, err)
	var x stm.Var[int]
	var reader stm.Report
	read, acquired, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		done <- mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
			if x.Get(tx); reader.Attempts == 1 {
				close(read)
				<-acquired
			}
			return nil
		}, stm.Observe(&reader))
	}()
	<-read
	attempts, _ := interrupt(t, mem, func(tx *stm.Tx) { *x.Edit(tx)++ }, func() {
		close(acquired)
		assert.NoError(t, <-done)
	}, nothing)
	assert.Equal(t, [2]int{1, 2}, [2]int{reader.Attempts, attempts})
}

func TestAReadOnlyTinySTMTransactionNeverExtends(t *testing.T) {
	for engine, want := range map[string]int{"tinystm": 2, "swisstm": 1} {
		mem := variant{engine: engine}.open(t)
		var x, y stm.Var[int]
		var report stm.Report
		require.NoError(t, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
			if x.Get(tx); report.Attempts == 1 {
				aside(func() { increment(t, mem, &y) })
			}
			assert.Equal(t, 1, y.Get(tx))
			return nil
		}, stm.Observe(&report)))
		assert.Equal(t, want, report.Attempts, engine)
	}
}

func TestTinySTMExtendsWhereTL2Aborts(t *testing.T) {
	for engine, want := range map[string]int{"tl2": 2, "tinystm": 1, "swisstm": 1, "norec": 1} {
		mem := variant{engine: engine}.open(t)
		var x, y stm.Var[int]
		attempts, _ := interrupt(t, mem, func(tx *stm.Tx) { x.Get(tx) }, func() { increment(t, mem, &y) },
			func(tx *stm.Tx) { assert.Equal(t, 1, y.Get(tx)) })
		assert.Equal(t, want, attempts, engine)

		attempts, _ = interrupt(t, mem, func(tx *stm.Tx) { x.Get(tx) }, func() { increment(t, mem, &x, &y) },
			func(tx *stm.Tx) { assert.Equal(t, 2, y.Get(tx)) })
		assert.Equal(t, 2, attempts, "%s extended past a change to what it had read", engine)
	}
}

// A duel schedules the test's goroutine and one rival, which it can
// stall at any step of its protocol, inside a commit too.
type duel struct {
	running   int
	stallIn   int // the rival's steps left before it stalls; negative for never
	stall     func(struct{}) bool
	resume    func() (struct{}, bool)
	rivalDone bool
	waited    bool // the test's goroutine could not go on without the rival
}

func (d *duel) options() []stm.Option {
	return []stm.Option{
		stm.WithThreadIDs(func() int { return d.running }),
		stm.WithObserver(func(*stm.Thread) stm.Observer { return stm.Observer{Step: d.step, Pause: d.pause} }),
	}
}

func (d *duel) step(any, bool) {
	if d.running == 1 {
		if d.stallIn--; d.stallIn == -1 {
			d.stall(struct{}{})
		}
	}
}

func (d *duel) pause(p stm.Pause) bool {
	timed := p.Left != contention.UntilDone
	if d.running == 1 {
		d.stall(struct{}{})
	} else if !timed {
		d.waited = true
		d.advance()
	}
	return timed
}

// start runs rival until it has taken the given number of steps.
func (d *duel) start(steps int, rival func()) {
	d.stallIn = steps
	d.resume, _ = iter.Pull(func(yield func(struct{}) bool) { d.stall = yield; rival() })
	d.advance()
}

func (d *duel) advance() {
	d.running = 1
	_, more := d.resume()
	d.running, d.rivalDone = 0, !more
}

func (d *duel) finish() {
	for !d.rivalDone {
		d.advance()
	}
}

// atEveryStall has an older transaction meet a younger writer that is stalled
// after 0, 1, 2... steps, and calls judge after each such duel.
func atEveryStall(t *testing.T, v variant, judge func(d *duel, older, younger stm.Report, aborts map[stm.Cause]uint64)) {
	for steps, last := 0, false; !last; steps++ {
		d := new(duel)
		mem := v.open(t, d.options()...)
		var x, y stm.Var[int]
		var older, younger stm.Report
		both := func(tx *stm.Tx) error { *x.Edit(tx)++; *y.Edit(tx)++; return nil }
		require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			if older.Attempts > 1 {
				return both(tx)
			}
			if mem.Traits().Acquire == stm.Lazy {
				_ = both(tx) // so that it meets the rival's locks at its own commit
			}
			d.start(steps, func() { assert.NoError(t, mem.Atomically(t.Context(), both, stm.Observe(&younger))) })
			if last = d.rivalDone; mem.Traits().Acquire == stm.Lazy {
				return nil
			}
			return both(tx)
		}, stm.Observe(&older)))
		d.finish()
		judge(d, older, younger, mem.Stats().Aborts)
		require.Equal(t, [2]int{2, 2}, [2]int{get(t, mem, &x), get(t, mem, &y)})
		last = last || steps > 200 // a rival that waits for the older one never finishes first
	}
}

func TestAStalledOwnerBlocksOnlyOnLockBasedEngines(t *testing.T) {
	forEach(t, under("polka"), always, func(t *testing.T, v variant) {
		blocked := false
		atEveryStall(t, v, func(d *duel, _, _ stm.Report, _ map[stm.Cause]uint64) { blocked = blocked || d.waited })
		assert.Equal(t, v.open(t).Traits().Progress == stm.Blocking, blocked)
	})
}

func TestGreedyLetsTheOlderAbortTheYounger(t *testing.T) {
	forEach(t, under("greedy"), always, func(t *testing.T, v variant) {
		won, lone := false, v.open(t).Traits().LoneRestarts
		atEveryStall(t, v, func(_ *duel, older, younger stm.Report, aborts map[stm.Cause]uint64) {
			assert.LessOrEqual(t, aborts[stm.CauseKilled], uint64(younger.Aborts), "the older was killed")
			won = won || aborts[stm.CauseKilled] > 0 && older.Aborts <= lone
		})
		assert.True(t, won)
	})
}

func TestARestartLosesItsAgeUnderSerializer(t *testing.T) {
	for manager, keepsAge := range map[string]bool{"greedy": true, "serializer": false} {
		forEach(t, under(manager, "tinystm", "swisstm", "rstm-eager-invisible"), always, func(t *testing.T, v variant) {
			d := new(duel)
			mem := v.open(t, d.options()...)
			var x, z stm.Var[int]
			holdX := func() {
				interrupt(t, mem, func(tx *stm.Tx) { *x.Edit(tx)++ }, func() { d.stall(struct{}{}) }, nothing)
			}
			attempts, _ := interrupt(t, mem, func(tx *stm.Tx) { z.Get(tx) }, func() {
				d.start(-2, holdX)
				d.running = 2 // a third transaction forces the restart
				increment(t, mem, &z)
				d.running = 0
			}, func(tx *stm.Tx) { z.Get(tx); *x.Edit(tx)++ })
			d.finish()
			assert.Equal(t, 2, attempts)
			assert.Equal(t, keepsAge, mem.Stats().Aborts[stm.CauseKilled] == 1)
		})
	}
}
