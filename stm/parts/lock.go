package parts

import "github.com/stmbench7-go/stmbench7/stm"

// Held marks a held versioned lock, which is kept in a cell's Word or in a [LockTable].
//
// A free lock holds the clock value of the last commit to the cell. A held lock has this top bit set,
// so the one comparison word > snapshot tests for both "locked" and "too new". The other bits of a
// held lock name the owning thread, and the position of the cell in that thread's write set (see
// [HeldBy]).
const Held uint64 = 1 << 63

const positionBits = 36

// A Clock counts commits. It has a cache line to itself, since every updater writes it.
type Clock struct {
	_ [64]byte
	stm.Word
	_ [56]byte
}

// HeldBy returns the lock word for the entry at position in t's write set.
func HeldBy(t *stm.Thread, position int) uint64 {
	return Held | uint64(t.ID())<<positionBits | uint64(position)
}

// IsHeld reports whether word is a held lock.
func IsHeld(word uint64) bool { return word >= Held }

// IsOwn reports whether word is a lock that t holds.
func IsOwn(t *stm.Thread, word uint64) bool {
	return word>>positionBits == Held>>positionBits|uint64(t.ID())
}

// Position returns where the owner's write set has the locked cell.
func Position(word uint64) int { return int(word & (1<<positionBits - 1)) }

// Contend puts a conflict over c to t's contention manager, and obeys the decision. word is the held
// lock that t found in c. Contend waits, aborts the lock's holder, or unwinds, as [stm.Thread.Consult]
// describes. If Contend returns, the caller must look at the lock again.
func Contend(t *stm.Thread, c *stm.Cell, word uint64, cause stm.Cause) {
	contend(t, &c.Word, word, conflictOver(t, c, word, cause))
}

func contend(t *stm.Thread, lock *stm.Word, word uint64, conflict stm.Conflict) {
	if t.Consult(conflict, func() bool { return lock.Load(t) == word }) {
		t.Kill(conflict)
	}
}

func conflictOver(t *stm.Thread, c *stm.Cell, word uint64, cause stm.Cause) stm.Conflict {
	conflict := stm.Conflict{Cause: cause, Cell: c}
	if IsHeld(word) {
		conflict.Rival = t.AttemptOf(int(word &^ Held >> positionBits))
	}
	return conflict
}

// Validate aborts the attempt if a cell in reads has been committed to since snapshot, or is locked by
// another thread. Validate passes the cells that t itself has locked, so t must lock only cells that
// are no newer than snapshot.
//
// The read set needs no version numbers. Each cell was unlocked when it was read, and the clock had
// reached snapshot by then. So the cell's next writer locks it later, and draws a number above
// snapshot.
func Validate(t *stm.Thread, reads []*stm.Cell, snapshot uint64) { ValidateOwn(t, reads, snapshot, 0) }

// ValidateOwn is [Validate] for an engine whose free locks also name their last writer. It also
// accepts a cell whose lock equals own.
func ValidateOwn(t *stm.Thread, reads []*stm.Cell, snapshot, own uint64) {
	t.Validating(func() {
		for _, c := range reads {
			if word := c.Word.Load(t); word > snapshot && word != own && !IsOwn(t, word) {
				conflict := conflictOver(t, c, word, stm.CauseValidation)
				if IsHeld(word) && c.Word.Load(t) != word { // the holder's thread may have begun something else
					conflict.Rival = stm.Attempt{}
				}
				t.AbortOn(conflict)
			}
		}
	})
}
