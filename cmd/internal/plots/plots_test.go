package plots

import (
	"encoding/xml"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

// texts parses the figure's SVG, and returns what it says.
func texts(t *testing.T, f Figure) []string {
	t.Helper()
	svg := f.SVG()
	require.NotRegexp(t, `NaN|Inf`, string(svg))
	var parsed struct {
		Texts []string `xml:"g>text"`
		Inner []string `xml:"g>g>text"`
	}
	require.NoError(t, xml.Unmarshal(svg, &parsed))
	return append(parsed.Texts, parsed.Inner...)
}

func TestNamesStayText(t *testing.T) {
	const name = `</text><script>"&`
	for _, kind := range []Kind{Lines, Scatter, Dots, Bars, Heat} {
		f := Figure{Title: name, Kind: kind, Panels: []Panel{{Series: []Series{{Name: name + "\x1b\n", Points: []Point{{Y: 1}}}}}}}
		assert.Subset(t, texts(t, f), []string{name, name + "??"})
	}
}

func TestEachTextHasItsWidthInAnyFont(t *testing.T) {
	svg := string(Figure{Title: "mmmm", Panels: []Panel{panel(Auto, 1, 2)}}.SVG())
	assert.Equal(t, strings.Count(svg, "</text>"), strings.Count(svg, "<text textLength="))
	assert.Regexp(t, fmt.Sprintf(`textLength="%.1f"[^>]*>mmmm<`, titleText.Width("mmmm")), svg)
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	inf := math.Inf(1)
	for _, values := range [][]float64{nil, {0}, {5, 5}, {-1, 1}, {0, 1e9}, {1e-300, 1}, {1e-90, 1e90}, {math.NaN(), inf, 1e308, 2}} {
		var points []Point
		for _, v := range values {
			points = append(points, Point{X: v, Y: v, Lo: -inf, Hi: inf, Label: "p"})
		}
		for scale := Linear; scale <= Steps; scale++ {
			axis := Axis{Scale: scale}
			f := Figure{Title: "title", Panels: []Panel{{X: axis, Y: axis, Series: []Series{{Points: points}}}}}
			assert.Contains(t, texts(t, f), "title", "%v on scale %d", values, scale)
		}
	}
}

func panel(scale Scale, values ...float64) Panel {
	s := Series{Name: "a series with a long name"}
	for i, v := range values {
		s.Points = append(s.Points, Point{X: float64(i + 1), Y: v, Label: "p"})
	}
	return Panel{Title: "a panel", X: Axis{Label: "threads", Scale: Steps}, Y: Axis{Label: "rate", Scale: scale}, Series: []Series{s}}
}

func TestPanelsShareOneKindOfScale(t *testing.T) {
	scales := func(panels ...Panel) (all []Scale) {
		for _, p := range (Figure{Panels: panels}).onOneScale().Panels {
			all = append(all, p.Y.Scale)
		}
		return all
	}
	narrow, wide := panel(Auto, 1, 2), panel(Auto, 1, 100)
	assert.Equal(t, []Scale{Linear, Linear}, scales(narrow, panel(Auto, 1000, 2000)))
	assert.Equal(t, []Scale{Log, Log}, scales(narrow, wide))
	assert.Equal(t, []Scale{Linear, Linear}, scales(panel(Auto, 0, 1), wide), "a zero has no logarithm")

	said := texts(t, Figure{Panels: []Panel{narrow, wide, narrow}})
	for _, once := range []string{"rate, log scale", "threads", narrow.Series[0].Name} {
		assert.Equal(t, 1, strings.Count(strings.Join(said, "|"), once), once)
	}
}

func TestTextIsLegibleAndOnThePageAtAnyWidth(t *testing.T) {
	p := panel(Auto, 1, 2, 3)
	for _, kind := range []Kind{Lines, Scatter, Dots, Bars, Heat} {
		for _, width := range []Width{Width(narrowest), Column, Page} {
			f := Figure{Title: strings.Repeat("a long title ", 9), Kind: kind, Width: width, Panels: []Panel{p, p, p}, Cores: Mark{2, "2 cores"}}
			if f.inRows() {
				f.Rows = []string{"a", "b", "c", strings.Repeat("rstm-eager-invisible/", 3)}
			}
			var r recorder.Canvas
			l := f.layout()
			l.draw(draw.NewCanvas(&r, l.width, l.height))
			assert.EqualValues(t, width, l.width)
			upright := false
			for _, action := range r.Actions {
				switch a := action.(type) {
				case *recorder.Rotate:
					upright = true
				case *recorder.Pop:
					upright = false
				case *recorder.FillString:
					assert.GreaterOrEqual(t, a.Font.Size, vg.Length(8), a.String)
					if end := a.Point.X + lettering(a.Font.Size, 0, 0).Width(a.String); !upright {
						assert.True(t, a.Point.X >= 0 && end <= l.width && a.Point.Y >= 0 && a.Point.Y < l.height, "%q, kind %d, width %v", a.String, kind, width)
					}
				}
			}
		}
	}
}

func TestTheCoresAreMarkedWhereTheyAreInView(t *testing.T) {
	for cores, marked := range map[float64]bool{1.5: true, 3: true, 4: false} {
		f := Figure{Panels: []Panel{panel(Auto, 1, 2, 3)}, Cores: Mark{cores, "the cores"}}
		assert.Equal(t, marked, slices.Contains(texts(t, f), "the cores"), cores)
	}
}

func TestAPaletteRepeatsNoMarker(t *testing.T) {
	var p Palette
	markers, inks := map[int]bool{}, map[color.RGBA]bool{}
	for i := range MaxSeries {
		style := p.Take(fmt.Sprint("engine ", i), 3)
		markers[style.Number%MaxSeries], inks[style.colour()] = true, true
		assert.True(t, i == 0 || style.Number >= MaxSeries, "it could be taken for another series in another figure")
		assert.Len(t, markers, i+1)
		assert.Len(t, inks, min(i+1, len(colours)))
	}
	assert.Equal(t, new(Palette).Take("mine", -1), (&Palette{taken: []int{0}}).Take("mine", 0), "a name has its own style")
}

func TestNoTwoBarsShareAFill(t *testing.T) {
	inks, hatchings := map[color.Color]bool{}, map[string]bool{}
	for style := range MaxFills {
		var r recorder.Canvas
		fillBar(draw.NewCanvas(&r, 20, 20), style, vg.Rectangle{Max: vg.Point{X: 20, Y: 9}})
		inks[r.Actions[0].(*recorder.SetColor).Color] = true
		hatchings[fmt.Sprint(r.Actions[len(r.Actions)-1].(*recorder.Stroke).Path)] = true
	}
	assert.Len(t, inks, MaxFills)
	assert.Len(t, hatchings, MaxFills)
}

func TestParseWidth(t *testing.T) {
	for text, want := range map[string]Width{"Column": Column, "6.5in": Page, "80 mm": Column, "241pt": 241} {
		got, err := ParseWidth(text)
		require.NoError(t, err)
		assert.InDelta(t, float64(want), float64(got), 1e-9)
	}
	for _, text := range []string{"", "3.3", "1in", "21in", "in", "3em", "NaNin"} {
		_, err := ParseWidth(text)
		assert.Error(t, err, text)
	}
}

func TestAxes(t *testing.T) {
	for want, c := range map[string]struct {
		scale  Scale
		values []float64
	}{
		"0 5k 10k 15k 20k":      {Auto, []float64{18000, 21000}},
		"10 100 1k 10k":         {Auto, []float64{10, 21000}},
		"1 2 4 24":              {Steps, []float64{24, 1, 2, 4, 2}},
		"1 16 1,024":            {Steps, []float64{1, 16, 1024}},
		"64 1Ki 16Ki 1Mi":       {Steps, []float64{64, 1024, 16384, 1 << 20}},
		"100 1,500 10k 1M":      {Steps, []float64{100, 1500, 1e4, 1e6}},
		"0 0.5 \n0.95 0.99":     {Steps, []float64{0, 0.5, 0.95, 0.99}},
		"0 0.1 0.2 0.3 0.4 0.5": {Log, []float64{0, 0.5}},
	} {
		p := plot.New()
		axis := Figure{Panels: []Panel{panel(c.scale, c.values...)}}.onOneScale().Panels[0].Y
		setAxis(&p.Y, axis, c.values, 120, 20)
		var labels []string
		for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
}

func TestStylesDifferInMoreThanColour(t *testing.T) {
	seen := map[string]int{}
	for style := range MaxSeries {
		var r recorder.Canvas
		drawMarker(draw.NewCanvas(&r, 20, 20), Numbered(style), vg.Point{})
		look := ""
		for _, action := range r.Actions {
			switch a := action.(type) {
			case *recorder.Fill:
				look += fmt.Sprint(a.Path)
			case *recorder.SetColor:
				look += fmt.Sprint(a.Color == Numbered(style).colour())
			}
		}
		require.NotContains(t, seen, look, "style %d looks like style %d", style, seen[look])
		seen[look] = style
	}
}

func TestValuesLieAtTheirTruePositions(t *testing.T) {
	at := func(scale Scale, values ...float64) (positions []float64) {
		p := plot.New()
		setAxis(&p.X, Axis{Scale: scale}, values, 200, 40)
		for _, v := range values {
			positions = append(positions, (p.X.Norm(v)-p.X.Norm(values[0]))/(p.X.Norm(values[len(values)-1])-p.X.Norm(values[0])))
		}
		return positions
	}
	assert.InDeltaSlice(t, []float64{0, 0.625, 1}, at(Steps, 10, 60, 90), 1e-9)
	assert.InDeltaSlice(t, []float64{0, 0.25, 1}, at(Steps, 1e-5, 1e-4, 1e-1), 1e-9)
	assert.InDeltaSlice(t, []float64{0, 0.2, 0.4, 1}, at(Steps, 0, 16, 256, 1<<20), 1e-9, "a zero stands apart")
	assert.InDeltaSlice(t, []float64{0, 0.5, 1}, at(Steps, 1e-6, 2e-6, 3e-6), 1e-9)

	lines := marks{kind: Lines, Panel: Panel{X: Axis{Scale: Steps}, Series: make([]Series, 5)}}
	assert.Zero(t, lines.dodge(0, 200))
}

func TestACustomStyleIsDrawn(t *testing.T) {
	custom, err := ParseCustom("#0A0b0c, STAR open dotted bold")
	require.NoError(t, err)
	style := Numbered(0).With(custom)
	assert.Equal(t, draw.LineStyle{Color: color.RGBA{10, 11, 12, 255}, Width: 2, Dashes: dashes[2]}, style.stroke())
	var r recorder.Canvas
	drawMarker(draw.NewCanvas(&r, 20, 20), style, vg.Point{})
	assert.Equal(t, color.Color(color.White), r.Actions[0].(*recorder.SetColor).Color)
	assert.Len(t, r.Actions[1].(*recorder.Fill).Path, 10+1, "a star's corners, and the close")

	navy, err := ParseCustom("navy")
	require.NoError(t, err)
	assert.Equal(t, draw.LineStyle{Color: color.RGBA{0, 0, 128, 255}, Width: 2, Dashes: dashes[2]}, style.With(navy).stroke())
	for text, want := range map[string]string{",": "want any of", "#12": `unknown word "#12"`, "0a0b0c": "unknown word", "red blue": `"blue" contradicts`} {
		_, err := ParseCustom(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestAProminentStyleIsBoldSolidAndOnTop(t *testing.T) {
	var p Palette
	mine := p.TakeProminent("mine")
	assert.True(t, mine.Bold() && mine.filled() && mine.stroke().Dashes == nil)
	assert.NotContains(t, colours, mine.colour())
	assert.NotEqual(t, mine.colour(), p.TakeProminent("yours").colour())

	points := []Point{{X: 1, Y: 1}, {X: 2, Y: 2}}
	svg := string(Figure{Panels: []Panel{{Series: []Series{{Style: mine, Points: points}, {Style: Numbered(2), Points: points}}}}}.SVG())
	assert.Greater(t, strings.Index(svg, "#E0004D"), strings.LastIndex(svg, "#0072B2"))
}

func TestSlug(t *testing.T) {
	assert.Equal(t, "up-a-b-1-5", Slug("../Up\\a\x00 b: 1.5×"))
	assert.Len(t, Slug(strings.Repeat("a", 500)), 100)
}
