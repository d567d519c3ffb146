package stm

import "github.com/stmbench7-go/stmbench7/contention"

// A Status is how far an attempt has got.
type Status uint8

const (
	// Active means that a rival can still abort the attempt.
	Active Status = iota
	// Sealed means that it has passed its point of no return.
	Sealed
	// Aborted means that it will never commit.
	Aborted
	// Over means that its thread has released everything and begun another attempt.
	Over

	statusMask = 3
)

// An Attempt identifies one attempt of one thread, for its rivals. It is comparable.
type Attempt struct {
	thread *Thread
	number uint64
}

// Attempt returns the thread's own current attempt.
func (t *Thread) Attempt() Attempt { return Attempt{t, t.number} }

// AttemptOf returns the latest attempt of the thread with the given ID.
func (t *Thread) AttemptOf(id int) Attempt {
	peer := t.memory.threads.list()[id]
	return Attempt{peer, peer.status.Load(t) &^ statusMask}
}

// Status returns the attempt's status, as seen by t.
func (a Attempt) Status(t *Thread) Status {
	if s := a.thread.status.Load(t) ^ a.number; s <= statusMask {
		return Status(s)
	}
	return Over
}

// Kill aborts the attempt on behalf of t, if it is still active, without asking
// the contention manager. The victim notices at its next [Thread.CheckAlive].
func (a Attempt) Kill(t *Thread) {
	a.thread.status.CompareAndSwap(t, a.number, a.number|uint64(Aborted))
}

func (t *Thread) activate() {
	t.number += statusMask + 1
	t.status.Store(t, t.number)
}

// CheckAlive unwinds if a rival has aborted the attempt. An engine calls it at
// each access while the attempt holds something that a rival could want.
func (t *Thread) CheckAlive() {
	if t.killed() || points && t.explored {
		t.checkAlive()
	}
}

func (t *Thread) killed() bool { return t.status.peek()&statusMask == uint64(Aborted) }

// checkAlive is apart so that CheckAlive can be inlined.
func (t *Thread) checkAlive() {
	if t.status.Load(t)&statusMask == uint64(Aborted) {
		t.Abort(CauseKilled)
	}
}

// Seal is the attempt's point of no return: from now on rivals cannot abort it.
// It unwinds if one already has.
func (t *Thread) Seal() {
	if !t.status.CompareAndSwap(t, t.number, t.number|uint64(Sealed)) {
		t.CheckAlive()
	}
}

// Contend handles a conflict with victim, which holds something that the attempt
// needs for as long as held returns true. It obeys the contention manager: it
// waits, aborts the victim, or unwinds with the given cause. A victim that is no
// longer active is waited for. With no manager, the attempt gives way.
//
// Contend returns when the situation has changed, and the caller then looks at
// the object again.
func (t *Thread) Contend(victim Attempt, cause Cause, held func() bool) {
	status := victim.Status(t)
	changed := func() bool { return status == Over || !held() || victim.Status(t) != status }
	if status != Active {
		t.Await(changed)
		return
	}
	for waits := 0; !changed(); waits++ {
		if t.contender == nil {
			t.Abort(cause)
		}
		t.Poll() // an attempt that is dead itself must not take others with it
		t.beforeManager()
		switch d := t.contender.Resolve(victim.thread.contender, waits); d.Action {
		case contention.AbortVictim:
			victim.Kill(t)
			return
		case contention.Wait:
			t.awaitFor(d.Delay, changed)
		default:
			t.Abort(cause)
		}
	}
}
