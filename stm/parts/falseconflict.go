package parts

import (
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A conflict over a cell is false if the rival took or changed the cell's lock only for other cells.
// The lock's word cannot show which cells it was taken for, so a run under stm.WithProvenance keeps
// three notes:
//
//   - A cell's Word has the time of the last commit to that very cell.
//   - A cell's Meta points to the tenure of its lock in which it was last acquired.
//   - A lock has its latest tenure, and the latest that committed.
//
// Only the holder of a lock writes these notes, and an abort need not undo them. They are
// kept under [stm.Thread.Explaining], so they change neither a decision nor a simulated figure.

// A tenure is one attempt's holding of one lock. It never changes.
type tenure struct {
	holder stm.Attempt
	number uint64 // rises with each holder of the lock
}

type history struct{ latest, committed atomic.Pointer[tenure] }

// NoteAcquired records that t has acquired c for a write, so that false conflicts can be told from
// true ones. Call it whether t has just taken c's lock, or held the lock already for another cell.
func (l *LockTable) NoteAcquired(t *stm.Thread, c *stm.Cell) {
	if l != nil {
		l.noteAcquired(t, c)
	}
}

func (l *LockTable) noteAcquired(t *stm.Thread, c *stm.Cell) {
	t.Explaining(func() {
		h := &l.histories()[l.index(c)]
		own := h.latest.Load()
		if own == nil {
			own = &tenure{holder: t.Attempt()}
		} else if own.holder != t.Attempt() {
			own = &tenure{t.Attempt(), own.number + 1}
		}
		stm.Meta[tenure](c).Store(t, own) // first, so that whoever sees the tenure sees a cell that it is for
		h.latest.Store(own)
	})
}

// Publish makes own the current version of c, for a commit at the given time that still holds c's
// lock. l must not be nil.
func (l *LockTable) Publish(t *stm.Thread, c *stm.Cell, own stm.Version, time uint64) {
	c.PublishRelease(t, own)
	t.Explaining(func() {
		h := &l.histories()[l.index(c)]
		c.Word.Store(t, time)
		h.committed.Store(h.latest.Load())
	})
}

// conflictOver describes the conflict over c. word is the value just loaded from c's lock, which is
// either held by a rival or later than newest.
func (l *LockTable) conflictOver(t *stm.Thread, c *stm.Cell, word, newest uint64, cause stm.Cause) stm.Conflict {
	var falseRival *tenure
	if l != nil {
		t.Explaining(func() { falseRival = l.falseRival(t, c, word, newest) }) // before any step lets the rival go on
	}
	conflict := conflictOver(t, c, word, cause)
	if conflict.False = falseRival != nil; conflict.False && !IsHeld(word) {
		conflict.Rival = falseRival.holder
	}
	return conflict
}

// falseRival returns the tenure that set c's lock to word for the sake of other cells, or nil if the
// conflict is true.
func (l *LockTable) falseRival(t *stm.Thread, c *stm.Cell, word, newest uint64) *tenure {
	h := &l.histories()[l.index(c)]
	if c.Word.Load(t) > newest {
		return nil
	}
	if !IsHeld(word) {
		return h.committed.Load()
	}
	latest := h.latest.Load()
	if acquired := stm.Meta[tenure](c).Load(t); latest == nil || acquired != nil && acquired.number >= latest.number {
		return nil
	}
	return latest
}

// failedValidation describes why the validation of reads failed, given that the lock of reads[0] was
// word. If that conflict is false, it looks for a true conflict over a later read. A true conflict is
// preferred, since it would have aborted the attempt even without a lock table.
func (l *LockTable) failedValidation(t *stm.Thread, reads []*stm.Cell, word, snapshot uint64) stm.Conflict {
	conflict := l.conflictOver(t, reads[0], word, snapshot, stm.CauseValidation)
	t.Explaining(func() {
		for _, c := range reads[1:] {
			if !conflict.False {
				break
			}
			if word := l.Of(c).Load(t); invalidates(t, word, snapshot) && l.falseRival(t, c, word, snapshot) == nil {
				conflict = conflictOver(t, c, word, stm.CauseValidation)
			}
		}
		if conflict.Cell.Word.Load(t) > snapshot {
			conflict.Rival = stm.Attempt{} // the cell's last writer is to blame, and not whoever holds its lock now
		}
	})
	return conflict
}
