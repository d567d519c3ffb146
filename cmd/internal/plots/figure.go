// Package plots draws figures for print: at a chosen width, in type of 8 points or more, with
// series that differ in marker and dash, or in hatching, as well as in colour.
package plots

import (
	"math"
	"slices"
	"strings"
)

// A Figure is one or more panels of one kind, above one legend.
type Figure struct {
	// Name is the file's name, without an extension. See [Slug].
	Name  string
	Title string
	// Caption says how to read the figure. It is not drawn.
	Caption string
	// Notes say what the figure lacks. They are drawn at its foot, so that they go wherever it is copied.
	Notes  []string
	Kind   Kind
	Panels []Panel
	// Stacked puts the panels one above another, each at full width.
	Stacked bool
	// Bands shades the ranges of the points of Lines, in place of drawing a bar at each.
	Bands bool
	// Rows names the rows of Dots, Bars and Heat, from the top. A point's X is its row.
	Rows []string
	// Width is exceeded only by a heat map whose numbers would not fit.
	Width Width
	// Cores, for Lines against threads, is where the threads begin to share cores.
	Cores Mark
}

// A Mark is a value of X with its name.
type Mark struct {
	X     float64
	Label string
}

// A Kind is a way to draw series.
type Kind int

const (
	// Lines joins each series' points, and breaks where a value is NaN.
	Lines Kind = iota
	// Scatter draws points alone, with their labels.
	Scatter
	// Dots draws each value along its row.
	Dots
	// Bars stacks the series' values along their row.
	Bars
	// Heat is one panel, a grid of shaded boxes, with a column for each series. X labels its rows, and Y its columns.
	Heat
)

// A Panel is one pair of axes. In Dots and Bars, Y is drawn across the page.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Reference, unless it is zero, is a value of Y to mark with a rule.
	Reference float64
}

// An Axis says how a quantity is laid out.
type Axis struct {
	Label string
	Scale Scale
	// Format writes a tick. The default shortens thousands to k and millions to M.
	Format func(float64) string
}

// A Scale maps values to positions.
type Scale int

const (
	// Linear includes zero.
	Linear Scale = iota
	// Log is logarithmic, unless a value in any of the figure's panels is zero or less.
	Log
	// Auto is Log if the values in any of the figure's panels span a factor of 50, and otherwise Linear.
	Auto
	// Ranks has a tick at each value, where the values only number some names.
	Ranks
	// Steps has a tick at each value. It is logarithmic if the values crowd at the low end, with a zero set apart.
	Steps
)

// A Series is a named set of points. The legend shows each name once.
type Series struct {
	Name   string
	Style  Style
	Points []Point
	// Unjoined draws the points of Lines with no line.
	Unjoined bool
}

// A Point is a value Y at X. Lo and Hi bound it, if they are finite and Lo < Hi.
type Point struct {
	X, Y, Lo, Hi float64
	Label        string
	Flag         Flag
}

// A Flag sets a point apart, mostly as a reason to doubt it. It is drawn as a frame around the marker,
// and explained in the legend.
type Flag int

// The flags. The zero Flag is none.
const (
	Skewed Flag = iota + 1
	Disturbed
	// Failed is for a point that lacks some trials, since they failed.
	Failed
	Starved
	Unsettled
	// Measured marks a real point among simulated ones.
	Measured
)

func (f Flag) String() string {
	return [...]string{"", "skewed", "disturbed", "some trials failed", "starved", "unsettled", "measured"}[f]
}

func finite(v float64) bool { return math.Abs(v) < 1e100 }

func (p Point) drawn() bool   { return finite(p.X) && finite(p.Y) }
func (p Point) bounded() bool { return p.drawn() && finite(p.Lo) && finite(p.Hi) && p.Lo < p.Hi }

// Empty reports whether there is no point to draw.
func (f Figure) Empty() bool {
	return !slices.ContainsFunc(f.Panels, func(p Panel) bool { return !p.Empty() })
}

// Empty reports whether there is no point to draw.
func (p Panel) Empty() bool {
	return !slices.ContainsFunc(p.Series, func(s Series) bool { return slices.ContainsFunc(s.Points, Point.drawn) })
}

// Slug makes any text into a file name that is safe on every system.
func Slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	slug := strings.Join(words, "-")
	return strings.TrimSuffix(slug[:min(len(slug), 100)], "-")
}
