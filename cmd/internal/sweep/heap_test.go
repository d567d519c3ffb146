package sweep

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// needing models a soft limit: the run always ends well, and takes what it needs.
func needing(need func(attempt int) int64) prober {
	return func(limit int64, attempt int) (outcome, error) {
		if limit == 0 {
			limit = 2 * need(attempt)
		}
		return outcome{Peak: max(limit, need(attempt)), Status: record.StatusOK}, nil
	}
}

var needing50MB = needing(func(int) int64 { return 50e6 })

func TestSearchFindsTheLowestRungThatEverySeedKeepsTo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		need := rapid.Int64Range(2e6, 50e9).Draw(t, "need")
		factors := rapid.SliceOfN(rapid.Float64Range(1, 4), confirmations, confirmations).Draw(t, "factors")
		needOf := func(attempt int) int64 { return int64(factors[attempt] * float64(need)) }
		want := 0
		for overruns(max(needOf(0), needOf(1), needOf(2)), rung(want)) {
			want++
		}
		least, err := searchMinimum(needing(needOf))
		require.NoError(t, err)
		require.Equal(t, minimum{bytes: rung(want)}, least)
	})
}

func TestSearchTellsWantOfMemoryFromOtherFailures(t *testing.T) {
	below80MB := func(o outcome) prober {
		return func(limit int64, attempt int) (outcome, error) {
			if limit != 0 && limit < 80e6 {
				return o, nil
			}
			return needing50MB(limit, attempt)
		}
	}
	for _, o := range []outcome{{Status: record.StatusTimeout}, {Status: record.StatusCrashed, Failure: record.FailureMemory}} {
		least, err := searchMinimum(below80MB(o))
		require.NoError(t, err)
		assert.InDelta(t, 82e6, least.bytes, 2.1e6)
	}
	for _, o := range []outcome{{Status: record.StatusInvalid, Cause: "a lost update"}, {Status: record.StatusCrashed, Failure: record.FailureKilled}} {
		least, err := searchMinimum(below80MB(o))
		require.NoError(t, err)
		assert.Equal(t, minimum{failure: &o}, least)
	}

	least, err := searchMinimum(func(limit int64, _ int) (outcome, error) {
		return outcome{Peak: 10e6 + 2*limit, Status: record.StatusOK}, nil
	})
	require.NoError(t, err)
	assert.Contains(t, least.failure.Cause, "completes in no limit")
}

func TestSearchResumesAfterEveryProbe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	errStop := errors.New("stop")
	probes := 0
	search := func(owner string, budget int) (minimum, error) {
		log := probeLog{path: path, owner: owner}
		require.NoError(t, log.open())
		defer log.close()
		defer log.file.WriteString("\n" + `{"Config":"c","Li`) // as if killed while writing
		return searchMinimum(log.remembering("c", func(limit int64, attempt int) (outcome, error) {
			if budget--; budget < 0 {
				return outcome{}, errStop
			}
			probes++
			return needing50MB(limit, attempt)
		}))
	}
	want, err := search("one plan", 100)
	require.NoError(t, err)
	whole := probes

	probes = 0
	for range whole - 1 {
		_, err := search("another", 1)
		require.ErrorIs(t, err, errStop)
	}
	got, err := search("another", 1)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, whole, probes)
}

func TestHeapMultiples(t *testing.T) {
	t.Parallel()
	s, b := quickSpec(1, "heavy"), newBench(t)
	s.HeapMultiples = []float64{1, 2.5}
	p := mustPlan(t, s)

	require.NoError(t, os.WriteFile(b.path+".heap-search", []byte("notes"), 0o644))
	_, err := b.run(t.Context(), p, Options{})
	require.ErrorContains(t, err, "is in the way")
	require.NoError(t, os.Remove(b.path+".heap-search"))

	b.stopAfter(p, 1)
	notes := b.notes
	require.NoError(t, os.Remove(b.path+".heap-search"), "the record is enough to go on")
	records := b.complete(p, Options{})
	assert.NotContains(t, b.notes, "smallest heap")
	assert.Contains(t, notes+b.notes, "too short to fill its heap")
	require.Len(t, records, 2)
	least := records[0].Heap.MinimumBytes
	assert.Greater(t, float64(least)*(1+tolerance), float64(ballastBytes), "it ends well in less, but does not keep to it")
	assert.Less(t, least, int64(3*ballastBytes))
	for _, r := range records {
		assert.Equal(t, record.StatusOK, r.Status)
		assert.Equal(t, int64(r.Heap.Multiple*float64(least)), r.Config.MemLimit)
		assert.Equal(t, -1, r.Env.GOGC)
	}
}

func TestAFailedSearchIsRecorded(t *testing.T) {
	t.Parallel()
	s, b := quickSpec(2, "exits"), newBench(t)
	s.HeapMultiples = []float64{2}
	records := b.complete(mustPlan(t, s), Options{})
	require.Len(t, records, 2)
	for _, r := range records {
		assert.Equal(t, record.StatusCrashed, r.Status)
		assert.Contains(t, r.Cause, "smallest heap failed: exit status 3")
	}
	assert.Equal(t, []string{"results.jsonl"}, b.files())
}

func TestSearchWorksUnderAHardCap(t *testing.T) {
	want, err := searchMinimum(needing50MB)
	require.NoError(t, err)
	for _, hardCap := range []int64{55e6, 70e6, 99e6} { // all below the peak under default settings
		least, err := searchMinimum(func(limit int64, attempt int) (outcome, error) {
			if o, err := needing50MB(limit, attempt); o.Peak <= hardCap {
				return o, err
			}
			return outcome{Peak: hardCap, Status: record.StatusCrashed, Failure: record.FailureMemory}, nil
		})
		require.NoError(t, err)
		assert.Equal(t, want, least, hardCap)
	}
}
