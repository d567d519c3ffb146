package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// A value is a flag that parse checks as it is set. What the variable holds
// beforehand is the default, which help shows unless it is zero.
type value[T comparable] struct {
	to    *T
	kind  string
	parse func(string) (T, error)
	show  func(T) string // nil for fmt's way
}

func (v value[T]) Type() string { return v.kind }

func (v value[T]) Set(text string) error {
	parsed, err := v.parse(strings.TrimSpace(text))
	if err == nil {
		*v.to = parsed
	}
	return err
}

func (v value[T]) String() string {
	var zero T
	switch {
	case *v.to == zero:
		return ""
	case v.show != nil:
		return v.show(*v.to)
	}
	return fmt.Sprint(*v.to)
}

// A commaList is a flag with several values, which may also be repeated.
type commaList[T any] struct {
	to    *[]T
	parse func(string) (T, error)
	given bool
}

// listValue takes comma-separated values. The first use replaces the default.
func listValue[T any](to *[]T, parse func(string) (T, error)) pflag.Value {
	return &commaList[T]{to: to, parse: parse}
}

func (l *commaList[T]) Type() string { return "LIST" }

func (l *commaList[T]) Set(text string) error {
	if !l.given {
		*l.to, l.given = nil, true
	}
	for item := range strings.SplitSeq(text, ",") {
		parsed, err := l.parse(strings.TrimSpace(item))
		if err != nil {
			return err
		}
		*l.to = append(*l.to, parsed)
	}
	return nil
}

func (l *commaList[T]) String() string {
	items := make([]string, len(*l.to))
	for i, item := range *l.to {
		items[i] = fmt.Sprint(item)
	}
	return strings.Join(items, ",")
}

// nameValue takes any name, for something else to look up.
func nameValue[T ~string](to *T) pflag.Value {
	return value[T]{to: to, kind: "NAME", parse: func(text string) (T, error) {
		name, err := param.ParseName(text)
		return T(name), err
	}}
}

// A choice is a flag that takes one of some lower-case names, in any letter case.
type choice struct {
	pflag.Value
	names []string
}

func (c choice) Names() []string { return c.names }

func choiceValue(to *string, names ...string) pflag.Value {
	return choice{value[string]{to: to, kind: "NAME", parse: param.OneOf(names...)}, names}
}

// countValue takes a whole number above zero.
func countValue[T int | int64](to *T) pflag.Value {
	return value[T]{to: to, kind: "N", parse: param.ParseCount[T]}
}

// An integer is a flag that takes any whole number. It stands in for pflag's own, which reads 010 as eight.
type integer[T int | int64] struct{ value[T] }

func integerValue[T int | int64](to *T, initial T) pflag.Value {
	*to = initial
	return integer[T]{value[T]{to: to, kind: "N", parse: param.ParseInteger[T]}}
}

// String shows a zero too, since a command line that repeats a run needs it.
func (i integer[T]) String() string { return fmt.Sprint(*i.to) }

// durationValue takes seconds, or a time with its unit.
func durationValue(to *time.Duration, zeroOK bool) pflag.Value {
	if zeroOK {
		return value[time.Duration]{to: to, kind: "TIME", parse: param.ParseDuration}
	}
	return value[time.Duration]{to: to, kind: "TIME", parse: param.ParseLength}
}

// percentValue takes a percentage, and stores it as a fraction.
func percentValue(to *float64) pflag.Value {
	return value[float64]{to: to, kind: "PERCENT", parse: param.ParsePercent, show: func(f float64) string { return fmt.Sprintf("%.4g%%", 100*f) }}
}

// bytesValue takes a size above zero, such as 200MB or 1.5GiB.
func bytesValue(to *int64) pflag.Value {
	return value[int64]{to: to, kind: "SIZE", parse: param.ParseBytes, show: func(n int64) string { return stats.Trim(stats.Bytes(n)) }}
}

// pathValue takes a file's name as it is, spaces and all.
func pathValue(to *string) pflag.Value { return (*filePath)(to) }

type filePath string

func (p *filePath) Type() string   { return "FILE" }
func (p *filePath) String() string { return string(*p) }

func (p *filePath) Set(text string) error {
	name, err := param.ParseName(text)
	*p = filePath(name)
	return err
}
