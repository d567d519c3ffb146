// Package scenario holds the crash tests: transactions so large, or so many,
// that an STM which passes every small test may still fail them.
package scenario

import (
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// Scenarios returns every scenario. The sizes in the summaries are for a scale of 1.
func Scenarios() []probe.Spec {
	all := []probe.Spec{
		{Name: "build-default", Summary: "build the default OO7 structure in one transaction", Run: build(oo7.Default)},
		{Name: "build-large", Summary: "build the large one, a million objects", Run: build(oo7.Large)},
		{Name: "reads", Summary: "10 million reads, with a conflict planted first, in the middle and last", Run: reads},
		{Name: "writes", Summary: "a million writes, rolled back and then committed", Run: writes},
		{Name: "big-value", Summary: "one value of 64 MB, rolled back and then committed", Run: bigValue},
		{Name: "held-versions", Summary: "a reader holds 100,000 versions while commits replace them", Run: heldVersions, Concurrent: true},
		{Name: "growth", Summary: "the cost of an access, from 1,000 to a million in a transaction", Run: growth},
		{Name: "var-size", Summary: "the bytes that each Var takes", Run: varSize},
		{Name: "aftermath", Summary: "memory, and the speed of small transactions, after a huge one", Run: aftermath},
		{Name: "long-reader", Summary: "a long reader against short writers", Run: starvation(probe.ReadOnly), Concurrent: true},
		{Name: "long-updater", Summary: "a long updater against short writers", Run: starvation(probe.Update), Concurrent: true},
		{Name: "many-readers", Summary: "1,000 readers of one Var at once, and a writer", Run: manyReaders, Concurrent: true},
	}
	for i := range all {
		all[i].Huge = true
	}
	return all
}

const (
	// pause is how many ticks a paused transaction waits for a small rival.
	pause = 100
	// mostIfQuadratic is the most accesses asked of an engine that declares a
	// quadratic cost. The growth scenario reports that weakness, once.
	mostIfQuadratic = 10_000
)

// accesses scales n, and caps it if the engine declares a quadratic cost.
func accesses(t *probe.T, n int) int {
	if n = t.Scaled(n, 100); t.Traits.Quadratic {
		return min(n, mostIfQuadratic)
	}
	return n
}

// sizef reports a size that came from accesses.
func sizef(t *probe.T, format string, args ...any) {
	if t.Traits.Quadratic {
		format += " (capped)"
	}
	t.Sizef(format, args...)
}
