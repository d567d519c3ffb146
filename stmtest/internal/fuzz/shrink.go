package fuzz

import (
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

const (
	// shrinkRuns is how many runs a smaller program gets to fail in. shrinkTicks bounds the time of the whole
	// shrinking.
	shrinkRuns, shrinkTicks = 400, 1500
	// The check has already failed, so a smaller program counts as hung after only shrinkPatience ticks. But a
	// busy process can stall a sound run for that long. So the smallest program must then also hang for
	// finalPatience ticks.
	shrinkPatience, finalPatience = 20, 500
)

// shrink returns a finding in which the same oracle fails, on as small a program as it can find. The finding
// has a table of its events.
func (f *fuzzer) shrink(found *finding) *finding {
	deadline, small := f.t.Ticks()+shrinkTicks, found
	switch found.Oracle {
	case perform.Weakness: // an announced weakness is not worth the wait
		deadline -= shrinkTicks * 9 / 10
	case perform.Isolation, perform.ExactlyOnce: // which take this long only on a slow engine, or under the race detector
		deadline += 3 * shrinkTicks
	}
	smallest := program.Shrink(found.program, func(p *program.Program) bool {
		again := f.refind(found, p, shrinkRuns, shrinkPatience, deadline)
		if again != nil {
			small = again
		}
		return again != nil
	})
	if small != found && found.Oracle != perform.Hang {
		return small
	}
	if again := f.refind(found, smallest, 10*shrinkRuns, finalPatience, f.t.Ticks()+shrinkTicks); again != nil {
		return again
	}
	return found
}

// refind runs p in the manner of a finding, up to so many times, and returns a finding like it or nil.
func (f *fuzzer) refind(found *finding, p *program.Program, runs, patience, deadline int) *finding {
	tr := trial{program: p, manner: found.manner, demand: found.demand, patience: patience, told: true, faults: new(atomic.Pointer[perform.Fault])}
	tr.collide = p.Features.Has(program.Colliding)
	if inMemory, directly := f.abilities.Ways(p.Features); tr.direct && !directly || !tr.direct && !inMemory {
		return nil
	}
	if runs = max(runs/weight(p), 4); len(p.Goroutines) == 1 && !p.Features.Has(program.Sleeping) {
		runs = min(runs, 20)
	}
	s := newStage(f.t)
	s.acquittals = mostAcquittals // the deadline bounds any spinning
	for n := 0; n < runs && f.t.Ticks() < deadline; n++ {
		// Switching between words gives the plainest story, if it is enough.
		if tr.pace = found.pace; n < runs/4 {
			tr.pace = ByWords
		}
		switch again := s.try(tr, f.random); {
		case again == nil:
		case again.Oracle == found.Oracle && (again.Oracle != perform.Hang || again.Cause == found.Cause):
			return again
		default:
			return nil
		}
	}
	return nil
}
