package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// pause is how many ticks a paused transaction waits for its rivals.
const pause = 4

// A script pauses one transaction, at each point in turn, while its rivals run one
// after another. It expects no particular result: the history checker judges.
type script struct {
	// prelude runs first and alone, on the descriptor that paused then gets.
	prelude []program
	paused  program
	rivals  []program
	// spoiler, if set, runs just before the last rival first tries to commit.
	spoiler *program
}

func against(paused program, rivals ...program) script { return script{paused: paused, rivals: rivals} }

const x, y, z = 0, 1, 2

var (
	editBoth = update(edit(x), edit(y))

	lostUpdates = []script{
		against(update(get(x), set(x)), update(get(x), set(x))),
		against(update(get(x), edit(x)), update(edit(x))),
		against(editBoth, update(edit(y), edit(x))),
		against(failing(edit(x)), update(edit(x))),
	}
	writeSkews = []script{
		against(update(get(x), edit(y)), update(get(y), edit(x))),
		against(update(edit(y), get(x)), update(edit(x), get(y))),
		against(update(get(x), get(y), set(x)), update(get(x), get(y), set(y))),
		against(update(get(z), get(x), edit(y)), update(get(y), edit(x))),
		// Fekete's anomaly: the two updaters alone are serializable, and the reader makes them not.
		against(update(get(x), edit(y)), update(edit(x)), readOnly(get(x), get(y))),
	}
	dirtyReads = []script{
		against(update(edit(x), edit(y), edit(x)), readOnly(get(x), get(y))),
		against(failing(edit(x)), readOnly(get(x))),
		against(failing(edit(x)), update(get(x), edit(y))),
	}
	tornReads = []script{
		against(readOnly(get(x), get(y), get(x)), editBoth),
		against(update(get(x), get(y)), editBoth),
		against(update(edit(z), get(x), get(y)), editBoth),
		against(update(get(x), edit(y)), editBoth),
		against(failing(get(x), get(y)), editBoth),
		against(readOnly(get(x), get(y)), update(edit(x)), update(get(x), edit(y))),
		against(readOnly(get(x), get(y)), editBoth, editBoth),
	}
	retries = []script{
		against(update(once(z), get(x), edit(y)), update(get(y), edit(x))),
		against(update(once(z), get(x), edit(y), get(z)), editBoth),
		against(update(get(x), once(z), get(y)), editBoth),
		// A commit that fails must leave y as new as it found it.
		{paused: readOnly(get(x), get(y)), rivals: []program{editBoth, update(get(z), once(y))}, spoiler: new(update(edit(z)))},
	}
)

// successions repeats the plainest conflicts after each kind of transaction.
func successions() (scripts []script) {
	for _, prelude := range []program{readOnly(get(x), get(y)), editBoth, failing(get(y), edit(x), edit(z))} {
		for _, s := range []script{writeSkews[0], against(readOnly(get(x), get(y)), editBoth)} {
			s.prelude = []program{prelude}
			scripts = append(scripts, s)
		}
	}
	return scripts
}

func serializable(scripts []script) func(*probe.T) string {
	return func(t *probe.T) string { return play(t, inMemory, scripts, history.StrictlySerializable) }
}

func tornAttempts(t *probe.T) string {
	return play(t, inMemory, slices.Concat(tornReads, dirtyReads[:2]), history.Opaque)
}

func play(t *probe.T, open opener, scripts []script, level history.Level) string {
	runs, blocked := 0, 0
	for _, s := range scripts {
		for pauseAt := range len(s.paused.steps) + 1 {
			a := open(t, 3)
			if s.rollsBack() && !a.rollsBack() {
				break
			}
			if runs++; s.play(t, a, pauseAt, level) {
				blocked++
			}
		}
	}
	return fmt.Sprintf("%d interleavings; the rival had to wait in %d", runs, blocked)
}

// rollsBack reports whether the script fails after a write.
func (s script) rollsBack() bool {
	return slices.ContainsFunc(slices.Concat(s.prelude, []program{s.paused}), func(p program) bool {
		return p.fails && slices.ContainsFunc(p.steps, func(s step) bool { return s.verb != verbGet })
	})
}

// play reports whether the rivals were blocked.
func (s script) play(t *probe.T, a fixture, pauseAt int, level history.Level) bool {
	rivalName := func(i int) string { return string(rune('B' + i)) }
	var cast []string
	for _, p := range s.prelude {
		cast = append(cast, fmt.Sprintf("after P = %v", p))
	}
	cast = append(cast, "A = "+s.paused.describe(pauseAt))
	for i, p := range s.rivals {
		cast = append(cast, fmt.Sprintf("%s = %v in the pause", rivalName(i), p))
	}
	if s.spoiler != nil {
		cast = append(cast, fmt.Sprintf("S = %v before the last of them commits", s.spoiler))
	}
	t.Doing("%s", strings.Join(cast, ", "))

	r := newRecorder(t, a)
	for _, p := range s.prelude {
		r.runAlone("P", p)
	}
	spoiler := t.Rival(pause, func() { r.run("S", *s.spoiler, nil) })
	rivals := t.Rival(pause, func() {
		for i, p := range s.rivals {
			r.run(rivalName(i), p, func(step int) {
				if s.spoiler != nil && i == len(s.rivals)-1 && step == len(p.steps) {
					spoiler.Interject()
				}
			})
		}
	})
	r.run("A", s.paused, func(step int) {
		if step == pauseAt {
			rivals.Interject()
		}
	})
	if rivals.Wait(); spoiler.Started() {
		spoiler.Wait()
	}
	require(t, r.judge(), level)
	return rivals.Blocked
}

// playAtOnce gives each list of programs a goroutine, which yields at random.
func playAtOnce(t *probe.T, a fixture, cast [][]program) {
	var lists []string
	for g, programs := range cast {
		lists = append(lists, fmt.Sprintf("G%d = %v", g, programs))
	}
	t.Doing("%s, at once", strings.Join(lists, ", "))
	r := newRecorder(t, a)
	t.Parallel(len(cast), func(g int) {
		for n, p := range cast[g] {
			r.run(fmt.Sprintf("G%d.%d", g, n), p, func(int) { shake(nil, false) })
		}
	})
	require(t, r.judge(), declared(t))
}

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
