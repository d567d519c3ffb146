package plots

import (
	"image/color"
	"regexp"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// No type in any figure is smaller than smallType, in points.
const typeSize, smallType vg.Length = 9, 8

var (
	titleText = lettering(10, text.XCenter, text.YTop)
	noteText  = lettering(smallType, text.XCenter, text.YBottom)
	tickText  = lettering(smallType, 0, 0)
)

func lettering(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{
		Color: color.Black, XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
	}
}

// fit makes s one printable line no wider than room. It cuts from the middle,
// since long names tend to differ at their ends.
func fit(style text.Style, s string, room vg.Length) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return '?'
		}
		return r
	}, s))
	if len(runes) < 200 && style.Width(string(runes)) <= room {
		return string(runes)
	}
	for keep := min(len(runes)/2, 70); keep > 0; keep-- {
		if s = string(runes[:keep]) + "..." + string(runes[len(runes)-keep:]); style.Width(s) <= room {
			return s
		}
	}
	return "..."
}

// A word ends after a space, or after a slash in an engine's name.
var word = regexp.MustCompile(`[^ /]*[ /]?`)

// wrap breaks s between its words into at most so many lines, which each fit the room.
func wrap(style text.Style, s string, room vg.Length, most int) (lines []string) {
	for _, w := range word.FindAllString(s, -1) {
		if last := len(lines) - 1; last == most-1 || last >= 0 && style.Width(strings.TrimSpace(lines[last]+w)) <= room {
			lines[last] += w
		} else if w != "" {
			lines = append(lines, w)
		}
	}
	for i, line := range lines {
		lines[i] = fit(style, strings.Trim(line, " "), room)
	}
	return lines
}
