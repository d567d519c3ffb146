package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

func TestReadersOfABiasedLockDoNotQueueForOneLine(t *testing.T) {
	const cores, transactions = 16, 400
	took := func(engine string) time.Duration {
		b := newBench(t, cores, flat(t), engine)
		return b.finish(cores, contention.Yield, func(int) {
			for range transactions {
				b.Charge(Price{Factor: 1})
				assert.NoError(t, b.mem.ReadOnly(b.ctx, func(*stm.Tx) error { return nil }))
			}
		}).Now
	}
	biased := took("biased")
	assert.Less(t, 5*biased, took("coarse"))
	assert.Equal(t, biased, took("biased"), "the real lock's random slots must not show")
}

func TestAWriterWaitsOutBiasedReadersAndInhibitsTheBias(t *testing.T) {
	const reading = time.Millisecond
	b, v := newBench(t, 2, flat(t), "biased"), new(stm.Var[int])
	var read, written, restored time.Duration
	b.finish(2, contention.Yield, func(thread int) {
		if thread == 0 {
			b.transact(v, false, reading)
			read = b.Now()
			return
		}
		b.Charge(Price{Factor: 100}) // so that it comes second
		b.transact(v, true, time.Microsecond)
		for written = b.Now(); !b.biased[0].biased && b.Now() < 20*reading; restored = b.Now() {
			b.transact(v, false, reading/20)
		}
	})
	assert.Greater(t, written, read)
	assert.InEpsilon(t, 7*read, restored-written, 0.05)
}

func TestAnInhibitedBiasDoesNotOutlastItsJob(t *testing.T) {
	b, v := newBench(t, 2, flat(t), "biased"), new(stm.Var[int])
	b.finish(1, contention.Yield, func(int) {
		b.transact(v, false, time.Second)
		b.transact(v, true, time.Microsecond)
	})
	require.False(t, b.biased[0].biased)
	b.finish(1, contention.Yield, func(int) { b.transact(v, false, time.Microsecond) })
	assert.True(t, b.biased[0].biased)
}
