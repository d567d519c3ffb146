// Package params sets, checks and shows the parameters of managers, benchmarks and models,
// and reads the numbers that a user types.
package params

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Set sets one that is declared on flags. Its error names the choices, or the kind of value that is wanted.
func Set(flags *flag.FlagSet, name, value string) error {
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

// Words gives parameters as NAME=VALUE words. Unlike ones never read alike.
func Words(params map[string]string) string {
	word := func(text string) string {
		if text == "" || strings.ContainsAny(text, ` ="`) {
			return strconv.Quote(text)
		}
		return text
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		words = append(words, word(name)+"="+word(params[name]))
	}
	return strings.Join(words, " ")
}
