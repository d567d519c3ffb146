package workloads

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A held engine is a lock baseline whose every transaction, once it has its locks, waits for hold.
type held struct {
	stm.Engine
	hold func()
}

type heldTx struct {
	stm.Transaction
	hold func()
}

func (e held) NewTransaction(t *stm.Thread) stm.Transaction {
	return heldTx{e.Engine.NewTransaction(t), e.hold}
}

func (x heldTx) Commit() {
	x.hold()
	x.Transaction.Commit()
}

func TestOperationsQueuedForALockAreUnfinished(t *testing.T) {
	for _, name := range []string{"coarse", "medium"} {
		const threads, duration = 32, 50 * time.Millisecond
		d, err := stm.Lookup(name)
		require.NoError(t, err)
		var measuring atomic.Bool
		lock := d.New
		d.New = func(s stm.Settings) stm.Engine {
			return held{lock(s), func() {
				if measuring.Load() {
					time.Sleep(4 * duration) // an operation that outlasts the run
				}
			}}
		}
		rec := runOK(t, Config{
			Engine: &d, Threads: threads, Size: oo7.Tiny, Only: []string{"T3c"}, Duration: duration,
			OnStart: func() { measuring.Store(true) }, OnStop: func() { measuring.Store(false) },
		})
		assert.Less(t, rec.Ops.Succeeded, uint64(threads/2), "the queue is not served after the deadline")
		assert.Equal(t, rec.Ops.Succeeded, rec.Commits)
	}
}
