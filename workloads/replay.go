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
	// An adapted STM can give a serialization order only through a shared variable, on which all its commits would
	// conflict.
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

// replay runs the logged operations again, one at a time in serialization order, on new data with no
// synchronization. If the run was serializable, the replay gives the same results and ends in the same state. The
// replay cannot see what aborted attempts read. possible says whether the log allowed a replay.
func (r *runner) replay(ctx context.Context) (possible bool, _ *fault) {
	entries := r.log.serialOrder()
	defer runtime.KeepAlive(r.log)
	if r.plan.program && !inProgramOrder(entries, r.config.Threads) {
		return false, nil
	}
	return true, r.replayEntries(ctx, entries)
}

func (r *runner) replayEntries(ctx context.Context, entries []entry) *fault {
	broke := func(err error) *fault { return faultOf(err, record.StatusCrashed, record.FailureError, "replaying") }
	mem, err := stm.Open("none")
	if err != nil {
		return broke(err)
	}
	twin, err := r.plan.build(ctx, mem, r.config.Threads)
	if err != nil {
		return broke(err)
	}
	var (
		built      = mem.Stats().Commits
		replayed   int
		difference string
	)
	if r.plan.program {
		replayed, difference, err = r.replayProgram(ctx, mem, twin.(Program), entries)
	} else {
		replayed, difference, err = r.replayOperations(ctx, twin.(Instance).NewClient(), entries)
	}
	commits := mem.Stats().Commits - built
	if err == nil && difference == "" {
		got, unreadable := r.data.State(ctx)
		if unreadable != nil {
			return faultOf(unreadable, record.StatusInvalid, record.FailureInvariant, "reading the final state")
		}
		var want string
		if want, err = twin.State(ctx); got != want {
			difference = fmt.Sprintf("the final state has %.500s, but the sequential replay's has %.500s", differences(got, want), differences(want, got))
		}
	}
	switch {
	case err != nil || difference == "":
		return broke(err)
	case commits != uint64(replayed): // the order needs one transaction for each operation, so this is the benchmark's fault
		return broke(fmt.Errorf("%d operations made %d commits, but a replay needs one for each", replayed, commits))
	}
	return &fault{record.StatusInvalid, record.FailureReplay, difference}
}

// replayOperations runs the entries until one gives a result other than its logged result. It returns how many
// entries it ran, and a description of the difference.
func (r *runner) replayOperations(ctx context.Context, c Client, entries []entry) (replayed int, difference string, err error) {
	for i, e := range entries {
		op := &r.mix[e.card.op()]
		want, err := c.Do(ctx, op.number, e.card.seed(), nil)
		if err != nil {
			return i, "", err
		}
		if got := e.result(); got != want {
			return i + 1, fmt.Sprintf("operation %d of %d in serialization order, %s with seed %d, gave %s, but gives %s in the sequential replay",
				i+1, len(entries), op.Name, e.card.seed(), oo7.Result(got), oo7.Result(want)), nil
		}
		r.done.Store(float64(i) / float64(len(entries)))
	}
	return len(entries), "", nil
}

// differences returns the words of state that other lacks.
func differences(state, other string) string {
	shared := strings.Fields(other)
	return strings.Join(slices.DeleteFunc(strings.Fields(state), func(word string) bool { return slices.Contains(shared, word) }), " ")
}
