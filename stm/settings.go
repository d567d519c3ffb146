package stm

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// ErrNotApplicable is wrapped by the error for an option that the engine lacks.
var ErrNotApplicable = errors.New("does not apply")

// Settings are a Memory's options with the defaults filled in. A setting that does not apply to the
// engine has its zero value.
type Settings struct {
	Engine string
	// Params has every parameter of the engine as text, including those behind Manager, Wait,
	// Validation and Inline. It must not be changed.
	Params     map[string]string
	Manager    contention.Definition
	Wait       contention.WaitPolicy
	Validation string
	// Inline says that an access may skip the call to the engine, where the engine allows it.
	Inline bool
	// Stamps says that [Stamper.Stamp] will be called.
	Stamps bool
	// LowThresholds is set by [WithLowThresholds].
	LowThresholds bool
	// Points is for an adapter to hand to its STM. It is usually nil, but its methods can still be
	// called.
	Points *Points
}

// commonParams are declared for each engine whose Definition gives them a default.
var commonParams = []struct {
	name, noun string
	initial    func(Definition) string
	// settle checks a value, puts it into the settings, and returns its usual spelling.
	settle func(s *Settings, d Definition, value string) (string, error)
}{{
	"cm", "contention manager", func(d Definition) string { return d.DefaultManager },
	func(s *Settings, _ Definition, value string) (_ string, err error) {
		s.Manager, err = contention.Lookup(value)
		return s.Manager.Name, err
	},
}, {
	"wait", "wait policy", func(d Definition) string {
		if d.Waits || d.DefaultManager != "" {
			return string(contention.Yield)
		}
		return ""
	},
	func(s *Settings, _ Definition, value string) (_ string, err error) {
		s.Wait, err = contention.ParseWaitPolicy(value)
		return string(s.Wait), err
	},
}, {
	"validation", "validation", func(d Definition) string { return cmp.Or(d.Validations...) },
	func(s *Settings, d Definition, value string) (string, error) {
		if s.Validation = strings.ToLower(value); len(d.Validations) > 0 && !slices.Contains(d.Validations, s.Validation) {
			return "", fmt.Errorf("unknown validation %q (choose from %s)", value, strings.Join(d.Validations, ", "))
		}
		return s.Validation, nil
	},
}}

// Declare declares on flags every parameter that [WithParams] can set for the engine. It returns the
// apply function of [Definition.Parameters].
func (d Definition) Declare(flags *flag.FlagSet) (apply func(*Definition) error) {
	flags.Var(new(param.OnOff(true)), "inline", "on lets an access skip the call to the engine where it can; off puts all engines on equal paths")
	for _, p := range commonParams {
		if initial := p.initial(d); initial != "" {
			flags.String(p.name, initial, "the "+p.noun)
		}
	}
	if d.Parameters == nil {
		return func(*Definition) error { return nil }
	}
	return d.Parameters(flags)
}

// Settle checks the options against the engine and fills in its defaults, but makes no engine.
// A misspelt value is reported as misspelt, even where the option does not apply to the engine.
func (d Definition) Settle(opts ...Option) (Settings, error) { return d.settle(optionsOf(opts)) }

func (d Definition) settle(o options) (Settings, error) {
	var (
		s     = Settings{Engine: d.Name, Stamps: o.stamps, LowThresholds: o.lowThresholds, Points: o.points}
		flags flag.FlagSet
		apply = d.Declare(&flags)
		given = map[string]string{}
	)
	maps.Copy(given, o.params)
	for _, p := range commonParams {
		value, initial := given[p.name], p.initial(d)
		if delete(given, p.name); value == "" && initial == "" {
			continue
		}
		spelt, err := p.settle(&s, d, cmp.Or(value, initial))
		if err != nil {
			return Settings{}, err
		}
		if initial == "" {
			return Settings{}, fmt.Errorf("%s %q %w to engine %s", p.noun, value, ErrNotApplicable, d.Name)
		}
		given[p.name] = spelt
	}
	err := param.Apply(&flags, given)
	if err == nil {
		err = apply(&d)
	}
	if err != nil {
		return Settings{}, fmt.Errorf("engine %s: %w", s.Engine, err)
	}
	s.Params = param.Values(&flags, given)
	s.Inline = s.Params["inline"] == "on"
	return s, nil
}

// withNew gives a definition with Parameters a New that takes their values from the Settings.
// So a wrapper, which passes its Settings on to that New, has the parameters too.
func (d Definition) withNew() (Definition, error) {
	switch {
	case d.New != nil && (d.Parameters == nil || d.derivedNew):
		return d, nil
	case d.New != nil || d.Parameters == nil:
		return d, fmt.Errorf("engine %q needs either New or Parameters", d.Name)
	}
	declared := d
	d.derivedNew, d.New = true, func(s Settings) Engine {
		var flags flag.FlagSet
		bound, apply, own := declared, declared.Parameters(&flags), maps.Clone(s.Params)
		maps.DeleteFunc(own, func(name, _ string) bool { return flags.Lookup(name) == nil })
		if err := errors.Join(param.Apply(&flags, own), apply(&bound)); err != nil || bound.New == nil {
			panic(fmt.Sprintf("stm: the Parameters of engine %s set no New: %v", declared.Name, err))
		}
		return bound.New(s)
	}
	return d, param.Declared(d.Declare).Check()
}

// Wrap returns a definition that passes each of d's engines through outer. If d is invalid, Wrap
// returns d unchanged, so that Open reports the error.
//
// A wrapper's descriptor usually embeds the inner [Transaction]. It inherits the inner Validate and
// the engine's parameters. To be a [Stamper], it must pass Stamp on itself.
func (d Definition) Wrap(outer func(Engine) Engine) Definition {
	wrapped, err := d.withNew()
	if err != nil {
		return d
	}
	inner := wrapped.New
	wrapped.New = func(s Settings) Engine { return outer(inner(s)) }
	return wrapped
}
