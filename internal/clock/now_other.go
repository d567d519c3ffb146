//go:build !windows

package clock

import "time"

var origin = time.Now()

// now reads the monotonic clock alone, at half the price of time.Now.
func now() time.Duration { return time.Since(origin) }
