package explore

import (
	"cmp"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
)

// Whose turn it is.
//
//  1. The running goroutine goes on. Taking the turn from it is a preemption.
//  2. When it finishes or pauses, any goroutine that is not paused may follow.
//     If all are paused, the one that paused first follows. This is fair, so a
//     retry loop against a preempted owner is not taken for a livelock.
//  3. Any other paused goroutine may follow too, but that is overtaking, which a
//     search rations. It is how a timeout expires while the owner stands still.
//  4. After an untimed pause a goroutine cannot run until something that it
//     touched before the pause has been written since. If nobody can run, all
//     look again, since a wait may count its rounds or watch a plain atomic.
//  5. After many pauses the policy is no longer asked, and seeded jitter decides,
//     as real backoff would. Only what survives that is a livelock or deadlock.
//  6. A goroutine that waits for the program itself, and not in the engine, cannot run until that wait is over.
const (
	// A loop may spin without telling the explorer that it waits. So spinLength steps in a row on objects that
	// the goroutine has touched before count as a pause.
	spinLength = 256
	// jitterFrom is the number of pauses that starts rule 5.
	jitterFrom = 64
	// A schedule hangs when its stalls reach maxStalls, which is about 2,000 pauses in which nothing finishes.
	// On an engine that allows zombies, a spin counts as only one stall. That gives a zombie's endless loop
	// the time to use up its budget of accesses, and be aborted.
	maxStalls      = 1 << 17
	stallsPerPause = 1 << 6
	// maxSteps bounds the steps that a policy decides.
	maxSteps = 1 << 16
	// maxJitterSteps ends a schedule that neither hangs nor finishes.
	maxJitterSteps = 2 * maxStalls * spinLength
)

// none is no goroutine.
const none = -1

// A set is a set of goroutines.
type set uint8

func only(id int) set         { return 1 << uint(id) } // empty for none
func (s set) has(id int) bool { return s&only(id) != 0 }
func (s set) first() int      { return bits.TrailingZeros8(uint8(s)) }
func (s *set) add(id int)     { *s |= only(id) }
func (s *set) remove(id int)  { *s &^= only(id) }

// anything is the object of a step that does not say what it accesses.
const anything = 0

// A step is one access by one goroutine.
type step struct {
	object    int32 // numbered in the order in which the schedule meets them
	goroutine int8
	write     bool
	// begins and ends mark a transaction's first and last step. Their order across
	// goroutines is the real-time order, which the history checker judges.
	begins, ends bool
	pauses       bool // the goroutine pauses before its next step
	unusual      bool // the policy did not make the usual choice
	preempts     bool
}

// dependsOn reports whether the order of two goroutines' steps can matter.
func (s step) dependsOn(t step) bool {
	return s.object == anything || t.object == anything ||
		s.object == t.object && (s.write || t.write) ||
		s.begins && t.ends || s.ends && t.begins
}

// A choice is the situation before a step.
type choice struct {
	running  int // the goroutine of rule 1, or none
	usual    int // who goes if nothing says otherwise
	runnable set
	fair     set // who may go with no preemption and no overtaking
}

// A policy picks the goroutine for each step, from c.runnable.
type policy interface {
	choose(m *machine, c choice) int
}

type object struct {
	pointer  any // keeps its address from being reused
	watchers set // who has touched it since their last pause
}

// turns is the state of one schedule.
type turns struct {
	trace     []step // the steps before any jitter
	steps     int
	objects   []object
	objectIDs map[uintptr]int32

	live, paused set
	waiting      set // paused with no time limit
	stale        set // something that they watch has been written
	awaiting     set // by rule 6

	pauses, stalls int
	attempts       [MaxGoroutines]int // that each has begun during these stalls
	lastFinish     int                // the steps taken when a goroutine last finished
	jitter         *rand.Rand
	burst          int // pauses that the goroutine picked by jitter still runs through
}

func (t *turns) reset() {
	clear(t.objectIDs)
	*t = turns{trace: t.trace[:0], objects: append(t.objects[:0], object{}), objectIDs: t.objectIDs}
}

func (t *turns) identify(address uintptr, pointer any) int32 {
	id, known := t.objectIDs[address]
	if !known {
		id = int32(len(t.objects))
		t.objects, t.objectIDs[address] = append(t.objects, object{pointer: pointer}), id
	}
	return id
}

// lastStepOf returns the step just taken, if it is id's and was traced.
func (t *turns) lastStepOf(id int) *step {
	if n := len(t.trace); n > 0 && n == t.steps && int(t.trace[n-1].goroutine) == id {
		return &t.trace[n-1]
	}
	return nil
}

func (t *turns) finish(id int) {
	t.live.remove(id)
	t.paused.remove(id)
	t.lastFinish = t.steps
	t.progress()
}

// progress is called when a transaction or a goroutine ends.
func (t *turns) progress() { t.stalls, t.attempts = 0, [MaxGoroutines]int{} }

func (m *machine) detectSpin(id int) {
	g := &m.goroutines[id]
	if g.repeats++; m.paused.has(id) || !m.objects[g.pending.object].watchers.has(id) {
		g.repeats = 0
	} else if g.repeats >= spinLength {
		g.repeats = 0
		if !m.memory.Traits().Isolation.AllowsZombies() {
			m.pause(id, 0, stallsPerPause)
		} else {
			m.pause(id, 0, 1)
		}
	}
}

func (m *machine) pause(id int, length time.Duration, stalls int) {
	m.pauses++
	m.stalls += stalls
	m.paused.add(id)
	m.goroutines[id].pausedAt = m.pauses
	if s := m.lastStepOf(id); s != nil {
		s.pauses = true
	}
	if length == contention.UntilDone {
		m.waiting.add(id)
	}
	m.tracePause(id, length)
}

// decide picks the next goroutine and records its pending step as taken. It
// returns none, and sets the problem, if the schedule cannot go on.
func (m *machine) decide() int {
	c := m.situation()
	if m.stalls >= maxStalls && len(m.naps) > 0 {
		m.nap()
	}
	var next int
	switch {
	case m.stalls >= maxStalls || c.runnable == 0:
		m.problem = m.hang()
	case m.pauses >= jitterFrom && m.steps < maxJitterSteps:
		next = m.byJitter(c)
	case m.steps >= maxSteps:
		m.problem = problem{tooLong, "", fmt.Sprintf("a schedule is longer than %d steps: explore a smaller program", maxSteps)}
	default:
		next = m.policy.choose(m, c)
		s := m.goroutines[next].pending
		s.unusual, s.preempts = next != c.usual, c.running != none && next != c.running
		m.trace = append(m.trace, s)
	}
	if m.problem.kind != sound {
		return none
	}
	m.take(next, c)
	return next
}

func (m *machine) situation() choice {
	free := m.live
	for rest := m.awaiting; rest != 0; rest &= rest - 1 {
		if id := rest.first(); !m.goroutines[id].until() {
			free.remove(id)
		}
	}
	c := choice{running: none, runnable: free &^ (m.waiting &^ m.stale)}
	if c.runnable == 0 {
		c.runnable = free
	}
	switch c.fair = c.runnable &^ m.paused; {
	case free == 0:
	case c.fair.has(m.current):
		c.running, c.fair = m.current, only(m.current)
	case c.fair == 0:
		longest := c.runnable.first()
		for id := range m.goroutines {
			if c.runnable.has(id) && m.goroutines[id].pausedAt < m.goroutines[longest].pausedAt {
				longest = id
			}
		}
		c.fair = only(longest)
	}
	c.usual = c.fair.first()
	return c
}

// take keeps the books for id's pending step.
func (m *machine) take(id int, c choice) {
	g := &m.goroutines[id]
	if m.awaiting.remove(id); m.paused.has(id) {
		m.paused.remove(id)
		m.waiting.remove(id)
		m.stale.remove(id)
		for i := range m.objects {
			m.objects[i].watchers.remove(id)
		}
	}
	o := &m.objects[g.pending.object]
	switch o.watchers.add(id); {
	case g.pending.object == anything:
		m.stale |= m.live &^ only(id)
	case g.pending.write:
		m.stale |= (o.watchers | m.objects[anything].watchers) &^ only(id)
	}
	if g.starting {
		g.starting, g.began = false, m.steps
	}
	if m.tracer != nil {
		m.tracer.take(m.steps, id, c.running)
	}
	if m.steps++; m.steps%64 == 0 {
		m.heartbeat.Add(1)
	}
}

// byJitter is rule 5. Its seed is part of the schedule, so a replay repeats it.
func (m *machine) byJitter(c choice) int {
	if m.jitter == nil {
		m.jitter = rand.New(rand.NewPCG(uint64(m.steps), 0))
	}
	switch {
	case c.running != none:
		return c.running
	case m.burst > 0 && c.runnable.has(m.current):
		m.burst--
		return m.current
	}
	m.burst = m.jitter.IntN(1 << m.jitter.IntN(6))
	for {
		if id := m.jitter.IntN(MaxGoroutines); c.runnable.has(id) {
			return id
		}
	}
}

// nap lets real time pass, and then gives the goroutines some more pauses in which to notice.
func (m *machine) nap() {
	for left := m.naps[0]; left > 0 && !m.closed.Load(); left -= tick {
		time.Sleep(min(left, tick))
		m.heartbeat.Add(1)
	}
	m.naps, m.stalls = m.naps[1:], maxStalls-maxStalls/16
}

func (m *machine) hang() problem {
	if m.host != nil {
		if f := cmp.Or(m.host.run.Faults.Load(), m.host.run.Overdue()); f != nil {
			return problemOf(f)
		}
	}
	var waiting, restarting []string
	for id := range m.goroutines {
		switch name := perform.GoroutineName(id); {
		case !m.live.has(id) || m.awaiting.has(id):
		case m.attempts[id] > perform.LivelockAttempts:
			restarting = append(restarting, name)
		default:
			waiting = append(waiting, name)
		}
	}
	if restarting == nil {
		return problem{deadlock, "deadlock", "deadlock: " + strings.Join(waiting, " and ") + " would wait for ever"}
	}
	return problem{livelock, "livelock", "livelock: " + strings.Join(restarting, " and ") + " would restart for ever, under fair scheduling and random backoff"}
}
