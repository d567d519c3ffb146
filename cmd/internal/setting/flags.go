package setting

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Given has the values of each flag that was given, by the flag's name.
type Given map[string][]string

// Declare declares the named settings as flags, or all if none is named. With lists, those that a sweep can cross take lists.
func (g Given) Declare(flags *pflag.FlagSet, lists bool, only ...string) {
	first := slices.IndexFunc(all[:], func(s Setting) bool { return s.Flag == "stm" }) // help begins with the engine
	for i := range all {
		s := &all[(first+i)%len(all)]
		if s.Flag == "" || only != nil && !slices.Contains(only, s.Flag) {
			continue
		}
		v := flagValue{s, g, lists && s.Swept}
		f := flags.VarPF(v, s.Flag, s.Short, s.Summary+when(v.list && s.All, "; or all"))
		f.NoOptDefVal = when(s.Kind == "bool", "true")
	}
}

// A flagValue checks each value as it is given, so that an error can name its place, and keeps the text.
type flagValue struct {
	*Setting
	given Given
	list  bool
}

func (v flagValue) String() string { return strings.Join(v.given[v.Flag], ",") }

func (v flagValue) Type() string {
	if v.list || v.Kind == "" {
		return "LIST"
	}
	return v.Kind
}

// Names lists the values that are known before a run, for completion.
func (v flagValue) Names() (names []string) {
	if v.Choices != nil {
		names = v.Choices()
	}
	if v.list && v.All {
		names = append(names, "all")
	}
	return names
}

func (v flagValue) Set(text string) (err error) {
	items, several := []string{text}, v.list || v.Several
	switch {
	case !several:
		delete(v.given, v.Flag)
	case v.Split != nil:
		items, err = v.Split(text)
	default:
		items = strings.Split(text, ",")
	}
	for i := 0; i < len(items) && err == nil; i++ {
		if v.Kind != "FILE" {
			items[i] = strings.TrimSpace(items[i])
		}
		err = v.check(items[i])
	}
	if err == nil {
		v.given[v.Flag] = append(v.given[v.Flag], items...)
	}
	return err
}

func (v flagValue) check(text string) (err error) {
	switch {
	case text == "" && v.Kind == "NAME":
		_, err = param.ParseName(text)
	case v.Param != "":
		_, err = v.Spell(text)
	case !v.list || !v.All || !strings.EqualFold(text, "all"):
		err = v.Setting.Set(&record.Config{Converge: new(record.Converge)}, text)
	}
	return err
}

// ParamOf returns the benchmark's parameter that a flag is short for, if it is short for one.
func ParamOf(flag string) string {
	for i := range all {
		if all[i].Flag == flag {
			return all[i].Param
		}
	}
	return ""
}
