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
	// unpaid is the wall time that has not been counted yet, and credit is the CPU time that has not been
	// counted yet.
	unpaid, credit time.Duration

	now    func() time.Time
	cpu    func() time.Duration
	asleep func() bool
}

// Start returns a Clock for a timer with the given period.
func Start(period time.Duration) *Clock {
	return &Clock{period: period, last: time.Now(), mark: CPU(), now: time.Now, cpu: CPU, asleep: Asleep}
}

// Tick is to be called each time that the timer fires. It returns how many periods of own time have passed. It
// returns 0 if the process waited for a processor. It returns several if the process's own work held up the
// caller, or if the system has only now reported the CPU time of earlier periods.
func (c *Clock) Tick() (periods int) {
	now, cpu := c.now(), c.cpu()
	c.unpaid += max(now.Sub(c.last), c.period)
	c.credit += cpu - c.mark
	c.last, c.mark = now, cpu
	periods = int(min(c.unpaid, c.credit) / c.period)
	c.credit -= time.Duration(periods) * c.period
	if periods == 0 {
		if c.asleep() {
			periods = 1
		}
		c.mark += min(c.cpu()-cpu, c.now().Sub(now)) // the look's own CPU time must not count
	}
	// A system may report CPU time in steps this large, so this much is carried over. If more were, a spell on
	// several processors would pay for a later spell in which the process got no processor.
	const coarsest = 16 * time.Millisecond
	c.unpaid = min(c.unpaid-time.Duration(periods)*c.period, c.period+coarsest)
	c.credit = min(c.credit, c.period+coarsest)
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

// soon reports whether alone becomes true within a moment. One look is not enough: the runtime counts a
// processor that is searching for work as a running goroutine, and waking the caller sets a processor
// searching for some 30 µs. A sleep between looks would start another search, so soon spins.
func soon(alone func() bool) bool {
	const leastLooks, settling = 3, 200 * time.Microsecond
	for looks, began := 0, time.Now(); looks < leastLooks || time.Since(began) < settling; looks++ {
		if alone() {
			return true
		}
	}
	return false
}
