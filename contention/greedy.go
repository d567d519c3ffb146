package contention

import (
	"flag"
	"fmt"
	"math"
	"time"

	"go.uber.org/atomic"
)

// A clock hands out timestamps; smaller is older.
type clock struct {
	now atomic.Uint64 // first, for alignment on 32-bit machines
	_   pad
}

// withClock is the Definition.New of a manager whose contenders share a clock.
func withClock(newContender func(*clock) Contender) func() Manager {
	return func() Manager {
		shared := new(clock)
		return managerFunc(func() Contender { return newContender(shared) })
	}
}

// greedy is Greedy (Guerraoui, Herlihy and Pochon, 2005) and, when a restart
// renews its timestamp, Serializer. The older of two transactions wins. Waits run
// only from younger to older, so they cannot form a cycle.
type greedy struct {
	timestamp atomic.Uint64
	noEvents
	clock  *clock
	renews bool
	// abortsWaiting is Greedy's second rule: abort a victim that is itself waiting. Under this rule
	// even the oldest transaction can be aborted. RSTM's Greedy has the rule, but the text of the
	// STMBench7 study does not.
	abortsWaiting bool
	// waiting is set, under that rule, from a decision to wait until the next open.
	waiting atomic.Bool
	_       pad
}

// recheck is how soon a waiter asks again, in case its victim has begun to wait.
const recheck = time.Microsecond

func greedyParameters(renews bool) func(*flag.FlagSet) func(*Definition) error {
	return func(flags *flag.FlagSet) func(*Definition) error {
		abortsWaiting := flags.Bool("abort-waiting", false, "also abort an older victim that is itself waiting")
		return func(d *Definition) error {
			d.IgnoresReads, d.OldestWins = !*abortsWaiting, !*abortsWaiting && !renews
			d.New = withClock(func(c *clock) Contender {
				return &greedy{clock: c, renews: renews, abortsWaiting: *abortsWaiting}
			})
			return nil
		}
	}
}

func (g *greedy) Start(restart bool) {
	g.stopWaiting()
	if !restart || g.renews {
		g.timestamp.Store(g.clock.now.Inc())
	}
}

func (g *greedy) Open(bool) { g.stopWaiting() }

func (g *greedy) stopWaiting() {
	if g.waiting.Load() {
		g.waiting.Store(false)
	}
}

func (g *greedy) Resolve(victim Contender, _ int) Decision {
	switch v := victim.(*greedy); {
	case g.timestamp.Load() < v.timestamp.Load() || v.waiting.Load():
		g.stopWaiting()
		return Decision{Action: AbortVictim}
	case g.abortsWaiting:
		g.waiting.Store(true)
		return Decision{Action: Wait, Delay: recheck}
	}
	return Decision{Action: Wait, Delay: UntilDone}
}

func (g *greedy) String() string { return fmt.Sprint("timestamp ", g.timestamp.Load()) }

// unstamped is younger than every timestamp.
const unstamped = math.MaxUint64

// twoPhase is SwissTM's manager (Dragojević, Guerraoui and Kapałka, 2009). An attempt takes a
// timestamp only after some number of writes, so short transactions never touch the shared clock. The
// transaction keeps the timestamp across restarts.
//
// An attacker with a timestamp aborts a victim that is younger or has none. Any other attacker aborts
// itself, so nobody waits for an active rival while holding locks.
type twoPhase struct {
	timestamp         atomic.Uint64
	clock             *clock
	writes, stampedAt int
	backoff
}

func twoPhaseParameters(flags *flag.FlagSet) func(*Definition) error {
	waits := declareLimits(flags, 3*time.Microsecond, 30*time.Microsecond)
	writes := flags.Int("writes", 10, "the write at which an attempt takes a timestamp")
	return func(d *Definition) error {
		if *writes < 1 {
			return fmt.Errorf("writes must be at least 1, not %d", *writes)
		}
		delay := waits.linear
		d.New = withClock(func(c *clock) Contender {
			p := &twoPhase{clock: c, stampedAt: *writes, backoff: backoff{delay: delay}}
			p.timestamp.Store(unstamped)
			return p
		})
		return waits.check()
	}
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
	p.writes++
	if p.writes == p.stampedAt && p.timestamp.Load() == unstamped {
		p.timestamp.Store(p.clock.now.Inc())
	}
}

func (p *twoPhase) String() string {
	if timestamp := p.timestamp.Load(); timestamp != unstamped {
		return fmt.Sprint("timestamp ", timestamp)
	}
	return "no timestamp"
}

func (p *twoPhase) Resolve(victim Contender, _ int) Decision {
	if p.timestamp.Load() < victim.(*twoPhase).timestamp.Load() {
		return Decision{Action: AbortVictim}
	}
	return Decision{Action: AbortSelf}
}
