// Package clock is the monotonic clock that times transactions, waits and runs.
package clock

import "time"

// Now returns the time since the program began. It is fine enough to time one short transaction.
func Now() time.Duration { return now() }
