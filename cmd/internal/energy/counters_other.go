//go:build !linux

package energy

import "errors"

func findCounters(string) ([]counter, error) {
	return nil, errors.New("RAPL counters are read on Linux only")
}
