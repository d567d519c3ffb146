package owntime

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyComputingAndSleepingCount(t *testing.T) {
	const ms, ticks = time.Millisecond, 160
	for name, c := range map[string]struct {
		// A timer of one millisecond fires after each gap, and used gives the CPU time that the system reports for it.
		gap    time.Duration
		used   func(tick int) time.Duration
		asleep bool
		want   int
	}{
		"asleep":                   {ms, every(1, 0), true, ticks},
		"suspended":                {time.Hour, every(1, 0), true, ticks},
		"on one processor":         {ms, every(1, ms), false, ticks},
		"on many processors":       {ms, every(1, 64*ms), false, ticks},
		"on a quarter of one":      {ms, every(1, ms/4), false, ticks / 4},
		"waiting for a processor":  {ms, every(1, 0), false, 0},
		"on one, in coarse steps":  {ms, every(16, 16*ms), false, ticks},
		"holding up the timer":     {50 * ms, every(1, 50*ms), false, 50 * ticks},
		"waiting after a huge run": {ms, every(ticks, time.Hour), false, 18},
	} {
		var (
			now     time.Time
			cpu     time.Duration
			counted int
		)
		clock := Clock{
			period: ms, now: func() time.Time { return now }, cpu: func() time.Duration { return cpu },
			asleep: func() bool { now, cpu = now.Add(ms/5), cpu+ms/5; return c.asleep },
		}
		for tick := range ticks {
			now, cpu = now.Add(c.gap), cpu+c.used(tick)
			counted += clock.Tick()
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
