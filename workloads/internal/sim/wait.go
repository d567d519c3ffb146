package sim

import (
	"math/bits"
	"runtime"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A thread that waits on a core of its own would poll every few nanoseconds, which would be slow to simulate. So
// the core watches the lines that the last poll loaded, and skips ahead until one of them is stored to. The core
// still polls at growing intervals, to notice what no line shows: a cancellation, or memory that an engine shares
// without taking a step.

const longestSkip = millisecond

// A wait is a thread's state while it waits.
type wait struct {
	// polling lasts from a wait's first pause to its end.
	polling bool
	blocked bool // on a mutex
	began   picos
}

// A watch is a core's state while its thread polls.
type watch struct {
	// stirred says that a line has been stored to since the core loaded it.
	stirred bool
	// from is when a core that is skipping ahead would next have polled, or 0.
	from picos
}

// pause is stm.Observer.Pause.
func (m *Machine) pause(p stm.Pause) (expired bool) {
	t := m.running
	if t == nil {
		runtime.Gosched()
		return p.Left != contention.UntilDone
	}
	m.budget.spent += pauseEffort
	if t.wait.polling = true; p.Round == 0 {
		t.wait.began = m.now
	}
	switch policy := m.job.Wait; {
	case policy == contention.Park:
		m.sleep(picosOf(p.Nap()))
	case policy == contention.Spin:
		m.spin(p, m.prices.spin)
	case m.rivalled(m.core):
		m.queue = append(m.queue, t)
		m.leaveCore()
	default:
		m.spin(p, m.prices.yield)
	}
	m.core.watch, t.held = watch{}, nil
	t.shadow.close()
	return false
}

// spin passes the time until the next poll that could see anything new.
func (m *Machine) spin(p stm.Pause, round picos) {
	c, began := m.core, m.now
	m.now += m.jittered(round)
	if p.Round > 0 && !c.watch.stirred {
		skip := min(began-m.running.wait.began, picosOf(p.Left), longestSkip, c.sliceEnd-began, m.alarm-began)
		c.watch.from, m.now = m.now, max(m.now, began+skip)
	}
	if m.now > min(m.second, m.horizon) {
		m.giveWay()
	}
}

// stir tells the cores that watch a line of a store to it, and empties their set.
func (m *Machine) stir(watchers coreSet) {
	for i, rest := range watchers {
		for watchers[i] = 0; rest != 0; rest &= rest - 1 {
			c := &m.cores[64*i+bits.TrailingZeros64(rest)]
			if c == m.core {
				continue
			}
			if c.watch.stirred = true; c.watch.from != 0 && c.thread != nil {
				c.clock = min(c.clock, max(c.watch.from, m.now))
				m.heed(c)
			}
		}
	}
}
