package contention

import (
	"math"

	"go.uber.org/atomic"
)

// A clock hands out timestamps; smaller is older.
type clock struct {
	now atomic.Uint64 // first, for alignment on 32-bit machines
	_   pad
}

// byAge lets the older of two transactions win. Waits run only from younger to
// older, so they cannot form a cycle.
func byAge(attacker, victim uint64) Decision {
	if attacker < victim {
		return Decision{Action: AbortVictim}
	}
	return Decision{Action: Wait, Delay: UntilDone}
}

// greedy is Greedy (Guerraoui, Herlihy and Pochon, 2005) and, when a restart
// renews its timestamp, Serializer.
type greedy struct {
	timestamp atomic.Uint64
	deaf
	clock  *clock
	renews bool
	_      pad
}

func newGreedy(renews bool) Manager {
	shared := new(clock)
	return managerFunc(func() Contender { return &greedy{clock: shared, renews: renews} })
}

func (g *greedy) Start(restart bool) {
	if !restart || g.renews {
		g.timestamp.Store(g.clock.now.Inc())
	}
}

func (g *greedy) Resolve(victim Contender, _ int) Decision {
	return byAge(g.timestamp.Load(), victim.(*greedy).timestamp.Load())
}

const (
	greedyFromWrite = 10
	unstamped       = math.MaxUint64 // younger than every timestamp
)

// twoPhase is SwissTM's manager (Dragojević, Guerraoui and Kapałka, 2009). Short
// transactions back off and never touch the shared clock. At its tenth write an
// attempt takes a timestamp, which the transaction keeps, and turns greedy.
type twoPhase struct {
	timestamp atomic.Uint64
	clock     *clock
	writes    int
	backoff
}

func newTwoPhase() Manager {
	shared := new(clock)
	return managerFunc(func() Contender {
		p := &twoPhase{clock: shared}
		p.timestamp.Store(unstamped)
		return p
	})
}

func (p *twoPhase) Start(restart bool) {
	p.backoff.Start(restart)
	p.writes = 0
	if !restart && p.timestamp.Load() != unstamped {
		p.timestamp.Store(unstamped)
	}
}

func (p *twoPhase) Open(write bool) {
	if !write {
		return
	}
	if p.writes++; p.writes == greedyFromWrite && p.timestamp.Load() == unstamped {
		p.timestamp.Store(p.clock.now.Inc())
	}
}

func (p *twoPhase) Resolve(victim Contender, _ int) Decision {
	own := p.timestamp.Load()
	if own == unstamped {
		return Decision{Action: AbortSelf}
	}
	return byAge(own, victim.(*twoPhase).timestamp.Load())
}
