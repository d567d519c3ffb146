package param

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

var errEmptyName = errors.New("the name is empty")

// ParseName refuses an empty name, which would otherwise select the default in silence.
func ParseName(text string) (string, error) {
	if text == "" {
		return "", errEmptyName
	}
	return text, nil
}

// ParseCount reads a whole number above zero.
func ParseCount[T int | int64](text string) (T, error) {
	n, err := ParseInteger[T](text)
	if err == nil && n < 1 || errors.Is(err, errNotWhole) {
		return 0, fmt.Errorf("%w, 1 or more", errNotWhole)
	}
	return n, err
}

var errNotWhole = errors.New("want a whole number in decimal")

// ParseInteger reads a whole decimal number that fits in T.
func ParseInteger[T int | int64](text string) (T, error) {
	plain, err := decimal(text)
	if err != nil {
		return 0, errNotWhole
	}
	switch n, err := strconv.ParseInt(plain, 10, 64); {
	case errors.Is(err, strconv.ErrRange) || int64(T(n)) != n:
		return 0, errors.New("the number is too large")
	case err == nil:
		return T(n), nil
	}
	return 0, errNotWhole
}

// ParseDuration reads seconds, or a time with its unit.
func ParseDuration(text string) (time.Duration, error) {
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

var byteUnits = map[string]float64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40, // as in Java's -Xmx
}

// ParseBytes reads a size above zero, such as 200MB or 1.5GiB.
func ParseBytes(text string) (int64, error) {
	unit := strings.TrimLeft(text, "._0123456789")
	number, err := ParseFloat(strings.TrimSuffix(text, unit))
	size := number * byteUnits[strings.ToLower(strings.TrimSpace(unit))]
	if err != nil || size < 1 || size >= math.MaxInt64 {
		return 0, errors.New("want a size above zero, such as 200MB or 1GiB")
	}
	return int64(size), nil
}

// ParseLength is [ParseDuration] for a time above zero.
func ParseLength(text string) (time.Duration, error) {
	d, err := ParseDuration(text)
	if err == nil && d == 0 {
		err = errors.New("the time must be above zero")
	}
	return d, err
}

// ParsePercent reads a percentage, with or without its sign, and returns it as a fraction.
func ParsePercent(text string) (float64, error) {
	f, err := ParseFloat(strings.TrimSuffix(text, "%"))
	if err != nil || !(f > 0 && f <= 100) {
		return 0, errors.New("want a percentage above 0 and up to 100, such as 5%")
	}
	return f / 100, nil
}

// OneOf returns a parser for one of some lower-case names, in any letter case.
func OneOf(names ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(names, text) {
			return "", errors.New("choose from " + strings.Join(names, ", "))
		}
		return text, nil
	}
}
