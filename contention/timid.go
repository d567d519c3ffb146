package contention

import (
	"flag"
	"time"
)

// fixed gives every conflict the same answer: suicide and aggressive.
type fixed struct {
	noEvents
	action Action
}

func (fixed) Passive() {}

func (f fixed) Resolve(Contender, int) Decision { return Decision{Action: f.action} }

func always(action Action) func() Manager {
	return unshared(func() Contender { return fixed{action: action} })
}

func suicideParameters(flags *flag.FlagSet) func(*Definition) error {
	delay := flags.Bool("delay", false, "restart only once the victim's attempt has ended")
	return func(d *Definition) error {
		d.New = always(AbortSelf)
		if *delay {
			d.New = always(AbortAndWait)
		}
		return nil
	}
}

// backoff always aborts the attacker, and delays the restart longer after each abort in a row.
type backoff struct {
	noEvents
	delay  func(earlierAborts int) time.Duration
	aborts int
	_      pad
}

func backoffParameters(flags *flag.FlagSet) func(*Definition) error {
	waits := declareLimits(flags, 500*time.Nanosecond, time.Millisecond)
	return func(d *Definition) error {
		delay := waits.exponential
		d.New = unshared(func() Contender { return &backoff{delay: delay} })
		return waits.check()
	}
}

// linearParameters are DCTL's backoff, which begins only at the third attempt.
func linearParameters(flags *flag.FlagSet) func(*Definition) error {
	waits := declareLimits(flags, 80*time.Nanosecond, time.Millisecond)
	return func(d *Definition) error {
		limits := *waits
		delay := func(earlierAborts int) time.Duration {
			if earlierAborts == 0 {
				return 0
			}
			return limits.linear(earlierAborts - 1)
		}
		d.New = unshared(func() Contender { return &backoff{delay: delay} })
		return waits.check()
	}
}

func (*backoff) Passive() {}

func (b *backoff) Start(restart bool) {
	if !restart {
		b.aborts = 0
	}
}

func (b *backoff) Resolve(Contender, int) Decision { return Decision{Action: AbortSelf} }

func (b *backoff) Abort() time.Duration {
	b.aborts++
	return b.delay(b.aborts - 1)
}
