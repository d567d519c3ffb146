// Package probe runs one check against an engine that cannot be trusted, and
// turns whatever happens into an outcome: a wrong value, a panic or a hang.
//
// No outcome may depend on the machine's load. So waits are counted in ticks,
// which are this process's own wake-ups and stop when it gets no processor, and
// everything else is counted in attempts, bytes or CPU time.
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
)

// A Spec is one check.
type Spec struct {
	Name, Summary string
	// Concurrent says that transactions overlap, so a single-threaded engine skips it.
	Concurrent bool
	// Huge says that a sound transaction may take any time.
	Huge bool
	// Run returns the detail of a pass, unless it ends through the T.
	Run func(t *T) string
}

// A Subject is what a check runs on.
type Subject struct {
	Engine  stm.Definition
	Options []stm.Option
	Traits  stm.Traits
	Seed    int64
	Scale   float64
	Timeout time.Duration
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

// An Outcome is how a check ended.
type Outcome struct {
	Kind   Kind
	Detail string
}

// A T is a running check. Any of its goroutines may call its methods.
type T struct {
	progress atomic.Uint64 // first, for alignment on 32-bit machines
	running  atomic.Int32

	Subject
	// Ctx ends at the deadline, and once the check has an outcome.
	Ctx context.Context

	label   string // of the check's goroutines, in profiles
	outcome chan Outcome
	doing   atomic.String
}

var lastLabel atomic.Uint64

// Run runs a check. Goroutines that the engine will not let go are left behind.
func Run(ctx context.Context, spec Spec, s Subject) Outcome {
	if spec.Concurrent && s.Traits.SingleThreaded {
		return Outcome{Skipped, "the engine is single-threaded"}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("out of time after %v", s.Timeout))
	t := &T{Subject: s, Ctx: ctx, label: strconv.FormatUint(lastLabel.Inc(), 10), outcome: make(chan Outcome, 1)}
	t.Go(func() {
		pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels(labelKey, t.label)))
		t.end(Passed, spec.Run(t))
	})
	outcome := t.watch(spec.Huge)
	cancel()
	Within(200, func() bool { return t.running.Load() == 0 })
	return outcome
}

// watch waits for the outcome, and supplies one for a check that has stopped.
func (t *T) watch(huge bool) Outcome {
	const stride = 10 // ticks between looks, so that looking costs next to no CPU time
	look := time.NewTicker(stride * tick)
	defer look.Stop()
	var seen uint64
	for stalled := 0; stalled < Patience; {
		select {
		case o := <-t.outcome:
			return o
		case <-t.Ctx.Done():
			return Outcome{Undecided, t.describe(context.Cause(t.Ctx).Error())}
		case <-look.C:
		}
		switch now := t.progress.Load(); {
		case now != seen:
			seen, stalled = now, 0
		case huge && !asleep():
			stalled /= 2 // not 0: a timer may wake a waiter just as this one looks
		default:
			stalled += stride
		}
	}
	return Outcome{Failed, t.describe(fmt.Sprintf("hung: no transaction ended in %v%s", Patience*tick, t.whereabouts()))}
}

func (t *T) describe(what string) string {
	if doing := t.doing.Load(); doing != "" {
		return doing + ": " + what
	}
	return what
}

// report gives the check its outcome, if it has none. What goes wrong after the
// deadline may be the deadline's doing, and does not count.
func (t *T) report(kind Kind, detail string) {
	if t.Ctx.Err() != nil {
		return
	}
	select {
	case t.outcome <- Outcome{kind, detail}:
	default:
	}
}

func (t *T) end(kind Kind, detail string) {
	t.report(kind, detail)
	runtime.Goexit()
}

// Doing says what the check is about to do. It starts any failure's message.
func (t *T) Doing(format string, args ...any) { t.doing.Store(fmt.Sprintf(format, args...)) }

// Failf fails the check and ends the calling goroutine.
func (t *T) Failf(format string, args ...any) { t.Weakf(false, format, args...) }

// Weakf is Failf for a weakness that the engine's traits may have declared.
func (t *T) Weakf(declared bool, format string, args ...any) {
	kind := Failed
	if declared {
		kind = Declared
	}
	t.end(kind, t.describe(fmt.Sprintf(format, args...)))
}

// Must fails the check on an error that a sound engine would not return.
func (t *T) Must(err error) {
	if err != nil {
		t.Failf("unexpected error: %v", err)
	}
}

// Progress tells the watchdog that the check has not hung.
func (t *T) Progress() { t.progress.Inc() }

// Go runs f on a new goroutine, where a panic fails the check. The channel closes when f ends.
func (t *T) Go(f func()) <-chan struct{} {
	done := make(chan struct{})
	t.running.Inc()
	go func() {
		defer t.running.Dec()
		defer close(done)
		defer func() {
			if p := recover(); p != nil {
				t.report(Failed, t.describe(fmt.Sprintf("panic: %v%s", p, panicSite())))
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
