package sim

import (
	"cmp"
	"context"
	"time"
)

// A Result is how a job ended. Unless Ended is set, some threads are left suspended for good, and the machine and
// its Memory must not be used again.
type Result struct {
	Tally
	// Now is the time at the end, or a recent one if the job was given up.
	Now time.Duration
	// Stall is set if the threads stopped committing.
	Stall *Stall
	// Ended says that every thread has ended, if only by being cancelled.
	Ended bool
	// Blocked says that a thread blocked where no observer can see it. The other threads were suspended meanwhile, so
	// none of them could release it.
	Blocked bool
}

// A Stall is a livelock, or if it has no aborts a deadlock.
type Stall struct {
	Length time.Duration
	Aborts uint64
	// Endless says that the stall was neither: a single attempt passed the job's MostAccesses.
	Endless bool
}

// The whole process may be paused, and that must not look like a blocked thread. So the watchdog counts its own
// ticks, and not the time.
const (
	tick         = 50 * time.Millisecond
	blockedAfter = 60
	// graceTicks is how long the threads get to end after the context has ended.
	graceTicks = 5
)

// Run runs a job to its end, or until a little after ctx has ended. Its threads must not panic.
func (m *Machine) Run(ctx context.Context, job Job) Result {
	m.start(job)
	ended := make(chan Result, 1)
	go m.drive(ended)

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var turns int64
	for quiet, late := 0, 0; quiet < blockedAfter && late < graceTicks; quiet++ {
		select {
		case result := <-ended:
			return result
		case <-ticker.C:
		}
		if now := m.turns.Load(); now != turns {
			turns, quiet = now, 0
		}
		if ctx.Err() != nil {
			late++
		}
		if job.Tick != nil {
			job.Tick(time.Duration(m.published.Load()))
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.abandoned.Store(true)
	return Result{Now: time.Duration(m.published.Load()), Blocked: ctx.Err() == nil}
}

// drive is the scheduler's goroutine. A thread that calls runtime.Goexit ends this goroutine too, so drive then
// starts another. The machine belongs to the next job once the result is sent, so sending must come last.
func (m *Machine) drive(ended chan<- Result) {
	var result *Result
	defer func() {
		switch {
		case result != nil:
			ended <- *result
		case m.running != nil:
			m.endTurn()
			go m.drive(ended)
		}
	}()
	all := m.schedule()
	if !all {
		m.budget.stall = cmp.Or(m.budget.stall, m.stall())
	}
	result = &Result{Tally: m.Tally(), Now: m.Now(), Stall: m.budget.stall, Ended: all}
}
