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
	names []string       // for completion
	// keepSpaces passes the text to parse untrimmed, and showZero has String give a zero too.
	keepSpaces, showZero bool
}

func (v value[T]) Type() string    { return v.kind }
func (v value[T]) Names() []string { return v.names }

func (v value[T]) Set(text string) error {
	if !v.keepSpaces {
		text = strings.TrimSpace(text)
	}
	parsed, err := v.parse(text)
	if err == nil {
		*v.to = parsed
	}
	return err
}

func (v value[T]) String() string {
	var zero T
	switch {
	case *v.to == zero && !v.showZero:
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

// choiceValue takes one of some lower-case names, in any letter case.
func choiceValue(to *string, names ...string) pflag.Value {
	return value[string]{to: to, kind: "NAME", parse: param.OneOf(names...), names: names}
}

// countValue takes a whole number above zero.
func countValue[T int | int64](to *T) pflag.Value {
	return value[T]{to: to, kind: "N", parse: param.ParseCount[T]}
}

// integerValue takes any whole number. It stands in for pflag's own, which reads 010 as eight.
// It shows a zero too, since a command line that repeats a run needs it.
func integerValue[T int | int64](to *T, initial T) pflag.Value {
	*to = initial
	return value[T]{to: to, kind: "N", parse: param.ParseInteger[T], showZero: true}
}

// durationValue takes seconds, or a time with its unit. Give it [param.ParseDuration], or [param.ParseLength] to refuse zero.
func durationValue(to *time.Duration, parse func(string) (time.Duration, error)) pflag.Value {
	return value[time.Duration]{to: to, kind: "TIME", parse: parse}
}

// bytesValue takes a size above zero, such as 200MB or 1.5GiB.
func bytesValue(to *int64) pflag.Value {
	return value[int64]{to: to, kind: "SIZE", parse: param.ParseBytes, show: func(n int64) string { return stats.Trim(stats.Bytes(n)) }}
}

// pathValue takes a file's name as it is, spaces and all.
func pathValue(to *string) pflag.Value {
	return value[string]{to: to, kind: "FILE", parse: param.ParseName, keepSpaces: true}
}
