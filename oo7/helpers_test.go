package oo7

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
)

func open(t testing.TB, engine string, options ...stm.Option) *stm.Memory {
	t.Helper()
	mem, err := stm.Open(engine, options...)
	require.NoError(t, err)
	return mem
}

func build(t testing.TB, engine string, size Size, rules Rules, options ...stm.Option) *Structure {
	t.Helper()
	s, err := Build(t.Context(), open(t, engine, options...), Config{Size: size, Rules: rules, Seed: 3})
	require.NoError(t, err)
	return s
}

func do(t testing.TB, w *Worker, op Operation, seed int64) Result {
	t.Helper()
	result, err := w.Do(t.Context(), op, seed, nil)
	require.NoError(t, err)
	return result
}

func stateOf(t testing.TB, s *Structure) State {
	t.Helper()
	state, err := s.State(t.Context())
	require.NoError(t, err)
	return state
}

// within runs body as one transaction, with a worker that is set up as in an attempt.
func within(t testing.TB, s *Structure, body func(w *Worker)) {
	t.Helper()
	w := s.NewWorker()
	require.NoError(t, s.mem.Atomically(t.Context(), func(tx *stm.Tx) error {
		w.editor, w.rng = editor{tx: tx}, seeded(1)
		body(w)
		return nil
	}))
	w.committed.edits += w.edits
}

// mixed turns neighbouring numbers into unrelated seeds.
func mixed(n int) int64 {
	var d digest
	d.add(int64(n), 0)
	return int64(d)
}
