package parts

import "weak"

// keptBytes is the room that a set holds on to between transactions.
const keptBytes = 256

// A scratch is a buffer that is held weakly between transactions. A busy thread finds the buffer
// again, and the collector takes it from an idle thread.
type scratch[E any] struct {
	held *[]E // nil between transactions
	kept weak.Pointer[[]E]
}

// take returns a buffer of n elements. Unless fresh is true, the buffer still has its contents from
// the last call.
func (s *scratch[E]) take(n int) (buffer []E, fresh bool) {
	if s.held == nil {
		s.held = s.kept.Value()
	}
	if s.held == nil {
		s.held = new([]E)
		s.kept = weak.Make(s.held)
	}
	fresh = len(*s.held) < n
	if fresh {
		*s.held = make([]E, n)
	}
	return (*s.held)[:n:n], fresh
}

func (s *scratch[E]) release() { s.held = nil }
