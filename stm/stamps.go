package stm

import "sync/atomic"

// A StampCounter numbers the commits of an engine that has no global clock, and needs a counter only
// to be a [Stamper]. It acts like a [Word] on a cache line of its own, but a simulation charges
// nothing for it. So replaying a simulated run does not change the run's figures.
type StampCounter struct {
	_ [64]byte
	n atomic.Uint64
	_ [56]byte
}

// Last returns the latest stamp, or 0.
func (c *StampCounter) Last(t *Thread) uint64 {
	if points && t.stepped {
		t.beforeLoad(c)
	}
	return c.n.Load()
}

// Of returns a new stamp for a commit that wrote, and otherwise the latest stamp. The commit must
// still hold its locks.
func (c *StampCounter) Of(t *Thread, wrote bool) uint64 {
	if wrote {
		return c.Next(t)
	}
	return c.Last(t)
}

// Next returns a new stamp.
func (c *StampCounter) Next(t *Thread) uint64 {
	t.beforeStore(c)
	return c.n.Add(1)
}
