package probe

import (
	"fmt"
	"path"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
)

// labelKey marks a check's goroutines, and so all that the engine starts from
// them, apart from whatever else the process runs.
const labelKey = "stmtest"

// A Crowd is some goroutines with the same stack.
type Crowd struct {
	Count int
	// Where names their innermost calls outside the runtime and the checks. It is
	// empty for goroutines that are not inside the engine.
	Where string
}

// Goroutines returns the goroutines that descend from the check, commonest first.
func (t *T) Goroutines() (crowds []Crowd) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder never fails
	_, stacks, _ := strings.Cut(profile.String(), "\n")
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		if !strings.Contains(stack, fmt.Sprintf("%q:%q", labelKey, t.label)) {
			continue
		}
		var calls []string
		for line := range strings.Lines(stack) {
			// A frame is "#", an address, a function with its offset, and a position.
			if f := strings.FieldsFunc(strings.TrimSpace(line), func(r rune) bool { return r == '\t' }); len(f) == 4 {
				function, _, _ := strings.Cut(f[2], "+0x")
				calls = appendCall(calls, function, f[3])
			}
		}
		count, _ := strconv.Atoi(strings.Fields(stack)[0])
		crowds = append(crowds, Crowd{count, strings.Join(calls, " < ")})
	}
	return crowds
}

// appendCall adds a call to a short trace, if an engine's author would care for it.
func appendCall(calls []string, function, position string) []string {
	const most = 3
	dull := []string{"runtime.", "runtime/", "internal/", "sync.", "sync/", "time."}
	if len(calls) == most || strings.Contains(function, "/stmtest/internal/") ||
		slices.ContainsFunc(dull, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
		return calls
	}
	return append(calls, fmt.Sprintf("%s (%s)", path.Base(function), path.Base(position)))
}

// whereabouts says, in lines of their own, where the check's goroutines are.
func (t *T) whereabouts() string {
	var lines []string
	for _, c := range t.Goroutines() {
		if c.Where != "" && len(lines) < 4 {
			lines = append(lines, fmt.Sprintf("\n%d in %s", c.Count, c.Where))
		}
	}
	return strings.Join(lines, "")
}

// panicSite says, in a line of its own, where the panic being recovered began.
func panicSite() string {
	pcs := make([]uintptr, 128)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	var calls []string
	for more := true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); f.Function == "runtime.gopanic" {
			calls = nil // what came before was only passing the panic on
		}
		calls = appendCall(calls, f.Function, fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	if calls == nil {
		return ""
	}
	return "\nin " + strings.Join(calls, " < ")
}
