// Package param sets, checks and shows parameters. An engine, a manager and a benchmark all declare
// theirs in one way, on a [flag.FlagSet], which gives each a name, a parser, a default and a summary.
// Everywhere else a parameter is its name and its value as text.
package param

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ValidName matches the name of a parameter, and of whatever declares one.
var ValidName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

// A Declaration describes one parameter.
type Declaration struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Default string `json:"default"`
}

// Declarations are sorted by name.
type Declarations []Declaration

// Declared returns what a definition's Parameters declares. That function may be nil.
func Declared[F any](declare func(*flag.FlagSet) F) (all Declarations) {
	var flags flag.FlagSet
	if declare != nil {
		declare(&flags)
	}
	flags.VisitAll(func(f *flag.Flag) { all = append(all, Declaration{f.Name, f.Usage, f.DefValue}) })
	return all
}

// Has reports whether the name is declared.
func (ds Declarations) Has(name string) bool {
	return slices.ContainsFunc(ds, func(d Declaration) bool { return d.Name == name })
}

// Check refuses a name that could not be typed.
func (ds Declarations) Check() error {
	for _, d := range ds {
		if !ValidName.MatchString(d.Name) {
			return fmt.Errorf("parameter %q must match %s", d.Name, ValidName)
		}
	}
	return nil
}

// Changed returns the values that are not the declared defaults.
func (ds Declarations) Changed(values map[string]string) map[string]string {
	changed := maps.Clone(values)
	for _, d := range ds {
		if value, given := changed[d.Name]; given && value == d.Default {
			delete(changed, d.Name)
		}
	}
	return changed
}

// Apply sets the given parameters, whose names may be in any letter case.
func Apply(flags *flag.FlagSet, given map[string]string) error {
	seen := map[string]string{}
	for _, spelt := range slices.Sorted(maps.Keys(given)) {
		name, value := strings.ToLower(spelt), given[spelt]
		if other, twice := seen[name]; twice && other != value {
			return fmt.Errorf("parameter %s is given as both %s and %s", name, other, value)
		}
		seen[name] = value
		if err := set(flags, name, value); err != nil {
			return err
		}
	}
	return nil
}

// Values returns every parameter in its usual spelling. It has the defaults too, so that a
// later default cannot change what a record means. It is nil if there are none.
func Values(flags *flag.FlagSet, given map[string]string) (values map[string]string) {
	flags.VisitAll(func(f *flag.Flag) {
		value := f.Value.String()
		for spelt, text := range given {
			if value == "" && strings.EqualFold(spelt, f.Name) { // a flag.Func cannot show its value
				value = text
			}
		}
		if value != "" || f.DefValue != "" {
			values = With(values, f.Name, value)
		}
	})
	return values
}

// Withdraw keeps a parameter that was not given out of [Values], for a run to which it does not apply.
func Withdraw(flags *flag.FlagSet, name string) {
	f := flags.Lookup(name)
	f.Value, f.DefValue = withdrawn{f.Value}, ""
}

type withdrawn struct{ flag.Value }

func (withdrawn) String() string { return "" }

// With returns a copy of values in which one is set.
func With(values map[string]string, name, value string) map[string]string {
	values = maps.Collect(maps.All(values)) // a copy that is not nil
	values[name] = value
	return values
}

// set's error names the choices, or the kind of value that is wanted.
func set(flags *flag.FlagSet, name, value string) error {
	f := flags.Lookup(name)
	if f == nil {
		var names []string
		flags.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
		if names == nil {
			return fmt.Errorf("unknown parameter %q (it has none)", name)
		}
		return fmt.Errorf("unknown parameter %q (choose from %s)", name, strings.Join(names, ", "))
	}
	kind, _ := flag.UnquoteUsage(&flag.Flag{Value: f.Value}) // without the usage, which may rename the kind
	text, err := value, error(nil)
	switch kind {
	case "": // a switch, which its name alone turns on
		kind, text = "true or false", cmp.Or(value, "true")
	case "int", "uint", "float":
		kind += " in decimal"
		text, err = decimal(value)
	}
	if err == nil {
		err = flags.Set(name, text)
	}
	switch {
	case err == nil:
		return nil
	case kind == "value": // a type of the author's own, whose error says what it wants
		return fmt.Errorf("%s cannot be %q: %w", name, value, err)
	}
	return fmt.Errorf("%s cannot be %q (want %s, such as %s=%s)", name, value, kind, name, f.DefValue)
}

// InRange refuses a value outside the limits, as NaN is.
func InRange[T ~int | ~int64 | ~float64](what string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", what, low, high, value)
}
