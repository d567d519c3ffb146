//go:build race

package probe

import "runtime"

// races counts the data races that the detector has reported in this process.
func races() int { return runtime.RaceErrors() }
