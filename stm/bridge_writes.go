package stm

import (
	"math/bits"
	"sync"
)

// A replacement is a bridge's record of one write.
type replacement struct {
	cell     *Cell
	old, own Version // old is as the STM held it
}

// replacements are an attempt's write set. They tell a bridge whether a version is the attempt's own,
// and what to store back. Every write looks them up, and a Go map would cost more than a small STM's
// own work.
type replacements struct {
	entries []replacement
	// index is an open-addressed table of position+1, at most half full. It is empty
	// while there are few entries.
	index []uint32
}

// replacementsPool lends a write set for one attempt, so that the collector can take large sets back.
var replacementsPool = sync.Pool{New: func() any { return new(replacements) }}

// slot returns the place in the index that has own, or the empty one where it belongs.
func (r *replacements) slot(c *Cell, own Version) *uint32 {
	mask := uint32(len(r.index) - 1)
	for i := c.Hash() * 0x9E3779B1 >> bits.LeadingZeros32(mask); ; i = (i + 1) & mask {
		if at := r.index[i]; at == 0 || r.entries[at-1].is(c, own) {
			return &r.index[i]
		}
	}
}

func (w *replacement) is(c *Cell, own Version) bool { return w.cell == c && w.own == own }

// has reports whether own is the attempt's version of c. r may be nil.
func (r *replacements) has(c *Cell, own Version) bool {
	if r == nil {
		return false
	}
	if len(r.index) > 0 {
		return *r.slot(c, own) != 0
	}
	for i := range r.entries {
		if r.entries[i].is(c, own) {
			return true
		}
	}
	return false
}

func (r *replacements) add(w replacement) {
	const scanned = 8
	r.entries = append(r.entries, w)
	n := len(r.entries)
	if n <= scanned {
		return
	}
	first := n - 1
	if 2*n > len(r.index) {
		first, r.index = 0, append(r.index[:0], make([]uint32, 4<<bits.Len(uint(n)))...)
	}
	for i := first; i < n; i++ {
		*r.slot(r.entries[i].cell, r.entries[i].own) = uint32(i + 1)
	}
}

func (r *replacements) release() {
	clear(r.entries)
	r.entries, r.index = r.entries[:0], r.index[:0]
	replacementsPool.Put(r)
}
