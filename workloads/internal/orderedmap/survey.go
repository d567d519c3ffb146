package orderedmap

import "fmt"

// A survey tests a twinMap's invariants 1 and 2 on the keys of one window, as they come in order.
type survey struct {
	window
	seen    []uint64 // a bit for each pair
	found   int
	updates int64
	err     error
}

func (s *survey) start(w window) {
	words := (w.pairs + 63) / 64
	*s = survey{window: w, seen: append(s.seen[:0], make([]uint64, words)...)}
}

// add reports whether all is still well.
func (s *survey) add(key, value int) bool {
	offset, twin := key-2*s.first, 0
	if offset >= s.pairs {
		offset, twin = offset-s.pairs, 1
	}
	switch {
	case offset < 0 || offset >= s.pairs:
		s.err = fmt.Errorf("key %d is among those from %d to %d", key, 2*s.first, 2*(s.first+s.pairs)-1)
	case s.seen[offset>>6]&(1<<(offset&63)) != 0:
		s.err = fmt.Errorf("key %d is there twice, or together with its twin", key)
	case value&1 != twin:
		s.err = fmt.Errorf("key %d cannot be there after %d updates", key, value)
	default:
		s.seen[offset>>6] |= 1 << (offset & 63)
		s.found, s.updates = s.found+1, s.updates+int64(value)
	}
	return s.err == nil
}

func (s *survey) verdict() error {
	if s.err == nil && s.found != s.pairs {
		return fmt.Errorf("there are %d keys from %d to %d, not %d", s.found, 2*s.first, 2*(s.first+s.pairs)-1, s.pairs)
	}
	return s.err
}

// pairOf returns the pair of one of the window's keys.
func (w window) pairOf(key int) int { return w.first + (key-2*w.first)%w.pairs }
