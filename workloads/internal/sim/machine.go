// Package sim runs real engine code on virtual cores, in virtual time.
//
// Each thread is a coroutine, and only one runs at a time. A [stm.Observer] charges whatever a thread does to the
// clock of the thread's core, and the core that is furthest behind goes next. So the threads take their steps in
// nearly the order of their virtual times, and meet the conflicts that real cores would give them. A step is an
// operation on a [stm.Word], [stm.Pointer] or [stm.Cell].
//
// Invariants:
//
//	I1. The schedule depends only on the job, its seed and the costs. Times are whole
//	    numbers, an address serves only as an identity, and no map is ranged over.
//	I2. No core gets further ahead of another than the quantum, and no core takes a
//	    contended line while another core is behind it.
//
// Running every step in its exact order would switch coroutines at each step, and be ten times as slow. Running
// every step in quanta would hide the contention for a global clock.
//
// For I1 to hold, no step of an engine may depend on a map's order, a weak pointer or spare capacity.
//
// # What is charged
//
//   - An operation's own work is its time on the engine none, spread over its accesses.
//   - Each step is a load, an atomic store or a release store (see [Costs]).
//   - A cache miss costs the distance between two cores (coherence.go). A Var's value is a second miss, after the
//     miss on its cell. Independent misses overlap (overlap.go).
//   - A private copy costs a constant, and so much for each byte. A transaction and an abort cost a constant each.
//   - An engine's calls, logs and searches take no step, and are charged as [Private] work.
//   - Waits, locks and time slices follow Go's runtime (wait.go, mutex.go, biased.go and cores.go). The wait policy
//     spin keeps its core, yield gives the core to a thread that has none, and park sleeps.
//
// Where threads run side by side, costs vary at random by a quarter (jitter.go).
//
// # What is left out
//
//   - The collector, which takes more time from an engine that allocates more.
//   - Cache capacity and memory bandwidth. A line stays in a cache until another core stores to it. An operation's
//     own work is timed on the benchmark's default data, so larger data has too few misses. A large table of locks
//     also costs too little.
//   - False sharing, except within a declared array. Each Var, and each other word, has a line of its own.
//   - A preference for near cores. A contended line serves its requests in order, whereas real hardware may favour
//     the group that has the line.
//   - Whatever is shared without a step: a manager's timestamp counter, and the inside of an adapted STM, whose
//     commit is one step.
//   - A mutex's brief spinning before it blocks, a system that keeps a few threads on one socket, and clock rates
//     that fall as cores get busy.
package sim

import (
	"iter"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// MaxCores is the most that a machine can have.
const MaxCores = 256

// picos is a virtual time or duration, in picoseconds. Many steps take less than a nanosecond.
type picos int64

const (
	nanosecond  picos = 1000
	microsecond       = 1000 * nanosecond
	millisecond       = 1000 * microsecond
	never       picos = math.MaxInt64

	quantum = 500 * nanosecond
	// longestTurn makes even a lone thread return to the scheduler, which keeps the budget.
	longestTurn = 100 * microsecond
)

// picosOf stops short of never, so that adding two times cannot overflow.
func picosOf(d time.Duration) picos { return min(picos(d), never/2/nanosecond) * nanosecond }

func (p picos) duration() time.Duration { return time.Duration(p / nanosecond) }

// A Machine is a number of virtual cores, for the transactions of one [stm.Memory]. Transactions that run outside a
// job take no virtual time, and must not overlap.
//
// The scheduler and the threads run one at a time, and whichever is running owns all but the last group of fields.
type Machine struct {
	// running is the thread that has the turn, or nil. core is that thread's core.
	running *thread
	core    *core
	// now is the running core's clock, and second is the earliest clock of the other cores. The turn ends at the first
	// step past the horizon.
	now, second, horizon picos
	// steps counts the steps of all threads. turnSteps is its value when the turn began.
	steps, turnSteps uint64
	// random is for the engine and its manager. noise is the state of a quicker generator, which jitters every access.
	random rand.PCG
	noise  uint64
	// jitters says that threads run side by side.
	jitters bool

	prices   prices
	lines    lineTable
	arrays   arrays
	sizes    sizer
	mutexes  map[*sync.RWMutex]*mutex
	biased   biasedMutexes
	observed []*stm.Thread // by ID

	job     Job
	cores   []core
	order   order
	all     coreSet // of the cores' caches
	threads []*thread
	live    int
	queue   []*thread // the threads that are ready and have no core
	asleep  sleepers
	waking  *core // an idle core that has been told to look for a thread
	alarm   picos
	budget  budget
	tally   Tally

	// turns counts the turns, so that Run's watchdog can see progress. published is a recent virtual time.
	turns, published atomic.Int64
	// abandoned says that Run has given the job up and returned. mu keeps Run from doing so during a call to the job's Alarm.
	abandoned atomic.Bool
	mu        sync.Mutex
}

// New returns a machine with 1 to MaxCores cores. Each core stands for one hardware thread of the model.
func New(model *Model, cores int, pin record.Pin) *Machine {
	m := &Machine{
		prices: model.prices(), cores: make([]core, cores), all: newCoreSet(cores), order: newOrder(cores), mutexes: map[*sync.RWMutex]*mutex{}, sizes: sizer{},
		budget: budget{period: effortPerCore / 2 * uint64(max(cores, leastCores))},
	}
	groups, sharers := map[int]coreSet{}, map[int][]*core{}
	placed := model.Topology.Place(cores, pin)
	for i, p := range placed {
		c := &m.cores[i]
		if sharers[p.Core] = append(sharers[p.Core], c); groups[p.Group] == nil {
			groups[p.Group] = newCoreSet(cores)
		}
		c.number, c.own, c.group = i, bitOf(i), groups[p.Group]
		c.cache = sharers[p.Core][0].own
		c.group.add(c.cache)
		m.all.add(c.cache)
	}
	for i, p := range placed {
		m.cores[i].sharers = sharers[p.Core]
	}
	return m
}

// A Job is some threads that start together, at time zero.
type Job struct {
	Threads int
	Work    func(thread int)
	// Wait is the Memory's wait policy.
	Wait contention.WaitPolicy
	// WritesInPlace is the engine's trait.
	WritesInPlace bool
	// Seed and Stream decide the jitter.
	Seed, Stream uint64
	// Alarm, if set, is called at time zero and then at each time that it returns.
	Alarm func(now time.Duration) (next time.Duration)
	// MostAccesses is more accesses than any attempt needs. An attempt that reaches it is in an endless loop, as on a
	// damaged structure, and its logs would take all memory.
	MostAccesses uint64
	// Cancel ends the threads' transactions, after a livelock.
	Cancel func()
	// Tick, if set, is called now and then on Run's goroutine, with a recent time.
	Tick func(now time.Duration)
}

// A Tally counts what a job has done.
type Tally struct {
	// Busy is the time that the cores spent running threads, spinning included.
	Busy            time.Duration
	Steps, Attempts uint64
	// Accesses counts the Writes too.
	Accesses, Writes uint64
}

// A seat is where a core is in the machine.
type seat struct {
	number int
	// own is the core's bit in a coreSet. sharers are the hardware threads of its physical core, itself included. They
	// share one cache, so cache is the bit of the first sharer.
	own, cache coreBit
	sharers    []*core
	group      coreSet // the caches that are near
}

// A core runs one thread at a time.
type core struct {
	seat
	// clock is when the core next acts, and never while it is idle.
	clock    picos
	thread   *thread
	since    picos // when it got that thread
	sliceEnd picos
	// next is the thread that this core woke last. It runs when the core's present thread leaves.
	next *thread
	// stealing says that the core has already waited for another core to run that core's next, and may now steal it.
	stealing bool
	watch    watch
}

// A thread is one coroutine.
type thread struct {
	id     int
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	// readyAt is the earliest that it can go on, on any core.
	readyAt picos
	// prices follow from the price of its operation, and from how many of its core's sharers are busy.
	prices  localPrices
	price   Price
	sharers int
	// held is the line of the thread's last step, on which its next step cannot miss. owns says that the last step was a store.
	held  *stm.Word
	owns  bool
	steps uint64 // before this turn
	// drift scales the costs of the current attempt, by drift/noDrift.
	drift picos
	// drainedAt is when its stores will all have been served.
	drainedAt picos
	shadow    shadow
	wait      wait
	attempt   attempt
	ended     bool
}

// Now returns the time of the calling thread.
func (m *Machine) Now() time.Duration { return m.now.duration() }

// Tally returns the totals so far. The job's threads may call it.
func (m *Machine) Tally() Tally {
	t := m.tally
	t.Steps = m.steps
	return t
}

// start puts a thread on each core, and the rest in the queue.
func (m *Machine) start(job Job) {
	m.job, m.live, m.tally, m.steps, m.budget = job, job.Threads, Tally{}, 0, budget{period: m.budget.period}
	m.threads, m.queue, m.waking, m.now, m.alarm = nil, nil, nil, 0, never
	if job.Alarm != nil {
		m.alarm = 0
	}
	m.random.Seed(job.Seed, job.Stream)
	m.noise = m.random.Uint64()
	m.lines.restart()
	m.biased.restart()
	m.jitters = min(job.Threads, len(m.cores)) > 1
	for id := range job.Threads {
		t := &thread{id: id, price: Price{Factor: 1}, drift: noDrift}
		t.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
			defer func() { t.ended = true }()
			t.yield = yield
			job.Work(id)
		})
		m.threads = append(m.threads, t)
	}
	m.queue = append(m.queue, m.threads...)
	for i := range m.cores {
		c := &m.cores[i]
		*c = core{seat: c.seat, clock: never}
		if i < job.Threads {
			// The first slices are of any length, as they would be at a random moment.
			c.thread, c.clock, c.sliceEnd = m.dequeue(), m.below(quantum), m.below(m.prices.slice)
			c.since = c.clock
		}
		m.order.update(c)
	}
}

// schedule gives out turns until every thread has ended, and reports whether they have.
func (m *Machine) schedule() bool {
	for m.live > 0 && !m.abandoned.Load() {
		var first int
		first, m.second = m.order.earliest()
		c := &m.cores[first]
		switch due := m.asleep.due(); {
		case min(c.clock, due) > never/2 || m.budget.overdrawn:
			return false
		case m.alarm <= min(c.clock, due):
			m.ring()
		case due <= c.clock:
			m.rouse()
		case c.thread == nil:
			m.dispatch(c)
		case c.clock >= c.sliceEnd:
			m.preempt(c)
		default:
			m.giveTurn(c, due)
			continue
		}
		m.order.update(c)
	}
	return m.live == 0
}

func (m *Machine) giveTurn(c *core, due picos) {
	t := c.thread
	m.running, m.core, m.now = t, c, c.clock
	busy := 0
	for _, sharer := range c.sharers {
		if sharer.thread != nil {
			busy++
		}
	}
	if busy != t.sharers {
		t.sharers, t.prices = busy, m.prices.local(t.price, pace(busy))
	}
	m.horizon = min(min(m.second, c.clock+longestTurn)+quantum, c.sliceEnd, m.alarm, due)
	m.turnSteps, m.budget.turnAccesses = m.steps, t.attempt.accesses
	t.resume()
	m.endTurn()
}

func (m *Machine) endTurn() {
	t, c := m.running, m.core
	m.running, c.clock, t.steps = nil, m.now, m.ownSteps()
	m.order.update(c)
	if t.ended {
		m.live--
		m.vacate(c)
	}
	m.turns.Add(1)
	m.keepBudget(t)
}

// ownSteps returns how many steps the running thread has taken.
func (m *Machine) ownSteps() uint64 { return m.running.steps + m.steps - m.turnSteps }

// giveWay ends the running thread's turn, and returns at the start of its next.
func (m *Machine) giveWay() { m.running.yield(struct{}{}) }

// heed tells the scheduler and the running thread that another core's clock has moved back.
func (m *Machine) heed(c *core) {
	m.order.update(c)
	m.second, m.horizon = min(m.second, c.clock), min(m.horizon, c.clock+quantum)
}

func (m *Machine) ring() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.abandoned.Load() {
		return
	}
	m.now = m.alarm
	m.published.Store(int64(m.now.duration()))
	m.alarm = picosOf(m.job.Alarm(m.now.duration()))
}

// Options returns what the Memory must be opened with.
func (m *Machine) Options() []stm.Option {
	return []stm.Option{stm.WithObserver(m.observer), stm.WithThreadIDs(func() int {
		if m.running == nil {
			return 0
		}
		return m.running.id
	})}
}
