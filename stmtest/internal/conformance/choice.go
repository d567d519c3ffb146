package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A branch is a sequence of actions, which may end in a retry.
type branch struct {
	actions []action
	retries bool
}

// An action is a choice among branches or, if it has none, an increment of v.
type action struct {
	v        int
	branches []branch
}

func write(v int) action                 { return action{v: v} }
func choice(branches ...branch) action   { return action{branches: branches} }
func taken(actions ...action) branch     { return branch{actions: actions} }
func abandoned(actions ...action) branch { return branch{actions, true} }

func (b branch) String() string {
	var words []string
	for _, a := range b.actions {
		var branches []string
		for _, b := range a.branches {
			branches = append(branches, b.String())
		}
		if branches == nil {
			words = append(words, history.VarName(a.v)+"++")
		} else {
			words = append(words, "Select("+strings.Join(branches, ", ")+")")
		}
	}
	if b.retries {
		words = append(words, "Retry")
	}
	return "{" + strings.Join(words, "; ") + "}"
}

// completes reports whether the branch gets to its end with no retry.
func (b branch) completes() bool {
	return !b.retries && !slices.ContainsFunc(b.actions, func(a action) bool {
		return a.branches != nil && !slices.ContainsFunc(a.branches, branch.completes)
	})
}

// triple is the model of x, y and z.
type triple [3]int64

// run returns the state in which the branch ends, unless it retries.
func (b branch) run(t *probe.T, at libraryAttempt, model triple) triple {
	compare := func(when string) {
		if got := (triple{at.get(x), at.get(y), at.get(z)}); got != model {
			t.Failf("%s, x, y and z read as %v, want %v", when, got, model)
		}
	}
	compare("at the start of " + b.String())
	for _, a := range b.actions {
		if a.branches == nil {
			model[a.v]++
			at.set(a.v, model[a.v])
			continue
		}
		before, last := model, -1
		branches := make([]func(libraryAttempt), len(a.branches))
		for i, b := range a.branches {
			branches[i] = func(at libraryAttempt) { last, model = i, b.run(t, at, before) }
		}
		at.choose(branches...)
		if want := slices.IndexFunc(a.branches, branch.completes); last != want || want < 0 {
			t.Failf("%v took branch %d, want %d (0 is none, and a retry)", taken(a), last+1, want+1)
		}
		compare("after " + taken(a).String())
	}
	if b.retries {
		at.retry()
	}
	return model
}

func (b branch) check(t *probe.T) {
	t.Doing("%v, with no other running", b)
	a := newLibraryFixture(t, len(triple{}))
	var want triple
	commitAlone(t, a, probe.Update, func(at accessor) { want = b.run(t, at.(libraryAttempt), triple{}) })
	if got := triple(valuesOf(t, a)); got != want {
		t.Failf("afterwards x, y and z hold %v, want %v", got, want)
	}
}

var (
	abandonedWrites = []branch{
		taken(choice(abandoned(write(x)), taken())),
		taken(choice(abandoned(write(x), write(y)), taken(write(y)))),
		taken(choice(taken(write(x)), taken(write(y)))),
		taken(choice(abandoned(write(x)), abandoned(write(y)), taken(write(z)))),
		taken(choice(abandoned(choice(taken(write(x)), taken())), taken())),
		taken(choice(taken(write(x), choice(abandoned(write(y)), abandoned(write(z)))), taken())),
	}
	parentWrites = []branch{
		taken(write(x), choice(abandoned(), taken())),
		taken(write(x), choice(abandoned(write(x)), taken(write(y)))),
		taken(write(x), choice(abandoned(write(y)), taken(write(x)))),
		taken(choice(taken(write(x)), taken()), choice(abandoned(write(x)), taken())),
		taken(write(x), choice(taken(write(x), choice(abandoned(write(x)), taken())), taken())),
	}
)

func choices(programs []branch) func(*probe.T) string {
	return func(t *probe.T) string {
		for _, p := range programs {
			p.check(t)
		}
		return fmt.Sprintf("%d programs", len(programs))
	}
}

func nestedChoices(t *probe.T) string {
	const programs, depth = 300, 3
	random := rand.New(rand.NewPCG(uint64(t.Seed), 0))
	for range programs {
		taken(write(x), choice(randomBranch(random, depth), taken())).check(t)
	}
	return fmt.Sprintf("%d programs, nested up to %d deep", programs, depth+1)
}

func randomBranch(random *rand.Rand, depth int) branch {
	b := branch{retries: random.IntN(3) == 0}
	for range random.IntN(4) {
		a := write(random.IntN(len(triple{})))
		if depth > 0 && random.IntN(3) == 0 {
			for range 2 + random.IntN(2) {
				a.branches = append(a.branches, randomBranch(random, depth-1))
			}
		}
		b.actions = append(b.actions, a)
	}
	return b
}

func abandonedReads(t *probe.T) string {
	detail := play(t, inLibrary, []script{
		against(update(peek(x), edit(y)), update(get(y), edit(x))),
		against(update(edit(z), peek(x), get(y)), editBoth),
	}, declared(t))
	on := func(w *waiter, v int) func(libraryAttempt) {
		return func(at libraryAttempt) { untilSet(v, 1)(w, at) }
	}
	lastOn := func(w *waiter, v int, last func()) func(libraryAttempt) {
		return func(at libraryAttempt) {
			content := at.get(v) > 0
			last()
			w.retryUnless(content, at)
		}
	}
	for _, l := range []longing{
		{"selects among branches that wait for x, y and z", probe.Update, func(w *waiter, at libraryAttempt, last func()) {
			at.choose(on(w, x), on(w, y), lastOn(w, z, last))
		}},
		{"selects between a choice of x or y, and z", probe.Update, func(w *waiter, at libraryAttempt, last func()) {
			at.choose(func(at libraryAttempt) { at.choose(on(w, x), on(w, y)) }, lastOn(w, z, last))
		}},
		{"reads x, abandons a branch that read y, takes one that reads z, and retries", probe.Update, func(w *waiter, at libraryAttempt, last func()) {
			content := at.get(x) > 0
			at.choose(
				func(at libraryAttempt) { on(w, y)(at); content = true },
				func(at libraryAttempt) { content = at.get(z) > 0 || content },
			)
			last()
			w.retryUnless(content, at)
		}},
	} {
		byCommit.wake(t, l)
	}
	return detail + "; every branch's reads woke it"
}
