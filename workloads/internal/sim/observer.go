package sim

import (
	"math/rand/v2"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// observer charges a thread for all that it does.
func (m *Machine) observer(*stm.Thread) stm.Observer {
	random := rand.New(&m.random)
	return stm.Observer{
		Step: m.step, Copy: m.copy, Begin: m.begin, End: m.end,
		Read:  func(a stm.Access) { m.access(a, false) },
		Write: func(a stm.Access) { m.access(a, true) },
		Pause: m.pause, Lock: m.lock, Unlock: m.unlock, Now: m.Now, Random: random.Int64N,
		Phase: func(stm.Phase, time.Duration) {
			if t := m.running; t != nil {
				t.wait.polling = false
			}
		},
	}
}

// A Price is what one kind of operation costs on one engine.
type Price struct {
	// WorkNS is the operation's own work for each access.
	WorkNS float64
	// Factor multiplies that, and every other cost that involves no second core.
	Factor float64
}

// Charge begins an operation on the calling thread.
func (m *Machine) Charge(p Price) {
	m.running.prices = m.prices.local(p)
	m.spend(m.running.prices.transaction)
}

// spend advances the running thread's clock, and may end its turn.
func (m *Machine) spend(cost picos) {
	if m.now += m.jittered(cost); m.now > m.horizon {
		m.giveWay()
	}
}

// contendedFor is how long a line counts as contended after a core has taken it.
const contendedFor = 2 * microsecond

func (m *Machine) contended(l *line) bool { return l.takenAt != 0 && m.now < l.takenAt+contendedFor }

// step is stm.Observer.Step. The access follows its return, with no other thread between.
func (m *Machine) step(object any, write bool) {
	t := m.running
	if _, onlyForChecking := object.(*stm.StampCounter); t == nil || onlyForChecking {
		return
	}
	m.steps++
	if m.now > m.horizon {
		m.giveWay()
	}
	switch word := stm.LineOf(object); {
	case word == nil:
		m.now += t.prices.store
	case write:
		m.store(word)
		m.now += t.prices.store
	case word == m.held:
		m.now += t.prices.load
	default:
		if l := m.lines.find(word); t.wait.polling || l != nil && l.holders&m.core.bit == 0 {
			m.load(word)
		}
		m.now, m.held = m.now+t.prices.load, word
	}
}

// inTurn returns word's line, once no core that could want it too is behind this one.
func (m *Machine) inTurn(word *stm.Word, holders coreSet) *line {
	l := m.lines.find(word)
	if l != nil && m.now > m.second && m.contended(l) {
		m.giveWay()
		l = m.lines.find(word)
	}
	if l == nil {
		l = m.lines.add(word, holders)
	}
	return l
}

func (m *Machine) load(word *stm.Word) {
	l := m.inTurn(word, allCores)
	if m.running.wait.polling {
		l.watchers |= m.core.bit
	}
	switch {
	case l.holders&m.core.bit != 0:
	case m.contended(l):
		m.now = max(m.now, l.takenAt) + m.jittered(m.prices.move)
	default:
		m.now += m.prices.fetch
	}
	l.holders |= m.core.bit
}

// store takes the line. Cores that fight over one get it in turn, which is what limits a global clock.
func (m *Machine) store(word *stm.Word) {
	l := m.inTurn(word, m.core.bit)
	if l.holders != m.core.bit && len(m.cores) > 1 {
		if m.contended(l) {
			m.now = max(m.now, l.takenAt) + m.jittered(m.prices.move)
		} else {
			m.now += m.prices.take
		}
		l.holders, l.takenAt = m.core.bit, m.now
	}
	if l.watchers != 0 {
		m.stir(l.watchers)
		l.watchers = 0
	}
}

// access charges the operation's own work after the access, so that it is done while the object is held.
func (m *Machine) access(a stm.Access, write bool) {
	t := m.running
	if t == nil {
		return
	}
	m.tally.Accesses++
	t.attempt.accesses++
	l := m.lines.find(&a.Cell.Word)
	if l != nil && l.valueHolders&m.core.bit == 0 {
		m.fetchValue(l, min(l.size, t.prices.reach))
	}
	if write {
		if l == nil {
			l = m.lines.add(&a.Cell.Word, allCores)
		}
		if l.valueHolders = m.core.bit; l.size == 0 {
			l.size = m.sizes.of(a)
		}
	}
	m.spend(t.prices.work)
}

// fetchValue charges for the first bytes of a value that another core wrote.
func (m *Machine) fetchValue(l *line, bytes int) {
	m.now += m.prices.fetch + picos(bytes)*m.prices.fetchKB>>10
	if bytes == l.size {
		l.valueHolders |= m.core.bit
	}
}

func (m *Machine) copy(a stm.Access) {
	t := m.running
	if t == nil {
		return
	}
	size := m.sizes.of(a)
	if l := m.lines.find(&a.Cell.Word); l != nil {
		if l.size = size; l.valueHolders&m.core.bit == 0 {
			m.fetchValue(l, size)
		}
	}
	m.budget.spent += uint64(size / bytesPerEffort)
	m.spend(t.prices.copy + picos(size)*t.prices.copyKB>>10)
}

func (m *Machine) begin(bool) {
	if t := m.running; t != nil {
		t.attempt = attempt{running: true, began: m.effort()}
	}
}

func (m *Machine) end(committed bool, lost stm.Conflict) {
	t := m.running
	if t == nil {
		return
	}
	t.attempt.running = false
	switch {
	case committed:
		m.budget.renew(m.effort(), m.now)
	case lost.Cause != "":
		m.budget.spent += abortEffort
		m.budget.aborts++
		m.now += m.jittered(m.prices.abort)
	}
}
