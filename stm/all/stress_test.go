package all_test

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

const accounts = 12

// A step of the bank is a transfer, or an audit if from equals to.
type step struct {
	from, to int
	saw      [accounts]int
	order    uint64
}

// runBank has goroutines transfer and audit, yielding inside their bodies so that
// they overlap on any number of cores. It then replays them by their stamps.
func runBank(t *testing.T, v variant, goroutines, steps int) {
	mem := v.open(t, stm.WithStamps())
	opaque := mem.Traits().Opaque
	var bank [accounts]stm.Var[int]
	done := make([][]step, goroutines)
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(g)))
			for range steps {
				s := step{from: random.IntN(accounts), to: random.IntN(accounts)}
				var report stm.Report
				run, body := mem.Atomically, func(tx *stm.Tx) error {
					s.saw[0] = bank[(s.from+1)%accounts].Get(tx)
					*bank[s.from].Edit(tx) -= s.saw[0]%7 + 1
					if report.Attempts == 1 && s.to%2 == 0 {
						runtime.Gosched()
					}
					bank[s.to].Set(tx, bank[s.to].Get(tx)+s.saw[0]%7+1)
					return nil
				}
				if s.from == s.to || random.IntN(4) == 0 {
					s.to = s.from
					run, body = mem.ReadOnly, func(tx *stm.Tx) error {
						total := 0
						for i := range bank {
							if i == s.from && report.Attempts == 1 {
								runtime.Gosched()
							}
							s.saw[i] = bank[i].Get(tx)
							total += s.saw[i]
						}
						if opaque {
							assert.Zero(t, total, "an audit saw a torn state")
						}
						return nil
					}
				}
				assert.NoError(t, run(t.Context(), body, stm.Observe(&report)))
				s.order = report.Order
				done[g] = append(done[g], s)
			}
		})
	}
	wg.Wait()

	history := slices.Concat(done...)
	slices.SortFunc(history, func(a, b step) int { return cmp.Compare(a.order, b.order) })
	var model [accounts]int
	for _, s := range history {
		if s.from == s.to {
			require.Equal(t, model, s.saw)
			continue
		}
		require.Equal(t, model[(s.from+1)%accounts], s.saw[0])
		model[s.from] -= s.saw[0]%7 + 1
		model[s.to] += s.saw[0]%7 + 1
	}
	for i := range bank {
		assert.Equal(t, model[i], get(t, mem, &bank[i]))
	}
	assert.EqualValues(t, goroutines*steps+accounts, mem.Stats().Commits)
}

func TestEveryManagerSerializesOnEveryEngine(t *testing.T) {
	var vs []variant
	for _, v := range variants() {
		if d, _ := stm.Lookup(v.engine); d.DefaultManager == "" {
			vs = append(vs, v)
			continue
		}
		for _, m := range contention.Managers() {
			v.manager = m.Name
			vs = append(vs, v)
		}
		for _, v.manager = range []string{"suicide:delay", "greedy:abort-waiting"} {
			vs = append(vs, v)
		}
	}
	forEach(t, vs, concurrent, func(t *testing.T, v variant) { runBank(t, v, 4, 150) })
}

func TestEveryWaitPolicySerializes(t *testing.T) {
	var vs []variant
	for _, d := range stm.Engines() {
		if d.Waits {
			vs = append(vs, variant{engine: d.Name, wait: contention.Spin}, variant{engine: d.Name, wait: contention.Park})
		}
	}
	forEach(t, vs, always, func(t *testing.T, v variant) { runBank(t, v, 2, 60) })
}

// A hundred goroutines are more than a cell has reader bits for.
func TestManyGoroutinesSerialize(t *testing.T) {
	forEach(t, variants(), concurrent, func(t *testing.T, v variant) { runBank(t, v, 100, 10) })
}
