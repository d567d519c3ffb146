package workloads

import (
	"context"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Program is a job whose threads choose their own transactions, as STAMP's do. A task can then be
// several transactions with private work between them, and barriers can divide the job into phases.
type Program interface {
	Data
	// Run is called once on each thread, on all at the same time. The job is done when every call has returned nil.
	// It must return as soon as a method of t fails. An error of its own that wraps [ErrInvalid] makes the run invalid.
	//
	// What it does must depend only on t's ID and on what its transactions find, so that a replay can repeat it.
	// Threads may share plain memory if a barrier, or a Var that hands it over, stands between a write and its readers.
	// They must not wait for each other in any other way.
	Run(t *Thread) error
}

// A Thread is one thread of a [Program]. Only the goroutine that was given it may use it, and not inside a
// transaction. Once one of its methods has failed, all later calls return the same error, and so does the run.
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

// Atomically runs body as one transaction, which is counted as the operation with index op in the plan.
// An error from body ends the run. The options must not include [stm.Observe].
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
	t.options = t.options[:1]
	for _, o := range opts { // for one option, a loop is quicker than a copy
		t.options = append(t.options, o)
	}
	return true
}

// Barrier ends a phase: it returns once every thread has called it. All must do so equally often.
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

// Work tells a simulation of work outside any transaction, which would otherwise take no virtual time.
// A step is about one cycle of a processor. In a real run Work does nothing.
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

// run runs p, and returns an error of the thread's even if p has dropped it.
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
