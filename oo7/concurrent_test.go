package oo7

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Every two operations whose lock classes do not exclude each other are made to meet inside their
// transactions on medium. Nothing orders their accesses then, so the race detector reports whatever
// they share.
func TestLockClassesCoverEveryPair(t *testing.T) {
	s, err := Build(t.Context(), open(t, "medium"), Config{Size: Tiny, Seed: 5})
	require.NoError(t, err)
	require.Greater(t, do(t, s.NewWorker(), OP2, 0).Value, int64(2), "this seed gives OP2 and OP10 parts to share")
	pairs := 0
	for _, a := range Operations() {
		for _, b := range Operations()[a:] {
			if !excludes(a, b) && !excludes(b, a) && !(a.ReadOnly() && b.ReadOnly()) {
				meet(t, s, a, b)
				pairs++
			}
		}
	}
	assert.Greater(t, pairs, 300)
	require.NoError(t, s.Check(t.Context()))
}

func excludes(a, b Operation) bool {
	return definitions[a].writes&(stm.LockStructure|definitions[b].reads|definitions[b].writes) != 0
}

func meet(t *testing.T, s *Structure, ops ...Operation) {
	var entered, finished, returned sync.WaitGroup
	entered.Add(len(ops))
	finished.Add(len(ops))
	for _, op := range ops {
		w := s.NewWorker()
		w.body = func(tx *stm.Tx) error {
			entered.Done()
			entered.Wait()
			// Enough short operations to be sure of reaching some object in common.
			for i := 0; i == 0 || i < 16 && op.Category() != LongTraversal; i++ {
				w.seed = mixed(i)
				_ = w.attempt(tx) // always nil; a call on t here would order the two goroutines
				w.committed.edits, w.edits = w.committed.edits+w.edits, 0
			}
			finished.Done()
			finished.Wait()
			return nil
		}
		returned.Go(func() {
			_, err := w.Do(t.Context(), op, 0, nil)
			assert.NoError(t, err)
		})
	}
	returned.Wait()
}

func TestConcurrentRunsAreSerializable(t *testing.T) {
	for _, engine := range stm.Engines() {
		if open(t, engine.Name).Traits().SingleThreaded {
			continue
		}
		t.Run(engine.Name, func(t *testing.T) { runAndReplay(t, engine.Name) })
	}
	// Here bodies run on after their reads have become inconsistent.
	t.Run("not opaque", func(t *testing.T) { runAndReplay(t, "rstm-lazy-invisible", stm.WithValidation("commit")) })
}

func runAndReplay(t *testing.T, engine string, options ...stm.Option) {
	const workers, each = 4, 500 / slowdown
	type event struct {
		op     Operation
		seed   int64
		result Result
		report stm.Report
	}
	_, noStamps := stm.Open(engine, stm.WithStamps())
	if noStamps == nil {
		options = append(options, stm.WithStamps())
	}
	s := build(t, engine, Tiny, Steady, options...)
	events := make([]event, workers*each)
	for i := range events {
		events[i] = event{op: Operation(uint64(mixed(-i)) % uint64(len(definitions))), seed: mixed(i)}
	}
	var all sync.WaitGroup
	for share := range slices.Chunk(events, each) {
		all.Go(func() {
			w := s.NewWorker()
			for i := range share {
				e := &share[i]
				var err error
				e.result, err = w.Do(t.Context(), e.op, e.seed, &e.report)
				assert.NoError(t, err)
			}
		})
	}
	all.Wait()
	require.NoError(t, s.Check(t.Context()))
	if noStamps != nil {
		return
	}

	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.report.Order, b.report.Order) })
	replica := build(t, "none", Tiny, Steady)
	w := replica.NewWorker()
	for _, e := range events {
		require.Equal(t, do(t, w, e.op, e.seed), e.result, "%s with seed %d", e.op, e.seed)
	}
	require.Equal(t, stateOf(t, replica), stateOf(t, s))
}

// countdown is a context that ends after it has been looked at a number of times.
type countdown struct {
	context.Context
	looks int
}

func (c *countdown) Err() error {
	if c.looks--; c.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancelledAttemptsLeaveNothingBehind(t *testing.T) {
	s, replica := build(t, "tinystm", Tiny, Steady), build(t, "none", Tiny, Steady)
	w, undisturbed := s.NewWorker(), replica.NewWorker()
	cancelled := 0
	for i := range 10 * len(definitions) {
		op := Operation(i % len(definitions))
		for looks := 1; ; looks += 1 + looks/2 {
			result, err := w.Do(&countdown{t.Context(), looks}, op, mixed(i), nil)
			if err == nil {
				require.Equal(t, do(t, undisturbed, op, mixed(i)), result, op)
				break
			}
			require.ErrorIs(t, err, context.Canceled)
			cancelled++
		}
	}
	assert.Greater(t, cancelled, 10*len(definitions))
	assert.Equal(t, undisturbed.LinksAdded(), w.LinksAdded())
	assert.Equal(t, stateOf(t, replica), stateOf(t, s))
}
