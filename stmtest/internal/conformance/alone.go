package conformance

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

func ownWrites(t *probe.T) string {
	mem := t.Open()
	overwrite(t, mem, 7, 8, 0, -1)
	overwrite(t, mem, "a", "", "b")
	overwrite(t, mem, true, false, true)
	overwrite(t, mem, struct{}{}, struct{}{})
	overwrite(t, mem, [40]int{1, 39: 2}, [40]int{1, 39: 3}, [40]int{})
	overwrite(t, mem, new(1), nil, new(2))
	overwrite(t, mem, []int{1}, nil, []int{}, []int{2})
	overwrite(t, mem, map[int]int{1: 1}, nil, map[int]int{2: 2})
	overwrite(t, mem, io.EOF, nil, probe.ErrRollback)
	overwrite[any](t, mem, 1, nil, "another type", (*int)(nil))

	const n = 2000
	t.Doing("holding what Edit returned for %d Vars", n)
	vars, held := make(probe.Ints, n), make([]*int64, n)
	mem.Alone(probe.Update, func(tx *stm.Tx) {
		for i := range vars {
			held[i] = vars[i].Edit(tx)
		}
		for i := range vars {
			*held[i] = int64(i) - 1
			*vars[i].Edit(tx)++
			*held[i]++
			if got := vars[i].Get(tx); got != int64(i+1) {
				t.Failf("Var %d reads as %d, want %d", i, got, i+1)
			}
		}
	})
	mem.Expect(vars, func(i int) int64 { return int64(i + 1) })
	return "10 types by Set and by Edit, and 2,000 Vars at once"
}

// overwrite takes a Var through some values, with one write and with two in each transaction.
func overwrite[V any](t *probe.T, mem probe.Memory, values ...V) {
	for _, how := range []string{"Set", "Edit", "a second Set"} {
		v := stm.NewVar(values[0])
		for i, want := range values[1:] {
			t.Doing("writing %s over %s in a Var[%v] by %s", show(want), show(values[i]), reflect.TypeFor[V](), how)
			expect := func(who string, got V) {
				if !reflect.DeepEqual(got, want) {
					t.Failf("%s read %s", who, show(got))
				}
			}
			mem.Alone(probe.Update, func(tx *stm.Tx) {
				switch how {
				case "Edit":
					*v.Edit(tx) = want
				case "Set":
					v.Set(tx, want)
				default:
					v.Set(tx, values[i])
					v.Set(tx, want)
				}
				expect("the same transaction", v.Get(tx))
				expect("the same transaction's next Edit", *v.Edit(tx))
			})
			mem.Alone(probe.ReadOnly, func(tx *stm.Tx) { expect("the next transaction", v.Get(tx)) })
		}
	}
}

func show(value any) string {
	switch v := reflect.ValueOf(value); {
	case !v.IsValid(), v.Kind() == reflect.Pointer && v.IsNil():
		return "nil"
	case v.Kind() == reflect.Pointer:
		return fmt.Sprintf("&%v", v.Elem())
	}
	return fmt.Sprintf("%#v", value)
}

func sequential(t *probe.T) string {
	const transactions = 600
	run := func(opts ...stm.Option) string {
		a := inMemory(t, 1024, opts...)
		detail := agreeWithArray(t, a, transactions)
		// An abort in Begin does not run the body.
		aborts := a.Memory.Stats().Aborts
		if delete(aborts, stm.CauseNewVars); len(aborts) > 0 && t.Traits.LoneRestarts == 0 {
			t.Doing("%d transactions, with no other running", transactions)
			t.Failf("there were %s before a body ran", probe.Aborts(aborts))
		}
		return detail
	}
	onOne := run()
	// An engine may tell its thread's own commits from those of others.
	t.Under("on three threads by turns")
	turn := 0
	return onOne + "; on three threads by turns, " + run(stm.WithThreadIDs(func() int { turn++; return turn % 3 }))
}

// expectUnopposed fails if a transaction with no rival took more attempts than the traits allow.
func expectUnopposed(t *probe.T, attempts int) {
	if attempts == 0 || attempts > 1+t.Traits.LoneRestarts {
		t.Failf("its body ran %d times, as if it conflicted with itself or with one that has ended. An engine that restarts by design declares Traits.LoneRestarts, which is %d",
			attempts, t.Traits.LoneRestarts)
	}
}

// agreeWithArray runs random transactions one at a time, and compares the Vars with a plain array. It mixes
// sizes and endings, so that whatever one transaction leaves in a descriptor meets every kind of successor.
func agreeWithArray(t *probe.T, a perform.Fixture, transactions int) string {
	random := rand.New(rand.NewPCG(uint64(t.Seed), 0))
	model, previous, restarts := make([]int64, a.Size()), "nothing", 0
	for n := range transactions {
		span := []int{1, 2, 4, 8, 64, a.Size()}[random.IntN(6)]
		mode := probe.Mode(random.IntN(4) == 0)
		var ending error
		if rollsBack(t, a) && random.IntN(4) == 0 {
			ending = probe.ErrRollback
		}
		what := fmt.Sprintf("%v over %d Vars", mode, span)
		if ending != nil {
			what += ", rolled back"
		}
		t.Doing("transaction %d (%s; after %s), with no other running", n, what, previous)
		next, seed, attempts := slices.Clone(model), random.Uint64(), 0
		err := tryAlone(t, a, mode, func(at perform.Accessor) error {
			attempts++
			copy(next, model)
			accessAtRandom(t, at, mode, next[:span], rand.New(rand.NewPCG(seed, 0)))
			return ending
		})
		if !errors.Is(err, ending) {
			t.Failf("it returned %v, want %v", err, ending)
		}
		expectUnopposed(t, attempts)
		if restarts, previous = restarts+attempts-1, what; err == nil {
			model = next
		}
	}
	for v, got := range valuesOf(t, a) {
		if got != model[v] {
			t.Failf("afterwards Var %d holds %d, want %d", v, got, model[v])
		}
	}
	if restarts > 0 {
		return fmt.Sprintf("%d transactions, with %d restarts that the traits declare", transactions, restarts)
	}
	return fmt.Sprintf("%d transactions, no abort", transactions)
}

func accessAtRandom(t *probe.T, at perform.Accessor, mode probe.Mode, model []int64, random *rand.Rand) {
	for range 1 + random.IntN(2+len(model)) {
		i, value := random.IntN(len(model)), random.Int64N(10)
		got, want := model[i], model[i]
		switch how := random.IntN(4); {
		case mode == probe.ReadOnly || how < 2:
			got = at.Get(i)
		case how == 2:
			at.Edit(i, func(old int64) int64 { got = old; return value })
			model[i] = value
		default:
			at.Set(i, value)
			model[i] = value
		}
		if got != want {
			t.Failf("Var %d reads as %d, want %d", i, got, want)
		}
	}
}

// collisions tries what no generated program has: many Vars with one hash, and Vars whose values have no size.
func collisions(t *probe.T) string {
	t.Under("with one hash and one first version for all Vars")
	colliding := inMemory(t, 64, stm.WithCollisions())
	valuesOf(t, colliding) // for each Var's first use
	agreeWithArray(t, colliding, 200)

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
	return ""
}
