package explore

import (
	"fmt"
	"runtime"
	"strings"
)

// A problem is what was wrong with a schedule.
type problem struct {
	kind kind
	// cause is a few words that failures for the same reason have in common.
	cause, text string
}

type kind uint8

const (
	sound kind = iota
	// These leave the question open.
	abandoned
	blocked
	tooLong
	unrepeatable
	malformed
	// notOpaque is a lack of opacity that the engine's traits announce.
	notOpaque
	// These are the engine's fault, or the program's.
	anomaly
	deadlock
	livelock
	crashed
	failed
)

func (k kind) inconclusive() bool { return k != sound && k < notOpaque }

func (k kind) hangs() bool { return k == deadlock || k == livelock }

// panicked describes a panic. It must be called by the deferred function that recovered it.
func panicked(who string, value any) problem {
	text := fmt.Sprintf("%s panicked: %v", who, value)
	inPanic := false
	for _, frame := range callers() {
		if strings.HasPrefix(frame.Function, "runtime.") {
			inPanic = true
		} else if inPanic {
			return problem{crashed, "panic", text + ", in " + place(frame)}
		}
	}
	return problem{crashed, "panic", text}
}

// callers returns the stack, innermost frame first.
func callers() (stack []runtime.Frame) {
	var pcs [48]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, frame)
	}
	return stack
}
