// Package contention holds the contention managers and the wait policies.
//
// When one transaction, the attacker, needs something that another, the victim, holds, the engine asks
// the attacker's [Contender] what to do. The manager says who gives way and for how long; a
// [WaitPolicy] says how the waiting is done.
//
// Managers read no real-time clock and draw no random numbers, so the same events always give the same
// decisions. The retry loop adds the jitter: it shortens each delay at random, by up to half.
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

// A Contender is a manager's view of one thread's transactions. Only that thread calls its methods.
// But other threads may get the Contender as the victim of their Resolve at any time, so whatever
// Resolve reads of a victim must be atomic.
//
// A Contender may also be a [fmt.Stringer]. The schedule explorer then shows the string, which should
// give what the decisions depend on, such as "priority 12".
type Contender interface {
	// Start announces an attempt: the first of a new transaction, or a restart.
	Start(restart bool)
	// Open announces that the attempt has opened one more object.
	Open(write bool)
	// Resolve decides a conflict with an active victim, which comes from the
	// same Manager. waits counts the Wait decisions already made in this conflict.
	Resolve(victim Contender, waits int) Decision
	// Abort announces that the attempt was aborted, and returns the longest
	// time to back off before the restart.
	Abort() time.Duration
	// Commit announces that the transaction has committed.
	Commit()
}

// A Tally is a Contender that cares only how many objects an attempt opens. Its thread counts the
// opens with a plain increment, which lets reads stay inlined, and calls Opened in place of Open.
//
// Rivals cannot read the thread's plain counter without a data race, so they see only what Opened has
// announced. Once the attempt can be a victim, the announced count is exact up to 16, and beyond that
// is short by at most a sixteenth. The count is complete whenever the Tally's own Resolve or Abort is
// called.
type Tally interface {
	// Opened announces that the attempt has opened this many more objects.
	Opened(objects int)
}

// A Passive is a Contender that only resets itself between transactions, which lets its thread save
// two calls in each. Its Commit, and its Start of a first attempt, must only undo what its other
// methods have done. After one such Start, the thread skips both calls until it has called some other
// method of the contender.
type Passive interface {
	// Passive only marks the type, and is never called.
	Passive()
}

// An Action is an answer to a conflict.
type Action uint8

const (
	// AbortSelf restarts the attacker.
	AbortSelf Action = iota
	// AbortVictim restarts the victim. If the victim has passed its point of no return in the
	// meantime, the attacker waits for it. On a lock-based STM the attacker also waits until the
	// victim has noticed the abort and freed its locks.
	AbortVictim
	// Wait asks again after Decision.Delay, unless the conflict ends first.
	Wait
	// AbortAndWait aborts the attacker, which gives up all that it holds, and
	// restarts it once the victim's attempt has committed or been aborted.
	AbortAndWait
)

// A Decision is a manager's answer to a conflict.
type Decision struct {
	Action Action
	// Delay is the longest time to wait. Under AbortAndWait, zero sets no limit.
	Delay time.Duration
}

// UntilDone is the Delay that waits for as long as the conflict lasts.
const UntilDone time.Duration = math.MaxInt64

// noEvents ignores every event. Contenders embed it and override what they need.
type noEvents struct{}

func (noEvents) Start(bool)           {}
func (noEvents) Open(bool)            {}
func (noEvents) Abort() time.Duration { return 0 }
func (noEvents) Commit()              {}

// pad keeps the next allocation off a contender's cache line.
type pad [64]byte

// managerFunc is a Manager whose shared state, if any, lives in the closure.
type managerFunc func() Contender

func (f managerFunc) NewContender() Contender { return f() }

// unshared is the Definition.New of a manager whose contenders share nothing.
func unshared(newContender managerFunc) func() Manager {
	return func() Manager { return newContender }
}
