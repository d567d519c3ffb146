package explain

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Plan says what an [Account] is to keep, and gives the benchmark's names for operations and locks. A Var is
// named by the method "Class() string" of its value's type, which is called on a zero value. Without that method,
// the Var is named by the type.
type Plan struct {
	// Operations has the operations' names, at most 255.
	Operations []string
	// Lock names one lock class.
	Lock func(stm.LockSet) string

	Threads int
	// Stacks keeps where each abort happened, for [Account.Profile].
	Stacks bool
	// Attempts keeps each thread's first attempts, for [Account.Timeline].
	Attempts bool
}

// An Account has a recorder for each thread. Call its methods only after all the threads have finished.
type Account struct {
	plan      Plan
	Recorders []*Recorder
}

// New returns an account with nothing recorded.
func New(p Plan) *Account {
	a := &Account{plan: p}
	for range p.Threads {
		r := &Recorder{times: make([]Times, len(p.Operations)+1), conflicts: map[key]Cost{}, waits: map[key]Cost{}}
		if p.Stacks {
			r.stacks = &stackSet{room: maxSamples / p.Threads, known: map[stack]*stack{}}
		}
		if p.Attempts {
			r.track = &track{room: maxSlices / p.Threads}
		}
		a.Recorders = append(a.Recorders, r)
	}
	return a
}

// Times returns one operation's times, summed over all threads.
func (a *Account) Times(operation int) (sum Times) {
	for _, r := range a.Recorders {
		sum.Add(r.times[operation+1])
	}
	return sum
}

// A Conflict is a kind of abort, or of wait. An unknown rival or object is empty.
type Conflict struct {
	Victim, Rival, Object, Cause string
	// False says that the rival wanted another Var, which shares a lock with the object.
	False bool
}

// fullCause is the cause as people read it.
func (c Conflict) fullCause() string { return record.FullCause(c.Cause, c.False) }

func (c Conflict) compare(d Conflict) int {
	return slices.Compare([]string{c.Victim, c.Rival, c.Object, c.fullCause()}, []string{d.Victim, d.Rival, d.Object, d.fullCause()})
}

// A Row is all the aborts, or all the waits, of one kind.
type Row struct {
	Conflict
	Cost
}

const (
	// maxRows keeps a record well within what a results file may hold.
	maxRows = 1000
	// others stands for the rivals and objects of the rows past maxRows.
	others = "(others)"
)

// Conflicts returns the aborts, the costliest first. The rows past the first maxRows are merged into one row for
// each victim and cause, so the sums still hold.
func (a *Account) Conflicts() []Row {
	return a.rows(func(r *Recorder) map[key]Cost { return r.conflicts })
}

// Waits returns the waits inside attempts, in the same way.
func (a *Account) Waits() []Row { return a.rows(func(r *Recorder) map[key]Cost { return r.waits }) }

func (a *Account) rows(of func(*Recorder) map[key]Cost) []Row {
	costs, rest := map[Conflict]Cost{}, map[Conflict]Cost{}
	for _, r := range a.Recorders {
		for k, cost := range of(r) {
			c := a.conflict(k)
			costs[c] = costs[c].plus(cost)
		}
	}
	rows := ranked(costs)
	kept := min(len(rows), maxRows)
	for _, row := range rows[kept:] {
		c := Conflict{row.Victim, others, others, row.Cause, row.False}
		rest[c] = rest[c].plus(row.Cost)
	}
	return append(rows[:kept], ranked(rest)...)
}

func ranked(costs map[Conflict]Cost) (rows []Row) {
	for c, cost := range costs {
		rows = append(rows, Row{c, cost})
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Time, a.Time), a.compare(b.Conflict)) })
	return rows
}

func (a *Account) conflict(k key) Conflict {
	return Conflict{a.operation(k.victim), a.operation(k.rival), a.object(k), string(k.cause), k.isFalse}
}

func (a *Account) operation(l stm.Label) string {
	if l == 0 {
		return ""
	}
	return a.plan.Operations[l-1]
}

func (a *Account) object(k key) string {
	switch {
	case k.valueType != nil:
		if c, ok := reflect.Zero(k.valueType).Interface().(interface{ Class() string }); ok {
			return c.Class()
		}
		return k.valueType.String()
	case k.lock == ^stm.LockSet(0):
		return "global lock"
	case k.lock != 0:
		return a.plan.Lock(k.lock&-k.lock) + " lock"
	}
	return k.object
}

// orUnknown is for the outputs that people read.
func orUnknown(name string) string { return cmp.Or(name, "unknown") }
