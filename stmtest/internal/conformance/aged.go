package conformance

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/fuzz"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

func aged(t *probe.T) string {
	old := fuzz.Campaign{Mixes: mixes{{Sometimes: plain}}}.Lasting(t)
	total, commits := t.Scaled(1<<20, 1<<10), 0
	// A version number or a clock of so many bits comes round to the same value.
	for _, bits := range []int{8, 16, 20} {
		if 1<<bits <= total {
			old.Reset()
			outlast(t, old.Fixture, 1<<bits)
			commits += 1 << bits
		}
	}
	t.Doing("committing %s times, alone", probe.Count(total))
	for ; commits < total; commits++ {
		commitAlone(t, old.Fixture, probe.Update, func(at perform.Accessor) { at.Edit(x, perform.Increment) })
	}
	t.Doing("after %s commits", probe.Count(commits))
	programs := t.Scaled(2*usual, 50)
	old.Run(programs)
	return fmt.Sprintf("%s: %s programs after %s commits", t.Traits.Isolation, probe.Count(programs), probe.Count(commits))
}

// outlast pauses a transaction while a rival commits exactly n times to a Var that the transaction has read. A
// program with repeat does the same, but only if the schedule happens to fall that way. A run of a million
// commits is too long to leave to chance.
func outlast(t *probe.T, a perform.Fixture, n int) {
	t.Doing("A = Atomically{Get x; PAUSE; Set y}, and %s times B = Atomically{Get y; Edit x} in the pause", probe.Count(n))
	var (
		commits      atomic.Int64
		sawX, before int64 // before counts the commits that did not see A's
	)
	rival := t.Rival(0, func() {
		var sawY int64
		body := func(at perform.Accessor) error { sawY = at.Get(y); at.Edit(x, perform.Increment); return nil }
		for range n {
			t.Must(try(t, a, probe.Update, body))
			if commits.Add(1); sawY == 0 {
				before++
			}
		}
	})
	commit(t, a, probe.Update, func(at perform.Accessor) {
		if sawX = at.Get(x); !rival.Started() {
			rival.Interject()
			for seen := int64(0); !rival.Finished(10*pause) && commits.Load() > seen; {
				seen = commits.Load()
			}
		}
		if at.Edit(y, perform.Increment); t.Traits.Isolation == stm.SnapshotIsolation { // which only a write in common makes conflict
			at.Edit(x, func(old int64) int64 { return old })
		}
	})
	rival.Wait()
	if sawX != before {
		t.Failf("A committed after reading x=%d, but %s commits had missed its write (write skew); has a version number wrapped around?", sawX, probe.Count(before))
	}
	if got, want := valuesOf(t, a)[:z], []int64{int64(n), 1}; !slices.Equal(got, want) {
		t.Failf("afterwards x and y hold %v, want %v", got, want)
	}
}
