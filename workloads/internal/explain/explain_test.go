package explain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/tl2"
)

// A stage is a Memory whose clock moves only when its test says so. Its engine is tl2,
// with a validation, a wait and a commit of known lengths in each commit.
type stage struct {
	*Account
	t       *testing.T
	mem     *stm.Memory
	now     time.Duration
	threads []*stm.Thread
}

const (
	validating = 3 * time.Millisecond
	waiting    = 50 * time.Millisecond
	committing = 700 * time.Millisecond
	pausing    = time.Minute
)

type slowEngine struct {
	stm.Engine
	*stage
}

type slowTx struct {
	stm.Transaction
	*stage
	thread *stm.Thread
}

func (e slowEngine) NewTransaction(t *stm.Thread) stm.Transaction {
	e.threads = append(e.threads, t)
	return slowTx{e.Engine.NewTransaction(t), e.stage, t}
}

func (x slowTx) Commit() {
	x.thread.Validating(func() { x.now += validating })
	looks := 0
	x.thread.AwaitOn(stm.Conflict{Cause: "queued", Object: "turnstile"}, func() bool { looks++; return looks > 1 })
	x.now += committing
	x.Transaction.Commit()
}

// newStage runs the second recorder's transactions on a second thread, as they come inside the first's.
func newStage(t *testing.T, p Plan) (s *stage, as func(recorder, operation int) context.Context) {
	p.Threads = 2
	s = &stage{Account: New(p), t: t}
	d, err := stm.Lookup("tl2")
	require.NoError(t, err)
	inner, thread := d.New, 0
	d.New = func(settings stm.Settings) stm.Engine { return slowEngine{inner(settings), s} }
	s.mem, err = d.Open(append(Options(func() time.Duration { return s.now }), stm.WithThreadIDs(func() int { return thread }),
		stm.WithObserver(func(*stm.Thread) stm.Observer {
			return stm.Observer{Pause: func(p stm.Pause) bool {
				if p.Left > time.Hour {
					s.now += waiting
				} else {
					s.now += pausing
				}
				return true
			}}
		}))...)
	require.NoError(t, err)
	return s, func(recorder, operation int) context.Context {
		thread = recorder
		s.Recorders[recorder].Start(operation)
		return s.Recorders[recorder].Attach(t.Context())
	}
}

type balance int

func (balance) Class() string { return "account" }

const audit, deposit = 0, 1

// quarrel has a deposit, of an hour, abort the first of an audit's two attempts, of a second each.
func quarrel(t *testing.T, p Plan) *stage {
	p.Operations = []string{"audit", "deposit"}
	s, as := newStage(t, p)
	var (
		account stm.Var[balance]
		total   stm.Var[int]
		first   = true
	)
	require.NoError(t, s.mem.Atomically(as(0, audit), func(tx *stm.Tx) error {
		total.Set(tx, int(account.Get(tx)))
		if s.now += time.Second; !first {
			return nil
		}
		first = false
		return s.mem.Atomically(as(1, deposit), func(tx *stm.Tx) error {
			*account.Edit(tx)++
			s.now += time.Hour
			return nil
		})
	}))
	return s
}

const (
	depositTime = time.Hour + validating + waiting + committing
	wastedTime  = time.Second + depositTime + committing
)

func TestEachStretchGoesToItsPart(t *testing.T) {
	s := quarrel(t, Plan{})
	assert.Equal(t, Times{Useful: time.Hour, Waiting: waiting, Validation: validating, Commit: committing}, s.Times(deposit))
	assert.Equal(t, Times{Useful: time.Second, Wasted: wastedTime, Waiting: 2 * waiting, Backoff: pausing, Validation: 2 * validating, Commit: committing}, s.Times(audit))
	assert.Equal(t, s.now, s.Times(audit).Total())
	assert.Equal(t, s.now, s.Recorders[0].Ended())
	assert.Equal(t, []Row{{Conflict{"audit", "deposit", "account", "validation", false}, Cost{1, wastedTime}}}, s.Conflicts())
	assert.Equal(t, []Row{
		{Conflict{"audit", "", "turnstile", "queued", false}, Cost{2, 2 * waiting}},
		{Conflict{"deposit", "", "turnstile", "queued", false}, Cost{1, waiting}},
	}, s.Waits())
}

func TestTheProfileLeadsFromTheVictimToTheConflict(t *testing.T) {
	p, err := profile.Parse(bytes.NewReader(quarrel(t, Plan{Stacks: true}).Profile(time.Hour, "a quarrel")))
	require.NoError(t, err)
	require.Len(t, p.Sample, 1)
	sample := p.Sample[0]
	assert.Equal(t, []int64{1, int64(wastedTime)}, sample.Value)
	assert.Equal(t, map[string][]string{"victim": {"audit"}, "rival": {"deposit"}, "object": {"account"}, "cause": {"validation"}}, sample.Label)
	var calls string
	for _, l := range sample.Location {
		calls += l.Line[0].Function.Name + "\n"
	}
	assert.Regexp(t, `(?s)^audit loses to deposit on account\n[^\n]*AbortOn\n.*parts.Validate\n.*slowTx.Commit\naudit\n$`, calls)
}

func TestTheTimelineHasEachAttemptAndWhoEndedIt(t *testing.T) {
	var file struct {
		TraceEvents []struct {
			Name, Ph string
			Ts, Dur  float64
			Tid      int
			Args     arguments
		}
	}
	require.NoError(t, json.Unmarshal(quarrel(t, Plan{Attempts: true}).Timeline(-time.Microsecond, "a quarrel"), &file))
	var got []string
	for _, e := range file.TraceEvents {
		if e.Ph != metadata {
			got = append(got, fmt.Sprintf("%d %s %s at %.0f for %.0f", e.Tid, e.Ph, e.Name, e.Ts, e.Dur))
		}
		if e.Args.Outcome == "aborted" {
			assert.Equal(t, arguments{Operation: "audit", Attempt: 1, Outcome: "aborted", Cause: "validation", Object: "account", Rival: "deposit", RivalThread: 2}, e.Args)
		}
	}
	assert.Equal(t, []string{
		"1 X audit aborted by deposit at 1 for 3602506000",
		"1 X backoff at 3602506001 for 60000000",
		"2 s aborts at 3601753001 for 0",
		"1 f aborts at 3602506001 for 0",
		"1 X audit at 3662506001 for 1753000",
		"1 X wait at 3663509001 for 50000",
		"1 X commit at 3663559001 for 700000",
		"2 X deposit at 1000001 for 3600753000",
	}, got)
}

// abortAt aborts from a stack of its own for each path.
func abortAt(path, depth int, abort func()) {
	switch {
	case depth == 0:
		abort()
	case path%2 == 0:
		abortAt(path/2, depth-1, abort)
	default:
		abortAt(path/2, depth-1, abort)
	}
}

func TestMemoryIsBoundedAndNothingIsLeftOutOfTheSums(t *testing.T) {
	const operations, causes, room, rounds = 45, 30, 100, 3
	p := Plan{Stacks: true, Attempts: true}
	for i := range operations {
		p.Operations = append(p.Operations, fmt.Sprint("op", i))
	}
	s, as := newStage(t, p)
	r := s.Recorders[0]
	r.stacks.room, r.track.room = room, room
	for i := range rounds * operations * causes {
		first := true
		require.NoError(t, s.mem.Atomically(as(0, i%operations), func(*stm.Tx) error {
			if s.now += time.Second; first {
				first = false
				abortAt(i, 12, func() { s.threads[0].AbortOn(stm.Conflict{Object: fmt.Sprint("object", i/operations%causes)}) })
			}
			return nil
		}))
	}
	assert.Len(t, r.stacks.known, room)
	assert.LessOrEqual(t, len(r.conflicts), room+operations*causes)
	assert.LessOrEqual(t, len(r.track.attempts), room)

	rows, sum := s.Conflicts(), Cost{}
	for _, row := range rows {
		sum = sum.plus(row.Cost)
	}
	assert.Equal(t, Cost{rounds * operations * causes, rounds * operations * causes * time.Second}, sum)
	assert.LessOrEqual(t, len(rows), maxRows+operations)
	assert.Equal(t, others, rows[len(rows)-1].Object)
}
