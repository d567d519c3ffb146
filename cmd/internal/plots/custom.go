package plots

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"golang.org/x/image/colornames"
)

// A Custom replaces some parts of a [Style]. Its zero fields replace nothing.
type Custom struct {
	colour                     color.RGBA
	marker, fill, dash, weight string
}

// The words of a Custom. The markers and dashes are in the order of their drawings.
var (
	markerNames = [len(outlines)]string{
		"circle", "square", "triangle", "diamond", "triangle-down", "star", "triangle-right", "cross", "triangle-left", "plus", "pentagon",
	}
	dashNames = [len(dashes)]string{"solid", "dashed", "dotted", "dash-dot", "short-dashed"}
)

const filled, open, bold, thin = "filled", "open", "bold", "thin"

// CustomWords says what [ParseCustom] takes.
func CustomWords() string {
	return fmt.Sprintf("a CSS colour or #rrggbb; a marker (%s); %s or %s; a dash (%s); %s or %s",
		strings.Join(markerNames[:], ", "), filled, open, strings.Join(dashNames[:], ", "), bold, thin)
}

// ParseCustom reads words in any order and letter case, such as "crimson star bold".
func ParseCustom(text string) (c Custom, err error) {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " "))
	if len(words) == 0 {
		return c, errors.New("want any of " + CustomWords())
	}
	for _, word := range words {
		var one Custom
		switch rgb, err := hex.DecodeString(strings.TrimPrefix(word, "#")); {
		case word[0] == '#' && err == nil && len(rgb) == 3:
			one.colour = color.RGBA{rgb[0], rgb[1], rgb[2], 0xff}
		case slices.Contains(colornames.Names, word):
			one.colour = colornames.Map[word]
		case slices.Contains(markerNames[:], word):
			one.marker = word
		case word == filled || word == open:
			one.fill = word
		case slices.Contains(dashNames[:], word):
			one.dash = word
		case word == bold || word == thin:
			one.weight = word
		default:
			return c, fmt.Errorf("unknown word %.100q (choose from %s)", word, CustomWords())
		}
		if one.over(c) != c.over(one) {
			return c, fmt.Errorf("%q contradicts an earlier word", word)
		}
		c = one.over(c)
	}
	return c, nil
}

// over takes from base whatever c leaves open.
func (c Custom) over(base Custom) Custom {
	return Custom{cmp.Or(c.colour, base.colour), cmp.Or(c.marker, base.marker), cmp.Or(c.fill, base.fill), cmp.Or(c.dash, base.dash), cmp.Or(c.weight, base.weight)}
}

// With returns the style with some parts replaced.
func (s Style) With(c Custom) Style { return Style{s.Number, c.over(s.custom)} }
