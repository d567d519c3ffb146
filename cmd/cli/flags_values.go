package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/internal/params"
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
		name, err := parseName(text)
		return T(name), err
	}}
}

// parseName refuses an empty name, which would otherwise select the default in silence.
func parseName(text string) (string, error) {
	if text == "" {
		return "", errors.New("the name is empty")
	}
	return text, nil
}

// A choice is a flag that takes one of some lower-case names, in any letter case.
type choice struct {
	pflag.Value
	names []string
}

func choiceValue(to *string, names ...string) pflag.Value {
	return choice{value[string]{to: to, kind: "NAME", parse: func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(names, text) {
			return "", errors.New("choose from " + strings.Join(names, ", "))
		}
		return text, nil
	}}, names}
}

// countValue takes a whole number above zero.
func countValue[T int | int64](to *T) pflag.Value {
	return value[T]{to: to, kind: "N", parse: parseCount[T]}
}

func parseCount[T int | int64](text string) (T, error) {
	n, err := parseInteger[T](text)
	if err == nil && n < 1 || errors.Is(err, errNotWhole) {
		return 0, fmt.Errorf("%w, 1 or more", errNotWhole)
	}
	return n, err
}

// An integer is a flag that takes any whole number. It stands in for pflag's own, which reads 010 as eight.
type integer[T int | int64] struct{ value[T] }

func integerValue[T int | int64](to *T, initial T) pflag.Value {
	*to = initial
	return integer[T]{value[T]{to: to, kind: "N", parse: parseInteger[T]}}
}

// String shows a zero too, since a command line that repeats a run needs it.
func (i integer[T]) String() string { return fmt.Sprint(*i.to) }

var errNotWhole = errors.New("want a whole number in decimal")

func parseInteger[T int | int64](text string) (T, error) {
	switch n, err := params.ParseInt[T](text); {
	case err == nil:
		return n, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, errors.New("the number is too large")
	}
	return 0, errNotWhole
}

// durationValue takes seconds, or a time with its unit.
func durationValue(to *time.Duration, zeroOK bool) pflag.Value {
	return value[time.Duration]{to: to, kind: "TIME", parse: func(text string) (time.Duration, error) {
		d, err := parseDuration(text)
		if err == nil && d == 0 && !zeroOK {
			err = errors.New("the time must be above zero")
		}
		return d, err
	}}
}

func parseDuration(text string) (time.Duration, error) {
	if strings.TrimLeft(text, "+-.0123456789") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(strings.ToLower(text))
	switch {
	case err != nil:
		return 0, errors.New("want seconds, or a time such as 500ms or 2m")
	case d < 0:
		return 0, errors.New("the time cannot be negative")
	}
	return d, nil
}

// percentValue takes a percentage, with or without its sign, and stores it as a fraction.
func percentValue(to *float64) pflag.Value {
	return value[float64]{
		to: to, kind: "PERCENT",
		show: func(f float64) string { return fmt.Sprintf("%.4g%%", 100*f) },
		parse: func(text string) (float64, error) {
			f, err := params.ParseFloat(strings.TrimSuffix(text, "%"))
			if err != nil || !(f > 0 && f <= 100) {
				return 0, errors.New("want a percentage above 0 and up to 100, such as 5%")
			}
			return f / 100, nil
		},
	}
}

// bytesValue takes a size above zero, such as 200MB or 1.5GiB.
func bytesValue(to *int64) pflag.Value {
	return value[int64]{to: to, kind: "SIZE", parse: parseBytes, show: func(n int64) string { return stats.Trim(stats.Bytes(n)) }}
}

var byteUnits = map[string]float64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40, // as in Java's -Xmx
}

func parseBytes(text string) (int64, error) {
	unit := strings.TrimLeft(text, "._0123456789")
	number, err := params.ParseFloat(strings.TrimSuffix(text, unit))
	size := number * byteUnits[strings.ToLower(strings.TrimSpace(unit))]
	if err != nil || size < 1 || size >= math.MaxInt64 {
		return 0, errors.New("want a size above zero, such as 200MB or 1GiB")
	}
	return int64(size), nil
}

// pathValue takes a file's name as it is, spaces and all.
func pathValue(to *string) pflag.Value { return (*filePath)(to) }

type filePath string

func (p *filePath) Type() string   { return "FILE" }
func (p *filePath) String() string { return string(*p) }

func (p *filePath) Set(text string) error {
	name, err := parseName(text)
	*p = filePath(name)
	return err
}
