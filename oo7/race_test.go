//go:build race

package oo7

// The race detector makes everything many times slower, so the tests do less under it.
const (
	raceDetector = true
	slowdown     = 5
)
