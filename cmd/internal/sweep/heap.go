package sweep

import (
	"context"
	"math"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Go's memory limit is soft: a program that needs more gets more, and only slows
// down. Ending with status ok therefore says nothing about a limit. A run completes
// in a limit if it also keeps to it: the memory that the limit governs never passes
// it by more than the tolerance, which allows for the collector's own imprecision.
//
// Only probes are held to this rule, since watching a trial would disturb it. So a trial
// at the minimum may overrun its limit. Each shard searches for itself, and may find a
// slightly different minimum.
const (
	tolerance = 0.05
	// The limits tried are rungs, each this much above the last.
	rungRatio = 1.05
	// confirmations is how many runs in a row, each with its own seed, must complete.
	confirmations = 3
	// reach is how many rungs above the peak under default settings the search
	// goes before it gives up: about eight times that peak.
	reach = 43
	// guessedPeak stands in for that peak if the run was out of memory on its way there.
	guessedPeak = 128 << 20
)

func overruns(peak, limit int64) bool {
	return limit > 0 && float64(peak) > float64(limit)*(1+tolerance)
}

// rung returns the i-th limit, in whole 16 KiB.
func rung(i int) int64 {
	return int64(workloads.MinMemLimit*math.Pow(rungRatio, float64(i))) &^ (16<<10 - 1)
}

// An outcome is what the search keeps of a probe.
type outcome struct {
	Peak    int64
	Status  record.Status
	Failure record.Failure
	Cause   string
}

// A minimum is the result of a search: a limit in bytes, or why there is none.
type minimum struct {
	bytes   int64
	failure *outcome
}

// A prober runs a configuration under a limit, or under the default settings for
// 0. Each attempt, from 0 on, has its own seed.
type prober func(limit int64, attempt int) (outcome, error)

// searchMinimum finds the lowest rung on which a configuration completes. Near the
// edge that is a matter of chance, so it bisects with single runs and then climbs
// until several agree. Given the same outcomes it asks for the same probes, which
// is how a search resumes.
//
// A probe that times out or runs out of memory has not completed, and the search goes on. Any other
// failure, such as a kill from outside, says nothing about the limit. It ends the search, and the
// cell's trials are recorded as failed with that cause.
func searchMinimum(probe prober) (least minimum, err error) {
	ample, err := probe(0, 0)
	if ample.Failure == record.FailureMemory {
		ample.Peak = max(ample.Peak, guessedPeak) // it may still fit once a limit holds its garbage down
	} else if err != nil || ample.Status != record.StatusOK {
		return minimum{failure: &ample}, err
	}
	// After an error, or a failure that is not for want of memory, nothing more is run.
	over := func() bool { return err != nil || least.failure != nil }
	try := func(i, attempt int) (completed, capped bool) {
		var o outcome
		switch o, err = probe(rung(i), attempt); {
		case o.Failure == record.FailureMemory:
			return false, true
		case err != nil, overruns(o.Peak, rung(i)), o.Status == record.StatusTimeout:
		case o.Status == record.StatusOK:
			return true, false
		default:
			least.failure = &o
		}
		return false, false
	}
	completes := func(i, attempt int) bool {
		completed, _ := try(i, attempt)
		return completed
	}

	low, high := -1, 0 // it fails on low, and the answer is not expected above high
	for rung(high) < ample.Peak {
		high++
	}
	top := high + reach
	for high-low > 1 && !over() {
		// A probe ends by itself when it overruns its limit. One that runs out of memory has met
		// a hard cap below that limit, and would meet it again under a higher one.
		middle := (low + high) / 2
		if completed, capped := try(middle, 0); completed || capped {
			high = middle
		} else {
			low = middle
		}
	}
	for ; high <= top && !over(); high++ {
		attempt := 0
		for attempt < confirmations && completes(high, attempt) {
			attempt++
		}
		if attempt == confirmations {
			return minimum{bytes: rung(high)}, nil
		}
	}
	if !over() {
		least.failure = &outcome{
			Status: record.StatusCrashed, Failure: record.FailureMemory,
			Cause: "it completes in no limit up to " + stats.Bytes(rung(top)),
		}
	}
	return least, err
}

// probeConfig is c with a single measured interval.
func probeConfig(c record.Config) record.Config {
	c.Converge, c.NoReplay = nil, !c.SeqReplay // a probe gives no figure to verify, and the default replay takes no heap
	return c
}

// findMinima searches for each pending configuration whose minimum no record holds.
func (s *sweeper) findMinima(ctx context.Context, log *probeLog) error {
	var unknown []*Cell
	for _, t := range s.pending {
		if _, known := s.minima[t.configID]; !known && t.HeapMultiple != 0 {
			s.minima[t.configID] = minimum{}
			unknown = append(unknown, &Cell{Config: t.Config, configID: t.configID})
			s.ahead += estimateSearch(t.Cell)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	defer log.close()
	if err := log.open(); err != nil {
		return FileError{err}
	}
	for _, c := range unknown {
		s.progress("smallest heap for "+c.String(), 0)
		began := time.Now()
		least, err := searchMinimum(log.remembering(c.configID, s.prober(ctx, c)))
		if err != nil {
			return err
		}
		s.learn(estimateSearch(c), time.Since(began))
		if s.minima[c.configID] = least; least.failure == nil {
			s.notef("%v: the smallest heap is %s", c, stats.Bytes(least.bytes))
		}
	}
	return nil
}

func (s *sweeper) prober(ctx context.Context, c *Cell) prober {
	return func(limit int64, attempt int) (outcome, error) {
		config := probeConfig(trial{c, attempt + 1}.config())
		config.MemLimit = limit
		answer, _, err := s.untilUndisturbed(ctx, func() (reply, error) {
			return s.ask(ctx, request{Config: config, Probe: true}, limit != 0)
		})
		r := &answer.Record
		if r.Failure == record.FailureMemory {
			answer.Peak = int64(r.Memory.PeakRSSBytes) // as seen from outside, since it gave no answer
		}
		return outcome{answer.Peak, r.Status, r.Failure, r.Cause}, err
	}
}
