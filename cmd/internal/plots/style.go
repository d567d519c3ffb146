package plots

import (
	"cmp"
	"hash/fnv"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// MaxSeries is how many styles have a marker of their own.
	MaxSeries = 2 * len(outlines)
	// MaxFills is how many styles have a colour and a hatching of their own in a bar.
	MaxFills = len(fills)
)

// A Style is the look of a series.
type Style struct {
	// Number picks a colour, a marker and a dash, or the fill of a bar. Numbers less than [MaxSeries]
	// apart differ in more than colour, as do the first [MaxFills] in Bars.
	Number int
	custom Custom
}

// Numbered returns the style of a number, with nothing replaced.
func Numbered(n int) Style { return Style{Number: n} }

// Bold reports whether the series has a thick line, and is drawn over the others.
func (s Style) Bold() bool { return s.custom.weight == bold }

// Emboldened returns the style with a thick line.
func (s Style) Emboldened() Style { return s.With(Custom{weight: bold}) }

// A Palette gives out styles that can be told apart.
type Palette struct {
	taken     []int
	prominent int // how many of those are
}

// Take returns the style of the wanted number, unless that is negative or has been given out. Otherwise it goes by the name,
// so that a series tends to get the same style from any palette.
func (p *Palette) Take(name string, wanted int) Style {
	if wanted < 0 || slices.Contains(p.taken, wanted) {
		wanted = p.choose(name, func(int) bool { return true })
	}
	return p.take(wanted)
}

// TakeProminent returns a style that stands out: a bold, solid line with a filled marker, in a colour that no number has.
func (p *Palette) TakeProminent(name string) Style {
	ink := prominentColours[p.prominent%len(prominentColours)]
	p.prominent++
	return p.take(p.choose(name, func(n int) bool { return Numbered(n).filled() })).With(Custom{colour: ink, dash: dashNames[0], weight: bold})
}

func (p *Palette) take(number int) Style {
	// Far past what one figure can show, a palette starts again.
	if p.taken = append(p.taken, number); len(p.taken) > 4*MaxSeries {
		p.taken = nil
	}
	return Numbered(number)
}

// choose avoids the markers and colours in use while any are left. It leaves the first [MaxSeries] numbers for those who want them.
func (p *Palette) choose(name string, allowed func(number int) bool) (best int) {
	const numbers = MaxSeries * (len(colours) - 1) // the others: MaxSeries has no factor in common with the colours
	hash := fnv.New32a()
	hash.Write([]byte(name))
	first, fewest := int(hash.Sum32()%uint32(numbers)), math.MaxInt
	for i := range numbers {
		number := MaxSeries + (first+i)%numbers
		if clashes := p.clashes(number); clashes < fewest && allowed(number) {
			best, fewest = number, clashes
		}
	}
	return best
}

// clashes weighs a shared marker above a shared colour, which print may lose anyway.
func (p *Palette) clashes(number int) (weight int) {
	for _, other := range p.taken {
		marker, ink := other%MaxSeries == number%MaxSeries, other%len(colours) == number%len(colours)
		switch {
		case marker && ink:
			weight += 10_000
		case marker:
			weight += 100
		case ink:
			weight++
		}
	}
	return weight
}

// The colours are from Okabe and Ito's and Paul Tol's sets for colour-blind readers.
var colours = [...]color.RGBA{
	{0x00, 0x00, 0x00, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
	{0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x88, 0x22, 0x55, 0xff},
	{0x99, 0x99, 0x33, 0xff}, {0x33, 0x22, 0x88, 0xff}, {0x77, 0x77, 0x77, 0xff}, {0x11, 0x77, 0x33, 0xff},
	{0xaa, 0x44, 0x99, 0xff},
}

var prominentColours = [...]color.RGBA{{0xe0, 0x00, 0x4d, 0xff}, {0x6a, 0x1b, 0xd0, 0xff}, {0x7f, 0x45, 0x00, 0xff}, {0x00, 0x5f, 0x6b, 0xff}}

var dashes = [...][]vg.Length{nil, {5, 2}, {1.2, 1.8}, {6, 2, 1.2, 2}, {2.8, 2.8}}

// An outline is a polygon whose corners alternate between two radii.
type outline struct {
	corners      int
	turn         float64 // of the first corner, in degrees
	outer, inner vg.Length
}

func (o outline) around(at vg.Point) []vg.Point {
	corners := make([]vg.Point, o.corners)
	for i := range corners {
		radius := [2]vg.Length{o.outer, o.inner}[i%2]
		sin, cos := math.Sincos((o.turn/360 + float64(i)/float64(o.corners)) * 2 * math.Pi)
		corners[i] = at.Add(vg.Point{X: radius * vg.Length(cos), Y: radius * vg.Length(sin)})
	}
	return corners
}

// frames are the flags' outlines, which are larger than any marker's.
var frames = map[Flag]outline{
	Skewed: {24, 0, 5.5, 5.5}, Disturbed: {4, 45, 7, 7}, Failed: {3, 270, 7.5, 7.5}, Starved: {3, 90, 7.5, 7.5},
	Unsettled: {12, 90, 6.8, 4.6}, Measured: {4, 0, 6.8, 6.8},
}

// The markers' outlines. Their number is odd, so that each comes once filled and once open.
var outlines = [...]outline{
	{16, 0, 2.7, 2.7}, {4, 45, 3.4, 3.4}, {3, 90, 3.7, 3.7}, {4, 0, 3.4, 3.4},
	{3, 270, 3.7, 3.7}, {10, 90, 4, 1.8}, {3, 0, 3.7, 3.7}, {8, 45, 4.2, 1.5},
	{3, 180, 3.7, 3.7}, {8, 0, 4.2, 1.5}, {5, 90, 3.2, 3.2},
}

func (s Style) colour() color.RGBA { return cmp.Or(s.custom.colour, colours[s.Number%len(colours)]) }

// filled alternates with the number.
func (s Style) filled() bool {
	return s.custom.fill == filled || s.custom.fill == "" && s.Number%2 == 0
}

// pick returns the place of the custom word among the names, or else the place that the number gives.
func (s Style) pick(names []string, word string) int {
	if word != "" {
		return slices.Index(names, word)
	}
	return s.Number % len(names)
}

func (s Style) stroke() draw.LineStyle {
	line := draw.LineStyle{Color: s.colour(), Width: 1, Dashes: dashes[s.pick(dashNames[:], s.custom.dash)]}
	if s.Bold() {
		line.Width = 2
	}
	return line
}

func hairline(c color.Color) draw.LineStyle { return draw.LineStyle{Color: c, Width: 0.5} }

func drawMarker(c draw.Canvas, s Style, at vg.Point) {
	fill, shape := color.Color(color.White), outlines[s.pick(markerNames[:], s.custom.marker)]
	if s.filled() {
		fill = s.colour()
	}
	if s.Bold() {
		shape.outer, shape.inner = 1.2*shape.outer, 1.2*shape.inner
	}
	drawShape(c, shape.around(at), fill, draw.LineStyle{Color: s.colour(), Width: 0.8})
}

func drawFlag(c draw.Canvas, f Flag, at vg.Point) {
	if frame, ok := frames[f]; ok {
		corners := frame.around(at)
		c.StrokeLines(draw.LineStyle{Color: color.RGBA{0xcc, 0x00, 0x00, 0xff}, Width: 0.8}, append(corners, corners[0]))
	}
}

// drawCores rules off the thread counts past the cores, which r covers.
func drawCores(c draw.Canvas, r vg.Rectangle) {
	c.FillPolygon(color.Gray{0xf0}, corners(r))
	c.StrokeLine2(draw.LineStyle{Color: color.Gray{0x50}, Width: 0.7, Dashes: []vg.Length{2, 1.5}}, r.Min.X, r.Min.Y, r.Min.X, r.Max.Y)
}

func drawShape(c draw.Canvas, corners []vg.Point, fill color.Color, edge draw.LineStyle) {
	var path vg.Path
	path.Move(corners[0])
	for _, p := range corners[1:] {
		path.Line(p)
	}
	path.Close()
	c.SetColor(fill)
	c.Fill(path)
	c.SetLineStyle(edge)
	c.Stroke(path)
}

func corners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}

// The fills are Paul Tol's light and pale sets, on which hatching shows.
var fills = [...]color.RGBA{
	{0xdd, 0xdd, 0xdd, 0xff}, {0x77, 0xaa, 0xdd, 0xff}, {0xee, 0xdd, 0x88, 0xff}, {0xee, 0x88, 0x66, 0xff},
	{0x44, 0xbb, 0x99, 0xff}, {0xff, 0xaa, 0xbb, 0xff}, {0xaa, 0xaa, 0x00, 0xff}, {0x99, 0xdd, 0xff, 0xff},
	{0xbb, 0xcc, 0x33, 0xff}, {0xff, 0xff, 0xff, 0xff}, {0xff, 0xcc, 0xcc, 0xff}, {0xbb, 0xcc, 0xee, 0xff},
	{0xcc, 0xdd, 0xaa, 0xff}, {0xcc, 0xee, 0xff, 0xff}, {0xee, 0xee, 0xbb, 0xff}, {0x99, 0x99, 0x99, 0xff},
}

// fillBar draws a bar in the style's fill, under the style's hatching.
func fillBar(c draw.Canvas, style int, r vg.Rectangle) {
	drawShape(c, corners(r), fills[style%MaxFills], hairline(color.Black))

	// Each bit of the style adds lines of one slope.
	c.Rectangle = r
	h := r.Size().Y
	var path vg.Path
	add := func(from, to vg.Point) {
		for _, segment := range c.ClipLinesX([]vg.Point{from, to}) {
			path.Move(segment[0])
			path.Line(segment[len(segment)-1])
		}
	}
	for bit, lean := range []vg.Length{h, -h, 0} {
		for x := r.Min.X - h; style>>bit&1 == 1 && x < r.Max.X+h; x += 4.5 {
			add(vg.Point{X: x, Y: r.Min.Y}, vg.Point{X: x + lean, Y: r.Max.Y})
		}
	}
	if style>>3&1 == 1 {
		add(vg.Point{X: r.Min.X, Y: r.Min.Y + h/2}, vg.Point{X: r.Max.X, Y: r.Min.Y + h/2})
	}
	if len(path) > 0 {
		c.SetLineStyle(draw.LineStyle{Color: color.Black, Width: 0.35})
		c.Stroke(path)
	}
}
