package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// The other checks write unique values to distinct Vars of a new Memory. These take each of
// those comforts away.

var repeatedValues = []script{
	// Each writes one Var back as it was, and changes the other.
	against(update(get(x), get(y), put(x, 0), put(y, 1)), update(get(x), get(y), put(y, 0), put(x, 1))),
	against(update(keep(x), edit(y)), update(keep(y), edit(x))),
	against(update(keep(x)), update(edit(x))),
	// A blind write of what is there already must still hide a rival's.
	against(update(put(x, 0), put(y, 1)), update(put(x, 1), put(y, 2))),
	against(update(put(x, 1), put(y, 1)), update(put(x, 1), put(y, 0)), readOnly(get(x), get(y))),
	against(update(get(x), set(x)), update(put(x, 0)), update(get(x), set(x))),
	// A value is restored within a transaction, or by the next.
	against(update(get(x), put(x, 1), put(x, 0), edit(y)), update(get(y), edit(x))),
	against(update(get(x), get(y), edit(z)), update(put(x, 1), put(y, 1)), update(get(z), put(x, 0))),
	against(readOnly(get(x), get(y), get(z)), update(put(x, 1), put(z, 1)), update(put(y, 1)), update(put(x, 0))),
	against(failing(put(x, 1), put(x, 0), put(y, 1)), update(keep(x), get(y))),
}

func sameValues(t *probe.T) string {
	detail := play(t, atTheSource, repeatedValues, declared(t))
	rounds, random := t.Scaled(1500, 50), rand.New(rand.NewPCG(uint64(t.Seed), 0))
	for range rounds {
		cast := make([][]program, 3)
		for g := range cast {
			cast[g] = []program{randomRewrite(random), randomRewrite(random)}
		}
		playAtOnce(t, atTheSource(t, 2, shaken()...), cast)
	}
	return fmt.Sprintf("%s; %s random programs", detail, probe.Count(rounds))
}

// randomRewrite makes a program on two Vars that hold 0 or 1.
func randomRewrite(random *rand.Rand) (p program) {
	for range 2 + random.IntN(3) {
		v := random.IntN(2)
		p.steps = append(p.steps, []step{get(v), get(v), keep(v), put(v, 0), put(v, 1)}[random.IntN(5)])
	}
	return p
}

// everyScript has one of each anomaly's scripts, to repeat under other conditions.
func everyScript() []script {
	return slices.Concat(lostUpdates, writeSkews, dirtyReads, tornReads, retries)
}

func collisions(t *probe.T) string {
	colliding := func(t *probe.T, vars int, opts ...stm.Option) fixture {
		a := inMemory(t, vars, append(opts, stm.WithCollisions())...)
		valuesOf(t, a) // for each Var's first use
		return a
	}
	t.Under("with one hash and one first version for all Vars")
	agreeWithArray(t, colliding(t, 64), 200)
	detail := play(t, colliding, everyScript(), declared(t))
	recordAtRandom(t, colliding(t, 4, shaken()...), t.Scaled(300, 50), nil, declared(t))

	// All values of no size have one address, so their versions are equal.
	t.Under("")
	t.Doing("writing Vars of struct{}, whose versions are all equal, beside a counter")
	mem, empty, counter := t.Open(), make([]stm.Var[struct{}], 3), make(probe.Ints, 1)
	const each = 200
	stress(t, each, func(_, _ int, random *rand.Rand) {
		i, j := random.IntN(len(empty)), random.IntN(len(empty))
		mem.Commit(probe.Update, func(tx *stm.Tx) {
			empty[i].Get(tx)
			empty[j].Edit(tx)
			*counter[0].Edit(tx)++
			empty[i].Set(tx, struct{}{})
		})
	})
	mem.Expect(counter, probe.All(workers*each))
	return "equal hashes and shared versions: " + detail
}

func aged(t *probe.T) string {
	a, total, commits := atTheSource(t, 3), t.Scaled(1<<20, 1<<10), 0
	reset := func(*probe.T, int, ...stm.Option) fixture {
		commitAlone(t, a, probe.Update, func(at accessor) {
			for v := range a.size() {
				at.edit(v, func(int64) int64 { return 0 })
			}
		})
		return a
	}
	// A version number or a clock of so many bits comes round to the same value.
	for _, bits := range []int{8, 16, 20} {
		if 1<<bits <= total {
			outlast(t, reset(t, 0), 1<<bits)
			commits += 1 << bits
		}
	}
	t.Doing("committing %s times, alone", probe.Count(total))
	for ; commits < total; commits++ {
		commitAlone(t, a, probe.Update, func(at accessor) { at.edit(x, increment) })
	}
	t.Under(fmt.Sprintf("after %s commits", probe.Count(commits)))
	detail := play(t, reset, everyScript(), declared(t))
	recordAtRandom(t, reset(t, 0), t.Scaled(300, 50), func(int) { shake(nil, false) }, declared(t))
	return fmt.Sprintf("after %s commits: %s", probe.Count(commits), detail)
}

// outlast pauses a transaction while a rival commits exactly n times to what it has read.
func outlast(t *probe.T, a fixture, n int) {
	t.Doing("A = Atomically{Get x; PAUSE; Set y}, and %s times B = Atomically{Get y; Edit x} in the pause", probe.Count(n))
	var (
		commits      atomic.Int64
		sawX, before int64 // before counts the commits that did not see A's
	)
	rival := t.Rival(0, func() {
		var sawY int64
		body := func(at accessor) error { sawY = at.get(y); at.edit(x, increment); return nil }
		for range n {
			t.Must(a.try(probe.Update, body))
			if commits.Add(1); sawY == 0 {
				before++
			}
		}
	})
	commit(t, a, probe.Update, func(at accessor) {
		if sawX = at.get(x); !rival.Started() {
			rival.Interject()
			for seen := int64(0); !rival.Finished(10*pause) && commits.Load() > seen; {
				seen = commits.Load()
			}
		}
		at.edit(y, increment)
	})
	rival.Wait()
	if sawX != before {
		t.Failf("A committed after reading x=%d, but %s commits had missed its write (write skew); has a version number wrapped around?", sawX, probe.Count(before))
	}
	if got, want := valuesOf(t, a), []int64{int64(n), 1, 0}; !slices.Equal(got, want) {
		t.Failf("afterwards x, y and z hold %v, want %v", got, want)
	}
}
