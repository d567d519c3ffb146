package plots

import (
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Sizes in a legend, in points.
const (
	legendRow vg.Length = 12
	keyWidth  vg.Length = 26
	keyGap    vg.Length = 8
)

// A key is an entry of the legend: for a series, a flag or the core count.
type key struct {
	name     string
	style    Style
	unjoined bool
	flag     Flag
	cores    bool
}

// A legend serves all of a figure's panels. Its keys run down each column in turn.
type legend struct {
	keys   []key
	rows   int
	widths []vg.Length // of the columns
	text   text.Style
}

// keys lists each series once, then the flags that some point has, and the core count.
func (f Figure) keys() (keys []key) {
	raised := map[Flag]bool{}
	for _, panel := range f.Panels {
		for _, s := range panel.Series {
			if k := (key{name: s.Name, style: s.Style, unjoined: s.Unjoined}); k.name != "" && !slices.Contains(keys, k) {
				keys = append(keys, k)
			}
			for _, p := range s.Points {
				raised[p.Flag] = raised[p.Flag] || p.drawn()
			}
		}
	}
	for flag := Skewed; flag <= Measured; flag++ {
		if raised[flag] {
			keys = append(keys, key{name: flag.String(), flag: flag})
		}
	}
	if f.marksCores() {
		keys = append(keys, key{name: f.Cores.Label, cores: true})
	}
	return keys
}

// newLegend takes as few rows as fit into the room.
func newLegend(keys []key, size, room vg.Length) legend {
	l := legend{keys: keys, text: lettering(size, text.XLeft, text.YCenter)}
	for i := range keys {
		keys[i].name = fit(l.text, keys[i].name, room-keyWidth)
	}
	for l.rows < len(keys) && (l.rows == 0 || l.width() > room) {
		l.rows, l.widths = l.rows+1, nil
		for column := range slices.Chunk(keys, l.rows) {
			var longest vg.Length
			for _, k := range column {
				longest = max(longest, l.text.Width(k.name))
			}
			l.widths = append(l.widths, keyWidth+longest+keyGap)
		}
	}
	return l
}

func (l legend) width() vg.Length {
	total := -keyGap
	for _, width := range l.widths {
		total += width
	}
	return total
}

func (l legend) height() vg.Length { return vg.Length(l.rows) * legendRow }

// draw centres the legend at the foot of c.
func (l legend) draw(c draw.Canvas, kind Kind) {
	x := c.Center().X - l.width()/2
	for i, k := range l.keys {
		if i > 0 && i%l.rows == 0 {
			x += l.widths[i/l.rows-1]
		}
		y := c.Min.Y + (vg.Length(l.rows-i%l.rows)-0.5)*legendRow
		end := x + keyWidth - 4
		middle := vg.Point{X: (x + end) / 2, Y: y}
		switch {
		case k.cores:
			drawCores(c, vg.Rectangle{Min: vg.Point{X: middle.X, Y: y - 5}, Max: vg.Point{X: end, Y: y + 5}})
		case k.flag != 0:
			drawFlag(c, k.flag, middle)
		case kind == Bars:
			fillBar(c, k.style.Number, around(middle, vg.Point{X: (end - x) / 2, Y: 4.5}))
		case kind == Lines && !k.unjoined:
			c.StrokeLine2(k.style.stroke(), x, y, end, y)
			fallthrough
		default:
			drawMarker(c, k.style, middle)
		}
		c.FillText(l.text, vg.Point{X: x + keyWidth, Y: y}, k.name)
	}
}
