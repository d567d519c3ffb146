package sweep

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
)

type options = map[string][]string

func upTo(n int) (list []int) {
	for i := range n {
		list = append(list, i+1)
	}
	return list
}

func planOf(m Matrix) (*Plan, []string, error) {
	cells, notes, err := m.Cells()
	if err != nil {
		return nil, nil, err
	}
	p, err := NewPlan(Spec{Cells: cells})
	return p, notes, err
}

func TestMatrix(t *testing.T) {
	for name, c := range map[string]struct {
		matrix Matrix
		cells  []string
		note   string
	}{
		"nothing": {cells: []string{"multiversion two-phase t=1 read default"}},
		"baseline kept once": {
			Matrix{Engines: []string{"coarse", "tl2"}, Options: options{"cm": {"polka", "greedy"}}},
			[]string{"coarse t=1 read default", "tl2 polka t=1 read default", "tl2 greedy t=1 read default"},
			"--cm does not apply to coarse",
		},
		"options in a name": {
			Matrix{Engines: []string{"tl2/greedy", "tinystm/park"}, Options: options{"cm": {"polka", "karma"}}},
			[]string{"tl2 greedy t=1 read default", "tinystm polka park t=1 read default", "tinystm karma park t=1 read default"},
			"--cm does not apply to tl2/greedy",
		},
		"all": {
			matrix: Matrix{Engines: []string{"tl2"}, Options: options{"wait": {"All"}}},
			cells:  []string{"tl2 backoff spin t=1 read default", "tl2 backoff t=1 read default", "tl2 backoff park t=1 read default"},
		},
		"validation": {
			Matrix{Engines: []string{"tl2", "rstm-lazy-invisible"}, Options: options{"validation": {"commit"}}},
			[]string{"tl2 backoff t=1 read default", "rstm-lazy-invisible polka commit t=1 read default"},
			"--validation does not apply to tl2",
		},
		"none has one thread": {
			Matrix{Engines: []string{"none", "coarse"}, Threads: []int{1, 2}},
			[]string{"none t=1 read default", "coarse t=1 read default", "coarse t=2 read default"},
			"skipped none above one thread",
		},
		"replay needs stamps": {
			Matrix{Engines: []string{"prints", "coarse"}, Base: workloads.Config{SeqReplay: true}},
			[]string{"coarse t=1 read default"},
			"skipped prints",
		},
		"repeats in any spelling": {
			matrix: Matrix{
				Engines: []string{"tl2", "TL2"}, Options: options{"cm": {"polka", "Polka", "polka:min-wait=16ns"}}, Threads: []int{2, 2},
				Workloads: []workloads.Workload{workloads.Write}, ReadPercents: []int{10, 60, 60},
			},
			cells: []string{"tl2 polka t=2 write default", "tl2 polka t=2 read-write default"},
		},
		"microbenchmarks have no size": {
			Matrix{
				Engines: []string{"coarse"}, Benchmarks: []workloads.Benchmark{workloads.OO7, workloads.List},
				Sizes: []string{"tiny", "small"}, NoTraversals: []bool{true}, Keys: []int{8}, Base: workloads.Config{NoSMs: true},
			},
			[]string{"coarse t=1 read tiny", "coarse t=1 read small", "coarse t=1 read list"},
			"--size does not apply to list",
		},
	} {
		p, notes, err := planOf(c.matrix)
		require.NoError(t, err, name)
		assert.Equal(t, fmt.Sprint(c.cells), fmt.Sprint(p.Cells()), name)
		assert.Contains(t, strings.Join(notes, "\n"), c.note, name)
		assert.Equal(t, c.note == "", notes == nil, name)
	}
}

func TestBadMatricesAreRefused(t *testing.T) {
	for want, m := range map[string]Matrix{
		`unknown engine "tl3"`:             {Engines: []string{"tl2", "tl3"}},
		`"polkka"`:                         {Engines: []string{"coarse", "tl2"}, Options: options{"cm": {"polkka"}}},
		"--wait does not apply to coarse":  {Engines: []string{"coarse"}, Options: options{"wait": {"spin"}}},
		"--keys does not apply to oo7":     {Keys: []int{8}},
		"no cell is left: skipped none":    {Engines: []string{"none"}, Threads: []int{2}},
		"threads must be from 1":           {Threads: []int{1, workloads.MaxThreads + 1}},
		"is past the limit of 10000 cells": {Engines: []string{"all"}, Threads: upTo(4000), ReadPercents: upTo(100)},
	} {
		_, _, err := planOf(m)
		assert.ErrorContains(t, err, want)
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*Spec){
		"no cells":               func(s *Spec) { s.Cells = nil },
		"count of 1001":          func(s *Spec) { s.Count = MaxCount + 1 },
		"multiple of 0.5":        func(s *Spec) { s.HeapMultiples = []float64{1, 0.5} },
		"multiple of NaN":        func(s *Spec) { s.HeapMultiples = []float64{math.NaN()} },
		"limited to an hour":     func(s *Spec) { s.Cooldown = 2 * time.Hour },
		"cannot go with a given": func(s *Spec) { s.HeapMultiples, s.Cells[0].MemLimit = []float64{1}, 1<<30 },
		"limit of 100000 trials": func(s *Spec) {
			for s.Count = MaxCount; len(s.HeapMultiples) < 101; {
				s.HeapMultiples = append(s.HeapMultiples, 1+float64(len(s.HeapMultiples))/8)
			}
		},
	} {
		s := quickSpec(1, "tl2")
		change(&s)
		_, err := NewPlan(s)
		assert.ErrorContains(t, err, want)
	}
}

func TestPlanIdentity(t *testing.T) {
	id := mustPlan(t, quickSpec(2, "coarse", "tl2")).id
	assert.Equal(t, id, mustPlan(t, quickSpec(2, "TL2", "coarse", "tl2")).id, "order, case and repeats are no difference")
	for name, change := range map[string]func(*Spec){
		"cells":    func(s *Spec) { s.Cells = s.Cells[:1] },
		"count":    func(s *Spec) { s.Count++ },
		"seed":     func(s *Spec) { s.Cells[0].Seed++ },
		"length":   func(s *Spec) { s.Cells[0].Ops++ },
		"heaps":    func(s *Spec) { s.HeapMultiples = []float64{2} },
		"preheat":  func(s *Spec) { s.Preheat = time.Second },
		"cooldown": func(s *Spec) { s.Cooldown = time.Second },
	} {
		s := quickSpec(2, "coarse", "tl2")
		change(&s)
		assert.NotEqual(t, id, mustPlan(t, s).id, name)
	}
}

func TestRepetitionsAreInterleavedShuffledAndPaired(t *testing.T) {
	engines := []string{"coarse", "medium", "tl2", "norec"}
	trials, err := mustPlan(t, quickSpec(40, engines...)).trials(Shard{})
	require.NoError(t, err)
	firsts := make(map[string]bool)
	for r := range 40 {
		var round []string
		for _, trial := range trials[4*r:][:4] {
			assert.EqualValues(t, 7+r, trial.config().Seed)
			round = append(round, trial.Config.STM)
		}
		assert.ElementsMatch(t, engines, round)
		firsts[round[0]] = true
	}
	assert.Len(t, firsts, 4)
}

func TestEachSpecKeepsItsCount(t *testing.T) {
	p, err := NewPlan(quickSpec(1, "coarse", "tl2"), quickSpec(3, "tl2"))
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"coarse 1", "tl2 1", "tl2 2", "tl2 3"}, trialsOf(newBench(t).complete(p, Options{})))
	assert.NotEqual(t, mustPlan(t, quickSpec(3, "coarse", "tl2")).id, p.id)
}

func TestShardsPartitionTheRepetitions(t *testing.T) {
	p := mustPlan(t, quickSpec(7, "tl2"))
	for of := 1; of <= 7; of++ {
		var all []int
		for index := 1; index <= of; index++ {
			shard, err := ParseShard(fmt.Sprintf("%d/%d", index, of))
			require.NoError(t, err)
			part, err := p.trials(shard)
			require.NoError(t, err)
			assert.NotEmpty(t, part)
			for _, trial := range part {
				all = append(all, trial.repetition)
			}
		}
		assert.ElementsMatch(t, upTo(7), all)
	}
	_, err := p.trials(Shard{1, 8})
	assert.ErrorContains(t, err, "7 repetitions cannot be split into 8 shards")
	for _, text := range []string{"", "2", "0/2", "3/2", "-1/2", "1/0", "a/b", "1/2/3"} {
		_, err := ParseShard(text)
		assert.Error(t, err, text)
	}
}

func TestEstimate(t *testing.T) {
	cell := workloads.Config{Duration: 10 * time.Second, Warmup: 5 * time.Second, Size: oo7.Tiny}
	p := mustPlan(t, Spec{Cells: []workloads.Config{cell}, Preheat: time.Minute, Cooldown: 5 * time.Second})
	assert.InDelta(t, 60+6*(5+2*15), p.Size().Time.Seconds(), 1, "the replay repeats the work")

	longest := workloads.Config{Duration: workloads.MaxDuration, Threads: 4096, SeqReplay: true, Converge: &workloads.Converge{MaxIterations: 1000}}
	assert.Greater(t, deadline(longest), workloads.MaxDuration, "no overflow")
}
