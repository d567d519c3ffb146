package sim

import (
	"math/rand/v2"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// observer charges a thread for all that it does.
func (m *Machine) observer(t *stm.Thread) stm.Observer {
	m.observed = append(m.observed, t)
	random := rand.New(&m.random)
	return stm.Observer{
		Step: m.step, Copy: m.copy, Begin: m.begin, End: m.end,
		Read:  func(a stm.Access) { m.access(a, false) },
		Write: func(a stm.Access) { m.access(a, true) },
		Pause: m.pause, Lock: m.lock, Unlock: m.unlock, Now: m.Now, Random: random.Int64N,
		LockBiased: m.lockBiased, UnlockBiased: m.unlockBiased,
		PrivateWork: m.privateWork, Array: m.arrays.add,
		Phase: func(stm.Phase, time.Duration) {
			if t := m.running; t != nil {
				t.wait.polling = false
			}
		},
	}
}

// Charge begins an operation on the calling thread.
func (m *Machine) Charge(p Price) {
	t := m.running
	if p != t.price {
		t.price, t.prices = p, m.prices.local(p, pace(t.sharers))
	}
	m.spend(t.prices.transaction)
}

// spend advances the running thread's clock, and may end its turn.
func (m *Machine) spend(cost picos) {
	if m.now += m.drifted(cost); m.now > m.horizon {
		m.giveWay()
	}
}

// step is stm.Observer.Step. The engine's load or store follows when step returns, and no other thread runs in between.
func (m *Machine) step(object any, write bool) {
	t := m.running
	word := m.arrays.lineOf(stm.LineOf(object))
	if t == nil || word == nil && onlyForChecking(object) {
		return
	}
	if m.steps++; m.now > m.horizon {
		m.giveWay()
	}
	switch {
	case word == nil:
		m.now += t.prices.release
	case write:
		m.write(word, m.observed[t.id].Releasing())
	case word == t.held:
		m.now += t.prices.reload
	default:
		if t.wait.polling || m.lines.lacking(word, holders, m.core.cache) != nil {
			m.load(word)
		}
		m.now, t.held, t.owns = m.now+t.prices.load, word, false
	}
}

func onlyForChecking(object any) bool {
	_, is := object.(*stm.StampCounter)
	return is
}

func (m *Machine) write(word *stm.Word, release bool) {
	t := m.running
	if m.job.Threads > 1 {
		served := m.store(word)
		t.drainedAt = max(t.drainedAt, served)
	}
	if t.held, t.owns = word, true; release {
		m.now += t.prices.release
		return
	}
	// A distance already includes the atomic operation that ends the transfer, so the two costs are not added.
	m.now = max(m.now+t.prices.store, t.drainedAt)
	t.shadow.close()
}

// access charges the operation's own work after the access, so that it is done while the object is held.
func (m *Machine) access(a stm.Access, write bool) {
	t := m.running
	if t == nil {
		return
	}
	m.tally.Accesses++
	t.attempt.accesses++
	work := t.prices.read
	if l := m.lines.lacking(&a.Cell.Word, valueHolders, m.core.cache); l != nil && (!write || m.job.WritesInPlace) {
		m.fetchValue(l, min(l.size, t.prices.reach))
	}
	if write {
		m.tally.Writes++
		work = t.prices.write
		m.writeValue(a)
	}
	if t.shadow.missed || t.shadow.late.IsValid() {
		m.followDependence(a)
	}
	m.spend(work)
}

// writeValue leaves the core as the one holder of a value.
func (m *Machine) writeValue(a stm.Access) {
	if m.job.Threads == 1 {
		return
	}
	l := m.lines.find(&a.Cell.Word)
	if l == nil {
		l = m.lines.add(&a.Cell.Word, m.all)
	}
	if l.size == 0 {
		l.size = m.sizes.of(a)
	}
	if m.job.WritesInPlace {
		m.takeValue(l)
	}
	m.lines.set(l, valueHolders).keepOnly(m.core.cache)
	l.written = true
}

func (m *Machine) copy(a stm.Access) {
	t := m.running
	if t == nil {
		return
	}
	size := m.sizes.of(a)
	if l := m.lines.find(&a.Cell.Word); l != nil {
		if l.size = size; !m.lines.holds(l, valueHolders, m.core.cache) {
			m.fetchValue(l, size)
		}
	}
	m.budget.spent += uint64(size / bytesPerEffort)
	m.spend(min(t.prices.copy+picos(size)*t.prices.copyKB>>10, longestCost))
}

func (m *Machine) privateWork(words int) {
	if t := m.running; t != nil && words > 0 {
		m.spend(picos(min(float64(words)*float64(t.prices.word), longestCost)))
	}
}

func (m *Machine) begin(bool) {
	if t := m.running; t != nil {
		m.tally.Attempts++
		t.attempt, t.shadow = attempt{running: true, began: m.effort()}, shadow{}
		m.now += t.prices.attempt
	}
}

func (m *Machine) end(committed bool, lost stm.Conflict) {
	t := m.running
	if t == nil {
		return
	}
	t.attempt.running, t.drift = false, noDrift
	switch {
	case committed:
		m.budget.renew(m.effort(), m.now)
	case lost.Cause != "":
		m.budget.spent += abortEffort
		m.budget.aborts++
		m.now += m.jittered(t.prices.abort)
		t.drift = m.jittered(noDrift)
	}
}
