package workloads

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A program is replayed with a coroutine for each thread, which stops before each transaction and at each
// barrier. The log says which thread goes next. In a serializable run every transaction then finds what it found
// before, so each thread chooses the same operations again, and the data ends in the same state.

// A programPlace is what a program's log has in place of a result. Its upper 32 bits count the barriers that the
// thread has passed, and its lower 32 bits count the transactions that the thread has committed.
type programPlace int64

const nextPhase programPlace = 1 << 32

// inProgramOrder reports whether the entries keep to each thread's own order, and to the barriers. An engine that
// is serializable but not strictly serializable may order a reader before its thread's earlier transactions, or
// before a barrier that it has passed. Such a run cannot be replayed.
func inProgramOrder(entries []entry, threads int) bool {
	var phase programPlace
	latest := make([]programPlace, threads)
	for _, e := range entries {
		place, thread := programPlace(e.value), e.card.seed()
		if place < latest[thread] || place/nextPhase < phase {
			return false
		}
		latest[thread], phase = place, place/nextPhase
	}
	return true
}

// A replayedThread drives one coroutine.
type replayedThread struct {
	resume func() (int, bool)
	yield  func(int) bool
	// at is the index in the mix of the operation that the thread is about to run, or atBarrier or atEnd.
	at  int
	err error
}

const atBarrier, atEnd = -1, -2

var errReplayOver = errors.New("the replay is over")

func (t *replayedThread) begin(op int) error {
	if !t.yield(op) {
		return errReplayOver
	}
	return nil
}

func (t *replayedThread) end(_ int, err error) error { return err }
func (t *replayedThread) barrier() error             { return t.begin(atBarrier) }

// advance runs the thread up to its next stop.
func (t *replayedThread) advance() error {
	var running bool
	if t.at, running = t.resume(); !running {
		t.at = atEnd
	}
	return t.err
}

// passBarriers advances all the threads for as long as all are at a barrier.
func passBarriers(threads []*replayedThread) error {
	for !slices.ContainsFunc(threads, func(t *replayedThread) bool { return t.at != atBarrier }) {
		for _, t := range threads {
			if err := t.advance(); err != nil {
				return err
			}
		}
	}
	return nil
}

// replayProgram is replayOperations for a program.
func (r *runner) replayProgram(ctx context.Context, mem *stm.Memory, twin Program, entries []entry) (replayed int, difference string, err error) {
	threads := make([]*replayedThread, r.config.Threads)
	for id := range threads {
		t := &replayedThread{at: atBarrier} // they start together
		resume, stop := iter.Pull(func(yield func(int) bool) {
			t.yield = yield
			t.err = r.newThread(mem, id, len(threads), nil).run(ctx, twin, t)
		})
		defer stop()
		t.resume, threads[id] = resume, t
	}
	err = passBarriers(threads)
	for ; err == nil && replayed < len(entries); replayed++ {
		c := entries[replayed].card
		t := threads[c.seed()]
		if t.at != c.op() {
			return replayed, fmt.Sprintf("operation %d of %d in serialization order was %s on thread %d, but in the sequential replay that thread %s",
				replayed+1, len(entries), r.mix[c.op()].Name, c.seed(), r.describeStop(t.at)), nil
		}
		if err = t.advance(); err == nil && t.at == atBarrier {
			err = passBarriers(threads)
		}
		r.done.Store(float64(replayed) / float64(len(entries)))
	}
	if errors.Is(err, ErrInvalid) {
		return replayed, "in the sequential replay: " + err.Error(), nil
	}
	if id := slices.IndexFunc(threads, func(t *replayedThread) bool { return t.at != atEnd }); err == nil && id >= 0 {
		difference = fmt.Sprintf("thread %d ended, but in the sequential replay it %s", id, r.describeStop(threads[id].at))
	}
	return replayed, difference, err
}

func (r *runner) describeStop(at int) string {
	switch at {
	case atBarrier:
		return "waits at a barrier"
	case atEnd:
		return "has ended"
	}
	return "goes on to " + r.mix[at].Name
}
