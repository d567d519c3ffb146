package conformance

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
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
			*held[i] = int64(i)
			*vars[i].Edit(tx)++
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

// sequential mixes sizes and endings, so that what one transaction leaves in a
// descriptor meets every kind of successor.
func sequential(t *probe.T) string {
	const transactions = 600
	mem, random := t.Open(), rand.New(rand.NewPCG(uint64(t.Seed), 0))
	vars := make(probe.Ints, 1024)
	model, previous := make([]int64, len(vars)), "nothing"
	for n := range transactions {
		span := []int{1, 2, 4, 8, 64, len(vars)}[random.IntN(6)]
		mode := probe.Mode(random.IntN(4) == 0)
		var ending error
		if !t.Traits.NoRollback && random.IntN(4) == 0 {
			ending = probe.ErrRollback
		}
		what := fmt.Sprintf("%v over %d Vars", mode, span)
		if ending != nil {
			what += ", rolled back"
		}
		t.Doing("transaction %d (%s; after %s), with no other running", n, what, previous)
		next, seed, attempts := slices.Clone(model), random.Uint64(), 0
		err := mem.TryAlone(mode, func(tx *stm.Tx) error {
			attempts++
			copy(next, model)
			accessAtRandom(t, tx, mode, vars[:span], next, rand.New(rand.NewPCG(seed, 0)))
			return ending
		})
		if !errors.Is(err, ending) {
			t.Failf("it returned %v, want %v", err, ending)
		}
		if aborts := mem.Stats().Aborts; attempts != 1 || len(aborts) > 0 {
			t.Failf("its body ran %d times, as if it conflicted with itself or with one that has ended; aborts by cause: %v", attempts, aborts)
		}
		if previous = what; err == nil {
			model = next
		}
	}
	mem.Expect(vars, func(i int) int64 { return model[i] })
	return fmt.Sprintf("%d transactions, no abort", transactions)
}

func accessAtRandom(t *probe.T, tx *stm.Tx, mode probe.Mode, vars probe.Ints, model []int64, random *rand.Rand) {
	for range 1 + random.IntN(2+len(vars)) {
		i, value := random.IntN(len(vars)), random.Int64N(100)
		got, want := model[i], model[i]
		switch how := random.IntN(4); {
		case mode == probe.ReadOnly || how < 2:
			got = vars[i].Get(tx)
		case how == 2:
			own := vars[i].Edit(tx)
			got, *own, model[i] = *own, value, value
		default:
			vars[i].Set(tx, value)
			model[i] = value
		}
		if got != want {
			t.Failf("Var %d reads as %d, want %d", i, got, want)
		}
	}
}
