//go:build !race

// Under the race detector, sync.Pool drops and reallocates on purpose.

package all_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/stm"
)

func TestReadOnlyTransactionsDoNotAllocate(t *testing.T) {
	forEach(t, variants(), always, func(t *testing.T, v variant) {
		if v.engine == "anacrolix" {
			return // the adapted library allocates for itself
		}
		mem, vars, ctx := v.open(t), make([]stm.Var[int], 100), t.Context()
		report := new(stm.Report)
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			sum := 0
			_ = mem.ReadOnly(ctx, func(tx *stm.Tx) error {
				for i := range vars {
					sum += vars[i].Get(tx)
				}
				return nil
			}, stm.Locks(2, 0), stm.Observe(report))
		}))
	})
}
