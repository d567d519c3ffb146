package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/experiment"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// A sweep's settings come in three layers: the command line, a matrix, and the top of the
// experiment file. Each flag, and each parameter by its name, comes from the first layer that has it.

// give adds one use of a flag to the command line's settings, with a plain list as its items.
func (e *plannedSweep) give(f *pflag.Flag, text string) {
	i := slices.IndexFunc(e.given, func(s experiment.Setting) bool { return s.Name == f.Name })
	if i < 0 {
		i, e.given = len(e.given), append(e.given, experiment.Setting{Name: f.Name})
	}
	switch values := &e.given[i].Values; {
	case !takesSeveral(f):
		*values = []string{text}
	case f.Name == "input" || strings.Contains(text, "="): // a comma may mean something else
		*values = append(*values, text)
	default:
		*values = append(*values, strings.Split(text, ",")...)
	}
}

func takesSeveral(f *pflag.Flag) bool {
	return f.Value.Type() == "LIST" || strings.Contains(f.Value.Type(), "=")
}

// over returns the settings of upper, after those of lower that they leave standing.
func over(upper, lower []experiment.Setting) []experiment.Setting {
	return append(notReplaced(lower, upper), upper...)
}

// notReplaced returns what is left of the settings once the winners have replaced theirs.
func notReplaced(settings, winners []experiment.Setting) (left []experiment.Setting) {
	replaced := map[subject]bool{}
	for _, s := range winners {
		for _, use := range singleUses(s) {
			replaced[subjectOf(s.Name, use)] = true
		}
	}
	for _, s := range settings {
		kept := slices.DeleteFunc(singleUses(s), func(use string) bool { return replaced[subjectOf(s.Name, use)] })
		if len(kept) > 0 || len(s.Values) == 0 { // an empty table may still have a misspelt key
			s.Values = kept
			left = append(left, s)
		}
	}
	return left
}

// A subject is what one use of a flag sets: a benchmark's parameter, or else the flag itself.
type subject struct{ parameter, flag string }

func subjectOf(flag, use string) subject {
	if flag == "param" {
		return subject{parameter: param.NameIn(use)}
	}
	if name := setting.ParamOf(flag); name != "" {
		return subject{parameter: name}
	}
	return subject{flag: flag}
}

// singleUses returns a copy of the setting's values, in which none sets two parameters.
func singleUses(s experiment.Setting) (uses []string) {
	if s.Name != "param" {
		return slices.Clone(s.Values)
	}
	for _, text := range s.Values {
		uses = append(uses, param.SplitByName(text)...)
	}
	return uses
}

// apply sets the flags.
func apply(flags *pflag.FlagSet, settings []experiment.Setting) error {
	for _, s := range settings {
		f := flags.Lookup(s.Name)
		switch {
		case f == nil:
			return s.Blame(unknownKey(flags, s.Name))
		case len(s.Values) > 1 && !takesSeveral(f):
			return s.Blame(fmt.Errorf("%s takes one value", s.Name))
		}
		for _, text := range s.Values {
			if err := f.Value.Set(text); err != nil {
				return s.Blame(fmt.Errorf("%s cannot be %.100q: %w", s.Name, text, err))
			}
		}
		f.Changed = true
	}
	return nil
}

func unknownKey(flags *pflag.FlagSet, key string) error {
	var near []string
	flags.VisitAll(func(f *pflag.Flag) {
		if typed := strings.ToLower(key); typed != "" && (levenshtein.ComputeDistance(typed, f.Name) <= 2 || strings.HasPrefix(f.Name, typed)) {
			near = append(near, f.Name)
		}
	})
	if len(key) == 1 && flags.ShorthandLookup(key) != nil {
		near = []string{flags.ShorthandLookup(key).Name}
	}
	if near != nil {
		return fmt.Errorf("unknown key %.100q (did you mean %s?)", key, strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown key %.100q (the keys here are the flags in stmbench7 %s --help)", key, flags.Name())
}
