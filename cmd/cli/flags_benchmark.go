package cli

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const seeBenchmarks = `see "list benchmarks"`

// paramLists is a flag such as --param. Each use has NAME=VALUE, and after a comma comes either another
// NAME=VALUE or one more value of the same name.
type paramLists map[string][]string

func addParamFlag(flags *pflag.FlagSet, usage string) paramLists {
	lists := paramLists{}
	flags.Var(lists, "param", usage+"; "+seeBenchmarks)
	return lists
}

func (paramLists) Type() string   { return "NAME=VALUE" }
func (paramLists) String() string { return "" }

func (l paramLists) Set(text string) error {
	for _, use := range splitByName(text) {
		name := nameIn(use)
		_, values, _ := strings.Cut(use, "=")
		for value := range strings.SplitSeq(values, ",") {
			if value = strings.TrimSpace(value); name == "" || value == "" {
				return errors.New("want NAME=VALUE, such as zipf=0.9")
			}
			l[name] = append(l[name], value)
		}
	}
	return nil
}

// splitByName cuts a=1,2,b=3 into a=1,2 and b=3.
func splitByName(text string) (uses []string) {
	for item := range strings.SplitSeq(text, ",") {
		if uses == nil || strings.Contains(item, "=") {
			uses = append(uses, item)
		} else {
			uses[len(uses)-1] += "," + item
		}
	}
	return uses
}

// nameIn returns the name in NAME=VALUE, or nothing if the text has none.
func nameIn(use string) string {
	if name, _, named := strings.Cut(use, "="); named {
		return strings.ToLower(strings.TrimSpace(name))
	}
	return ""
}

// single returns each parameter's only value.
func (l paramLists) single() (map[string]string, error) {
	params := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if len(l[name]) > 1 {
			return nil, usagef("--param %s has %d values, and a run takes one: a sweep takes a list", name, len(l[name]))
		}
		params[name] = l[name][0]
	}
	return params, nil
}

// pathList is a list of files, with commas or by repeating the flag. A file with a comma in its name is given alone.
type pathList []string

func (*pathList) Type() string     { return "LIST" }
func (l *pathList) String() string { return strings.Join(*l, ",") }

func (l *pathList) Set(text string) error {
	paths := strings.Split(text, ",")
	if _, err := os.Stat(text); err == nil {
		paths = []string{text}
	}
	if slices.Contains(paths, "") {
		return errors.New("a file's name is empty")
	}
	*l = append(*l, paths...)
	return nil
}
