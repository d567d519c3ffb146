package sim

import (
	"slices"
	"sync"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A mutex follows the rules of a sync.RWMutex. Writers first exclude each other. The winner then shuts out new
// readers, and waits for the present readers to leave. When it unlocks, the readers that it shut out all go before
// the next writer.
//
// A thread holds the real lock only while it holds the simulated lock, so it never waits for the real lock.
type mutex struct {
	word stm.Word // stands for its cache line

	readers int
	owner   *thread // the writer that has excluded the others
	closed  bool    // to new readers
	shutOut []*thread

	writers []*thread // the blocked writers, oldest first
	// woken says that a writer has been woken to try again. A newcomer may take the mutex first. But once a writer has
	// waited for longer than starvesAfter, the mutex is starving, and is handed straight to the oldest writer.
	woken, starving bool
}

const starvesAfter = millisecond

func (m *Machine) mutex(real *sync.RWMutex) *mutex {
	mu := m.mutexes[real]
	if mu == nil {
		mu = new(mutex)
		m.mutexes[real] = mu
	}
	return mu
}

// change is one atomic operation on a word of a lock.
func (m *Machine) change(word *stm.Word) {
	m.steps++
	if m.now > m.horizon {
		m.giveWay()
	}
	m.running.held = nil // a core does not keep the line from one operation to the next
	m.write(word, false)
}

// lock is stm.Observer.Lock.
func (m *Machine) lock(real *sync.RWMutex, exclusive bool) {
	if m.running != nil {
		m.acquire(m.mutex(real), exclusive)
	}
}

func (m *Machine) acquire(mu *mutex, exclusive bool) {
	switch m.change(&mu.word); {
	case exclusive:
		m.excludeWriters(mu)
		if mu.closed = true; mu.readers > 0 {
			m.block()
		}
	case mu.closed:
		mu.shutOut = append(mu.shutOut, m.running)
		m.block()
	default:
		mu.readers++
	}
}

func (m *Machine) excludeWriters(mu *mutex) {
	t, began, place := m.running, m.now, len(mu.writers)
	for mu.owner != nil && mu.owner != t {
		mu.starving = mu.starving || m.now-began > starvesAfter
		mu.writers, place = slices.Insert(mu.writers, place, t), 0
		m.block()
		m.change(&mu.word)
		mu.woken = false
	}
	if mu.owner == t && (len(mu.writers) == 0 || m.now-began <= starvesAfter) {
		mu.starving = false
	}
	mu.owner = t
}

// unlock is stm.Observer.Unlock.
func (m *Machine) unlock(real *sync.RWMutex, exclusive bool) {
	if m.running != nil {
		m.release(m.mutex(real), exclusive)
	}
}

func (m *Machine) release(mu *mutex, exclusive bool) {
	m.change(&mu.word)
	if !exclusive {
		if mu.readers--; mu.readers == 0 && mu.closed {
			m.wake(mu.owner)
		}
		return
	}
	for _, reader := range mu.shutOut {
		m.wake(reader)
	}
	mu.readers, mu.shutOut, mu.closed, mu.owner = len(mu.shutOut), mu.shutOut[:0], false, nil
	if len(mu.writers) == 0 || mu.woken {
		return
	}
	first := mu.writers[0]
	if mu.writers, mu.woken = mu.writers[1:], true; mu.starving {
		mu.owner = first
	}
	m.wake(first)
}
