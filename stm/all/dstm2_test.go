package all_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/stm"
)

func TestADSTM2CommitTouchesNoObject(t *testing.T) {
	storesAtCommit := func(objects int) int {
		s := newScript(t, variant{engine: "dstm2"})
		vars := s.used(2 * objects)
		p := s.start(yielded, s.mem.Atomically, func(tx *stm.Tx) { reading(vars[:objects]...)(tx); adding(vars[objects:]...)(tx) }, nothing)
		s.stores = nil
		p.commits(0)
		return len(s.stores)
	}
	assert.Equal(t, storesAtCommit(1), storesAtCommit(50))
}

func TestADSTM2WriterGoesOnWhileAnAbortedReaderKeepsItsValue(t *testing.T) {
	s := newScript(t, variant{engine: "dstm2", manager: "aggressive"})
	x := s.used(1)[0]
	var viewed, edited *int
	edit := func(tx *stm.Tx) { edited = x.Edit(tx); *edited++ }
	reader := s.start(yielded, s.mem.ReadOnly, func(tx *stm.Tx) { viewed = x.View(tx) }, nothing)
	for range 2 { // the second writer finds the reader aborted already
		s.start(ended, s.mem.Atomically, edit)
		assert.Zero(t, *viewed)
	}
	reader.commits(1)
	assert.Equal(t, 2, *viewed)

	s.start(ended, s.mem.Atomically, edit)
	assert.Same(t, viewed, edited, "with no reader running, a write is in place")
}

func TestDSTM2WaitsForAnAbortedWriterToRestoreItsShadowCopy(t *testing.T) {
	s := newScript(t, variant{engine: "dstm2", manager: "aggressive"})
	x := stm.NewVar(10)
	var seen int
	writer := s.start(yielded, s.mem.Atomically, adding(x), nothing)
	reader := s.start(paused, s.mem.ReadOnly, func(tx *stm.Tx) { seen = x.Get(tx) })
	writer.cancel()
	writer.reaches(ended)
	reader.commits(0)
	assert.Equal(t, 10, seen)
}
