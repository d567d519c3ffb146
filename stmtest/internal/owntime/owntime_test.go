package owntime

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyComputingAndSleepingCount(t *testing.T) {
	const ms, ticks = time.Millisecond, 160
	for name, c := range map[string]struct {
		// used gives the CPU time that the system reports for a tick of one millisecond.
		used   func(tick int) time.Duration
		asleep bool
		want   int
	}{
		"asleep":                   {func(int) time.Duration { return 0 }, true, ticks},
		"on one processor":         {func(int) time.Duration { return ms }, false, ticks},
		"on many processors":       {func(int) time.Duration { return 64 * ms }, false, ticks},
		"on a quarter of one":      {func(int) time.Duration { return ms / 4 }, false, ticks / 4},
		"waiting for a processor":  {func(int) time.Duration { return 0 }, false, 0},
		"on one, in coarse steps":  {every(16, 16*ms), false, ticks},
		"waiting after a huge run": {every(ticks, time.Hour), false, 17},
	} {
		var cpu time.Duration
		clock, counted := Clock{period: ms, cpu: func() time.Duration { return cpu }, asleep: func() bool { cpu += ms / 5; return c.asleep }}, 0
		for tick := range ticks {
			if cpu += c.used(tick); clock.Tick() {
				counted++
			}
		}
		assert.Equal(t, c.want, counted, name)
	}
}

func every(ticks int, used time.Duration) func(int) time.Duration {
	return func(tick int) time.Duration {
		if tick%ticks == 0 {
			return used
		}
		return 0
	}
}

func TestAProcessorThatLooksForWorkHidesNoDeadlock(t *testing.T) {
	looks := 0
	assert.True(t, soon(func() bool { looks++; return looks == 3 }))
	assert.False(t, soon(func() bool { return false }))
}
