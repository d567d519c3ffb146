package stm

import (
	"cmp"
	"math"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
)

// Consult puts a conflict to the contention manager, and obeys the decision. c.Rival holds something
// that the attempt needs, and held reports whether the rival still holds it.
//
// Consult waits, or unwinds with c, or returns true. True means that the caller is to abort the rival
// with [Thread.Kill]. A rival that is no longer active is waited for, whatever the manager is. If no
// manager applies, the attempt aborts itself.
//
// Consult returns false when the situation has changed, and the caller then looks at the object again.
func (t *Thread) Consult(c Conflict, held func() bool) (abortRival bool) {
	victim := c.Rival
	commits := victim.thread.commits.Load() // before held, which then shows that the count does not include victim
	status := victim.Status(t)
	changed := func() bool { return status == Over || !held() || victim.Status(t) != status }
	for waits := 0; !changed(); waits++ {
		switch d := t.decide(c, status, waits); d.Action {
		case contention.AbortVictim:
			return true
		case contention.Wait:
			if t.wait(&c, t.jitter(d.Delay), changed) {
				return false
			}
		case contention.AbortAndWait:
			t.winner = winner{victim, commits, cmp.Or(d.Delay, contention.UntilDone)}
			t.AbortOn(c)
		default:
			t.AbortOn(c)
		}
	}
	return false
}

func (t *Thread) decide(c Conflict, rival Status, waits int) (d contention.Decision) {
	t.Poll() // an attempt that is dead itself must not take others with it
	switch {
	case rival != Active:
		d = contention.Decision{Action: contention.Wait, Delay: contention.UntilDone}
	case t.contender != nil:
		t.reportOpens()
		t.beforeManager()
		d = t.contender.Resolve(c.Rival.thread.contender, waits)
	}
	if t.observer.Conflict != nil {
		t.observer.Conflict(c, d)
	}
	return d
}

// A winner is the rival attempt whose end a transaction waits for before it restarts.
type winner struct {
	attempt Attempt
	// commits is the commit count of the winner's thread, before the winner commits. A status does not
	// show a commit, so ended watches this count too.
	commits uint64
	limit   time.Duration
}

func (w winner) ended(t *Thread) bool {
	status := w.attempt.Status(t)
	return status == Aborted || status == Over || w.attempt.thread.commits.Load() != w.commits
}

// OpenedForRead tells the contention manager that the attempt has read one more object.
func (t *Thread) OpenedForRead() {
	if t.countsReads {
		t.opened(false)
	}
}

// OpenedForWrite tells the contention manager that the attempt has written one more object.
func (t *Thread) OpenedForWrite() {
	if t.contender != nil {
		t.opened(true)
	}
}

func (t *Thread) opened(write bool) {
	if t.tally == nil {
		t.beforeManager()
		t.contender.Open(write)
		return
	}
	if t.tx.opens++; t.tx.opens > t.tx.reported/tallySlack {
		t.reportOpens()
	}
}

// tallySlack sets how far the count of a contention.Tally may lag: by one part in tallySlack.
const tallySlack = 16

// reportOpens brings a contention.Tally up to date.
func (t *Thread) reportOpens() {
	tx := t.tx
	if opens := tx.opens; opens > 0 && t.tally != nil {
		if tx.opens, tx.reported = 0, tx.reported+opens; tx.mostOpens != math.MaxInt {
			tx.mostOpens = tx.reported / tallySlack
		}
		t.beforeManager()
		t.tally.Opened(opens)
	}
}

// showOpens keeps a contention.Tally up to date from now on. It is called when the attempt can first
// be a victim, since rivals may then read the count.
func (t *Thread) showOpens() {
	if t.tally != nil {
		t.tx.mostOpens = t.tx.reported / tallySlack
		t.reportOpens()
	}
}
