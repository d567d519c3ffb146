package sim

import "math/bits"

// With exact costs, two rivals that abort each other would stay in step for ever, which real processors never do.
// So each cost varies at random: it jitters. Jitter evens out over a long attempt, so each retry also drifts: the
// whole retry runs faster or slower.
//
// With one thread or one core there is no jitter and no drift, so that luck cannot make one engine faster than another.

const (
	driftBits       = 10
	noDrift   picos = 1 << driftBits
)

// below returns a random time in [0, limit).
func (m *Machine) below(limit picos) picos {
	m.noise = m.noise*6364136223846793005 + 1442695040888963407 // Knuth's congruential generator, whose high bits are good enough
	n, _ := bits.Mul64(m.noise, uint64(limit))
	return picos(n)
}

// jittered returns a cost give or take a quarter.
func (m *Machine) jittered(cost picos) picos {
	if !m.jitters {
		return cost
	}
	return cost - cost/4 + m.below(cost/2+1)
}

// drifted returns a cost with the running thread's drift, and with jitter. It is for the thread's own work and misses.
func (m *Machine) drifted(cost picos) picos { return m.jittered(cost * m.running.drift >> driftBits) }
