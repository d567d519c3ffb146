package conformance

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// These checks pause a body while a rival commits. They look at two things that the language of programs
// cannot express: how a zombie behaves, and whether a value changes behind a held pointer.

// incrementBoth returns a rival's work: one commit that adds one to x and to y.
func incrementBoth(mem probe.Memory, vars probe.Ints) func() {
	return func() { mem.Commit(probe.Update, func(tx *stm.Tx) { *vars[x].Edit(tx)++; *vars[y].Edit(tx)++ }) }
}

func zombies(t *probe.T) string {
	// An engine that is not opaque stops an attempt after about a million accesses.
	const endless = 5_000_000
	torn := 0
	for _, loops := range []bool{false, true} {
		for _, mode := range []probe.Mode{probe.ReadOnly, probe.Update} {
			t.Doing("%v reads x, pauses while a rival increments x and y, and reads y", mode)
			mem, vars := t.Open(), make(probe.Ints, 2)
			rival := t.Rival(pause, incrementBoth(mem, vars))
			mem.Commit(mode, func(tx *stm.Tx) {
				first := vars[x].Get(tx)
				rival.Interject()
				if vars[y].Get(tx) == first {
					return
				}
				if torn++; !loops {
					panic("x and y differ, and this attempt was not retried")
				}
				for range endless {
					vars[y].Get(tx)
					t.Progress()
				}
				t.Failf("it loops while they differ, and was not stopped in %s reads", probe.Count(endless))
			})
			rival.Wait()
		}
	}
	return fmt.Sprintf("%d attempts saw torn state and were retried", torn)
}

func stableView(t *probe.T) string {
	const commits = 300
	type record [4]int
	for _, mode := range []probe.Mode{probe.ReadOnly, probe.Update} {
		t.Doing("%v holds what View returned while a rival commits to the Var %d times", mode, commits)
		mem, v := t.Open(), new(stm.Var[record])
		mem.Alone(probe.Update, func(tx *stm.Tx) { v.Set(tx, record{1, 2, 3, 4}) })
		rival := t.Rival(5*pause, func() {
			for range commits {
				mem.Commit(probe.Update, func(tx *stm.Tx) { v.Edit(tx)[0]++ })
			}
		})
		mem.Commit(mode, func(tx *stm.Tx) {
			view := v.View(tx)
			before := *view
			if rival.Interject(); *view != before {
				t.Failf("it changed from %v to %v, so a published version was written or reused", before, *view)
			}
		})
		rival.Wait()
	}
	return fmt.Sprintf("held across %d commits, or made them wait", commits)
}
