package sim

import "container/heap"

// Threads share cores as goroutines share Go's processors. A thread that yields or is preempted goes to the back of
// a single queue. A thread that is woken runs next on its waker's core, unless an idle core steals it first.
// Stealing is slow, which is why two threads under one lock run little faster than one thread.

func (m *Machine) dequeue() *thread {
	t := m.queue[0]
	m.queue = m.queue[1:]
	return t
}

// rivalled reports whether some thread is ready to take c over.
func (m *Machine) rivalled(c *core) bool { return len(m.queue) > 0 || c.next != nil }

// vacate takes the thread off a core whose clock is up to date.
func (m *Machine) vacate(c *core) {
	m.tally.Busy += (c.clock - c.since).duration()
	c.thread.readyAt, c.thread, c.watch = c.clock, nil, watch{}
}

// leaveCore suspends the running thread until a core dispatches it again.
func (m *Machine) leaveCore() {
	m.core.clock = m.now
	m.vacate(m.core)
	m.giveWay()
}

func (m *Machine) preempt(c *core) {
	if !m.rivalled(c) {
		c.sliceEnd = c.clock + m.jittered(m.prices.slice)
		return
	}
	m.queue = append(m.queue, c.thread)
	m.vacate(c)
}

// dispatch finds a thread for a core that has none, or leaves it idle.
func (m *Machine) dispatch(c *core) {
	woken, stealing := m.waking == c, c.stealing
	c.stealing = false
	var t *thread
	switch holder := m.holderOfNext(c); {
	case c.next != nil && (c.clock < c.sliceEnd || len(m.queue) == 0):
		t, c.next = c.next, nil // it gets the rest of the slice
	case len(m.queue) > 0:
		t, c.sliceEnd = m.dequeue(), 0
	case holder != nil && stealing:
		t, holder.next, c.sliceEnd = holder.next, nil, 0
	case holder != nil:
		c.stealing, c.clock = true, c.clock+m.jittered(m.prices.steal)
		return
	}
	if woken {
		m.waking = nil
	}
	if t == nil {
		c.clock = never
		return
	}
	c.thread, c.since = t, max(c.clock, t.readyAt)
	c.clock = c.since + m.jittered(m.prices.yield)
	if c.sliceEnd <= c.clock {
		c.sliceEnd = c.clock + m.jittered(m.prices.slice)
	}
	if woken && (len(m.queue) > 0 || m.holderOfNext(c) != nil) {
		c.clock += m.wakeIdleCore(c.clock)
	}
}

// holderOfNext returns a core from which thief could steal, if the queue has nothing for it.
func (m *Machine) holderOfNext(thief *core) *core {
	for i := 0; len(m.queue) == 0 && i < len(m.cores); i++ {
		if c := &m.cores[i]; c != thief && c.next != nil {
			return c
		}
	}
	return nil
}

func (m *Machine) idleCore() *core {
	for i := range m.cores {
		if c := &m.cores[i]; c.clock == never {
			return c
		}
	}
	return nil
}

// wakeIdleCore tells an idle core to look for a thread, and returns the cost to the waker. Only one core is woken
// at a time, and that core wakes the next.
func (m *Machine) wakeIdleCore(now picos) picos {
	if m.waking != nil {
		return 0
	}
	if m.waking = m.idleCore(); m.waking == nil {
		return 0
	}
	m.waking.clock = now + m.jittered(m.prices.wake)
	m.heed(m.waking)
	return m.jittered(m.prices.signal)
}

// wake makes a blocked thread ready, on behalf of the running one.
func (m *Machine) wake(t *thread) {
	c := m.core
	if c.next != nil {
		m.queue = append(m.queue, c.next)
	}
	c.next, t.readyAt, t.wait.blocked = t, max(t.readyAt, m.now), false
	m.now += m.wakeIdleCore(m.now)
}

// block suspends the running thread until another wakes it.
func (m *Machine) block() {
	m.running.wait.blocked = true
	m.leaveCore()
}

// sleep suspends the running thread for at least nap. A core with nothing else to do goes
// to sleep too, and the system's timers are coarse.
func (m *Machine) sleep(nap picos) {
	switch {
	case m.rivalled(m.core):
	case nap <= m.prices.shortSleep:
		nap = m.prices.shortSleep
	default:
		nap = max(nap, m.prices.longSleep)
	}
	heap.Push(&m.asleep, sleeper{m.running, m.now + nap + m.below(nap/8)})
	m.leaveCore()
}

// rouse ends the earliest sleep.
func (m *Machine) rouse() {
	s := heap.Pop(&m.asleep).(sleeper)
	s.thread.readyAt, m.queue = s.due, append(m.queue, s.thread)
	if c := m.idleCore(); c != nil {
		c.clock = s.due
		m.order.update(c)
	}
}

type sleeper struct {
	thread *thread
	due    picos
}

// sleepers is a heap, with the earliest first.
type sleepers []sleeper

func (s sleepers) due() picos {
	if len(s) == 0 {
		return never
	}
	return s[0].due
}

func (s sleepers) Len() int           { return len(s) }
func (s sleepers) Less(i, j int) bool { return s[i].due < s[j].due }
func (s sleepers) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *sleepers) Push(x any)        { *s = append(*s, x.(sleeper)) }

func (s *sleepers) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
