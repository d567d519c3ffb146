// Package owntime measures the process's own time: the time in which it computes, or in
// which all its goroutines sleep. Time spent waiting for a processor is left out, so a limit
// in own time allows as much on a busy machine as on an idle one.
//
// Two simpler clocks fail. A timer keeps firing while the goroutine that is waited for gets no
// processor, and CPU time stands still in a deadlock.
package owntime

import (
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// UserCPU returns the process's time in user mode. The kernel's share is left out:
// it is mostly page faults, whose price depends on the state of the machine.
func UserCPU() time.Duration {
	user, _ := cpu()
	return user
}

// CPU returns the process's time on all processors.
func CPU() time.Duration {
	user, kernel := cpu()
	return user + kernel
}

// A Clock counts a timer's periods in own time. It belongs to one goroutine.
type Clock struct {
	period time.Duration
	// last and mark are the wall clock and the CPU time at the latest call.
	last time.Time
	mark time.Duration
	// credit is the CPU time that has not yet paid for a period.
	credit time.Duration

	now    func() time.Time
	cpu    func() time.Duration
	asleep func() bool
}

// Start returns a Clock for a timer with the given period.
func Start(period time.Duration) *Clock {
	return &Clock{period: period, last: time.Now(), mark: CPU(), now: time.Now, cpu: CPU, asleep: Asleep}
}

// Tick is to be called each time that the timer fires, and returns how many periods count. That
// is none if the process waited for a processor, and several if its own work held up the caller.
func (c *Clock) Tick() (periods int) {
	// A system may report CPU time in steps this large. Any more credit, as from several
	// processors, would pay for later periods in which the process got none.
	const coarsest = 16 * time.Millisecond
	now := c.now()
	c.credit += c.cpu() - c.mark
	periods = int(min(c.credit, max(now.Sub(c.last), c.period)) / c.period)
	c.credit = min(c.credit-time.Duration(periods)*c.period, c.period+coarsest)
	if periods == 0 && c.asleep() {
		periods = 1
	}
	c.last, c.mark = now, c.cpu() // after the look, whose own CPU time must not count
	return periods
}

// looking counts the goroutines in Asleep. Timers often fire together, and their
// goroutines must not take each other for work.
var looking atomic.Int64

// Asleep reports whether the callers are the only goroutines with something to do.
func Asleep() bool {
	looking.Add(1)
	defer looking.Add(-1)
	s := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	return soon(func() bool {
		metrics.Read(s)
		return int64(s[0].Value.Uint64()+s[1].Value.Uint64()) <= looking.Load()
	})
}

// soon looks more than once. The runtime counts a processor that is only looking for work as a running
// goroutine, and waking the caller sets one looking for some 30 µs. A sleep between looks would do so again.
func soon(alone func() bool) bool {
	const leastLooks, settling = 3, 200 * time.Microsecond
	for looks, began := 0, time.Now(); looks < leastLooks || time.Since(began) < settling; looks++ {
		if alone() {
			return true
		}
	}
	return false
}
