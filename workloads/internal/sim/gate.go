package sim

import "context"

// A Gate blocks threads until one of them opens it, as a channel does until it is closed. It opens once.
type Gate struct {
	machine *Machine
	waiting []*thread
	// latest is when the last waiting thread arrived.
	latest picos
}

// NewGate returns a closed gate.
func (m *Machine) NewGate() *Gate { return &Gate{machine: m} }

// Wait takes the calling thread off its core until the gate is opened. The end of a context does not release it.
func (g *Gate) Wait(context.Context) {
	m := g.machine
	m.now += m.running.prices.store
	g.waiting, g.latest = append(g.waiting, m.running), max(g.latest, m.now)
	m.block()
}

// Open wakes the threads that wait. It does not end the caller's turn.
func (g *Gate) Open() {
	m := g.machine
	// Threads run a little out of order, so the opener's clock may be behind a waiter's.
	m.now = max(m.now, g.latest) + m.running.prices.store
	for _, t := range g.waiting {
		m.wake(t)
	}
	g.waiting = nil
}

// Work charges the calling thread for steps of computing on its own data.
func (m *Machine) Work(steps int) { m.privateWork(steps) }
