package stm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/contention"
)

// A new engine option is added in this file, in the record (workloads/config.go) and
// in the engine that reads it. Flags, sweeps, reports and tokens follow the list here.

// ErrNotApplicable is wrapped by the error for an option that the engine lacks.
var ErrNotApplicable = errors.New("does not apply")

// EngineOptions choose one variant of an engine. An empty one selects the default.
type EngineOptions struct {
	// Manager may have parameters, as [contention.Lookup] describes.
	Manager    string                `json:"cm,omitempty"`
	Wait       contention.WaitPolicy `json:"wait,omitempty"`
	Validation string                `json:"validation,omitempty"`
}

// An EngineOption describes one field of [EngineOptions], for a tool that treats all alike.
type EngineOption struct {
	// Name is the option's flag, Label its heading in a table, and Summary its help.
	Name, Label, Summary string
	// Of returns the option's field.
	Of func(*EngineOptions) *string
	// AppliesTo reports whether an engine has the option.
	AppliesTo func(Definition) bool

	noun string
	// settle checks a value, and puts it or the engine's default into the settings.
	settle func(s *Settings, d Definition, value string) error
}

// ListEngineOptions describes each field of [EngineOptions], in order.
func ListEngineOptions() []EngineOption { return slices.Clone(engineOptions) }

var engineOptions = []EngineOption{{
	Name: "cm", Label: "manager", noun: "contention manager",
	Summary:   `the contention manager, such as polka or polka:max-wait=1ms; see "list managers" (default: the engine's)`,
	Of:        func(o *EngineOptions) *string { return &o.Manager },
	AppliesTo: func(d Definition) bool { return d.DefaultManager != "" },
	settle: func(s *Settings, d Definition, value string) (err error) {
		s.Manager, err = contention.Lookup(cmp.Or(value, d.DefaultManager))
		return err
	},
}, {
	Name: "wait", Label: "wait", noun: "wait policy",
	Summary:   "how to wait: spin, yield or park (default yield)",
	Of:        func(o *EngineOptions) *string { return (*string)(&o.Wait) },
	AppliesTo: func(d Definition) bool { return d.Waits || d.DefaultManager != "" },
	settle: func(s *Settings, _ Definition, value string) (err error) {
		s.Wait, err = contention.ParseWaitPolicy(cmp.Or(value, string(contention.Yield)))
		return err
	},
}, {
	Name: "validation", Label: "validation", noun: "validation",
	Summary:   "for astm and rstm's invisible readers: counter, incremental or commit (default counter)",
	Of:        func(o *EngineOptions) *string { return &o.Validation },
	AppliesTo: func(d Definition) bool { return len(d.Validations) > 0 },
	settle: func(s *Settings, d Definition, value string) error {
		if len(d.Validations) == 0 {
			return nil
		}
		s.Validation = cmp.Or(strings.ToLower(value), d.Validations[0])
		if !slices.Contains(d.Validations, s.Validation) {
			return fmt.Errorf("unknown validation %q (choose from %s)", value, strings.Join(d.Validations, ", "))
		}
		return nil
	},
}}

// Values returns the options in the order of [ListEngineOptions].
func (e EngineOptions) Values() []string {
	values := make([]string, len(engineOptions))
	for i, option := range engineOptions {
		values[i] = *option.Of(&e)
	}
	return values
}

// Settings are a Memory's options with the defaults filled in. One that does
// not apply to the engine has its zero value.
type Settings struct {
	Engine     string
	Manager    contention.Definition
	Wait       contention.WaitPolicy
	Validation string
	// Stamps says that [Stamper.Stamp] will be called.
	Stamps bool
	// LowThresholds is set by [WithLowThresholds].
	LowThresholds bool
	// Points is for an adapter to hand to its STM. It is usually nil, and usable all the same.
	Points *Points
}

// EngineOptions returns the options that give these settings, in their usual spelling.
func (s Settings) EngineOptions() EngineOptions {
	return EngineOptions{s.Manager.Name, s.Wait, s.Validation}
}

// settle checks the options against the engine and fills in its defaults. A
// misspelt value is reported as that, even where the option does not apply.
func (d Definition) settle(o options) (Settings, error) {
	s := Settings{Engine: d.Name, Stamps: o.stamps, LowThresholds: o.lowThresholds, Points: o.points}
	for _, option := range engineOptions {
		value, applies := *option.Of(&o.engine), option.AppliesTo(d)
		if value == "" && !applies {
			continue
		}
		if err := option.settle(&s, d, value); err != nil {
			return Settings{}, err
		}
		if !applies {
			return Settings{}, fmt.Errorf("%s %q %w to engine %s", option.noun, value, ErrNotApplicable, d.Name)
		}
	}
	return s, nil
}

// An Option configures a Memory. An empty name selects the engine's default.
type Option func(*options)

type options struct {
	engine         EngineOptions
	stamps, checks bool
	provenance     bool
	collisions     bool
	lowThresholds  bool
	points         *Points
	observers      []func(*Thread) Observer
	threadID       func() int
	scheduler      Scheduler
}

func optionsOf(opts []Option) (o options) {
	for _, apply := range opts {
		apply(&o)
	}
	if o.scheduler != nil {
		o.observeWith(o.scheduler)
	}
	return o
}

// WithEngineOptions selects all of the engine's options at once.
func WithEngineOptions(e EngineOptions) Option { return func(o *options) { o.engine = e } }

// WithManager selects the contention manager, such as "greedy" or "polka:max-wait=1ms".
func WithManager(name string) Option { return func(o *options) { o.engine.Manager = name } }

// WithWait selects the wait policy.
func WithWait(p contention.WaitPolicy) Option { return func(o *options) { o.engine.Wait = p } }

// WithValidation selects one of the engine's validation modes.
func WithValidation(mode string) Option { return func(o *options) { o.engine.Validation = mode } }

// WithStamps makes transactions report their serialization order in
// [Report.Order]. An engine with no global clock has to keep one for it.
func WithStamps() Option { return func(o *options) { o.stamps = true } }

// WithCollisions is for testing an engine, and makes the rare coincidences the rule. Every cell
// has the same [Cell.Hash]. Zero Vars of one type that an attempt is the first to use share one
// version, unless the engine writes in place.
func WithCollisions() Option { return func(o *options) { o.collisions = true } }

// WithLowThresholds is for testing an engine that changes its ways at some size, such as so many
// writes. It asks the engine to do so after two or three, where small tests reach it.
func WithLowThresholds() Option { return func(o *options) { o.lowThresholds = true } }

// WithChecks turns on a slow mode for tests. It panics when a body has changed a version that
// it may only read: a write through View, or a Clone that is missing or too shallow. It follows
// slices and maps, but no pointer except a value that is a [Cloner]. It ignores [Locks].
func WithChecks() Option { return func(o *options) { o.checks = true } }
