package stm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// claimer is an engine for one thread and one written cell, which counts its Writes.
type claimer struct {
	claim  stm.Claim
	writes int
}

func (*claimer) Traits() stm.Traits { return stm.Traits{Opaque: true, SingleThreaded: true} }
func (*claimer) Begin(bool)         {}

func (e *claimer) NewTransaction(t *stm.Thread) stm.Transaction {
	t.BypassWrites()
	e.claim.Owner = t
	return e
}

func (e *claimer) Read(c *stm.Cell) stm.Version { return c.Current(e.claim.Owner) }

func (e *claimer) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	e.writes++
	e.claim.Owner.CheckAlive()
	e.claim.Cell, e.claim.Own = c, draft.From(e.Read(c))
	stm.Meta[stm.Claim](c).Store(e.claim.Owner, &e.claim)
	return e.claim.Own
}

func (e *claimer) Commit() {
	e.claim.Cell.Publish(e.claim.Owner, e.claim.Own)
	e.Abort()
}

func (e *claimer) Abort() { stm.Meta[stm.Claim](e.claim.Cell).Store(e.claim.Owner, nil) }

func TestARepeatedWriteIsBypassedUntilTheAttemptIsKilled(t *testing.T) {
	var (
		e      claimer
		x      stm.Var[int]
		report stm.Report
	)
	mem, err := stm.Definition{Name: "claimer", New: func(stm.Settings) stm.Engine { return &e }}.Open()
	require.NoError(t, err)
	require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
		e.writes = 0
		assert.Same(t, x.Edit(tx), x.Edit(tx))
		assert.Equal(t, 1, e.writes)
		if thread := e.claim.Owner; report.Attempts == 1 {
			thread.Kill(stm.Conflict{Rival: thread.Attempt()})
			x.Edit(tx)
			t.Error("a killed attempt went on")
		}
		return nil
	}, stm.Observe(&report)))
	assert.Equal(t, map[stm.Cause]uint64{stm.CauseKilled: 1}, mem.Stats().Aborts)
}
