package intset

import "sync/atomic"

// damage remembers why an operation on a tree panicked.
type damage struct{ latest atomic.Pointer[string] }

// Damage returns the value of the latest panic of an operation that found the tree in an impossible state, or "" if
// there was none. An engine that is not opaque may have recovered from the panic and restarted the attempt. So
// Damage does not prove a fault: it only explains a panic that escapes from a transaction.
func (d *damage) Damage() string {
	if what := d.latest.Load(); what != nil {
		return *what
	}
	return ""
}

// note returns the value to panic with. It stays out of line so that checkDepth can be inlined.
//
//go:noinline
func (d *damage) note(what string) string {
	d.latest.Store(new(what))
	return what
}

// checkDepth keeps a cycle, which a faulty engine can make, from taking all the memory there is.
func (d *damage) checkDepth(depth int) {
	if depth > mostDepth {
		panic(d.note("a way down the tree is longer than any can be"))
	}
}
