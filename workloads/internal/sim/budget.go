package sim

import "slices"

// A job that commits nothing must end, and at the same point in every run. So a job has a budget of effort, which
// is roughly what it costs to simulate. Each commit renews the budget. On up to 8 cores the budget is 67 million
// steps, or 335,000 aborts.
//
// One long attempt can outlast any number of short attempts that it aborts. So a spent budget does not count as a
// livelock while some thread may still be on its way to a commit.
const (
	// A step is one unit of effort.
	abortEffort, pauseEffort, bytesPerEffort = 200, 50, 256
	// effortPerCore makes the budget last about as much virtual time on any number of
	// cores from leastCores up.
	effortPerCore, leastCores = 1 << 23, 8
)

type budget struct {
	// period is the effort between two inspections of the threads. It is half of the budget.
	period uint64
	spent  uint64 // on all but steps
	// mark is the effort at the last commit or inspection. looked says that it was an inspection.
	mark   uint64
	looked bool
	// committedAt is the time of the last commit, and aborts counts from then.
	committedAt picos
	aborts      uint64

	stall     *Stall // nil until the job has stalled
	overdrawn bool   // the job stalled again after it was cancelled

	turnAccesses uint64 // the running attempt's accesses at the start of the turn
}

// An attempt is what the budget knows of a thread's current attempt.
type attempt struct {
	running bool
	// began and lastTurn are the job's effort when the attempt began, and when its latest turn ended.
	began, lastTurn uint64
	accesses        uint64
	// fruitless counts its steps since its last access, to the nearest turn.
	fruitless uint64
}

func (m *Machine) effort() uint64 { return m.steps + m.budget.spent }

func (b *budget) renew(effort uint64, now picos) {
	b.mark, b.looked, b.committedAt, b.aborts = effort, false, now, 0
}

// keepBudget is called after each of t's turns. It cancels the job if the job has stalled.
func (m *Machine) keepBudget(t *thread) {
	b, a := &m.budget, &t.attempt
	if a.fruitless += m.steps - m.turnSteps; a.accesses != b.turnAccesses {
		a.fruitless = 0
	}
	if b.spent++; a.accesses >= m.job.MostAccesses && b.stall == nil {
		m.giveUp()
		b.stall.Endless = true
	}
	if a.lastTurn = m.effort(); a.lastTurn-b.mark < b.period {
		return
	}
	switch {
	case !b.looked || slices.ContainsFunc(m.threads, m.promising):
	case b.stall != nil:
		b.overdrawn = true
	default:
		m.giveUp()
	}
	b.mark, b.looked = a.lastTurn, true
}

func (m *Machine) giveUp() {
	m.budget.stall = m.stall()
	m.job.Cancel()
}

// promising reports whether t may still commit: since the last inspection it has worked on a single attempt, or has
// had no turn.
func (m *Machine) promising(t *thread) bool {
	switch b, a := &m.budget, t.attempt; {
	case t.ended || t.wait.blocked:
		return false
	case a.lastTurn < b.mark:
		return true
	default:
		return a.running && a.began < b.mark && !t.wait.polling && a.accesses < m.job.MostAccesses && a.fruitless < b.period
	}
}

func (m *Machine) stall() *Stall {
	return &Stall{Length: max(m.now-m.budget.committedAt, 0).duration(), Aborts: m.budget.aborts}
}
