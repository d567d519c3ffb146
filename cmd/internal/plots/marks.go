package plots

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// marks draws what is inside a panel's axes.
type marks struct {
	kind Kind
	Panel
	cores float64 // the X to mark, or 0
	bands bool
}

// A placer gives the position of a value y at x.
type placer func(x, y float64) vg.Point

// Plot implements [plot.Plotter].
func (m marks) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	place := func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} }
	values := p.Y
	rule := func(style draw.LineStyle, v float64) { c.StrokeLine2(style, c.Min.X, toY(v), c.Max.X, toY(v)) }
	if m.kind == Dots || m.kind == Bars {
		place = func(row, v float64) vg.Point { return vg.Point{X: toX(v), Y: toY(-row)} }
		values = p.X
		rule = func(style draw.LineStyle, v float64) { c.StrokeLine2(style, toX(v), c.Min.Y, toX(v), c.Max.Y) }
	}
	if m.cores != 0 {
		drawCores(c, vg.Rectangle{Min: vg.Point{X: toX(m.cores), Y: c.Min.Y}, Max: c.Max})
	}
	grid := hairline(color.Gray{0xe0})
	for _, tick := range values.Tick.Marker.Ticks(values.Min, values.Max) {
		if tick.Value != values.Min {
			rule(grid, tick.Value)
		}
	}
	for row := 0.0; m.kind == Dots && row > p.Y.Min; row-- {
		c.StrokeLine2(grid, c.Min.X, toY(row), c.Max.X, toY(row))
	}
	if m.Reference != 0 {
		rule(draw.LineStyle{Color: color.Gray{0x70}, Width: 0.8}, m.Reference)
	}
	if m.kind == Bars {
		m.drawBars(c, place)
		return
	}
	for i := 0; i < len(m.Series) && m.bands; i++ {
		shift := m.dodge(i, c.Size().X)
		drawBand(c, m.Series[i], func(x, y float64) vg.Point { return place(x, y).Add(shift) })
	}
	for _, onTop := range []bool{false, true} {
		for i, s := range m.Series {
			if shift := m.dodge(i, c.Size().X); s.Style.Bold() == onTop {
				m.drawSeries(c, s, func(x, y float64) vg.Point { return place(x, y).Add(shift) })
			}
		}
	}
	m.drawLabels(c, place)
}

// dodge moves series a little apart, so that their intervals do not hide each other. It never moves one along a numeric axis.
func (m marks) dodge(i int, room vg.Length) vg.Point {
	n := vg.Length(len(m.Series))
	fromMiddle := vg.Length(i) - (n-1)/2
	switch {
	case m.kind == Lines && m.X.Scale == Ranks:
		return vg.Point{X: fromMiddle * min(dodgeStep, 0.7*room/(n*vg.Length(max(m.mostPoints(), 5))))}
	case m.kind == Dots && m.crowded():
		return vg.Point{Y: -fromMiddle * dodgeStep}
	}
	return vg.Point{}
}

const dodgeStep vg.Length = 5.5

func (p Panel) mostPoints() (most int) {
	for _, s := range p.Series {
		most = max(most, len(s.Points))
	}
	return most
}

// crowded reports whether two intervals share a row.
func (p Panel) crowded() bool {
	taken := map[float64]bool{}
	for _, s := range p.Series {
		for _, point := range s.Points {
			if point.bounded() && taken[point.X] {
				return true
			}
			taken[point.X] = taken[point.X] || point.bounded()
		}
	}
	return false
}

func (m marks) drawSeries(c draw.Canvas, s Series, place placer) {
	if m.kind == Lines && !s.Unjoined {
		var run []vg.Point
		for i, p := range s.Points {
			if p.drawn() {
				run = append(run, place(p.X, p.Y))
			}
			if !p.drawn() || i == len(s.Points)-1 {
				c.StrokeLines(s.Style.stroke(), run)
				run = nil
			}
		}
	}
	serif := vg.Point{X: 1.8}
	if m.kind == Dots {
		serif = vg.Point{Y: 1.8}
	}
	every := 1 // a long line gets only a few markers, out of step with its neighbours'
	if m.kind == Lines && !m.X.Scale.ticksEachValue() {
		every = 1 + len(s.Points)/6
	}
	for i, p := range s.Points {
		if p.bounded() && !m.bands {
			lo, hi := place(p.X, p.Lo), place(p.X, p.Hi)
			c.StrokeLines(draw.LineStyle{Color: s.Style.colour(), Width: 0.6},
				[]vg.Point{lo, hi}, []vg.Point{lo.Sub(serif), lo.Add(serif)}, []vg.Point{hi.Sub(serif), hi.Add(serif)})
		}
		if p.drawn() && i%every == s.Style.Number%every {
			drawMarker(c, s.Style, place(p.X, p.Y))
			drawFlag(c, p.Flag, place(p.X, p.Y))
		}
	}
}

// drawBand shades the area between the ends of a line's ranges. It breaks where the line does.
func drawBand(c draw.Canvas, s Series, place placer) {
	ink := color.NRGBAModel.Convert(s.Style.colour()).(color.NRGBA)
	ink.A = 0x30
	var outline []vg.Point
	for i, p := range s.Points {
		if !p.bounded() {
			p.Lo, p.Hi = p.Y, p.Y
		}
		if p.drawn() {
			outline = append(slices.Insert(outline, 0, place(p.X, p.Lo)), place(p.X, p.Hi))
		}
		if (!p.drawn() || i == len(s.Points)-1) && outline != nil {
			c.FillPolygon(ink, outline)
			outline = nil
		}
	}
}

func (m marks) drawBars(c draw.Canvas, place placer) {
	stacked := map[float64]float64{}
	for _, s := range m.Series {
		for _, p := range s.Points {
			if from := stacked[p.X]; p.drawn() && p.Y > 0 {
				stacked[p.X] += p.Y
				fillBar(c, s.Style.Number, vg.Rectangle{Min: place(p.X+0.35, from), Max: place(p.X-0.35, from+p.Y)})
			}
		}
	}
}

// drawLabels puts each label at the nearest place that covers no marker and no
// other label, with a leader if that is not beside its point.
func (m marks) drawLabels(c draw.Canvas, place placer) {
	var taken []vg.Rectangle
	var labelled []Point
	for _, s := range m.Series {
		for _, p := range s.Points {
			if !p.drawn() {
				continue
			}
			taken = append(taken, around(place(p.X, p.Y), vg.Point{X: 3, Y: 3}))
			if p.Label != "" {
				labelled = append(labelled, p)
			}
		}
	}
	style := lettering(smallType, text.XCenter, text.YCenter)
	directions := []vg.Point{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {X: 1, Y: 1}, {X: -1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: -1}}
	for _, p := range labelled {
		label, at := fit(style, p.Label, 90), place(p.X, p.Y)
		half := vg.Point{X: style.Width(label)/2 + 0.5, Y: 4.2}
		for try := range 12 * len(directions) {
			d, gap := directions[try%len(directions)], 4+6*vg.Length(try/len(directions))
			edge := at.Add(d.Scale(gap))
			centre := edge.Add(vg.Point{X: d.X * half.X, Y: d.Y * half.Y})
			box := around(centre, half)
			if !c.Contains(box.Min) || !c.Contains(box.Max) || slices.ContainsFunc(taken, overlaps(box)) {
				continue
			}
			if gap > 4 {
				c.StrokeLines(draw.LineStyle{Color: color.Gray{0x80}, Width: 0.3}, []vg.Point{at, edge})
			}
			c.FillText(style, centre, label)
			taken = append(taken, box)
			break
		}
	}
}

func around(centre, half vg.Point) vg.Rectangle {
	return vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}
}

func overlaps(a vg.Rectangle) func(vg.Rectangle) bool {
	return func(b vg.Rectangle) bool {
		return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
	}
}
