package param

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Every number that a user types is decimal. Leading zeros change nothing, so 010 is ten, and
// an underscore may stand between two digits, as in 1_000. Another base, such as 0x10, is refused.
var (
	otherBase    = regexp.MustCompile(`^[+-]?0[bBoOxX]`)
	digitGroups  = regexp.MustCompile(`\d+(_\d+)+`)
	leadingZeros = regexp.MustCompile(`^([+-]?)0+(\d)`)
)

// decimal respells a number so that it is decimal in Go's syntax too, which package flag reads.
func decimal(text string) (string, error) {
	if otherBase.MatchString(text) {
		return "", strconv.ErrSyntax
	}
	text = digitGroups.ReplaceAllStringFunc(text, func(groups string) string { return strings.ReplaceAll(groups, "_", "") })
	return leadingZeros.ReplaceAllString(text, "$1$2"), nil
}

// ParseFloat reads a finite decimal number.
func ParseFloat(text string) (float64, error) {
	plain, err := decimal(text)
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(plain, 64)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		err = strconv.ErrRange
	}
	return f, err
}
