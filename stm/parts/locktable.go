package parts

import (
	"flag"
	"fmt"
	"math"
	"math/bits"
	"sync"

	"github.com/stmbench7-go/stmbench7/stm"
)

// MostLocks is the size of the largest [LockTable], which takes 128 MB. The C libraries of TL2 and TinySTM have 2²⁰ locks.
const MostLocks = 1 << 24

// A LockTable is an array of versioned locks that all cells share, as in the word-based STMs. A nil
// *LockTable stands for a lock in each cell's own Word, so one engine can be written for both.
//
// TL2 and TinySTM choose a lock by the low bits of an address, so neighbours in memory have
// neighbouring locks. A LockTable chooses by [stm.Cell.Hash], which counts up as a thread first uses
// its Vars. So Vars that were made together have neighbouring locks here too, and the choice is the
// same in every run. A Var has one lock, however large its value is.
//
// An engine that uses a table must keep to three rules:
//
//  1. It does not call [stm.Thread.Bypass], whose reads look at the cell's own Word.
//  2. It may meet a lock that it holds already, for another cell.
//  3. It frees a lock only after it has published every cell that it wrote under that lock.
//
// The cells' Words and Meta pointers then belong to the table, which uses them to
// tell a false conflict from a true one (falseconflict.go).
type LockTable struct {
	words []stm.Word
	// reciprocal is 2⁶⁴/len(words), rounded up. It lets index do without a division.
	reciprocal uint64
	// histories has an element for each word. It is made only if conflicts are explained.
	histories func() []history
}

// DeclareLocks declares an engine's parameter "locks". Call it in [stm.Definition.Parameters], and
// call check in the apply function, once the flag has its value. check refuses a bad value, or returns
// newTable, which makes the table of one Memory.
func DeclareLocks(flags *flag.FlagSet) (check func() (newTable func(stm.Settings) *LockTable, err error)) {
	locks := flags.Int("locks", 0, "how many locks the Vars are hashed onto; 0 gives each Var its own")
	return func() (func(stm.Settings) *LockTable, error) {
		n := *locks
		if n < 0 || n > MostLocks {
			return nil, fmt.Errorf("locks must be from 1 to %d, or 0 for one in each Var, not %d", MostLocks, n)
		}
		return func(s stm.Settings) *LockTable {
			if s.LowThresholds { // so that a test of a few Vars has some that share a lock
				return NewLockTable(min(n, 2))
			}
			return NewLockTable(n)
		}, nil
	}
}

// NewLockTable returns a table of n locks, or nil if n is 0. n may be up to [MostLocks], and need not
// be a power of two.
func NewLockTable(n int) *LockTable {
	if n == 0 {
		return nil
	}
	return &LockTable{
		words: make([]stm.Word, n), reciprocal: math.MaxUint64/uint64(n) + 1,
		histories: sync.OnceValue(func() []history { return make([]history, n) }),
	}
}

// Enrol tells a simulation that neighbouring locks share a cache line. Call it in every
// NewTransaction. l must not be nil.
func (l *LockTable) Enrol(t *stm.Thread) { t.DeclareArray(l.words) }

// Of returns c's lock.
func (l *LockTable) Of(c *stm.Cell) *stm.Word {
	if l == nil {
		return &c.Word
	}
	return &l.words[l.index(c)]
}

// index is c's hash modulo the size of the table.
func (l *LockTable) index(c *stm.Cell) uint64 {
	i, _ := bits.Mul64(l.reciprocal*uint64(c.Hash()), uint64(len(l.words)))
	return i
}

// Contend is [Contend] for c's lock in the table. word is the held lock that t found there. newest is
// the latest commit time that the attempt could accept in c, and serves only to explain the conflict.
func (l *LockTable) Contend(t *stm.Thread, c *stm.Cell, word, newest uint64, cause stm.Cause) {
	contend(t, l.Of(c), word, l.conflictOver(t, c, word, newest, cause))
}

// AbortOnNewer aborts the attempt because c's lock is free, but newer than snapshot. word is the value
// that t found in the lock.
func (l *LockTable) AbortOnNewer(t *stm.Thread, c *stm.Cell, word, snapshot uint64, cause stm.Cause) {
	t.AbortOn(l.conflictOver(t, c, word, snapshot, cause))
}

// Validate is [Validate] for the locks of the cells in reads.
func (l *LockTable) Validate(t *stm.Thread, reads []*stm.Cell, snapshot uint64) {
	if l == nil {
		Validate(t, reads, snapshot)
		return
	}
	t.Validating(func() {
		for i, c := range reads {
			if word := l.Of(c).Load(t); invalidates(t, word, snapshot) {
				t.AbortOn(l.failedValidation(t, reads[i:], word, snapshot))
			}
		}
	})
}

// invalidates reports whether a lock's word shows that a read at snapshot may no longer hold.
func invalidates(t *stm.Thread, word, snapshot uint64) bool {
	return word > snapshot && !IsOwn(t, word)
}
