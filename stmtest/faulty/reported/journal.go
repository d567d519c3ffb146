package reported

import (
	"errors"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// An attempt is the library's transaction handle. It is never reused.
type attempt struct {
	journal []entry
	index   map[*variable]int // into journal

	branches int    // how many calls of Select are under way
	undo     []undo // the writes that were made inside them

	doomed    bool      // a Store has failed
	contended *variable // the variable that a rival had claimed, if that was why

	onCommit, onAbort []func()

	// deadlines has the end of each limit that the transaction has given to RetryFor. It passes
	// from one attempt to the next, so that a wake-up does not start the wait afresh.
	deadlines map[time.Duration]time.Time
	deadline  time.Time // the earliest that this attempt has asked for, or zero
}

type entry struct {
	v       *variable
	seen    *stm.Version // the box that was read, or that the write replaces
	pending *stm.Version // not nil while the attempt has the claim
	read    bool
}

type undo struct {
	entry   int
	pending *stm.Version
}

func (a *attempt) find(v *variable) int {
	i, found := a.index[v]
	if !found {
		if a.index == nil {
			a.index = map[*variable]int{}
		}
		i = len(a.journal)
		a.index[v], a.journal = i, append(a.journal, entry{v: v})
	}
	return i
}

func (l *library) Load(a *attempt, v *variable) (stm.Version, error) {
	i := a.find(v)
	e := &a.journal[i]
	if !e.read && e.pending == nil {
		e.seen = l.load(&v.current)
	}
	e.read = true
	if e.pending != nil {
		return *e.pending, nil
	}
	return *e.seen, nil
}

func (l *library) Store(a *attempt, v *variable, value stm.Version) error {
	i := a.find(v)
	e := &a.journal[i]
	if a.branches > 0 {
		a.undo = append(a.undo, undo{i, e.pending})
	}
	if e.pending != nil {
		e.pending = &value
		l.store(&v.claim, &value)
		return nil
	}
	if !l.swap(&v.claim, nil, &value) {
		a.doomed, a.contended = true, v
		return errConflict
	}
	if l.flaw != unloggedLock {
		e.pending = &value // from here on, an abort releases the claim
	}
	current := l.load(&v.current)
	if e.read && current != e.seen {
		a.doomed = true
		return errConflict
	}
	e.seen, e.pending = current, &value
	return nil
}

func (*library) OnCommit(a *attempt, hook func()) { a.onCommit = append(a.onCommit, hook) }
func (*library) OnAbort(a *attempt, hook func())  { a.onAbort = append(a.onAbort, hook) }

// Select takes back the writes and hooks of a branch that retries. Its reads and its time limit stay.
func (l *library) Select(a *attempt, branches ...func(*attempt) error) (err error) {
	a.branches++
	defer func() { a.branches-- }()
	writes, onCommit, onAbort, deadline := len(a.undo), len(a.onCommit), len(a.onAbort), a.deadline
	for _, branch := range branches {
		if err = branch(a); !errors.Is(err, errRetry) {
			if l.flaw == branchDeadline {
				a.deadline = deadline
			}
			break
		}
		for _, u := range slices.Backward(a.undo[writes:]) {
			if e := &a.journal[u.entry]; e.pending != u.pending {
				e.pending = u.pending
				l.store(&e.v.claim, u.pending)
			}
		}
		a.undo, a.onAbort = a.undo[:writes], a.onAbort[:onAbort]
		if l.flaw != branchHooks {
			a.onCommit = a.onCommit[:onCommit]
		}
	}
	return err
}
