// Package history decides whether a record of transactions meets a level of
// isolation. It needs nothing from the engine.
//
// The method is Adya's dependency graph, with the version order recovered from
// the values, as in Elle:
//
//  1. Every Var starts at 0, and no value is written twice to one Var, by any
//     attempt. So a read names the write that it saw.
//  2. An attempt reads a Var before it first writes it. So a write names the
//     version that it replaced.
//  3. Attempt A must precede B if B read A's write, if B replaced what A read, or
//     if A ended before B began. The history is sound if that order has no cycle.
//
// Opacity asks this of all attempts. Strict serializability asks it only of the attempts that committed or
// returned their own error. Serializability also drops the order in real time. Under snapshot isolation an
// attempt is two events, its snapshot and then its commit, and the order of those events must have no cycle.
//
// A blind write, one that breaks rule 2, never causes a false alarm, but may hide an anomaly.
package history

import (
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
)

// An Op is one read or write of a Var. Vars are numbered densely from 0.
type Op struct {
	Write bool
	Var   int
	Value int64
}

// Read is the Op of a read that returned value.
func Read(v int, value int64) Op { return Op{Var: v, Value: value} }

// Write is the Op of a write of value.
func Write(v int, value int64) Op { return Op{Write: true, Var: v, Value: value} }

// An Outcome is how an attempt ended.
type Outcome uint8

const (
	// Aborted is an attempt that lost a conflict, so that only opacity binds its reads.
	Aborted Outcome = iota
	// Committed is an attempt that took effect.
	Committed
	// RolledBack is an attempt whose own error was returned: its reads count, and its writes do not.
	RolledBack
)

// An Attempt is one run of a transaction's body.
type Attempt struct {
	// Name is for messages. If it is empty, the attempt at index i is called Ti.
	Name    string
	Outcome Outcome
	// Begin and End are on any clock that all attempts share. Begin must be no later than the moment when the
	// engine starts the attempt, which is before the body starts. End must be no earlier than the attempt's
	// end. The call and the return of the whole transaction will do.
	Begin, End int64
	Ops        []Op
	// Alone says that no other attempt overlaps it or follows it. It then comes last at every level.
	Alone bool
}

// Counts reports whether the level binds what the attempt has read.
func (a *Attempt) Counts(level stm.Isolation) bool {
	return a.Outcome != Aborted || !level.AllowsZombies()
}

// keepsTime reports whether the attempt must follow all that ended before it began.
func (a *Attempt) keepsTime(level stm.Isolation) bool { return level != stm.Serializability || a.Alone }

// An Anomaly is a way for a history to be wrong.
type Anomaly string

// The anomalies, with Adya's names where he has one.
const (
	OwnWriteMissed    Anomaly = "own write missed"
	GarbageRead       Anomaly = "read of a value that nobody wrote"
	FutureRead        Anomaly = "read of the attempt's own later write"
	AbortedRead       Anomaly = "aborted read (G1a)"
	IntermediateRead  Anomaly = "intermediate read (G1b)"
	NonRepeatableRead Anomaly = "non-repeatable read"
	LostUpdate        Anomaly = "lost update"
	CircularFlow      Anomaly = "circular information flow (G1c)"
	ReadSkew          Anomaly = "read skew (G-single)"
	WriteSkew         Anomaly = "write skew (G2)"
	StaleRead         Anomaly = "stale read"
)

// A Report is the judgement on a history.
type Report struct {
	Level stm.Isolation
	// Anomaly is what keeps the history from the level. It is empty if nothing does.
	Anomaly Anomaly
	// Witness indexes the attempts that show the anomaly. For a cycle they are the attempts of the shortest
	// cycle that was found, in order.
	Witness []int
	// Explanation lists those attempts and says why they cannot all be right.
	Explanation string
}

// String gives the level, and then the anomaly and its explanation.
func (r Report) String() string {
	if r.Anomaly == "" {
		return "the history meets " + string(r.Level)
	}
	return fmt.Sprintf("the history breaks %s: %s\n%s", r.Level, r.Anomaly, r.Explanation)
}

// VarName is what messages call a Var: x, y, z, v3, v4 and so on.
func VarName(v int) string {
	if v < 3 {
		return "xyz"[v : v+1]
	}
	return fmt.Sprintf("v%d", v)
}

// String gives the op as "read x=1" or "write x=2".
func (o Op) String() string {
	verb := "read"
	if o.Write {
		verb = "write"
	}
	return fmt.Sprintf("%s %s=%d", verb, VarName(o.Var), o.Value)
}

func name(h []Attempt, i int) string {
	if h[i].Name != "" {
		return h[i].Name
	}
	return fmt.Sprintf("T%d", i)
}

// explain builds a report that lists the witnesses and then the reasons.
func explain(h []Attempt, anomaly Anomaly, witness []int, reasons ...string) Report {
	var lines []string
	for _, i := range witness {
		ops := make([]string, len(h[i].Ops))
		for k, op := range h[i].Ops {
			ops[k] = op.String()
		}
		outcome := [...]string{"aborted", "committed", "rolled back"}[h[i].Outcome]
		lines = append(lines, fmt.Sprintf("%s (%s): %s", name(h, i), outcome, strings.Join(ops, ", ")))
	}
	return Report{Anomaly: anomaly, Witness: witness, Explanation: strings.Join(append(lines, reasons...), "\n")}
}
