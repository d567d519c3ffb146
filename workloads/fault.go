package workloads

import (
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A fault is why a run is not ok.
type fault struct {
	status  record.Status
	failure record.Failure
	cause   string
}

// unfinished reports whether the workers ended in good order, but with work left.
func (f *fault) unfinished() bool {
	return f.failure == record.FailureDeadline || f.failure == record.FailureLivelock || f.failure == record.FailureStarved
}

// stopped is the fault of a run whose own context has ended.
func stopped(ctx context.Context, phase Phase) *fault {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &fault{record.StatusTimeout, record.FailureDeadline, fmt.Sprintf("out of time in the %s phase", phase)}
	}
	return &fault{record.StatusInterrupted, record.FailureInterrupt, fmt.Sprintf("interrupted in the %s phase", phase)}
}

// faultOf returns nil for a nil err.
func faultOf(err error, status record.Status, failure record.Failure, doing string) *fault {
	if err == nil {
		return nil
	}
	return &fault{status, failure, doing + ": " + err.Error()}
}

// protect calls work, and passes the result to done. If work panics or ends its goroutine, done gets a fault that
// says so. A broken engine is a result for the benchmark to report, so it must not end the process.
func protect(work func() *fault, done func(*fault)) {
	f := &fault{record.StatusCrashed, record.FailurePanic, "runtime.Goexit was called"}
	defer func() {
		if value := recover(); value != nil {
			f.cause = fmt.Sprintf("panic: %v%s", value, panicSite())
		}
		done(f)
	}()
	f = work()
}

// panicFrames yields the frames of the panic that is being recovered, from where it was raised outwards.
func panicFrames(yield func(runtime.Frame) bool) {
	callers := make([]uintptr, 128)
	frames, raised := runtime.CallersFrames(callers[:runtime.Callers(1, callers)]), false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		raised = raised || frame.Function == "runtime.gopanic"
		if raised && frame.Function != "" && !strings.HasPrefix(frame.Function, "runtime.") && !yield(frame) {
			return
		}
	}
}

// panicSite names the function that raised the panic that is being recovered.
func panicSite() string {
	for frame := range panicFrames {
		return fmt.Sprintf(" (in %s, %s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
	}
	return ""
}

// panickedInBody reports whether the panic that is being recovered came from a transaction's body itself, and not
// from a call that the body made to the engine.
func panickedInBody() bool {
	for frame := range panicFrames {
		if strings.HasPrefix(frame.Function, system.ModulePath+"/stm.") {
			return stm.CallsBody(frame)
		}
	}
	return false
}
