package system

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestHeartbeatCountsOnlyStandingStill(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct{ gap, cpu, suspended time.Duration }{
		"busy":                       {10 * ms, 20 * ms, 0},
		"asleep":                     {11 * ms, 0, 0},
		"late, behind other threads": {400 * ms, 800 * ms, 0},
		"suspended":                  {4010 * ms, 10 * ms, 4000 * ms},
	} {
		h := NewHeartbeat()
		for range 3 {
			h.beatAt(h.last.Add(c.gap), h.cpu+c.cpu)
		}
		assert.Equal(t, 3*c.suspended, h.Suspended, name)
		assert.Equal(t, 3*(c.gap-c.suspended), h.Awake(), name)
	}
}

func TestLostShare(t *testing.T) {
	// Times are in milliseconds, of an interval of 1,000. A processor is busy, idle and stolen.
	for name, c := range map[string]struct {
		threads                int
		quota                  float64
		cpu, waited, suspended time.Duration
		processors             [][3]time.Duration
		want                   float64
	}{
		"alone":                            {1, 0, 1016, 24, 0, [][3]time.Duration{{1000, 0, 0}, {20, 980, 0}}, 0},
		"an engine that sleeps":            {2, 0, 5, 0, 0, [][3]time.Duration{{10, 990, 0}, {0, 1000, 0}}, 0},
		"naps that wake a virtual core":    {2, 0, 1146, 51, 0, [][3]time.Duration{{570, 330, 100}, {576, 324, 100}}, 0},
		"threads that wait for each other": {8, 0, 1144, 699, 0, [][3]time.Duration{{540, 460, 0}, {540, 460, 0}}, 0},
		"GOMAXPROCS above the cores":       {8, 0, 1990, 5806, 0, [][3]time.Duration{{1000, 0, 0}, {1000, 0, 0}}, 0},
		"a busy loop on the other core":    {1, 0, 1000, 329, 0, [][3]time.Duration{{1000, 0, 0}, {1000, 0, 0}}, 0},
		"held to its quota":                {2, 0.5, 500, 1500, 700, [][3]time.Duration{{250, 750, 0}, {250, 750, 0}}, 0},
		"a busy loop on its core":          {1, 0, 500, 510, 200, [][3]time.Duration{{1000, 0, 0}}, 0.5},
		"a busy loop on one of its two":    {2, 0, 1300, 800, 0, [][3]time.Duration{{1000, 0, 0}, {1000, 0, 0}}, 0.35},
		"a neighbour within its quota":     {1, 1, 500, 500, 0, [][3]time.Duration{{500, 500, 0}, {500, 500, 0}}, 0.5},
		"a hypervisor takes half":          {1, 0, 500, 0, 0, [][3]time.Duration{{500, 0, 500}, {0, 1000, 0}}, 0.5},
		"suspended, with no kernel counts": {2, 0, 400, 0, 800, nil, 0.8},
	} {
		const ms = time.Millisecond
		m := Interval{Elapsed: time.Second, Suspended: c.suspended * ms}
		m.CPU, m.Scheduler = c.cpu*ms, SchedulerTimes{c.waited * ms, map[int]processorTimes{}}
		for i, p := range c.processors {
			m.Scheduler.processors[i] = processorTimes{p[0] * ms, p[1] * ms, p[2] * ms}
		}
		assert.InDelta(t, c.want, m.LostShare(record.Env{Cores: 2, CPUQuota: c.quota}, c.threads), 1e-9, name)
	}
}
