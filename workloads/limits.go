package workloads

import (
	"cmp"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A run must end whatever its engine does, so each phase has a limit. All are far beyond what
// a sound engine needs, and count only the time in which the process was not suspended.
const (
	basePatience = 30 * time.Second
	// accessAllowance is about a hundred times what an access takes.
	accessAllowance = 20 * time.Microsecond
	// defaultAccesses stands in for Plan.Accesses.
	defaultAccesses = 4_000_000

	baseDrain   = 5 * time.Minute
	drainFactor = 10
)

type limits struct {
	// patience is how long a transaction that should end at once gets, before it counts as a hang.
	patience time.Duration
	// longestOp is the most that one transaction may take with a processor to itself.
	longestOp time.Duration
	// drain is the run's [DrainLimit].
	drain time.Duration
}

func (p Plan) accesses() int { return cmp.Or(p.Accesses, defaultAccesses) }

func (s *setup) newLimits(traits stm.Traits) limits {
	n := float64(s.plan.accesses())
	longest := n * float64(accessAllowance)
	if traits.Quadratic {
		longest += n * n // a nanosecond for each pair of accesses
	}
	return limits{basePatience, time.Duration(min(longest, float64(maxDuration))), DrainLimit(s.config)}
}

// stall is how long the threads may go without a commit. Threads that share a processor may all be in their longest
// transaction at once, so the limit grows with the number of threads on each core.
func (l limits) stall(threads, cores int) time.Duration {
	return l.patience + time.Duration(min(float64(l.longestOp)*float64((threads+cores-1)/cores), float64(maxDuration)))
}

// DrainLimit is how long a timed run may go on after its deadline: 5 minutes, plus ten times its duration. In that
// time the run must deal the rest of [Record.LeastOps] and finish the operations in flight, or it ends as a
// timeout. DrainLimit is 0 for fixed work, which has no such limit.
func DrainLimit(c Config) time.Duration {
	if c.Ops > 0 || c.Job {
		return 0
	}
	return baseDrain + drainFactor*c.Duration
}

// A stallWatch times how long some measure of progress has stood still.
type stallWatch struct {
	progress float64
	since    time.Duration
}

func (w *stallWatch) length(progress float64, now time.Duration) time.Duration {
	if progress != w.progress {
		w.progress, w.since = progress, now
	}
	return now - w.since
}
