package explain

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/stmbench7-go/stmbench7/stm"
)

// maxSamples bounds the samples that have a stack, over all threads. Later kinds of abort are still counted, but
// without a stack.
const maxSamples = 1 << 16

// A stack is the innermost calls of an aborted attempt.
type stack [48]uintptr

// A stackSet holds each of a recorder's stacks once.
type stackSet struct {
	known map[stack]*stack
	room  int
}

// capture returns the stack of the aborted attempt, and must be called from [stm.Observer.End]. End runs in a
// deferred call, so the calls that led to the abort are still on the stack. Once the set is full, capture returns
// nil for a new stack.
func (set *stackSet) capture() *stack {
	var s stack
	runtime.Callers(3, s[:])
	if set.known[s] == nil && len(set.known) < set.room {
		set.known[s] = new(s)
	}
	return set.known[s]
}

var attemptFunction = reflect.TypeFor[stm.Thread]().PkgPath() + ".(*Thread).attempt"

// frames returns the calls between the retry loop and the panic that unwound them, innermost first.
func (s *stack) frames() (frames []runtime.Frame) {
	if s == nil {
		return nil
	}
	callers, unwinding := runtime.CallersFrames(s[:]), false
	for frame, more := callers.Next(); frame.Function != attemptFunction; frame, more = callers.Next() {
		if unwinding && !strings.HasPrefix(frame.Function, "runtime.") && frame.Function != "" {
			frames = append(frames, frame)
		}
		if unwinding = unwinding || frame.Function == "runtime.gopanic"; !more {
			break
		}
	}
	return frames
}

// Profile returns the aborts and their wasted time in pprof's format. A sample's stack runs
// from the victim's name, through the calls that were aborted, to a leaf that names the conflict.
// Each sample has the labels victim, rival, object and cause, as in "go tool pprof -tagfocus object=manual".
func (a *Account) Profile(elapsed time.Duration, comment string) []byte {
	b := profileBuilder{functions: map[string]*profile.Function{}, locations: map[profile.Line]*profile.Location{}, Profile: &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "aborts", Unit: "count"}, {Type: "wasted", Unit: "nanoseconds"}},
		DefaultSampleType: "wasted", PeriodType: &profile.ValueType{Type: "aborts", Unit: "count"}, Period: 1,
		DurationNanos: int64(elapsed), Comments: []string{comment},
		// This mapping says that the profile has its own symbols. Otherwise pprof would look for an executable.
		Mapping: []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}},
	}}
	for _, r := range a.Recorders {
		for k, cost := range r.conflicts {
			b.add(a.conflict(k), k.stack.frames(), cost)
		}
	}
	var out bytes.Buffer
	_ = b.Compact().Write(&out) // a buffer cannot fail
	return out.Bytes()
}

type profileBuilder struct {
	*profile.Profile
	functions map[string]*profile.Function
	locations map[profile.Line]*profile.Location
}

func (b *profileBuilder) add(c Conflict, frames []runtime.Frame, cost Cost) {
	rival, object := orUnknown(c.Rival), orUnknown(c.Object)
	s := &profile.Sample{
		Value: []int64{int64(cost.Count), int64(cost.Time)},
		Label: map[string][]string{"victim": {c.Victim}, "rival": {rival}, "object": {object}, "cause": {c.fullCause()}},
	}
	leaf := runtime.Frame{Function: fmt.Sprintf("%s loses to %s on %s", c.Victim, rival, object)}
	for _, frame := range slices.Concat([]runtime.Frame{leaf}, frames, []runtime.Frame{{Function: c.Victim}}) {
		s.Location = append(s.Location, b.location(frame))
	}
	b.Sample = append(b.Sample, s)
}

func (b *profileBuilder) location(frame runtime.Frame) *profile.Location {
	f := b.functions[frame.Function]
	if f == nil {
		f = &profile.Function{ID: uint64(len(b.Function) + 1), Name: frame.Function, Filename: frame.File}
		b.functions[f.Name], b.Function = f, append(b.Function, f)
	}
	line := profile.Line{Function: f, Line: int64(frame.Line)}
	l := b.locations[line]
	if l == nil {
		l = &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{line}}
		b.locations[line], b.Location = l, append(b.Location, l)
	}
	return l
}
