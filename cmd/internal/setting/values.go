package setting

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Values has all that defines a run's work, apart from its engine, its threads and its seed.
// It is the one projection by which records are grouped, and can be a key.
type Values [len(all)]string

var (
	// Columns names the Values. A setting with no column has an empty name, and never a value.
	Columns []string
	// shortened has the benchmarks' parameters that have columns of their own.
	shortened = map[string]bool{}
)

func init() {
	for i := range all {
		if Columns = append(Columns, all[i].Column); all[i].Param != "" {
			shortened[all[i].Param] = true
		}
	}
}

// Of projects a record.
func Of(r *record.Record) (v Values) {
	for i := range all {
		if s := &all[i]; s.Show != nil {
			v[i] = s.Show(r)
		} else if s.Column != "" {
			v[i] = r.Config.Params[s.Param]
		}
	}
	return v
}

// OtherParams returns the benchmark's parameters that have no column of their own.
func OtherParams(c *record.Config) map[string]string {
	others := maps.Clone(c.Params)
	maps.DeleteFunc(others, func(name, _ string) bool { return shortened[name] })
	return others
}

// Named finds a setting that has a column, by that or by its flag.
func Named(name string) (Setting, bool) {
	column := strings.ReplaceAll(name, "-", "_")
	for _, s := range all {
		if s.Column != "" && (s.Column == column || s.Flag == strings.ReplaceAll(name, "_", "-") && s.Swept) {
			return s, true
		}
	}
	return Setting{}, false
}

// Get returns a column's value.
func (v Values) Get(column string) string { return v[slices.Index(Columns, column)] }

// With returns the values with one replaced.
func (v Values) With(column, value string) Values {
	v[slices.Index(Columns, column)] = value
	return v
}

// Without clears some columns.
func (v Values) Without(columns ...string) Values {
	return v.Keep(func(s *Setting) bool { return !slices.Contains(columns, s.Column) })
}

// In keeps the settings that have one of the roles.
func (v Values) In(roles ...Role) Values {
	return v.Keep(func(s *Setting) bool { return slices.Contains(roles, s.Role) })
}

// Keep clears the settings that are not wanted.
func (v Values) Keep(wanted func(*Setting) bool) Values {
	for i := range all {
		if v[i] != "" && !wanted(&all[i]) {
			v[i] = ""
		}
	}
	return v
}

// Title describes the values in words.
func (v Values) Title() string {
	var phrases []string
	for i, value := range v {
		if value != "" {
			phrases = append(phrases, fmt.Sprintf(all[i].Phrase, value))
		}
	}
	return strings.Join(phrases, ", ")
}
