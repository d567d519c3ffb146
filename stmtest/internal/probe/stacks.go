package probe

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
)

// labelKey is the profiler label that tells a check's goroutines from the rest of the process. Goroutines that
// the engine starts from them inherit it.
const labelKey = "stmtest"

// A Crowd is some goroutines with the same stack.
type Crowd struct {
	Count int
	// Where names their innermost calls outside the runtime and the checks. It is
	// empty for goroutines that are not inside the engine.
	Where string
	// Waiting says that they are inside an attempt, and wait, sleep or yield.
	Waiting bool
	// Computing says that they are inside the engine, and neither blocked nor yielding.
	Computing bool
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
		// The first line has a count, "@", and the calls' addresses.
		header, _, _ := strings.Cut(stack, "\n")
		fields := strings.Fields(header)
		var (
			pcs              []uintptr
			calls, functions []string
		)
		for _, address := range fields[2:] {
			pc, _ := strconv.ParseUint(address, 0, 64)
			pcs = append(pcs, uintptr(pc))
		}
		for f := range frames(pcs) {
			calls, functions = appendCall(calls, f), append(functions, f.Function)
		}
		count, _ := strconv.Atoi(fields[0])
		computing := calls != nil && !hasAny(functions, "runtime.Gosched", "runtime.gopark")
		crowds = append(crowds, Crowd{count, strings.Join(calls, " < "), waiting(functions), computing})
	}
	return crowds
}

// CountGoroutines returns how many goroutines descend from the check, and the commonest place among those that
// are inside the engine.
func (t *T) CountGoroutines() (n int, commonest string) {
	for _, c := range t.Goroutines() {
		if n += c.Count; commonest == "" {
			commonest = c.Where
		}
	}
	return n, commonest
}

// LeakedGoroutines waits up to the given ticks for the check's goroutines to number fewer than before+tooMany.
// It returns "" if they do, and otherwise describes the goroutines that remain.
func (t *T) LeakedGoroutines(before, tooMany, ticks int) string {
	// Goroutines may still be on their way out.
	after, where := t.CountGoroutines()
	for wait := 1; after-before >= tooMany && wait < ticks; wait *= 2 {
		t.Progress()
		Closed(t.Ctx.Done(), wait)
		after, where = t.CountGoroutines()
	}
	if after-before < tooMany {
		return ""
	}
	return fmt.Sprintf("%d more goroutines remain, most of them in %s", after-before, where)
}

func frames(pcs []uintptr) iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		all := runtime.CallersFrames(pcs)
		for f, more := all.Next(); yield(f) && more; f, more = all.Next() {
		}
	}
}

// waiting judges a stack by its functions. An adapted STM commits on the bridge's coroutine.
func waiting(functions []string) bool {
	return hasAny(functions, "/stm.(*Thread).attempt", "/stm.(*bridge[") && !hasAny(functions, "runtime.mallocgc", "runtime.coroswitch") &&
		hasAny(functions, "/stm.(*Thread).wait", "runtime.Gosched", "runtime.gopark")
}

func hasAny(functions []string, parts ...string) bool {
	return slices.ContainsFunc(functions, func(f string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(f, part) })
	})
}

// plumbing matches the checks' own functions, and those that only pass on a wait or a call.
var plumbing = regexp.MustCompile(`/stmtest/internal/|/stm\.\(\*Thread\)\.(pause|wait|[aA]wait)|/stm\.\(\*adapted.*\.library\.`)

// appendCall adds a call to a short trace, if an engine's author would care for it.
func appendCall(calls []string, f runtime.Frame) []string {
	function := f.Function
	const most = 3
	dull := []string{"runtime.", "runtime/", "internal/", "sync.", "sync/", "time."}
	if len(calls) == most || plumbing.MatchString(function) ||
		slices.ContainsFunc(dull, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
		return calls
	}
	return append(calls, fmt.Sprintf("%s (%s:%d)", path.Base(function), path.Base(f.File), f.Line))
}

// Whereabouts says, in lines of their own, where the check's goroutines are.
func (t *T) Whereabouts() string {
	var lines []string
	for _, c := range t.Goroutines() {
		if c.Where != "" && len(lines) < 4 {
			lines = append(lines, fmt.Sprintf("\n%d in %s", c.Count, c.Where))
		}
	}
	return strings.Join(lines, "")
}

// PanicSite says, in a line of its own, where the panic being recovered began.
func PanicSite() string {
	pcs := make([]uintptr, 128)
	var calls []string
	for f := range frames(pcs[:runtime.Callers(1, pcs)]) {
		if f.Function == "runtime.gopanic" {
			calls = nil // what came before was only passing the panic on
		}
		calls = appendCall(calls, f)
	}
	if calls == nil {
		return ""
	}
	return "\nin " + strings.Join(calls, " < ")
}
