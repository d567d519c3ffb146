package workloads

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// replayIsFree reports whether the run can be logged for a replay without changing what it measures.
func (s *setup) replayIsFree() bool {
	c := &s.config
	// Logging an operation takes no virtual time.
	if c.NoReplay || s.plan.Brief && c.SimulatedCores == 0 || s.fixedOps() > s.roomInLog() {
		return false
	}
	// An adapted STM has stamps only through a variable that makes all its commits conflict.
	mem, err := s.open(stm.WithStamps())
	return err == nil && mem.Library() == nil
}

// startLog gives the run a log, if it is to be replayed.
func (r *runner) startLog() error {
	c := &r.config
	if !c.SeqReplay && !r.replayIsFree() {
		return nil
	}
	log, err := newReplayLog(c.Threads)
	if err != nil && c.SeqReplay {
		return fmt.Errorf("no room for the replay's log: %w", err)
	}
	r.log = log
	return nil
}

// replay runs the logged operations again, one at a time in serialization order, on
// a new structure with no synchronization. A serializable run gave the same results
// and ended in the same state.
func (r *runner) replay(ctx context.Context) *fault {
	broke := func(err error) *fault { return faultOf(err, record.StatusCrashed, record.FailureError, "replaying") }
	mem, err := stm.Open("none")
	if err != nil {
		return broke(err)
	}
	twin, err := r.plan.Build(ctx, mem)
	if err != nil {
		return broke(err)
	}
	entries, c := r.log.serialOrder(), twin.NewClient()
	defer runtime.KeepAlive(r.log)
	built := mem.Stats().Commits
	// disagree blames the engine, unless the benchmark has broken the rule that the order rests on.
	disagree := func(replayed int, format string, args ...any) *fault {
		if commits := mem.Stats().Commits - built; commits != uint64(replayed) {
			return broke(fmt.Errorf("%d operations made %d commits, but a replay needs one for each", replayed, commits))
		}
		return &fault{record.StatusInvalid, record.FailureReplay, fmt.Sprintf(format, args...)}
	}
	for i, e := range entries {
		op := &r.mix[e.card.op()]
		want, err := c.Do(ctx, op.number, e.card.seed(), nil)
		if err != nil {
			return broke(err)
		}
		if got := e.result(); got != want {
			return disagree(i+1, "operation %d of %d in serialization order, %s with seed %d, gave %s, but gives %s in the sequential replay",
				i+1, len(entries), op.Name, e.card.seed(), oo7.Result(got), oo7.Result(want))
		}
		r.done.Store(float64(i) / float64(len(entries)))
	}
	got, err := r.instance.State(ctx)
	if err != nil {
		return faultOf(err, record.StatusInvalid, record.FailureInvariant, "reading the final state")
	}
	commits := mem.Stats().Commits
	want, err := twin.State(ctx)
	if built += mem.Stats().Commits - commits; err == nil && got != want {
		return disagree(len(entries), "the final state has %.500s, but the sequential replay's has %.500s", differences(got, want), differences(want, got))
	}
	return broke(err)
}

// differences returns the words of state that other lacks.
func differences(state, other string) string {
	shared := strings.Fields(other)
	return strings.Join(slices.DeleteFunc(strings.Fields(state), func(word string) bool { return slices.Contains(shared, word) }), " ")
}
