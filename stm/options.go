package stm

import (
	"runtime"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// An Option configures a Memory. An empty name selects the engine's default.
type Option func(*options)

type options struct {
	params         map[string]string
	stamps, checks bool
	provenance     bool
	collisions     bool
	lowThresholds  bool
	points         *Points
	observers      []func(*Thread) Observer
	threadID       func() int
	yield          func()
}

func optionsOf(opts []Option) (o options) {
	o.yield = runtime.Gosched
	for _, apply := range opts {
		apply(&o)
	}
	return o
}

// WithParams sets the engine's parameters, by name: its own, and any of "cm", "wait", "validation" and "inline".
func WithParams(params map[string]string) Option {
	return func(o *options) {
		for name, value := range params {
			o.params = param.With(o.params, name, value)
		}
	}
}

// WithManager selects the contention manager, such as "greedy" or "polka:max-wait=1ms".
func WithManager(name string) Option { return WithParams(map[string]string{"cm": name}) }

// WithWait selects the wait policy.
func WithWait(p contention.WaitPolicy) Option {
	return WithParams(map[string]string{"wait": string(p)})
}

// WithYield makes the policy [contention.Yield] call yield in place of runtime.Gosched. It is for
// goroutines that are locked to their OS threads, where Gosched is slow.
func WithYield(yield func()) Option { return func(o *options) { o.yield = yield } }

// WithValidation selects one of the engine's validation modes.
func WithValidation(mode string) Option { return WithParams(map[string]string{"validation": mode}) }

// WithStamps makes transactions report their serialization order in [Report.Order]. An engine with no
// global clock has to keep a counter for this purpose.
func WithStamps() Option { return func(o *options) { o.stamps = true } }

// WithCollisions is for testing an engine. It makes two rare coincidences happen all the time. Every
// cell has the same [Cell.Hash]. And zero Vars of one type share one version if the same attempt is
// the first to use them, unless the engine writes in place.
func WithCollisions() Option { return func(o *options) { o.collisions = true } }

// WithLowThresholds is for testing an engine that changes its strategy at some threshold, such as a
// number of writes. It asks the engine to lower each threshold to two or three, so that small tests
// reach it.
func WithLowThresholds() Option { return func(o *options) { o.lowThresholds = true } }

// WithChecks turns on the checking mode, a slow mode for tests. A transaction then panics if its body
// has changed a version that it may only read. The usual causes are a write through View, and a Clone
// that is missing or too shallow.
//
// The check follows slices and maps. It follows a pointer only if the pointer is the Var's value and
// is a [Cloner]. The checking mode ignores [Locks].
func WithChecks() Option { return func(o *options) { o.checks = true } }
