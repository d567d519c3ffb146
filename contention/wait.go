package contention

import (
	"fmt"
	"slices"
	"strings"
)

// A WaitPolicy is how a transaction passes the time, both while it waits for a
// rival and before it restarts.
type WaitPolicy string

const (
	// Spin keeps the processor. With more goroutines than cores it burns the
	// time that the awaited one needs.
	Spin WaitPolicy = "spin"
	// Yield lets every other runnable goroutine go first. It is the default.
	Yield WaitPolicy = "yield"
	// Park sleeps, for twice as long each time it finds the wait unfinished.
	Park WaitPolicy = "park"
)

// WaitPolicies returns every wait policy.
func WaitPolicies() []WaitPolicy { return []WaitPolicy{Spin, Yield, Park} }

// ParseWaitPolicy finds a policy by name, in any letter case.
func ParseWaitPolicy(name string) (WaitPolicy, error) {
	if p := WaitPolicy(strings.ToLower(name)); slices.Contains(WaitPolicies(), p) {
		return p, nil
	}
	return "", fmt.Errorf("unknown wait policy %q (choose from %s, %s, %s)", name, Spin, Yield, Park)
}
