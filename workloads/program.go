package workloads

import (
	"context"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Program is a job whose threads choose their own transactions, as STAMP's do. A task can then be
// several transactions with private work between them, and barriers can divide the job into phases.
type Program interface {
	Data
	// Run is called once on each thread, and all the calls run at the same time. The job is done when every call has
	// returned nil. Run must return as soon as a method of t fails, since that is how a deadline or an interrupt ends
	// the job. If Run returns an error that wraps [ErrInvalid], the run is invalid.
	//
	// The sequential replay has to repeat each thread's choices. So they must depend only on t's ID and on what its
	// transactions find. Threads may share plain memory if a barrier stands between a write and its readers, or if a
	// Var hands the memory over. They must not wait for each other in any other way.
	Run(t *Thread) error
}

// A Thread is one thread of a [Program]. Only the goroutine that was given the Thread may use it, and never inside
// a transaction. Once a method has failed, all later calls return the same error, and the run ends with that error.
type Thread struct {
	_           cacheLinePad
	id, threads int
	mem         *stm.Memory
	ctx         context.Context
	driver      driver
	simulator   *simulator // or nil
	// places has the index in the mix of each operation of the plan.
	places  []int
	options []stm.TxOption
	err     error
	_       cacheLinePad
}

// A driver is what a Thread runs under: a worker, the replay, or the timing of one thread alone.
// An op is an index into the mix.
type driver interface {
	// begin and end surround each transaction. end is given the transaction's error.
	begin(op int) error
	end(op int, err error) error
	barrier() error
}

// ID counts from 0.
func (t *Thread) ID() int { return t.id }

// Threads is how many threads run the program.
func (t *Thread) Threads() int { return t.threads }

// Atomically runs body as one transaction, which is counted as the operation with index op in the plan. An error
// from body ends the run, as invalid if it wraps [ErrInvalid]. The options may include [stm.Locks], but not
// [stm.Observe], which Atomically adds itself.
func (t *Thread) Atomically(op int, body func(*stm.Tx) error, opts ...stm.TxOption) error {
	if t.begin(op, opts) {
		t.err = t.driver.end(t.places[op], t.mem.Atomically(t.ctx, body, t.options...))
	}
	return t.err
}

// ReadOnly is Atomically for a body that writes nothing.
func (t *Thread) ReadOnly(op int, body func(*stm.Tx) error, opts ...stm.TxOption) error {
	if t.begin(op, opts) {
		t.err = t.driver.end(t.places[op], t.mem.ReadOnly(t.ctx, body, t.options...))
	}
	return t.err
}

// begin reports whether the transaction may run.
func (t *Thread) begin(op int, opts []stm.TxOption) bool {
	if t.err != nil {
		return false
	}
	if t.err = t.driver.begin(t.places[op]); t.err != nil {
		return false
	}
	if t.simulator != nil {
		t.simulator.charge(op)
	}
	t.options = append(t.options[:1], opts...) // the first is Observe
	return true
}

// Barrier ends a phase: it returns once every thread has called it. All threads must call it equally often. If a
// thread ends while another waits for it, the run's status is crashed. The waiting is recorded in
// [Record.BarrierS], and an explanation shows it as idle time.
func (t *Thread) Barrier() error {
	if t.err == nil {
		t.err = t.driver.barrier()
	}
	return t.err
}

// Sequential is a phase in which thread 0 runs step, between two barriers. Every thread must call it.
func (t *Thread) Sequential(step func() error) error {
	if t.Barrier() == nil && t.id == 0 {
		if err := step(); t.err == nil {
			t.err = err
		}
	}
	return t.Barrier()
}

// Work tells a simulation of work outside any transaction, which would otherwise take no virtual time. A step is
// about one cycle of a processor. In a real run Work does nothing.
//
// Call Work at least once a second during a long computation. If a thread computes for some seconds with no call, a
// simulation concludes that the thread is blocked.
func (t *Thread) Work(steps int) {
	if t.simulator != nil {
		t.simulator.machine.Work(steps)
	}
}

// newThread returns a thread that still needs its context and its driver.
func (s *setup) newThread(mem *stm.Memory, id, threads int, report *stm.Report) *Thread {
	t := &Thread{id: id, threads: threads, mem: mem, places: make([]int, len(s.mix))}
	for i, op := range s.mix {
		t.places[op.number] = i
	}
	// The spare room keeps other threads' options off this cache line.
	t.options = append(make([]stm.TxOption, 0, 16), stm.Observe(report))
	return t
}

// run runs p. If a method of t has failed, run returns that error even if p has dropped it.
func (t *Thread) run(ctx context.Context, p Program, d driver) error {
	t.ctx, t.driver = ctx, d
	if err := p.Run(t); t.err == nil {
		return err
	}
	return t.err
}

// A solo drives the only thread of a program, for a profile or a calibration. An error from after stops the program.
type solo struct {
	before func(op int)
	after  func(op int) error
}

func (s solo) begin(op int) error { s.before(op); return nil }
func (solo) barrier() error       { return nil }

func (s solo) end(op int, err error) error {
	if err != nil {
		return err
	}
	return s.after(op)
}
