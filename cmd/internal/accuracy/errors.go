package accuracy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A point is one engine's speed-up on one workload and thread count, as measured and as simulated.
type point struct {
	config              record.Config
	engine              string
	threads             int
	measured, simulated float64
	// These are the rates on one thread.
	measuredAlone, simulatedAlone float64
}

// signedError is NaN if either side has no figure.
func (p point) signedError() float64 { return p.simulated/p.measured - 1 }

func (p point) work() setting.Values { return workOf(p.config) }

func (p point) readOnly() bool { return p.config.ReadPercent != nil && *p.config.ReadPercent == 100 }

// workName has the benchmark, the parameters that are not its defaults, and the mix.
func (p point) workName() string {
	c, name := p.config, string(p.config.Benchmark)
	d, _ := workloads.Lookup(c.Benchmark) // it has been resolved
	if changed := param.Declared(d.Parameters).Changed(c.Params); len(changed) > 0 {
		name += " " + param.Words(changed)
	}
	if c.ReadPercent != nil {
		name += fmt.Sprintf(", %d%% read-only", *c.ReadPercent)
	}
	return name
}

// Errors are those of simulated speed-ups against measured ones.
type Errors struct {
	Setting []string
	model   string
	points  []point
}

// A score sums up some points of one thread count. A share that nothing stands behind is null.
type score struct {
	// Points have both figures, and the Missing lack one.
	Points      int   `json:"points"`
	Missing     int   `json:"missing"`
	MedianError share `json:"median_error"`
	WorstError  share `json:"worst_error"`
	Bias        share `json:"bias"`
	// Pairs are those of two engines on one workload. They are in order if the simulation has the same one ahead.
	Pairs        int   `json:"pairs"`
	InOrder      int   `json:"pairs_in_order"`
	InOrderShare share `json:"share_in_order"`
}

type share float64

func (s share) MarshalJSON() ([]byte, error) {
	if !stats.Finite(float64(s)) {
		return []byte("null"), nil
	}
	return json.Marshal(math.Round(float64(s)*1e4) / 1e4)
}

func scoreOf(all []point) (s score) {
	points := slices.DeleteFunc(slices.Clone(all), func(p point) bool { return !stats.Finite(p.signedError()) })
	var absolute, signed []float64
	for i, p := range points {
		absolute, signed = append(absolute, math.Abs(p.signedError())), append(signed, p.signedError())
		for _, q := range points[:i] {
			if p.work() != q.work() {
				continue
			}
			s.Pairs++
			if cmp.Compare(p.measured*p.measuredAlone, q.measured*q.measuredAlone) == cmp.Compare(p.simulated*p.simulatedAlone, q.simulated*q.simulatedAlone) {
				s.InOrder++
			}
		}
	}
	s.Points, s.Missing, s.MedianError, s.Bias = len(points), len(all)-len(points), share(median(absolute)), share(median(signed))
	if s.WorstError, s.InOrderShare = share(math.NaN()), share(float64(s.InOrder)/float64(s.Pairs)); absolute != nil {
		s.WorstError = share(slices.Max(absolute))
	}
	return s
}

// A threadCount is one line of the summary. If it has both read-only points and others, it scores each kind too.
type threadCount struct {
	Threads int `json:"threads"`
	score
	Model       string `json:"model"`
	WithUpdates *score `json:"with_updates,omitempty"`
	ReadOnly    *score `json:"read_only,omitempty"`
}

func (e *Errors) threadCounts() (counts []threadCount) {
	for _, points := range table.Groups(e.points, func(p point) int { return p.threads }) {
		count := threadCount{Threads: points[0].threads, score: scoreOf(points), Model: e.model}
		if updating := slices.DeleteFunc(slices.Clone(points), point.readOnly); len(updating) > 0 && len(updating) < len(points) {
			count.WithUpdates, count.ReadOnly = new(scoreOf(updating)), new(scoreOf(slices.DeleteFunc(points, func(p point) bool { return !p.readOnly() })))
		}
		counts = append(counts, count)
	}
	slices.SortFunc(counts, func(a, b threadCount) int { return a.Threads - b.Threads })
	return counts
}

// Missing counts the points that lack a figure.
func (e *Errors) Missing() (n int) {
	for _, count := range e.threadCounts() {
		n += count.Missing
	}
	return n
}

// WriteJSON writes a line for each thread count.
func (e *Errors) WriteJSON(w io.Writer) error {
	lines := json.NewEncoder(w)
	for _, count := range e.threadCounts() {
		if err := lines.Encode(count); err != nil {
			return err
		}
	}
	return nil
}

// WriteText writes every point and then the summary, for a terminal.
func (e *Errors) WriteText(w io.Writer) error {
	var d document.Document
	d.List(e.Setting...)
	d.Section("Speed-up over one thread, measured and simulated on " + e.model)
	t := document.NewTable("workload", "engine", ">threads", ">measured", ">simulated", ">error")
	for _, p := range e.points {
		t.Add(p.workName(), p.engine, strconv.Itoa(p.threads), stats.Times(p.measured), stats.Times(p.simulated), signedPercent(p.signedError()))
	}
	d.Table(t)
	e.addSummary(&d)
	return d.WriteText(w)
}

func (e *Errors) addSummary(d *document.Document) {
	d.Section("Error of the speed-up simulated on " + e.model)
	t := document.NewTable("workloads", ">threads", ">points", ">median error", ">worst", ">bias", ">pairs in order")
	counts := e.threadCounts()
	add := func(name string, of func(threadCount) *score) {
		for _, count := range counts {
			s := of(count)
			if s == nil {
				continue
			}
			points := strconv.Itoa(s.Points)
			if s.Missing > 0 {
				points += fmt.Sprint(" of ", s.Points+s.Missing)
			}
			t.Add(name, strconv.Itoa(count.Threads), points, stats.Percent(float64(s.MedianError)), stats.Percent(float64(s.WorstError)),
				signedPercent(float64(s.Bias)), fmt.Sprintf("%d of %d", s.InOrder, s.Pairs))
		}
	}
	add("all", func(c threadCount) *score { return &c.score })
	add("with updates", func(c threadCount) *score { return c.WithUpdates })
	add("read-only", func(c threadCount) *score { return c.ReadOnly })
	d.Table(t)
	d.Paragraph("The bias is the median of the errors with their signs. A pair is two engines on one workload, and is in order if the simulation has the same one ahead.")
}

const mostPanels = 30

// Figure has a panel for each workload, with the simulated curves beside the measured points.
func (e *Errors) Figure() plots.Figure {
	f := plots.Figure{Title: "Speed-ups simulated on " + e.model + " (lines), and measured (framed points)"}
	var palette plots.Palette
	styles := map[string]plots.Style{}
	for _, points := range table.Groups(e.points, func(p point) string { return p.engine }) {
		styles[points[0].engine] = table.FirstStyle(&palette, points[0].engine, points[0].config.STM)
	}
	works := table.Groups(e.points, point.work)
	if len(works) > mostPanels {
		f.Notes = []string{fmt.Sprintf("These are the first %d of %d workloads.", mostPanels, len(works))}
	}
	for _, work := range table.Top(works, mostPanels) {
		panel := plots.Panel{Title: work[0].workName(), X: plots.Axis{Label: "threads", Scale: plots.Steps}, Y: plots.Axis{Label: "speed-up over one thread", Scale: plots.Log}, Reference: 1}
		for _, curve := range table.Groups(work, func(p point) string { return p.engine }) {
			style := styles[curve[0].engine]
			simulated, measured := plots.Series{Name: curve[0].engine, Style: style, Points: []plots.Point{{X: 1, Y: 1}}}, plots.Series{Style: style, Unjoined: true}
			for _, p := range curve {
				simulated.Points = append(simulated.Points, plots.Point{X: float64(p.threads), Y: p.simulated})
				measured.Points = append(measured.Points, plots.Point{X: float64(p.threads), Y: p.measured, Flag: plots.Measured})
			}
			panel.Series = append(panel.Series, simulated, measured)
		}
		f.Panels = append(f.Panels, panel)
	}
	return f
}

func signedPercent(v float64) string {
	if v > 0 {
		return "+" + stats.Percent(v)
	}
	return stats.Percent(v)
}
