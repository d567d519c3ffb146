//go:build !race

package probe

// RaceDetector says that the program was built with -race.
const RaceDetector = false

func races() int { return 0 }
