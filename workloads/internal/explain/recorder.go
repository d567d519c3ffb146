// Package explain says where a run's time went, and who aborted whom over what. It is a [stm.Observer] of phases
// and attempts but not of accesses, so reads and writes stay on their fast paths. It has no scheduling point, draws
// no random number and never waits, so it changes no figure of a simulated run.
//
// Each worker keeps its own sums, and shares nothing until it ends. A victim learns its rival's operation from the
// rival's attempt number, which carries a [stm.Label]. So a rival is named even if its thread has long moved on.
//
// The idea of ranking conflicts by the work that they waste is from Zyulkyarov and others,
// "Profiling and Optimizing Transactional Memory Applications" (2011).
package explain

import (
	"context"
	"reflect"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Times split the time spent in transactions.
type Times struct {
	// Useful is the body of each attempt that no conflict aborted, and Commit its commit.
	Useful time.Duration
	// Wasted is the body, the failed commit and the rollback of each attempt that a conflict aborted.
	Wasted time.Duration
	// Waiting and Validation are taken out of both kinds of attempt. Backoff lies between two attempts.
	Waiting, Backoff, Validation time.Duration
	Commit                       time.Duration
}

// Add adds u to t.
func (t *Times) Add(u Times) {
	*t = Times{t.Useful + u.Useful, t.Wasted + u.Wasted, t.Waiting + u.Waiting, t.Backoff + u.Backoff, t.Validation + u.Validation, t.Commit + u.Commit}
}

// Total is the sum of the parts.
func (t Times) Total() time.Duration {
	return t.Useful + t.Wasted + t.Waiting + t.Backoff + t.Validation + t.Commit
}

// A key is a conflict without the identities of its Var and its attempts. So the number of keys is bounded, however
// long the run.
type key struct {
	victim, rival stm.Label
	cause         stm.Cause
	isFalse       bool
	// At most one of these three is set.
	valueType reflect.Type
	object    string
	lock      stm.LockSet
	// stack is where the victim was aborted, if that is kept.
	stack *stack
}

// A Cost is what some aborts wasted, or how long some waits took.
type Cost struct {
	Count uint64
	Time  time.Duration
}

func (c Cost) plus(d Cost) Cost { return Cost{c.Count + d.Count, c.Time + d.Time} }

// A Recorder accounts for the transactions of one goroutine, whichever threads they borrow.
// Until that goroutine has run its last transaction, no other may use the Recorder.
type Recorder struct {
	_     [128]byte // keeps other goroutines' recorders off these cache lines
	label stm.Label
	times []Times // by label
	// now is when the latest phase ended.
	now time.Duration

	// These describe the attempt in progress. The observer hears of its last phase only after its end.
	body, commit time.Duration
	ended        bool
	lost         key // it has no cause unless a conflict aborted the attempt
	awaited      key // what the attempt's latest wait was for

	conflicts, waits map[key]Cost
	stacks           *stackSet // nil unless the profile is wanted
	track            *track    // nil unless the timeline is wanted
	_                [128]byte
}

type recorderKey struct{}

// Attach returns a context whose transactions r records.
func (r *Recorder) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, recorderKey{}, r)
}

// Start says which operation the transactions from now on belong to, by its place in [Plan.Operations].
func (r *Recorder) Start(operation int) { r.label = stm.Label(operation + 1) }

// Ended returns when the latest transaction ended, which saves its caller from reading the
// clock again. On a transaction of a few accesses, each reading is a sixth of the time.
func (r *Recorder) Ended() time.Duration { return r.now }

// Options returns what a Memory must be opened with for its transactions to be recorded.
// The Memory then reads its time from clock.
func Options(clock func() time.Duration) []stm.Option {
	return []stm.Option{stm.WithProvenance(), stm.WithObserver(func(t *stm.Thread) stm.Observer {
		l := &listener{thread: t}
		return stm.Observer{Begin: l.begin, Phase: l.phase, End: l.end, Now: func() time.Duration {
			l.now = clock()
			return l.now
		}}
	})}
}

// A listener hands a thread's events to the recorder of its present transaction, if that has one.
type listener struct {
	thread   *stm.Thread
	recorder *Recorder
	now      time.Duration // the thread's latest reading of the clock
	_        [128]byte
}

func (l *listener) begin(bool) {
	r, _ := l.thread.Context().Value(recorderKey{}).(*Recorder)
	if l.recorder = r; r == nil {
		l.thread.SetLabel(0)
		return
	}
	l.thread.SetLabel(r.label)
	if r.track != nil {
		r.track.begin(l.now, r.label, l.thread.Aborts())
	}
}

func (l *listener) end(committed bool, lost stm.Conflict) {
	r := l.recorder
	if r == nil {
		return
	}
	r.ended = true
	if lost.Cause != "" {
		if r.lost = r.keyOf(lost); r.stacks != nil {
			r.lost.stack = r.stacks.capture()
		}
	}
	if r.track != nil {
		r.track.end(l.thread.Attempt(), committed, r.lost, lost.Rival)
	}
}

func (l *listener) phase(phase stm.Phase, length time.Duration) {
	r := l.recorder
	if r == nil {
		return
	}
	r.now = l.now
	switch times := &r.times[r.label]; phase {
	case stm.PhaseBody, stm.PhaseRollback:
		r.body += length
	case stm.PhaseCommit:
		r.commit += length
	case stm.PhaseValidation:
		times.Validation += length
	case stm.PhaseBackoff:
		times.Backoff += length
	case stm.PhaseWait:
		times.Waiting += length
		r.awaited = r.keyOf(l.thread.Awaited())
		r.waits[r.awaited] = r.waits[r.awaited].plus(Cost{1, length})
	}
	if r.track != nil {
		r.track.stretch(phase, span{l.now - length, l.now}, r.awaited)
	}
	if r.ended {
		r.closeAttempt()
	}
}

func (r *Recorder) keyOf(c stm.Conflict) key {
	return key{victim: r.label, rival: c.Rival.Label(), cause: c.Cause, isFalse: c.False, valueType: c.Type, object: c.Object, lock: c.Lock}
}

func (r *Recorder) closeAttempt() {
	times, body, commit := &r.times[r.label], r.body, r.commit
	r.body, r.commit, r.ended = 0, 0, false
	if r.lost.cause == "" {
		times.Useful += body
		times.Commit += commit
		return
	}
	times.Wasted += body + commit
	if r.lost.stack != nil && len(r.conflicts) >= r.stacks.room && r.conflicts[r.lost].Count == 0 {
		r.lost.stack = nil
	}
	r.conflicts[r.lost] = r.conflicts[r.lost].plus(Cost{1, body + commit})
	r.lost = key{}
}
