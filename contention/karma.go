package contention

import (
	"time"

	"go.uber.org/atomic"
)

const (
	karmaWait        = time.Microsecond
	firstPolkaWait   = 16 * time.Nanosecond
	longestPolkaWait = 65536 * time.Nanosecond
)

// karma is Karma and Polka (Scherer and Scott, 2005), which differ only in how
// long each wait is. Priority is the work invested: the objects opened by all
// attempts of the transaction. An attacker gains one for each wait, so it
// outlasts any victim that has stopped.
type karma struct {
	priority atomic.Uint64 // first, for alignment on 32-bit machines
	deaf
	delay func(waits int) time.Duration
	_     pad
}

func newKarma() Manager {
	return karmaWith(func(int) time.Duration { return karmaWait })
}

func newPolka() Manager {
	return karmaWith(func(waits int) time.Duration {
		return exponential(firstPolkaWait, longestPolkaWait, waits)
	})
}

func karmaWith(delay func(waits int) time.Duration) Manager {
	return managerFunc(func() Contender { return &karma{delay: delay} })
}

// Start also resets, because a transaction can end without a commit.
func (k *karma) Start(restart bool) {
	if !restart && k.priority.Load() != 0 {
		k.priority.Store(0)
	}
}

func (k *karma) Open(bool) { k.priority.Inc() }
func (k *karma) Commit()   { k.priority.Store(0) }

func (k *karma) Resolve(victim Contender, waits int) Decision {
	if k.priority.Load()+uint64(waits) >= victim.(*karma).priority.Load() {
		return Decision{Action: AbortVictim}
	}
	return Decision{Action: Wait, Delay: k.delay(waits)}
}
