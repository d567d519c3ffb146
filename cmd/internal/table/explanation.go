package table

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A TimeSplit is a [record.TimeSplit] in seconds.
type TimeSplit [len(PartNames)]float64

// The parts of a [TimeSplit].
const (
	Useful = iota
	Wasted
	Waiting
	Backoff
	Validation
	Commit
)

// PartNames names the parts of a [TimeSplit].
var PartNames = [...]string{Useful: "useful", Wasted: "wasted", Waiting: "waiting", Backoff: "backoff", Validation: "validation", Commit: "commit"}

func seconds(ns int64) float64 { return float64(ns) / 1e9 }

func (s *TimeSplit) add(t *record.TimeSplit) {
	for part, ns := range []int64{t.UsefulNS, t.WastedNS, t.WaitingNS, t.BackoffNS, t.ValidationNS, t.CommitNS} {
		s[part] += seconds(ns)
	}
}

// Total is the sum of the parts.
func (s TimeSplit) Total() (sum float64) {
	for _, part := range s {
		sum += part
	}
	return sum
}

// Lost is the time that rivals cost.
func (s TimeSplit) Lost() float64 { return s[Wasted] + s[Waiting] + s[Backoff] }

// An Explanation sums those of some trials, so that its parts still add up.
type Explanation struct {
	Time             TimeSplit
	Idle             float64
	Conflicts, Waits Losses
	operations       map[string]*OperationTime
}

// An OperationTime is one operation's part of an [Explanation].
type OperationTime struct {
	Name             string
	Time             TimeSplit
	Finished, Aborts uint64
}

// A Conflict is a kind of abort, or of wait. An empty name is unknown.
type Conflict struct {
	Victim, Rival, Object, Cause string
	False                        bool // as in a [record.Conflict]
}

// FullCause is the cause as people read it.
func (c Conflict) FullCause() string { return record.FullCause(c.Cause, c.False) }

type loss struct {
	Conflict
	Aborts  uint64
	Seconds float64
}

// Losses has the aborts and the time that each kind of conflict cost.
type Losses map[Conflict]loss

// Add charges some aborts and time to a conflict.
func (ls Losses) Add(c Conflict, aborts uint64, seconds float64) {
	ls[c] = loss{c, ls[c].Aborts + aborts, ls[c].Seconds + seconds}
}

// Ranked has the costliest first.
func (ls Losses) Ranked() []loss {
	return slices.SortedFunc(maps.Values(ls), func(a, b loss) int {
		if a.Seconds != b.Seconds {
			return cmp.Compare(b.Seconds, a.Seconds)
		}
		return slices.Compare([]string{a.Victim, a.Rival, a.Object, a.FullCause()}, []string{b.Victim, b.Rival, b.Object, b.FullCause()})
	})
}

// By merges the losses that look the same once keep has cleared some of their names.
func (ls Losses) By(keep func(Conflict) Conflict) Losses {
	merged := Losses{}
	for _, l := range ls.Ranked() { // in a fixed order, as the last digit of a sum depends on it
		merged.Add(keep(l.Conflict), l.Aborts, l.Seconds)
	}
	return merged
}

// FalseAndAll returns the sum of the false conflicts, and that of all.
func (ls Losses) FalseAndAll() (ofFalse, all loss) {
	byKind := ls.By(func(c Conflict) Conflict { return Conflict{False: c.False} })
	return byKind[Conflict{False: true}], ls.By(func(Conflict) Conflict { return Conflict{} })[Conflict{}]
}

// NewExplanation returns the explanation of no trials.
func NewExplanation() *Explanation {
	return &Explanation{Conflicts: Losses{}, Waits: Losses{}, operations: map[string]*OperationTime{}}
}

// Add is for a record that has its Time.
func (e *Explanation) Add(r *record.Record) {
	e.Time.add(r.Time)
	e.Idle += seconds(r.IdleNS)
	for _, c := range r.Conflicts {
		e.Conflicts.Add(Conflict{c.Victim, c.Rival, c.Object, c.Cause, c.False}, c.Aborts, seconds(c.WastedNS))
	}
	for _, w := range r.Waits {
		e.Waits.Add(Conflict{w.Waiter, w.Rival, w.Object, w.Cause, w.False}, 0, seconds(w.WaitingNS))
	}
	for _, op := range r.Operations {
		if op.Time == nil {
			continue
		}
		o := e.operations[op.Name]
		if o == nil {
			o = &OperationTime{Name: op.Name}
			e.operations[op.Name] = o
		}
		o.Time.add(op.Time)
		o.Finished, o.Aborts = o.Finished+op.Succeeded+op.Failed, o.Aborts+op.Aborts
	}
}

// Losers returns the operations, those that lose most first.
func (e *Explanation) Losers() []*OperationTime {
	return slices.SortedFunc(maps.Values(e.operations), func(a, b *OperationTime) int {
		return cmp.Or(cmp.Compare(b.Time.Lost(), a.Time.Lost()), cmp.Compare(b.Time.Total(), a.Time.Total()), cmp.Compare(a.Name, b.Name))
	})
}

// Named is the share of the wasted time that has both a rival and an object.
func (e *Explanation) Named() float64 {
	var known, all float64
	for _, l := range e.Conflicts.Ranked() {
		if all += l.Seconds; l.Rival != "" && l.Object != "" {
			known += l.Seconds
		}
	}
	return known / all
}
