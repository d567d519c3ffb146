package conformance

import (
	"errors"
	"fmt"
	"runtime"
	"weak"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A parcel is user data, too large to share an allocation with anything else.
type parcel [64]byte

type parcelVar = stm.Var[*parcel]

// garbage tries two sizes, since a log that has outgrown its first buffer may be treated differently.
func garbage(t *probe.T) string {
	collect(t, 100)
	collect(t, 4)
	return "values that were read, written, replaced or rolled back were all collected"
}

func collect(t *probe.T, n int) {
	read := func(tx *stm.Tx, v *parcelVar, _ func() *parcel) { v.Get(tx) }
	write := func(tx *stm.Tx, v *parcelVar, fresh func() *parcel) { v.Set(tx, fresh()) }
	for _, c := range []struct {
		name   string
		mode   probe.Mode
		access func(tx *stm.Tx, v *parcelVar, fresh func() *parcel)
		ending error
		// keep says that the Vars stay, so that only what they no longer hold is garbage.
		keep bool
	}{
		{"ReadOnly read, in Vars since dropped", probe.ReadOnly, read, nil, false},
		{"Atomically read, in Vars since dropped", probe.Update, read, nil, false},
		{"a commit wrote, in Vars since dropped", probe.Update, write, nil, false},
		{"a rolled-back transaction wrote", probe.Update, write, probe.ErrRollback, true},
		{"a commit replaced", probe.Update, func(tx *stm.Tx, v *parcelVar, _ func() *parcel) { *v.Edit(tx) = nil }, nil, true},
	} {
		if c.ending != nil && t.Traits.NoRollback {
			continue
		}
		t.Doing("collecting values that %s", c.name)
		var watched []weak.Pointer[parcel]
		fresh := func() *parcel {
			p := new(parcel)
			watched = append(watched, weak.Make(p))
			return p
		}
		mem, vars := t.Open(), make([]*parcelVar, n)
		for i := range vars {
			vars[i] = stm.NewVar(fresh())
		}
		if c.ending != nil {
			watched = nil // the first values stay current
		}
		if err := mem.TryAlone(c.mode, func(tx *stm.Tx) error {
			for _, v := range vars {
				c.access(tx, v, fresh)
			}
			return c.ending
		}); !errors.Is(err, c.ending) {
			t.Failf("the transaction returned %v, want %v", err, c.ending)
		}
		if !c.keep {
			clear(vars)
		}
		if alive := survivors(mem, watched); alive > 0 {
			t.Failf("%d of %d are still reachable after later transactions and collections; is a log cut to length 0 without being cleared?", alive, len(watched))
		}
		runtime.KeepAlive(vars)
	}
}

// survivors counts the watched values that stay alive. An engine may reclaim
// lazily, so it gets transactions and collections in which to do that.
func survivors(mem probe.Memory, watched []weak.Pointer[parcel]) (alive int) {
	var other stm.Var[int]
	for round := range 6 {
		runtime.GC()
		alive = 0
		for _, w := range watched {
			if w.Value() != nil {
				alive++
			}
		}
		if alive == 0 {
			break
		}
		for range 1 << (2 * round) {
			mem.Alone(probe.Update, func(tx *stm.Tx) { other.Set(tx, other.Get(tx)+1) })
		}
	}
	runtime.KeepAlive(mem.Memory)
	return alive
}

// goroutines looks for growth, since an engine may keep some goroutines for good.
func goroutines(t *probe.T) string {
	const rounds = 50
	committed := ending{name: "commit", finish: func(*stm.Tx, func()) error { return nil }}
	cancelled := ending{name: "cancellation", finish: func(_ *stm.Tx, cancel func()) error { cancel(); return nil }}
	endings := []ending{committed, returnError, panicInBody, goexit, cancelled}
	for _, e := range endings {
		t.Doing("ending %d transactions by %s", rounds, e.name)
		mem, vars := t.Open(), make(probe.Ints, rounds+1)
		before := 0
		for i := range vars {
			// What the caller gets is the rollback checks' business.
			_ = e.suffer(t, mem, probe.Update, func(tx *stm.Tx) {
				if vars[i].Get(tx); !t.Traits.NoRollback {
					vars[i].Set(tx, 1)
				}
			})
			if i == 0 {
				before, _ = t.CountGoroutines()
			}
		}
		if leaked := t.LeakedGoroutines(before, rounds/4, probe.Patience/2); leaked != "" {
			t.Blamef("leaked goroutines", "%s", leaked)
		}
	}
	return fmt.Sprintf("%d transactions, ended in %d ways", rounds*len(endings), len(endings))
}
