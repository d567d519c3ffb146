package contention

import (
	"fmt"
	"slices"
	"strings"
)

// A WaitPolicy is how a transaction passes the time, both while it waits for a rival and before it
// restarts. The policy applies once before every restart, even if the manager asks for no backoff.
type WaitPolicy string

const (
	// Spin keeps the processor until Go preempts the goroutine. With more goroutines than cores, it
	// burns the time that the awaited goroutine needs.
	Spin WaitPolicy = "spin"
	// Yield lets every other runnable goroutine go first. It is the default.
	Yield WaitPolicy = "yield"
	// Park sleeps, for twice as long each time it finds the wait unfinished, from 1 µs up to 1 ms. The
	// system's timers may make a sleep longer.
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
