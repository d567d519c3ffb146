//go:build !race

package oo7

const (
	raceDetector = false
	slowdown     = 1
)
