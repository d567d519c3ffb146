package sim

import (
	"math/bits"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A biasedMutex simulates a [stm.BiasedMutex] step by step:
//
//  1. While the bias is on, a reader counts itself in its core's slot, and looks at the bias again. If another
//     reader changes the slot at that moment, the core moves on to the next slot.
//  2. Any other reader takes the ordinary mutex. It turns the bias on, unless the bias is still inhibited.
//  3. A writer takes the ordinary mutex. If the bias is on, the writer revokes it: the writer turns the bias off,
//     and yields until each slot is empty. The bias is then inhibited for a multiple of the time that this took.
//
// The real lock draws its slots at random and reads the real clock, but neither affects the schedule. A thread
// holds the real lock only while it holds the simulated lock, so it never waits for the real lock.
type biasedMutex struct {
	real     stm.BiasedMutex
	ordinary mutex

	bias           stm.Word // stands for its cache line
	biased         bool
	inhibitedUntil picos

	slots []slot
	// slotOf has each core's index in slots. The real lock keeps the index in a sync.Pool, which has an entry for each
	// processor. The cost of using the pool is not simulated.
	slotOf []int
	// counted has the slot of each reader that holds the lock by the bias.
	counted map[*thread]*slot
}

type slot struct {
	word    stm.Word // stands for its cache line
	readers int
}

// inhibitFactor is xsync's: the bias stays off for this many times as long as its revocation took.
const inhibitFactor = 7

// biasedMutexes are the biased locks that the threads have used.
type biasedMutexes []*biasedMutex

// restart is for a job whose time begins again at zero.
func (all biasedMutexes) restart() {
	for _, mu := range all {
		mu.inhibitedUntil = 0
	}
}

func (m *Machine) biasedMutex(real stm.BiasedMutex) *biasedMutex {
	for _, mu := range m.biased {
		if mu.real == real {
			return mu
		}
	}
	slots := 1 << bits.Len(uint(len(m.cores)-1)) // the next power of two
	mu := &biasedMutex{real: real, biased: true, slots: make([]slot, slots), counted: map[*thread]*slot{}}
	for range m.cores {
		mu.slotOf = append(mu.slotOf, int(m.below(picos(slots))))
	}
	m.biased = append(m.biased, mu)
	return mu
}

// lockBiased is stm.Observer.LockBiased.
func (m *Machine) lockBiased(real stm.BiasedMutex, exclusive bool) {
	if m.running == nil {
		return
	}
	mu := m.biasedMutex(real)
	if !exclusive && m.isBiased(mu) && m.countReader(mu) {
		return
	}
	m.acquire(&mu.ordinary, exclusive)
	switch biased := m.isBiased(mu); {
	case exclusive && biased:
		m.revoke(mu)
	case !exclusive && !biased && m.readClock() > mu.inhibitedUntil:
		m.setBias(mu, true)
	}
}

func (m *Machine) isBiased(mu *biasedMutex) bool {
	m.step(&mu.bias, false)
	return mu.biased
}

func (m *Machine) setBias(mu *biasedMutex, on bool) {
	m.change(&mu.bias)
	mu.biased = on
}

// readClock is charged as one round of spinning, since such a round is mostly a reading of the clock.
func (m *Machine) readClock() picos {
	m.spend(m.prices.spin)
	return m.now
}

// countReader is step 1, and reports whether the thread now holds the lock.
func (m *Machine) countReader(mu *biasedMutex) bool {
	first := mu.slotOf[m.core.number]
	for i := range mu.slots {
		at := (first + i) % len(mu.slots)
		s := &mu.slots[at]
		m.step(&s.word, false)
		seen := s.readers
		if m.change(&s.word); s.readers != seen { // the compare-and-swap has failed
			continue
		}
		if s.readers++; !m.isBiased(mu) {
			m.uncount(s)
			return false
		}
		mu.slotOf[m.core.number], mu.counted[m.running] = at, s
		return true
	}
	return false
}

func (m *Machine) uncount(s *slot) {
	m.change(&s.word)
	s.readers--
}

// revoke is the rest of step 3.
func (m *Machine) revoke(mu *biasedMutex) {
	m.setBias(mu, false)
	began := m.readClock()
	for i := range mu.slots {
		s := &mu.slots[i]
		for round := 0; ; round++ {
			if m.step(&s.word, false); s.readers == 0 {
				break
			}
			m.pause(stm.Pause{Round: round, Left: contention.UntilDone}) // a yield, since a lock has no wait policy
		}
		m.running.wait.polling = false
	}
	took := m.readClock() - began
	mu.inhibitedUntil = m.readClock() + inhibitFactor*took
}

// unlockBiased is stm.Observer.UnlockBiased.
func (m *Machine) unlockBiased(real stm.BiasedMutex, exclusive bool) {
	if m.running == nil {
		return
	}
	mu := m.biasedMutex(real)
	if s := mu.counted[m.running]; s != nil {
		mu.counted[m.running] = nil
		m.uncount(s)
		return
	}
	m.release(&mu.ordinary, exclusive)
}
