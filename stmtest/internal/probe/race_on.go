//go:build race

package probe

import "runtime"

// RaceDetector says that the program was built with -race.
const RaceDetector = true

// races counts the data races that the detector has reported in this process.
func races() int { return runtime.RaceErrors() }
