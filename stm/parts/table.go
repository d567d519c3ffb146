package parts

import (
	"math/bits"

	"github.com/stmbench7-go/stmbench7/stm"
)

// scanned is the most entries that a Table searches without an index.
const scanned = 8

// A Table maps cells to values, in insertion order. It is the write set of the
// lazy engines, which is searched at every read and so must miss quickly.
type Table[V any] struct {
	// Log has the entries. Find sees only those added by Insert, and not those added by the Log's
	// Append.
	Log[Entry[V]]
	// summary has one bit set for each entry: a Bloom filter that answers most
	// misses of a small table.
	summary uint64
	// index is an open-addressed table of hash<<32 | position+1, at most half full.
	index []uint64
	shift uint            // 32 less the bits of len(index)
	room  scratch[uint64] // for an index that is not huge
}

// An Entry is one row of a Table.
type Entry[V any] struct {
	Cell  *stm.Cell
	Value V
}

// scatter spreads the consecutive hashes of neighbouring cells over the high bits.
func scatter(c *stm.Cell) uint32 { return c.Hash() * 0x9E3779B1 }

// Find returns c's value, or nil. The pointer is valid until the next Insert.
func (t *Table[V]) Find(c *stm.Cell) *V {
	hash := scatter(c)
	if t.summary&(1<<(hash>>26)) == 0 {
		return nil
	}
	if len(t.index) == 0 {
		for i := range t.Entries {
			if t.Entries[i].Cell == c {
				return &t.Entries[i].Value
			}
		}
		return nil
	}
	for i := int(hash >> t.shift); t.index[i] != 0; i = (i + 1) & (len(t.index) - 1) {
		if slot := t.index[i]; uint32(slot>>32) == hash {
			if e := &t.Entries[uint32(slot)-1]; e.Cell == c {
				return &e.Value
			}
		}
	}
	return nil
}

// Insert adds c, which must not be in the table.
func (t *Table[V]) Insert(c *stm.Cell, value V) {
	t.Append(Entry[V]{c, value})
	hash := scatter(c)
	t.summary |= 1 << (hash >> 26)
	switch n := len(t.Entries); {
	case n <= scanned:
	case len(t.index) == 0:
		t.resize(8 * scanned)
		for i, e := range t.Entries {
			t.place(uint64(scatter(e.Cell))<<32 | uint64(i+1))
		}
	default:
		if 2*n > len(t.index) {
			t.enlarge()
		}
		t.place(uint64(hash)<<32 | uint64(n))
	}
}

// resize empties the index and gives it size slots, a power of two.
func (t *Table[V]) resize(size int) {
	if size <= hugeLog {
		t.index, _ = t.room.take(size)
		clear(t.index)
	} else {
		t.index = make([]uint64, size)
	}
	t.shift = uint(32 - bits.TrailingZeros(uint(size)))
}

func (t *Table[V]) enlarge() {
	old := t.index
	t.resize(4 * len(old))
	if &t.index[0] == &old[0] {
		// The new index overlays the old, so the hashes come from the cells,
		// which a table this small still has in the cache.
		for i, e := range t.Entries[:len(t.Entries)-1] {
			t.place(uint64(scatter(e.Cell))<<32 | uint64(i+1))
		}
		return
	}
	for _, slot := range old {
		if slot != 0 {
			t.place(slot)
		}
	}
}

func (t *Table[V]) place(slot uint64) {
	i := int(uint32(slot>>32) >> t.shift)
	for t.index[i] != 0 {
		i = (i + 1) & (len(t.index) - 1)
	}
	t.index[i] = slot
}

// Reset empties the table.
func (t *Table[V]) Reset() {
	if len(t.Entries) == 0 {
		return
	}
	t.Log.Reset()
	t.summary, t.index = 0, nil
	t.room.release()
}
