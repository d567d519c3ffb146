package all

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// phased has a small run of each job that has barriers.
var phased = []config{
	{Benchmark: "genome", Params: params{"g": "40", "s": "8", "n": "400"}},
	{Benchmark: "kmeans", Params: params{"points": "200", "d": "2", "c": "3", "m": "3", "n": "2", "t": "0.2"}},
}

func TestAJobWithPhasesIsReplayedAtEveryThreadCount(t *testing.T) {
	for _, c := range phased {
		c.SeqReplay = true
		alone := run(t, c, record.StatusOK)
		for _, engine := range []string{"tl2", "tinystm", "medium"} {
			for _, threads := range []int{2, 8, 64} {
				for _, cores := range []int{0, threads} {
					t.Run(fmt.Sprint(c.Benchmark, "/", engine, "/", threads, "/", cores), func(t *testing.T) {
						c.STM, c.Threads, c.SimulatedCores = engine, threads, cores
						rec := run(t, c, record.StatusOK)
						assert.Equal(t, record.VerifiedReplay, rec.Verified)
						assert.Equal(t, rec.Commits, rec.Ops.Succeeded)
						for name, want := range alone.Outcome {
							assert.InEpsilon(t, must(want.Float64()), must(rec.Outcome[name].Float64()), 1e-3, name)
						}
					})
				}
			}
		}
	}
}

func TestAJobWithPhasesIsExplained(t *testing.T) {
	for i, c := range phased {
		c.STM, c.SimulatedCores, c.Explain = "tinystm", 8, true
		first, second := run(t, c, record.StatusOK), run(t, c, record.StatusOK)
		second.Started = first.Started
		assert.Equal(t, first, second)
		assert.Positive(t, first.BarrierS)
		require.NotEmpty(t, first.Conflicts)
		assert.Regexp(t, []string{"^list ", "^cluster |^task queue"}[i], first.Conflicts[0].Object)
	}
}

// A lossy adapter serves one thread. One of its commits loses all its writes, or one of them.
type lossy struct {
	*leaky
	// numbers gives the Vars an order that is the same in every run.
	numbers map[*stm.Version]int
	// commits counts those that write. The one with the number lost is the faulty one.
	commits, lost int
	whole         bool
}

func (l *lossy) NewVar(first stm.Version) *stm.Version {
	l.numbers[&first] = len(l.numbers)
	return &first
}

func (l *lossy) Run(_ bool, attempt func(stores) error) error {
	tx := stores{}
	if err := attempt(tx); err != nil || len(tx) == 0 {
		return err
	}
	if l.commits++; l.commits == l.lost && l.whole {
		clear(tx)
	} else if l.commits == l.lost {
		written := slices.SortedFunc(maps.Keys(tx), func(a, b *stm.Version) int { return l.numbers[a] - l.numbers[b] })
		delete(tx, written[l.lost%len(written)])
	}
	for v, version := range tx {
		*v = version
	}
	return nil
}

func TestALostWriteInAnyPhaseMakesARunInvalid(t *testing.T) {
	for _, c := range []config{
		{Benchmark: "genome", Params: params{"g": "8", "s": "3", "n": "30"}},
		{Benchmark: "kmeans", Params: params{"points": "7", "d": "2", "c": "2", "m": "2", "t": "0"}},
	} {
		runLosing := func(lost int, whole bool, want record.Status) (commits int) {
			l := &lossy{numbers: map[*stm.Version]int{}, whole: whole}
			runUnder(t, workloads.Options{
				Engine:  &stm.Definition{Name: "lossy", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, l) }},
				OnStart: func() { l.commits, l.lost = 0, lost },
			}, c, want)
			return l.commits
		}
		commits := runLosing(0, false, record.StatusOK)
		require.Greater(t, commits, 20)
		for lost := range commits {
			runLosing(lost+1, true, record.StatusInvalid)
			runLosing(lost+1, false, record.StatusInvalid)
		}
	}
}
