package plots

import (
	"errors"
	"strings"

	"gonum.org/v1/plot/vg"
)

// A Width is a figure's, in points. Its type has the same size at any width.
type Width vg.Length

const (
	// Page spans both columns of a two-column paper, and is what the zero Width stands for.
	Page = Width(6.5 * vg.Inch)
	// Column is a little narrower than one of them in the usual styles, so that
	// scaling a figure to fill the column never shrinks its type.
	Column = Width(80 * vg.Millimeter)

	narrowest, widest = 2.5 * vg.Inch, 20 * vg.Inch
)

// ParseWidth reads "column", "page", or a length with its unit.
func ParseWidth(text string) (Width, error) {
	text = strings.ToLower(text)
	if named, ok := map[string]Width{"column": Column, "page": Page}[text]; ok {
		return named, nil
	}
	length, err := vg.ParseLength(strings.ReplaceAll(text, " ", ""))
	if err != nil || !(length >= narrowest && length <= widest) {
		return 0, errors.New("want column, page, or a length from 2.5in to 20in, such as 84mm or 241pt")
	}
	return Width(length), nil
}
