// Package probe runs one check against an engine that cannot be trusted, and
// turns whatever happens into an outcome: a wrong value, a panic or a hang.
//
// No outcome may depend on the machine's load. So a check does a fixed amount of
// work, its waits are counted in ticks of the process's own time (package owntime),
// and everything else is counted in attempts, bytes or CPU time.
package probe

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/pprof"
	"strconv"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Spec is one check.
type Spec struct {
	Name, Summary string
	// Concurrent says that transactions overlap, so a single-threaded engine skips it.
	Concurrent bool
	// Huge says that a sound transaction may take any time.
	Huge bool
	// Bridged, if set, says what part of the tested behaviour the bridge supplies for an adapted STM with
	// these traits. If it returns any text, a pass would say nothing about the STM itself. The check can then
	// still fail, but a pass is reported as skipped.
	Bridged func(stm.Traits) string
	// TakesProgram says that the check can run the Subject's Program.
	TakesProgram bool
	// Run is the check. It returns the detail of a pass. For any other outcome it calls a method of T, such as
	// Failf or Skipf.
	Run func(t *T) string
}

// A Subject is what a check runs on.
type Subject struct {
	Engine  stm.Definition
	Options []stm.Option
	Traits  stm.Traits
	// Adapted says that the engine is a bridge to an stm.Adapter.
	Adapted bool
	Seed    int64
	Scale   float64
	// Program, unless it is nil, is to be run in place of generated ones.
	Program *program.Program
	// Avoid lists sets of features. No generated program should have every feature of any one set.
	Avoid []program.Features
	// Timeout is a limit by the wall clock, unless it is zero.
	Timeout time.Duration
	// Backstop is the own time that a huge check may use with no progress. See [T.watch].
	Backstop time.Duration
	// OnSize hears how large the check is, as soon as that is known. It may be nil.
	OnSize func(string)
}

// A Kind is a way for a check to end.
type Kind uint8

// The kinds. Declared is a failure that the traits announce.
const (
	Passed Kind = iota
	Failed
	Declared
	Undecided
	Skipped
)

// Failure is the kind of a failure that the traits may have declared.
func Failure(declared bool) Kind {
	if declared {
		return Declared
	}
	return Failed
}

// An Outcome is how a check ended.
type Outcome struct {
	Kind   Kind
	Detail string
	// Cause names a failure in a few words, and Program is the shrunken program that fails. Either may be
	// empty.
	Cause, Program string
}

// A T is a running check. Any of its goroutines may call its methods.
type T struct {
	progress atomic.Uint64 // first, for alignment on 32-bit machines
	ticks    atomic.Int64
	running  atomic.Int32

	Subject
	Name string
	// Ctx ends once the check has an outcome.
	Ctx context.Context

	huge         bool
	races        int // that the process had met before the check
	stalled      atomic.Bool
	activities   activities
	label        string // of the check's goroutines, in profiles
	outcome      chan Outcome
	under, doing atomic.String
}

var lastLabel atomic.Uint64

// Run runs a check. Goroutines that the engine will not let go are left behind.
func Run(ctx context.Context, spec Spec, s Subject) Outcome {
	if spec.Concurrent && s.Traits.SingleThreaded {
		return Outcome{Kind: Skipped, Detail: "the engine is single-threaded"}
	}
	ctx, cancel := context.WithCancel(ctx)
	t := &T{Subject: s, Name: spec.Name, races: races(), Ctx: ctx, huge: spec.Huge, label: strconv.FormatUint(lastLabel.Inc(), 10), outcome: make(chan Outcome, 1)}
	t.Go(func() {
		pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels(labelKey, t.label)))
		t.end(Passed, spec.Run(t))
	})
	outcome := t.watch()
	cancel()
	Within(200, func() bool { return t.running.Load() == 0 })
	if t.raced() {
		return Outcome{Kind: Failed, Detail: "the race detector has reported a data race", Cause: DataRace}
	}
	if outcome.Kind == Passed && s.Adapted && spec.Bridged != nil {
		if work := spec.Bridged(s.Traits); work != "" {
			return Outcome{Kind: Skipped, Detail: work}
		}
	}
	return outcome
}

func (t *T) describe(what string) string {
	for _, circumstance := range []string{t.doing.Load(), t.under.Load()} {
		if circumstance != "" {
			what = circumstance + ": " + what
		}
	}
	return what
}

// DataRace is the Cause of a check during which the race detector spoke.
const DataRace = "data race"

func (t *T) raced() bool { return races() > t.races }

// report gives the check its outcome, unless it already has one. Once the check's context has ended, a failure
// may be caused by the cancellation, so it does not count.
func (t *T) report(o Outcome) {
	if t.Ctx.Err() != nil {
		return
	}
	select {
	case t.outcome <- o:
	default:
	}
}

func (t *T) end(kind Kind, detail string) {
	t.report(Outcome{Kind: kind, Detail: detail})
	runtime.Goexit()
}

// Fail gives the check a failure, and ends the calling goroutine.
func (t *T) Fail(o Outcome) {
	o.Detail = t.describe(o.Detail)
	t.report(o)
	runtime.Goexit()
}

// StopIfOver ends the calling goroutine if the check has its outcome.
func (t *T) StopIfOver() {
	if t.Ctx.Err() != nil {
		runtime.Goexit()
	}
}

// Doing says what the check is about to do. It starts any failure's message.
func (t *T) Doing(format string, args ...any) { t.doing.Store(fmt.Sprintf(format, args...)) }

// Under names a condition that holds for all that the check does from now on.
func (t *T) Under(condition string) { t.under.Store(condition) }

// Failf fails the check and ends the calling goroutine.
func (t *T) Failf(format string, args ...any) { t.Weakf(false, format, args...) }

// Blamef is Failf for a failure that has a Cause.
func (t *T) Blamef(cause, format string, args ...any) {
	t.Fail(Outcome{Kind: Failed, Detail: fmt.Sprintf(format, args...), Cause: cause})
}

// Undecidedf ends a check that cannot come to a verdict.
func (t *T) Undecidedf(format string, args ...any) { t.end(Undecided, fmt.Sprintf(format, args...)) }

// Weakf is Failf for a weakness that the engine's traits may have declared.
func (t *T) Weakf(declared bool, format string, args ...any) {
	t.Fail(Outcome{Kind: Failure(declared), Detail: fmt.Sprintf(format, args...)})
}

// Skipf ends a check that does not apply, or that could not test what it is for.
func (t *T) Skipf(format string, args ...any) { t.end(Skipped, fmt.Sprintf(format, args...)) }

// Must fails the check on an error that a sound engine would not return.
func (t *T) Must(err error) {
	if err != nil {
		t.Failf("unexpected error: %v", err)
	}
}

// Progress tells the watchdog that the check has not hung.
func (t *T) Progress() { t.ProgressBy(1) }

// ProgressBy is Progress for the given number of transactions. It also ends a check that has met a data race,
// since the detector would print two stacks for each further race.
func (t *T) ProgressBy(transactions int64) {
	if t.progress.Add(uint64(transactions)); t.raced() {
		t.report(Outcome{Kind: Failed})
	}
}

// Ticks returns the own time that the check has used so far.
func (t *T) Ticks() int { return int(t.ticks.Load()) }

// Go runs f on a new goroutine, where a panic fails the check. The channel closes when f ends.
func (t *T) Go(f func()) <-chan struct{} {
	done := make(chan struct{})
	t.running.Inc()
	go func() {
		defer t.running.Dec()
		defer close(done)
		defer func() {
			if p := recover(); p != nil {
				t.report(Outcome{Kind: Failed, Detail: t.describe(fmt.Sprintf("panic: %v%s", p, PanicSite())), Cause: "panic"})
			}
		}()
		f()
	}()
	return done
}

// Wait returns once all of the channels are closed, unless the check ends first.
func (t *T) Wait(all ...<-chan struct{}) {
	for _, done := range all {
		select {
		case <-done:
		case <-t.Ctx.Done():
			runtime.Goexit()
		}
	}
}

// Parallel runs f(0) to f(n-1) at once, and waits for them.
func (t *T) Parallel(n int, f func(worker int)) {
	done, start := make([]<-chan struct{}, n), make(chan struct{})
	for i := range done {
		done[i] = t.Go(func() { <-start; f(i) })
	}
	close(start)
	t.Wait(done...)
}

// Scaled returns n at the subject's scale, and at least least.
func (t *T) Scaled(n, least int) int { return max(int(math.Round(float64(n)*t.Scale)), least) }

// Sizef says how large the check is.
func (t *T) Sizef(format string, args ...any) {
	if t.OnSize != nil && t.Ctx.Err() == nil {
		t.OnSize(fmt.Sprintf(format, args...))
	}
}

// Count gives n with commas between its thousands.
func Count[N int | int64 | uint64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}
