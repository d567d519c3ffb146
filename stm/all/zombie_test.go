package all_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

func notOpaque(traits stm.Traits) bool { return !traits.Opaque }

func TestZombiesAreRetried(t *testing.T) {
	forEach(t, variants(), notOpaque, func(t *testing.T, v variant) {
		for name, misbehave := range map[string]func(*stm.Tx, *stm.Var[int]) error{
			"error": func(*stm.Tx, *stm.Var[int]) error { return errBody },
			"panic": func(*stm.Tx, *stm.Var[int]) error { panic("impossible") },
			"loop": func(tx *stm.Tx, y *stm.Var[int]) error {
				for {
					y.Get(tx)
				}
			},
		} {
			mem := v.open(t)
			var x, y, out stm.Var[int]
			var report stm.Report
			require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
				*out.Edit(tx) += report.Attempts
				first := x.Get(tx)
				if report.Attempts == 1 {
					aside(func() { increment(t, mem, &x, &y) })
				}
				if first != y.Get(tx) {
					return misbehave(tx, &y)
				}
				return nil
			}, stm.Observe(&report)), name)
			assert.Equal(t, map[stm.Cause]uint64{stm.CauseZombie: 1}, mem.Stats().Aborts, name)
			assert.Equal(t, 2, get(t, mem, &out), name)
		}
	})
}

func TestALongSoundAttemptIsNoZombie(t *testing.T) {
	forEach(t, variants(), notOpaque, func(t *testing.T, v variant) {
		mem, x := v.open(t), new(stm.Var[int])
		require.NoError(t, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
			for range 1<<20 + 1000 {
				x.Get(tx)
			}
			return nil
		}))
		assert.Empty(t, mem.Stats().Aborts)
	})
}
