package oo7

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

func TestOperationTable(t *testing.T) {
	type class struct {
		category Category
		readOnly bool
	}
	classes := map[class]int{}
	for _, op := range Operations() {
		classes[class{op.Category(), op.ReadOnly()}]++
		parsed, err := parseOperation(strings.ToLower(op.String()))
		require.NoError(t, err)
		assert.Equal(t, op, parsed)
		assert.NotEmpty(t, op.Summary())
	}
	assert.Equal(t, map[class]int{
		{LongTraversal, true}: 5, {LongTraversal, false}: 7,
		{ShortTraversal, true}: 6, {ShortTraversal, false}: 4,
		{ShortOperation, true}: 8, {ShortOperation, false}: 7,
		{StructureModification, false}: 8,
	}, classes)
}

func TestUnknownNamesListTheChoices(t *testing.T) {
	_, err := parseOperation("T7")
	assert.ErrorContains(t, err, `unknown operation "T7" (choose from T1, T2a,`)
	_, err = Build(t.Context(), open(t, "none"), Config{Size: "huge"})
	assert.ErrorContains(t, err, "tiny, small, default, large")
	_, err = Build(t.Context(), open(t, "none"), Config{Rules: "loose"})
	assert.ErrorContains(t, err, "steady, classic")
	_, err = build(t, "none", Tiny, "").NewWorker().Do(t.Context(), SM8+1, 0, nil)
	assert.ErrorContains(t, err, "unknown operation number 45")
}

func TestBuildIsOneTransaction(t *testing.T) {
	s := build(t, "tl2", "TINY", "")
	assert.EqualValues(t, 1, s.mem.Stats().Commits)
	assert.Equal(t, Config{Tiny, Steady, 3}, s.Config())
	census, err := s.Census(t.Context())
	require.NoError(t, err)
	assert.Equal(t, Tiny.Dimensions().Census(), census)
}

// No trace has the large size, whose ids, levels and sums are the widest.
func TestLargeSize(t *testing.T) {
	if raceDetector {
		t.Skip("one goroutine, and gigabytes under the race detector")
	}
	t.Parallel()
	s := build(t, "medium", Large, Steady)
	w, initial := s.NewWorker(), Large.Dimensions().Census()
	assert.Equal(t, initial, stateOf(t, s).Census)
	assert.EqualValues(t, initial.Atomics, do(t, w, Q7, 0).Value)
	assert.EqualValues(t, initial.Links*200, do(t, w, T3b, 0).Value)
	for i := range 1000 {
		do(t, w, ST1+Operation(i%int(SM8-ST1+1)), mixed(i))
	}
	require.NoError(t, s.Check(t.Context()))
}

func TestRedateThroughZero(t *testing.T) {
	s := build(t, "tinystm", Tiny, Classic)
	const seed = 1 // as in within, so that OP14 draws the same base assembly
	var c *composite
	within(t, s, func(w *Worker) {
		base := w.randomBase()
		c = w.links(base)[0]
		for _, other := range w.links(base)[1:] {
			w.unlink(base, other)
		}
		c.state.Edit(w.tx).date = 0
	})
	for _, want := range []date{-1, 0, -1} {
		assert.Equal(t, Result{Value: 1}, do(t, s.NewWorker(), OP14, seed))
		within(t, s, func(w *Worker) { assert.Equal(t, want, c.state.View(w.tx).date) })
		assert.NoError(t, s.Check(t.Context()))
	}
}

// seedFor returns a seed whose first draw from p is id.
func seedFor[K noun](p *pool[K], id int32) int64 {
	for n := 0; ; n++ {
		if rng := seeded(mixed(n)); p.randomID(&rng) == id {
			return mixed(n)
		}
	}
}

func TestSM7RunsOutOfIDs(t *testing.T) {
	for _, rules := range []Rules{Classic, Steady} {
		s := build(t, "tl2", Tiny, rules) // complex ids 41 and 42 and base ids 82 to 85 are free
		w := s.NewWorker()
		before := stateOf(t, s)

		// Under assembly 2, at level 4: 41 is made at level 3, then 42 with three base assemblies,
		// and then there is no id for the sibling of 42.
		assert.Equal(t, Result{Failed: true}, do(t, w, SM7, seedFor(&s.complexIDs, 2)))
		r := reader{ctx: t.Context(), mem: s.mem}
		assert.Equal(t, []int32{42, 41}, freeIDs(&r, &s.complexIDs))
		assert.Equal(t, []int32{85, 82, 83, 84}, freeIDs(&r, &s.baseIDs))

		after := stateOf(t, s)
		assert.Equal(t, before.values(), after.values())
		assert.NotEqual(t, before, after, "the digest sees the pools' order")
		assert.Zero(t, w.LinksAdded())
		assert.NoError(t, s.Check(t.Context()))
	}
}

func TestSteadyRulesKeepTheSizeAndClassicRulesDoNot(t *testing.T) {
	initial := Small.Dimensions().Census().Links
	for _, rules := range []Rules{Steady, Classic} {
		s := build(t, "none", Small, rules)
		w := s.NewWorker()
		fewest, most := initial, initial
		for i := range 100_000 / slowdown {
			do(t, w, SM1+Operation(uint64(mixed(-i))%8), mixed(i))
			fewest, most = min(fewest, initial+w.LinksAdded()), max(most, initial+w.LinksAdded())
		}
		require.NoError(t, s.Check(t.Context()))
		assert.Equal(t, initial+w.LinksAdded(), stateOf(t, s).Links)
		if rules == Steady {
			assert.InEpsilon(t, initial, fewest, 0.1)
			assert.InEpsilon(t, initial, most, 0.1)
		} else {
			assert.Less(t, fewest, initial/10)
		}
	}
}

func TestReadOnlyOperationsDoNotAllocate(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector makes sync.Pool drop what it is given")
	}
	for _, engine := range []string{"none", "medium", "tl2", "multiversion"} {
		w := build(t, engine, Tiny, Steady).NewWorker()
		ctx := t.Context()
		var report stm.Report
		for _, op := range Operations() {
			if op.ReadOnly() {
				allocations := testing.AllocsPerRun(20, func() {
					_, err := w.Do(ctx, op, 1, &report)
					require.NoError(t, err)
				})
				assert.Zero(t, allocations, "%s on %s", op, engine)
			}
		}
	}
}
