package parts

import (
	"iter"

	"github.com/stmbench7-go/stmbench7/stm"
)

// firstClaims is the length of the first segment. Each later one is twice the last.
const firstClaims = keptBytes / 32

// Claims is a write set whose entries never move, so that a cell's Meta can point to an entry as the
// cell's write lock. Use it with [stm.Thread.BypassWrites].
type Claims struct {
	free     []stm.Claim // the rest of the last segment in use
	len      int
	inUse    int // segments; only the first is held between transactions
	segments []scratch[stm.Claim]
}

// Len returns the number of locks held.
func (cs *Claims) Len() int { return cs.len }

// TryAcquire takes c's write lock for t if it is free, and returns the new entry. It
// returns nil if the lock is taken.
func (cs *Claims) TryAcquire(t *stm.Thread, c *stm.Cell) *stm.Claim {
	if len(cs.free) == 0 {
		cs.grow(t)
	}
	claim := &cs.free[0]
	if !stm.Meta[stm.Claim](c).CompareAndSwap(t, nil, claim) {
		return nil
	}
	claim.Cell, cs.free = c, cs.free[1:]
	cs.len++
	return claim
}

func (cs *Claims) grow(owner *stm.Thread) {
	if cs.inUse == len(cs.segments) {
		cs.segments = append(cs.segments, scratch[stm.Claim]{})
	}
	segment, fresh := cs.segments[cs.inUse].take(firstClaims << cs.inUse)
	for i := 0; fresh && i < len(segment); i++ {
		segment[i].Owner = owner
	}
	cs.free = segment
	cs.inUse++
}

// All yields the entries in the order of their acquisition.
func (cs *Claims) All() iter.Seq[*stm.Claim] {
	return func(yield func(*stm.Claim) bool) {
		for s, left := 0, cs.len; left > 0; s++ {
			segment := (*cs.segments[s].held)[:min(left, firstClaims<<s)]
			for i := range segment {
				if !yield(&segment[i]) {
					return
				}
			}
			left -= len(segment)
		}
	}
}

// Release frees every write lock and empties the set.
func (cs *Claims) Release(t *stm.Thread) {
	if cs.len == 0 {
		return
	}
	for claim := range cs.All() {
		stm.Meta[stm.Claim](claim.Cell).StoreRelease(t, nil)
		claim.Cell, claim.Own = nil, stm.Version{}
	}
	for s := 1; s < cs.inUse; s++ {
		cs.segments[s].release()
	}
	cs.free, cs.len, cs.inUse = *cs.segments[0].held, 0, 1
}
