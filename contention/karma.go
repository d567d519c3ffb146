package contention

import (
	"flag"
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/release"
)

// karma is Karma and Polka (Scherer and Scott, 2005), which differ only in how long each wait is.
// Priority is the work invested: the objects opened by all attempts of the transaction. As in RSTM,
// every open that the engine reports counts, repeats included. An attacker gains one point for each
// wait in a conflict, so it outlasts any victim that has stalled.
type karma struct {
	priority release.Uint64 // rivals may see it late, but a Tally's count lags anyway
	noEvents
	waits limits
	_     pad
}

func karmaParameters(flags *flag.FlagSet) func(*Definition) error {
	wait := flags.Duration("wait", time.Microsecond, "each wait")
	return func(d *Definition) error {
		d.New = karmaWith(limits{*wait, *wait})
		return checkWait("wait", *wait)
	}
}

func polkaParameters(flags *flag.FlagSet) func(*Definition) error {
	waits := declareLimits(flags, 16*time.Nanosecond, 65536*time.Nanosecond)
	return func(d *Definition) error {
		d.New = karmaWith(*waits)
		return waits.check()
	}
}

func karmaWith(waits limits) func() Manager {
	return unshared(func() Contender { return &karma{waits: waits} })
}

func (*karma) Passive() {}

// Start also resets, because a transaction can end without a commit.
func (k *karma) Start(restart bool) {
	if !restart {
		k.Commit()
	}
}

func (k *karma) Commit()            { k.priority.Store(0) }
func (k *karma) Open(bool)          { k.Opened(1) }
func (k *karma) Opened(objects int) { k.priority.Store(k.priority.Load() + uint64(objects)) }

func (k *karma) String() string { return fmt.Sprint("priority ", k.priority.Load()) }

func (k *karma) Resolve(victim Contender, waits int) Decision {
	if k.priority.Load()+uint64(waits) >= victim.(*karma).priority.Load() {
		return Decision{Action: AbortVictim}
	}
	return Decision{Action: Wait, Delay: k.waits.exponential(waits)}
}
