package history

import (
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

const (
	// NoOrder is the anomaly that [CheckByValue] finds.
	NoOrder Anomaly = "no serial order gives these values"
	// TooManyOrders is what [CheckByValue] reports when it gives up. The history may then be right or wrong.
	TooManyOrders Anomaly = "there are too many serial orders to try"

	mostDeadEnds = 1 << 16
)

// CheckByValue is [Check] for a history whose values repeat and whose writes may be blind.
// Every Var starts at 0. It tries the serial orders that the level allows, so the history
// should have only a few overlapping writers.
func CheckByValue(h []Attempt, level stm.Isolation) Report {
	var all, counted []int
	for i := range h {
		if h[i].Counts(level) {
			all = append(all, i)
		}
		if h[i].Outcome != Aborted {
			counted = append(counted, i)
		}
	}
	s := search{h: h, level: level}
	if s.orders(all) {
		return Report{Level: level}
	}
	if len(s.deadEnds) >= mostDeadEnds {
		return Report{Level: level, Anomaly: TooManyOrders}
	}
	// Aborted attempts change nothing. So if the other attempts have an order, a single aborted attempt is
	// nearly always at fault.
	witness := counted
	if s.orders(counted) {
		witness = all
		for _, i := range all {
			if with := append(slices.Clip(counted), i); h[i].Outcome == Aborted && !s.orders(with) {
				witness = with
				break
			}
		}
	}
	report := explain(h, NoOrder, witness)
	report.Level = level
	return report
}

// An event is an attempt that has yet to take its place in the order. Under snapshot
// isolation a writer takes two places: it reads at the first, and writes at the second.
type event struct {
	attempt int
	hasRead bool
}

type search struct {
	h        []Attempt
	level    stm.Isolation
	deadEnds map[string]bool
}

// orders reports whether the attempts have a serial order.
func (s *search) orders(attempts []int) bool {
	vars, left := 0, make([]event, len(attempts))
	for k, i := range attempts {
		left[k].attempt = i
		for _, op := range s.h[i].Ops {
			vars = max(vars, op.Var+1)
		}
	}
	s.deadEnds = nil
	return s.completes(make([]int64, vars), left)
}

// completes reports whether the events that are left can follow, in some order, from a state. It owns left.
func (s *search) completes(state []int64, left []event) bool {
	// An attempt that changes nothing can take its place as soon as it fits, since that rules out no order.
	for at := 0; at < len(left); at++ {
		if e := left[at]; !s.writes(e.attempt) && s.mayFollow(state, e, left) {
			left, at = slices.Delete(left, at, at+1), -1
		}
	}
	if len(left) == 0 {
		return true
	}
	if len(s.deadEnds) >= mostDeadEnds || len(s.deadEnds) > 0 && s.deadEnds[fmt.Sprint(state, left)] {
		return false
	}
	tried := 0
	for at, e := range left {
		if !s.mayFollow(state, e, left) {
			continue
		}
		next, rest := slices.Clone(state), slices.Clone(left)
		if s.level == stm.SnapshotIsolation && !e.hasRead {
			rest[at].hasRead = true
		} else {
			rest = slices.Delete(rest, at, at+1)
			for _, op := range s.h[e.attempt].Ops {
				if op.Write {
					next[op.Var] = op.Value
				}
			}
		}
		if tried++; s.completes(next, rest) {
			return true
		}
	}
	if tried > 1 {
		if s.deadEnds == nil {
			s.deadEnds = map[string]bool{}
		}
		s.deadEnds[fmt.Sprint(state, left)] = true
	}
	return false
}

func (s *search) writes(i int) bool {
	return s.h[i].Outcome == Committed && slices.ContainsFunc(s.h[i].Ops, func(op Op) bool { return op.Write })
}

// mayFollow reports whether the event can come next. The attempt's reads must agree with the state. If real
// time counts, no attempt that is left may have ended before this attempt began. Under snapshot isolation, no
// other writer of the same Var may be between its snapshot and its commit.
func (s *search) mayFollow(state []int64, e event, left []event) bool {
	if e.hasRead {
		return true
	}
	a := &s.h[e.attempt]
	for k, op := range a.Ops {
		want := state[op.Var]
		for _, earlier := range a.Ops[:k] {
			if earlier.Write && earlier.Var == op.Var {
				want = earlier.Value
			}
		}
		if !op.Write && op.Value != want {
			return false
		}
	}
	return !slices.ContainsFunc(left, func(other event) bool {
		b := &s.h[other.attempt]
		return b.End < a.Begin && a.keepsTime(s.level) || other.hasRead && a.Outcome == Committed && writeInCommon(a, b)
	})
}

func writeInCommon(a, b *Attempt) bool {
	return slices.ContainsFunc(a.Ops, func(op Op) bool {
		return op.Write && slices.ContainsFunc(b.Ops, func(other Op) bool { return other.Write && other.Var == op.Var })
	})
}
