package stm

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

// A Label is an [Observer]'s name for a kind of transaction. The label is the top byte of an attempt's
// number. So an [Attempt] still gives its label long after the attempt has ended.
type Label uint8

// labelShift leaves room to count attempts for a decade.
const (
	labelShift = 56
	countMask  = 1<<labelShift - 1
)

// SetLabel labels the thread's attempts from the next on. Called from [Observer.Begin], it
// labels the one that is beginning.
func (t *Thread) SetLabel(l Label) { t.label = l }

// Label returns the attempt's label, which is 0 unless one was set.
func (a Attempt) Label() Label { return Label(a.number >> labelShift) }

// Attempt returns the thread's own current attempt.
func (t *Thread) Attempt() Attempt { return Attempt{t, t.number} }

// AttemptOf returns the latest attempt of the thread with the given ID.
func (t *Thread) AttemptOf(id int) Attempt {
	peer := t.memory.threads.list()[id]
	return Attempt{peer, peer.status.Load(t) &^ statusMask}
}

// Thread returns the attempt's thread, or nil for the zero Attempt. On a rival's thread, only the
// methods ID and Contender may be called.
func (a Attempt) Thread() *Thread { return a.thread }

// Status returns the attempt's status, as seen by t.
func (a Attempt) Status(t *Thread) Status {
	if s := a.thread.status.Load(t) ^ a.number; s <= statusMask {
		return Status(s)
	}
	return Over
}

// A kill tells an attempt who aborted it, and over what.
type kill struct {
	victim   Attempt
	conflict Conflict
}

// Kill aborts c.Rival if that attempt is still [Active], and otherwise has no effect on it. Kill does
// not wait: the victim notices at its next [Thread.CheckAlive] or [Thread.Seal], and keeps its locks
// until then. The victim's [Observer] hears who aborted it, and over which cell.
func (t *Thread) Kill(c Conflict) {
	victim := c.Rival
	if note := &victim.thread.killedBy; victim.thread.observer.End != nil {
		// Of several attackers, the first to come is named.
		if old := note.Load(); old == nil || old.victim.number&countMask < victim.number&countMask {
			note.CompareAndSwap(old, &kill{victim, Conflict{Cause: CauseKilled, Cell: c.Cell, Rival: t.Attempt(), False: c.False, Object: c.Object}})
		}
	}
	victim.thread.status.CompareAndSwap(t, victim.number, victim.number|uint64(Aborted))
}

// nextNumber returns the number of the attempt that is beginning.
func (t *Thread) nextNumber() uint64 {
	t.number = (t.number+statusMask+1)&countMask | uint64(t.label)<<labelShift
	return t.number
}

// CheckAlive unwinds if a rival has aborted the attempt. An engine calls it at
// each access while the attempt holds something that a rival could want.
func (t *Thread) CheckAlive() {
	if isAborted(t.status.peek()) || points && t.stepped {
		t.checkAlive()
	}
}

func isAborted(status uint64) bool { return status&statusMask == uint64(Aborted) }

// checkAlive is apart so that CheckAlive can be inlined.
func (t *Thread) checkAlive() {
	if !isAborted(t.status.Load(t)) {
		return
	}
	t.AbortOn(t.killing())
}

// killing returns the conflict that the attempt's killer left in killedBy, or else a bare CauseKilled.
func (t *Thread) killing() Conflict {
	if k := t.killedBy.Swap(nil); k != nil && k.victim == t.Attempt() {
		return k.conflict
	}
	return Conflict{Cause: CauseKilled}
}

// Seal is the attempt's point of no return: from now on rivals cannot abort it.
// It unwinds if one already has.
func (t *Thread) Seal() {
	if !t.status.CompareAndSwap(t, t.number, t.number|uint64(Sealed)) {
		t.CheckAlive()
	}
}
