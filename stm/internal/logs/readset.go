package logs

import "github.com/stmbench7-go/stmbench7/stm"

const (
	smallFilter = 1 << 6
	largeFilter = 1 << 14
)

// A ReadSet is a log with a filter that drops most repeated entries. Missing a
// repeat costs only time, so the filter is direct-mapped and never cleared: a
// slot is a guess at where the log already holds the entry.
type ReadSet[E comparable] struct {
	Log[E]
	// unfiltered is how many entries go in before the filter is consulted.
	unfiltered int
	filter     []uint32
}

// NewReadSet returns an empty set. Repeats matter little to a short transaction,
// so the filter starts only once the log is long, unless every entry counts: for
// a contention manager's priorities, or for validation at every read.
func NewReadSet[E comparable](everyEntryCounts bool) ReadSet[E] {
	if everyEntryCounts {
		return ReadSet[E]{}
	}
	return ReadSet[E]{unfiltered: kept}
}

// TryAdd logs e if that needs no filtering and no growth. It is Add's fast path,
// apart so that it can be inlined.
func (r *ReadSet[E]) TryAdd(e E) bool {
	n := len(r.Entries)
	if n >= r.unfiltered || n >= cap(r.Entries) {
		return false
	}
	r.Entries = r.Entries[:n+1]
	r.Entries[n] = e
	return true
}

// Add logs e, a read of c, and reports whether it was new as far as the filter knows.
func (r *ReadSet[E]) Add(c *stm.Cell, e E) bool {
	n := len(r.Entries)
	if n >= r.unfiltered {
		if r.filter == nil {
			r.filter = make([]uint32, smallFilter)
		}
		if len(r.filter) == smallFilter && n >= smallFilter/2 {
			r.filter = make([]uint32, largeFilter)
		}
		slot := &r.filter[c.Hash()&uint32(len(r.filter)-1)]
		if uint(*slot) < uint(n) && r.Entries[*slot] == e {
			return false
		}
		*slot = uint32(n)
	}
	r.Append(e)
	return true
}

// Sighting is a read logged with the version that it returned.
type Sighting struct {
	Cell    *stm.Cell
	Version stm.Version
}
