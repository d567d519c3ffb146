package all_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func withLocks(n int) []variant {
	param := fmt.Sprint("locks=", n)
	return []variant{{engine: "tl2", manager: "suicide", param: param}, {engine: "tinystm", param: param}}
}

func TestALockTableHasALimit(t *testing.T) {
	for _, engine := range []string{"tl2", "tinystm"} {
		d, err := stm.Lookup(engine)
		require.NoError(t, err)
		settle := func(locks int) error {
			_, err := d.Settle(stm.WithParams(map[string]string{"locks": fmt.Sprint(locks)}))
			return err
		}
		assert.NoError(t, settle(parts.MostLocks))
		assert.ErrorContains(t, settle(parts.MostLocks+1), "locks must be from 1 to 16777216")
		assert.ErrorContains(t, settle(-1), "locks must be from 1 to 16777216")
	}
}

// The Vars are first used one after another, so every nth has the same lock.
func TestVarsConflictExactlyIfTheyShareALock(t *testing.T) {
	for _, locks := range []int{0, 1, 3, 4} {
		forEach(t, withLocks(locks), always, func(t *testing.T, v variant) {
			s := newScript(t, v)
			vars := s.used(7)
			for i := 1; i < len(vars); i++ {
				aborts := 0
				if locks > 0 && i%locks == 0 {
					aborts = 1
				}
				reader := s.start(yielded, s.mem.ReadOnly, nothing, reading(vars[0]))
				increment(t, s.mem, vars[i])
				reader.commits(aborts)
			}
		})
	}
}

func TestATransactionWritesSeveralVarsUnderOneLock(t *testing.T) {
	forEach(t, withLocks(1), always, func(t *testing.T, v variant) {
		mem, x, y, z := v.open(t), stm.NewVar(10), stm.NewVar(20), stm.NewVar(30)
		for _, outcome := range []error{errBody, nil} {
			assert.Equal(t, outcome, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
				adding(x, y, y)(tx)
				assert.Equal(t, [3]int{11, 22, 30}, [3]int{x.Get(tx), y.Get(tx), z.Get(tx)})
				return outcome
			}))
		}
		assert.Equal(t, [3]int{11, 22, 30}, [3]int{get(t, mem, x), get(t, mem, y), get(t, mem, z)})
		assert.Empty(t, mem.Stats().Aborts)
	})
}

// A loss is what an aborted attempt was told. Its rival is a thread's ID.
type loss struct {
	isFalse bool
	rival   int
}

func explainedScript(t *testing.T, v variant) (*script, *[]loss) {
	losses := new([]loss)
	return newScript(t, v, stm.WithProvenance(), stm.WithObserver(func(*stm.Thread) stm.Observer {
		return stm.Observer{End: func(_ bool, lost stm.Conflict) {
			if lost.Cause != "" {
				*losses = append(*losses, loss{lost.False, lost.Rival.Thread().ID()})
			}
		}}
	})), losses
}

func TestAConflictWithACommitIsFalseUnlessItWroteTheVar(t *testing.T) {
	forEach(t, withLocks(1), always, func(t *testing.T, v variant) {
		s, losses := explainedScript(t, v)
		vars := s.used(4)
		x, y, own, other := vars[0], vars[1], vars[2], vars[3]
		for i, c := range []struct {
			run           transactor
			before, after func(*stm.Tx)
			written       []*stm.Var[int]
			isFalse       bool
		}{
			{s.mem.ReadOnly, nothing, reading(x), []*stm.Var[int]{other}, true},
			{s.mem.ReadOnly, nothing, reading(x), []*stm.Var[int]{other, x}, false},
			{s.mem.Atomically, reading(x, y), reading(x), []*stm.Var[int]{other}, true},
			{s.mem.Atomically, reading(x, y), reading(y), []*stm.Var[int]{y}, false}, // tinystm's validation fails at x first
			{s.mem.Atomically, reading(x), adding(own), []*stm.Var[int]{other}, true},
		} {
			*losses = nil
			victim := s.start(yielded, c.run, c.before, c.after)
			rival := s.start(ended, s.mem.Atomically, adding(c.written...))
			victim.commits(1)
			assert.Equal(t, []loss{{c.isFalse, rival.id}}, *losses, "case %d", i)
		}
	})
}

func TestAConflictWithAHolderIsFalseUnlessItHasAcquiredTheVar(t *testing.T) {
	for _, manager := range []string{"suicide", "aggressive"} {
		s, losses := explainedScript(t, variant{engine: "tinystm", manager: manager, param: "locks=1"})
		vars := s.used(3)
		increment(t, s.mem, vars...) // which must leave no trace
		for i, isFalse := range []bool{false, false, true} {
			*losses = nil
			holder := s.start(yielded, s.mem.Atomically, adding(vars[0], vars[1]), nothing)
			attacker := s.start(paused, s.mem.Atomically, adding(vars[i]))
			holder.reaches(ended)
			attacker.reaches(ended)
			winner := map[string]*player{"suicide": holder, "aggressive": attacker}[manager]
			require.NotEmpty(t, *losses)
			assert.Equal(t, loss{isFalse, winner.id}, (*losses)[0], "%s, Var %d", manager, i)
		}
	}
}
