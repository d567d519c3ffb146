// Package contention holds the contention managers and the wait policies.
//
// When one transaction, the attacker, needs something that another, the victim,
// holds, the engine asks the attacker's [Contender] what to do. The manager says
// who gives way and for how long; a [WaitPolicy] says how the waiting is done.
// Managers keep no clock and draw no random numbers: the retry loop adds the
// jitter, so the same events always give the same decisions.
package contention

import (
	"math"
	"time"
)

// A Manager makes the contenders of one transactional memory, and holds
// whatever they share.
type Manager interface {
	// NewContender is called once for each thread, never concurrently.
	NewContender() Contender
}

// A Contender is a manager's view of one thread's transactions. Only that
// thread calls its methods, but it is passed as the victim to other threads'
// Resolve at any time, so whatever Resolve reads of a victim must be atomic.
type Contender interface {
	// Start announces an attempt: the first of a new transaction, or a restart.
	Start(restart bool)
	// Open announces that the attempt has opened one more object.
	Open(write bool)
	// Resolve decides a conflict with an active victim, which comes from the
	// same Manager. waits counts the Wait decisions already made in it.
	Resolve(victim Contender, waits int) Decision
	// Abort announces that the attempt was aborted, and returns the longest
	// time to back off before the restart.
	Abort() time.Duration
	// Commit announces that the transaction has committed.
	Commit()
}

// An Action is one of the three answers to a conflict.
type Action uint8

const (
	// AbortSelf restarts the attacker.
	AbortSelf Action = iota
	// AbortVictim restarts the victim. One that has passed its point of no
	// return in the meantime is waited for.
	AbortVictim
	// Wait asks again after Decision.Delay, unless the conflict ends first.
	Wait
)

// A Decision is a manager's answer to a conflict.
type Decision struct {
	Action Action
	// Delay is the longest time to wait when Action is Wait.
	Delay time.Duration
}

// UntilDone is the Delay that waits for as long as the conflict lasts.
const UntilDone time.Duration = math.MaxInt64

// exponential doubles first n times, up to limit.
func exponential(first, limit time.Duration, n int) time.Duration {
	return min(first<<min(n, 30), limit)
}

// deaf ignores every event. Contenders embed it and override what they need.
type deaf struct{}

func (deaf) Start(bool)           {}
func (deaf) Open(bool)            {}
func (deaf) Abort() time.Duration { return 0 }
func (deaf) Commit()              {}

// pad keeps the next allocation off a contender's cache line.
type pad [64]byte

// managerFunc is a Manager whose shared state, if any, lives in the closure.
type managerFunc func() Contender

func (f managerFunc) NewContender() Contender { return f() }
