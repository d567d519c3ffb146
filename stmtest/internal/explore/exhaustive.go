package explore

import "slices"

// Overtaking (rule 3 in turn.go) counts as a preemption, except that it is free freeOvertakes times within a
// schedule's first earlyPauses pauses. If it were free at any pause, a long wait would multiply the schedules
// by its length squared.
const (
	freeOvertakes = 2
	earlyPauses   = 8
)

// exhaustive visits, depth first, every schedule with at most bound preemptions.
//
// Ordinary sleep sets and DPOR lose outcomes under such a bound: the order that
// they keep may need more preemptions than the one that they drop. The reduction
// here rests on one exchange that never does. Suppose that g is preempted before
// its step s, and that the others then take steps w, all independent of s. Then
// s can go before w instead. That only moves the preemption one step on, and
// changes nothing in turn.go's queue unless s ends in a pause. So:
//
//	R1. A preempted goroutine sleeps until another takes a step that depends on s.
//	R2. The preemption is not tried at all if no such step follows s in any
//	    schedule where g goes on. Those are visited first, and by the exchange they
//	    include the first such step of every schedule where g does not.
type exhaustive struct {
	bound     int
	allowance int // of free overtakes
	reduce    bool
	// frames has the decision for each step of the schedule.
	frames []frame
	known  int // the frames that the schedule repeats from the one before

	// The schedule being run.
	preemptions, overtakes int
	asleep                 set
	delayed                [MaxGoroutines]step // the sleepers' steps
	redundant              bool                // only sleepers can go on, so the rest is not searched

	later []struct{ readers, writers set } // scratch space, for each object
}

type frame struct {
	choice
	chosen  int
	untried set
	// first is the step that the first choice took. If a goroutine was running,
	// it is the one that a preemption delays.
	first step
	// raced says that another goroutine's step has been seen to depend on first.
	raced bool
}

func (e *exhaustive) choose(m *machine, c choice) int {
	if e.redundant {
		return c.usual
	}
	at := len(m.trace)
	for sleepers := e.asleep; sleepers != 0; sleepers &= sleepers - 1 {
		if id := sleepers.first(); e.delayed[id].dependsOn(m.trace[at-1]) {
			e.asleep.remove(id)
		}
	}
	freely := c.running == none && e.overtakes < e.allowance && m.pauses <= earlyPauses
	if at >= e.known && !e.push(c, freely || e.preemptions < e.bound) {
		e.redundant = true
		return c.usual
	}
	f := &e.frames[at]
	if s := m.goroutines[f.first.goroutine].pending; at < e.known && (f.choice != c || s.object != f.first.object || s.write != f.first.write) {
		m.problem = errUnrepeatable
		return c.usual
	}
	switch {
	case c.fair.has(f.chosen):
	case freely:
		e.overtakes++
	default:
		e.preemptions++
		if e.reduce && c.running != none && !f.first.pauses {
			e.asleep.add(c.running)
			e.delayed[c.running] = f.first
		}
	}
	return f.chosen
}

var errUnrepeatable = problem{unrepeatable, "", "the same schedule took different steps twice: the engine or the program depends on time, on chance, on the order of a map or on an earlier run. Wait with Thread.AwaitFor, and keep logs in slices"}

// push adds the frame for a new decision, and reports whether it has any option.
func (e *exhaustive) push(c choice, anyone bool) bool {
	options := c.fair
	if anyone {
		options = c.runnable
	}
	if options &^= e.asleep; options == 0 {
		return false
	}
	chosen := options.first()
	if options.has(c.usual) {
		chosen = c.usual
	}
	e.frames = append(e.frames, frame{choice: c, chosen: chosen, untried: options &^ only(chosen)})
	return true
}

// advance moves on from the schedule that m has just run, and reports whether there is another.
func (e *exhaustive) advance(m *machine) bool {
	if len(m.trace) < len(e.frames) {
		m.problem = errUnrepeatable
		return false
	}
	for at := e.known; at < len(e.frames); at++ {
		e.frames[at].first = m.trace[at]
	}
	if e.reduce {
		e.findRaces(m)
	}
	e.preemptions, e.overtakes, e.asleep, e.redundant = 0, 0, 0, false
	for ; len(e.frames) > 0; e.frames = e.frames[:len(e.frames)-1] {
		f := &e.frames[len(e.frames)-1]
		if f.untried != 0 && (!e.reduce || f.running == none || f.raced || f.first.pauses) {
			f.chosen = f.untried.first()
			f.untried.remove(f.chosen)
			e.known = len(e.frames)
			return true
		}
	}
	return false
}

// findRaces marks, for R2, each step on which a later step of another goroutine depends.
func (e *exhaustive) findRaces(m *machine) {
	e.later = slices.Grow(e.later[:0], len(m.objects))[:len(m.objects)]
	clear(e.later)
	var active, beginners, enders set
	if m.jitter != nil {
		e.later[anything].writers = ^set(0) // for the steps that were not traced
	}
	for at := len(e.frames) - 1; at >= 0; at-- {
		s, id := m.trace[at], int(m.trace[at].goroutine)
		o := &e.later[s.object]
		rivals := o.writers | e.later[anything].writers
		if s.object == anything {
			rivals |= active
		}
		if s.write {
			rivals |= o.readers
			o.writers.add(id)
		}
		if s.begins {
			rivals |= enders
			beginners.add(id)
		}
		if s.ends {
			rivals |= beginners
			enders.add(id)
		}
		o.readers.add(id)
		active.add(id)
		if rivals&^only(id) != 0 {
			e.frames[at].raced = true
		}
	}
}
