package contention

import "time"

// fixed gives every conflict the same answer: suicide and aggressive.
type fixed struct {
	deaf
	action Action
}

func (f fixed) Resolve(Contender, int) Decision { return Decision{Action: f.action} }

func newFixed(action Action) Manager {
	return managerFunc(func() Contender { return fixed{action: action} })
}

const (
	firstBackoff   = 500 * time.Nanosecond
	longestBackoff = time.Millisecond
)

// backoff aborts itself, and stays away twice as long after each abort in a row.
type backoff struct {
	deaf
	aborts int
	_      pad
}

func newBackoff() Manager {
	return managerFunc(func() Contender { return new(backoff) })
}

func (b *backoff) Start(restart bool) {
	if !restart {
		b.aborts = 0
	}
}

func (b *backoff) Resolve(Contender, int) Decision { return Decision{Action: AbortSelf} }

func (b *backoff) Abort() time.Duration {
	b.aborts++
	return exponential(firstBackoff, longestBackoff, b.aborts-1)
}
