package sim

import "github.com/stmbench7-go/stmbench7/stm"

// The caches stay coherent by invalidation, and have room for everything:
//
//  1. A load of a line that the core lacks gets the line from the nearest holder.
//  2. A store must invalidate every other copy, so it waits for the farthest holder.
//  3. A line makes one transfer at a time, and requests queue for it. Only a load that finds a clean copy in its
//     own group stays out of the queue, since the group's cache serves it.
//  4. A release store waits in the core's store buffer, and the core goes on. An atomic store waits until it and
//     all buffered stores have been served.
//
// So the readers of a global clock delay its writers, and each other. The hardware threads of a core share its cache.

// contendedFor is how long a line counts as contended after its latest transfer.
const contendedFor = 2 * microsecond

// inTurn makes cores take a contended line in the order of their clocks: if l is contended and another core is
// behind, it gives way first. It returns word's line, or nil if word has none.
func (m *Machine) inTurn(l *line, word *stm.Word) *line {
	if l != nil && m.now > m.second && l.freeAt != 0 && m.now < l.freeAt+contendedFor {
		m.giveWay()
		return m.lines.find(word)
	}
	return l
}

// distance is the time of one transfer of a line, within the core's group or beyond it.
func (m *Machine) distance(beyond bool) picos {
	if beyond {
		return m.drifted(m.prices.far)
	}
	return m.drifted(m.prices.near)
}

// request joins a line's queue, and returns how long it takes to be served.
func (m *Machine) request(l *line, beyond bool) picos {
	l.freeAt = max(m.now, l.freeAt) + m.distance(beyond)
	return l.freeAt - m.now
}

// load is for a thread that polls, or whose core lacks the line.
func (m *Machine) load(word *stm.Word) {
	l := m.inTurn(m.lines.find(word), word)
	if l == nil {
		l = m.lines.add(word, m.all)
	}
	c := m.core
	if m.running.wait.polling {
		m.lines.set(l, watchers).add(c.own)
	}
	if m.lines.holds(l, holders, c.cache) {
		return
	}
	held := m.lines.set(l, holders)
	if near, _ := held.others(c.cache, c.group); near && !l.dirty {
		m.miss(max(l.freeAt-m.now, 0) + m.distance(false))
	} else {
		m.miss(m.request(l, !near))
	}
	held.add(c.cache)
	l.dirty = false
}

// store takes the line, and returns the time at which the core has it. A line that nobody has stored to yet is
// taken to be in no other core's cache. The error is small, since a busy line soon has its true holders.
func (m *Machine) store(word *stm.Word) (served picos) {
	t, l := m.running, m.lines.find(word)
	// A core that has just taken a line keeps it for its next store.
	kept := t.held == word && t.owns
	if l != nil && !kept && (!l.dirty || !m.lines.holds(l, holders, m.core.cache)) {
		l = m.inTurn(l, word)
	}
	if l == nil {
		l = m.lines.add(word, m.all)
	}
	c, held := m.core, m.lines.set(l, holders)
	if near, far := held.others(c.cache, c.group); (near || far) && l.stored && !kept {
		served = m.now + m.request(l, far)
	}
	held.keepOnly(c.cache)
	l.dirty, l.stored = true, true
	m.stir(m.lines.set(l, watchers))
	return served
}

// fetchValue charges for the first bytes of a value that another core wrote. The value's address comes from its
// cell, so this miss cannot overlap a miss on the cell.
func (m *Machine) fetchValue(l *line, bytes int) {
	c, held := m.core, m.lines.set(l, valueHolders)
	near, _ := held.others(c.cache, c.group)
	first := m.distance(!near)
	m.missAgain(first)
	m.now += picos(min(float64(first)*m.prices.missesPerByte*float64(max(bytes-cacheLine, 0)), longestCost))
	if bytes == l.size {
		held.add(c.cache)
	}
}

// takeValue is for a write in place, which must invalidate every other copy of the value. The core goes on meanwhile.
func (m *Machine) takeValue(l *line) {
	c, t := m.core, m.running
	if near, far := m.lines.set(l, valueHolders).others(c.cache, c.group); (near || far) && l.written {
		t.drainedAt = max(t.drainedAt, m.now+m.distance(far))
	}
}
