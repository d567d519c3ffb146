package all_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A variant is an engine with some of its options.
type variant struct {
	engine, manager, validation string
	param                       string // one more, as NAME=VALUE
	wait                        contention.WaitPolicy
}

func (v variant) String() string {
	return strings.Join(strings.Fields(v.engine+" "+v.manager+" "+v.validation+" "+string(v.wait)+" "+v.param), "+")
}

func (v variant) open(t testing.TB, opts ...stm.Option) *stm.Memory {
	t.Helper()
	if name, value, given := strings.Cut(v.param, "="); given {
		opts = append(opts, stm.WithParams(map[string]string{name: value}))
	}
	mem, err := stm.Open(v.engine, append(opts, stm.WithManager(v.manager), stm.WithValidation(v.validation), stm.WithWait(v.wait))...)
	require.NoError(t, err)
	return mem
}

// variants lists every engine in each of its validation modes, with each of its clocks, and with tables of locks.
func variants() (all []variant) {
	for _, d := range stm.Engines() {
		all = append(all, variant{engine: d.Name})
		for _, mode := range d.Validations[min(1, len(d.Validations)):] {
			all = append(all, variant{engine: d.Name, validation: mode})
		}
	}
	return append(all, variant{engine: "tl2", param: "clock=gv4"}, variant{engine: "tl2", param: "locks=4096"}, variant{engine: "tinystm", param: "locks=4096"})
}

// attackersWin lists the STMs on which a rival inside a paused victim's body need never wait for it.
// That leaves out one whose readers are visible, and which has no manager to overrule them.
func attackersWin(t *testing.T) (vs []variant) {
	for _, v := range variants() {
		d, _ := stm.Lookup(v.engine)
		if traits := v.open(t).Traits(); d.DefaultManager != "" {
			v.manager = "aggressive"
		} else if traits.NoRollback || traits.Reads == stm.Visible {
			continue
		}
		vs = append(vs, v)
	}
	return vs
}

// forEach runs test on each variant whose traits it wants.
func forEach(t *testing.T, vs []variant, wants func(stm.Traits) bool, test func(*testing.T, variant)) {
	for _, v := range vs {
		if wants(v.open(t).Traits()) {
			t.Run(v.String(), func(t *testing.T) { test(t, v) })
		}
	}
}

func always(stm.Traits) bool            { return true }
func concurrent(traits stm.Traits) bool { return !traits.SingleThreaded }

func get[T any](t *testing.T, mem *stm.Memory, v *stm.Var[T]) (value T) {
	t.Helper()
	require.NoError(t, mem.ReadOnly(context.Background(), func(tx *stm.Tx) error {
		value = v.Get(tx)
		return nil
	}))
	return value
}

// increment adds one to each Var, in a single transaction.
func increment(t *testing.T, mem *stm.Memory, vars ...*stm.Var[int]) {
	t.Helper()
	require.NoError(t, mem.Atomically(context.Background(), func(tx *stm.Tx) error {
		adding(vars...)(tx)
		return nil
	}))
}
