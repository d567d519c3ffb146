package stm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/contention"
)

// ErrNotApplicable is wrapped by the error for an option that the engine lacks.
var ErrNotApplicable = errors.New("does not apply")

// Settings are a Memory's options with the defaults filled in. One that does
// not apply to the engine has its zero value.
type Settings struct {
	Engine     string
	Manager    contention.Definition
	Wait       contention.WaitPolicy
	Validation string
	// Stamps says that [Stamper.Stamp] will be called.
	Stamps bool
}

// An Option configures a Memory. An empty name selects the engine's default.
type Option func(*options)

type options struct {
	manager, wait, validation string
	stamps, checks            bool
	scheduler                 Scheduler
}

// WithManager selects the contention manager.
func WithManager(name string) Option { return func(o *options) { o.manager = name } }

// WithWait selects the wait policy.
func WithWait(p contention.WaitPolicy) Option { return func(o *options) { o.wait = string(p) } }

// WithValidation selects one of the engine's validation modes.
func WithValidation(mode string) Option { return func(o *options) { o.validation = mode } }

// WithStamps makes transactions report their serialization order in
// [Report.Order]. An engine with no global clock has to keep one for it.
func WithStamps() Option { return func(o *options) { o.stamps = true } }

// WithChecks turns on a slow mode for tests. It panics when a body has changed a
// version that it may only read: a write through View, or a Clone that is
// missing or too shallow. It follows slices and maps, but not pointers, and
// ignores [Locks].
func WithChecks() Option { return func(o *options) { o.checks = true } }

// Open returns a new Memory on the named engine. A Memory needs no closing.
func Open(engine string, opts ...Option) (*Memory, error) {
	d, err := Lookup(engine)
	if err != nil {
		return nil, err
	}
	return d.Open(opts...)
}

var lastMemoryID atomic.Uint32

// Open returns a new Memory on the engine, which need not be registered.
func (d Definition) Open(opts ...Option) (*Memory, error) {
	var o options
	for _, apply := range opts {
		apply(&o)
	}
	settings, err := d.settle(o)
	if err != nil {
		return nil, err
	}
	m := &Memory{settings: settings, checks: o.checks, scheduler: o.scheduler, engine: d.New(settings)}
	for m.id == 0 || m.id == noHome {
		m.id = lastMemoryID.Inc()
	}
	m.traits, m.recycles = m.engine.Traits(), recycling && o.scheduler == nil
	m.threads.epoch.Store(idle + 1)
	if settings.Manager.New != nil {
		m.manager = settings.Manager.New()
	}

	first := m.threads.grow(m, 1)[0].engine
	if _, ok := first.(Stamper); o.stamps && !ok {
		return nil, fmt.Errorf("serialization order %w to engine %s, which has no stamps", ErrNotApplicable, d.Name)
	}
	if _, ok := first.(Validator); !m.traits.Opaque && !ok {
		return nil, fmt.Errorf("engine %s is not opaque, so its transactions must implement stm.Validator", d.Name)
	}
	return m, nil
}

// settle checks the options against the engine and fills in its defaults.
func (d Definition) settle(o options) (s Settings, err error) {
	s = Settings{Engine: d.Name, Stamps: o.stamps}
	refuse := func(option, value string) (Settings, error) {
		return Settings{}, fmt.Errorf("%s %q %w to engine %s", option, value, ErrNotApplicable, d.Name)
	}
	if name := cmp.Or(o.manager, d.DefaultManager); name != "" {
		if s.Manager, err = contention.Lookup(name); err != nil {
			return Settings{}, err
		}
		if d.DefaultManager == "" {
			return refuse("contention manager", name)
		}
	}
	if waits := d.Waits || d.DefaultManager != ""; waits || o.wait != "" {
		if s.Wait, err = contention.ParseWaitPolicy(cmp.Or(o.wait, string(contention.Yield))); err != nil {
			return Settings{}, err
		}
		if !waits {
			return refuse("wait policy", o.wait)
		}
	}
	if len(d.Validations) > 0 {
		s.Validation = cmp.Or(strings.ToLower(o.validation), d.Validations[0])
		if !slices.Contains(d.Validations, s.Validation) {
			return Settings{}, fmt.Errorf("unknown validation %q (choose from %s)", o.validation, strings.Join(d.Validations, ", "))
		}
	} else if o.validation != "" {
		return refuse("validation", o.validation)
	}
	return s, nil
}
