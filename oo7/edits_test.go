package oo7

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A forgetful engine runs one thread, and leaves one value out of its next commit when it is told to.
type forgetful struct {
	thread  *stm.Thread
	written []*stm.Cell
	own     map[*stm.Cell]stm.Version
	// forget, if set, chooses which of n values to leave out.
	forget func(n int) int
}

func (*forgetful) Traits() stm.Traits { return stm.Traits{Opaque: true, SingleThreaded: true} }
func (*forgetful) Abort()             {}

func (f *forgetful) NewTransaction(t *stm.Thread) stm.Transaction {
	f.thread = t
	return f
}

func (f *forgetful) Begin(bool) { f.written, f.own = nil, map[*stm.Cell]stm.Version{} }

func (f *forgetful) Read(c *stm.Cell) stm.Version {
	if v, ok := f.own[c]; ok {
		return v
	}
	return c.Current(f.thread)
}

func (f *forgetful) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	if _, ok := f.own[c]; !ok {
		f.written, f.own[c] = append(f.written, c), draft.From(c.Current(f.thread))
	}
	return f.own[c]
}

func (f *forgetful) Commit() {
	if f.forget != nil && len(f.written) > 0 {
		delete(f.own, f.written[f.forget(len(f.written))])
		f.forget = nil
	}
	for c, v := range f.own {
		c.Publish(f.thread, v)
	}
}

// afterLosing loses one write of op, and runs the later operations. It returns the verdict
// of Check, and whether op wrote that many values.
func afterLosing(t *testing.T, op Operation, write int, later []Operation) (verdict error, lost bool) {
	engine := new(forgetful)
	mem, err := stm.Definition{Name: "forgetful", New: func(stm.Settings) stm.Engine { return engine }}.Open()
	require.NoError(t, err)
	s, err := Build(t.Context(), mem, Config{Size: Tiny, Rules: Classic, Seed: 5}) // this seed gives OP10 parts to swap
	require.NoError(t, err)
	w := s.NewWorker()
	engine.forget = func(n int) int { lost = write < n; return write % n }
	for seed := 0; engine.forget != nil; seed++ {
		require.Less(t, seed, 100, "%s never writes", op)
		do(t, w, op, mixed(seed))
	}
	for i, op := range later {
		do(t, w, op, mixed(i))
	}
	return s.Check(t.Context()), lost
}

func TestEachLostWriteIsDamage(t *testing.T) {
	for _, op := range Operations() {
		// A deletion also writes values that it then drops, and losing such a write loses nothing.
		if op.ReadOnly() || op == SM2 || op == SM6 || op == SM8 {
			continue
		}
		for write, more := 0, true; more; write += 1 + write {
			var verdict error
			verdict, more = afterLosing(t, op, write, nil)
			assert.ErrorIs(t, verdict, ErrDamaged, "write %d of %s", write, op)
		}
	}
}

func TestALostWriteShowsAfterItsObjectIsDeleted(t *testing.T) {
	var deleteAll []Operation
	for range 400 {
		deleteAll = append(deleteAll, SM2, SM6, SM8)
	}
	for _, op := range []Operation{T2c, ST6, ST7, ST8, OP13, OP14} {
		verdict, _ := afterLosing(t, op, 0, deleteAll)
		assert.ErrorContains(t, verdict, "of the edits that have committed", op)
	}
}
