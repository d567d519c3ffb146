// Package vlock holds what the time-based engines share: the global clock, and
// the versioned lock kept in a cell's Word.
//
// A free lock is the clock value of the last commit to the cell. A held one has
// the top bit set, so that one comparison with a snapshot tests both "free" and
// "old enough". Below that bit it names the owning thread, and the position of
// the cell in that thread's write set.
package vlock

import "github.com/stmbench7-go/stmbench7/stm"

const (
	// Held is the bit that marks a held lock.
	Held         = 1 << 63
	positionBits = 36
)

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

// Contend hands the conflict over c, whose lock was word, to t's contention manager.
func Contend(t *stm.Thread, c *stm.Cell, word uint64, cause stm.Cause) {
	owner := t.AttemptOf(int(word &^ Held >> positionBits))
	t.Contend(owner, cause, func() bool { return c.Word.Load(t) == word })
}

// Unchanged reports whether no cell in reads has been committed to since
// snapshot, or is locked by another thread. The version numbers that were read
// need no logging: a cell was read free, after the clock reached snapshot, so
// whoever writes it next locks it later and draws a higher number. t locks only
// cells that are no newer than snapshot.
func Unchanged(t *stm.Thread, reads []*stm.Cell, snapshot uint64) bool {
	for _, c := range reads {
		if word := c.Word.Load(t); word > snapshot && !IsOwn(t, word) {
			return false
		}
	}
	return true
}
