package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// WriteText writes the tables for a terminal.
func (r *Report) WriteText(w io.Writer) error { return r.build(false, false).WriteText(w) }

// WriteMarkdown writes the whole report. It shows the figures in figureDir, or none if that is empty.
func (r *Report) WriteMarkdown(w io.Writer, figureDir string) error {
	return r.build(true, figureDir != "").WriteMarkdown(w, figureDir)
}

// WriteHTML writes the whole report as one self-contained page.
func (r *Report) WriteHTML(ctx context.Context, w io.Writer) error {
	return r.Document().WriteHTML(ctx, w)
}

// Document returns the whole report, with its figures.
func (r *Report) Document() *document.Document { return r.build(true, true) }

// build leaves out the setting's detail unless full.
func (r *Report) build(full, figures bool) *document.Document {
	d := &document.Document{Title: cmp.Or(r.view.Title, "stmbench7 report")}
	method := "Figures are medians over the trials whose status is ok, and ops/s counts the operations that succeeded. " +
		fmt.Sprintf("%q is the speed-up over %s.", "vs "+r.baseline.name, r.baseline.meaning)
	legend := flagLegend(r.cells())
	rows := oneScreen
	if full {
		rows = onePage
		d.Paragraph(method)
		d.List(slices.Concat(r.Warnings, legend)...)
	}
	if len(r.platforms) > 1 {
		d.Paragraph(fmt.Sprintf("The records come from %d unlike machines or programs, which are kept apart.", len(r.platforms)))
	}
	for _, m := range r.platforms {
		number := ""
		if len(r.platforms) > 1 {
			number = fmt.Sprintf("Machine %d: ", m.number)
		}
		d.Paragraph(cmp.Or(number, "Machine: ") + m.describe())
		m.addDifferences(d, r.platforms[0])
		m.addBuilds(d)
		prefix := number + m.heading()
		charts := &charter{d: d, report: r, platform: m, prefix: number, on: figures}
		sheets := map[*work][]*sheet{} // by their first
		if figures {
			for _, s := range r.sheets(m) {
				sheets[s.works[0]] = append(sheets[s.works[0]], s)
			}
		}
		for _, w := range m.works {
			// Figures that span several tables stand before them.
			for _, s := range sheets[w] {
				if len(s.works) > 1 && !charts.full() {
					d.Section(prefix + "Figures: " + s.title)
					charts.addSheet(s)
				}
			}
			d.Section(prefix + w.title)
			for _, s := range sheets[w] {
				if len(s.works) == 1 {
					charts.addSheet(s)
				}
			}
			charts.addWork(w)
			charts.addMeasured(w)
			w.addTables(d, r.baseline.name)
			w.addExplanations(d, charts, rows)
		}
		for _, h := range heapStudies(m) {
			d.Section(prefix + "Heap size: " + h.settings.title())
			charts.addHeap(h)
			h.addTable(d)
		}
		if full {
			d.Section(prefix + "Machine and command")
			m.addSetting(d)
		}
		if len(m.noEnergy) > 0 {
			d.Paragraph("Energy was not measured (" + some(sortedKeys(m.noEnergy)) + "). CPU/op is the processor time for each operation.")
		}
	}
	if !full {
		d.Paragraph(method)
		d.List(legend...)
	}
	return d
}

func (w *work) addTables(d *document.Document, baseline string) {
	result := w.result()
	t := document.NewTable("engine", ">threads", ">"+IfSimulated(w.cells[0].simulated())+result.column, ">95% interval", ">n", ">vs "+baseline, ">aborts/commit", ">wasted", ">CPU/op", ">peak RSS", "flags")
	for _, c := range w.cells {
		rate := c.estimate(result.metric)
		t.Add(c.label(), strconv.Itoa(c.threads), result.format(rate.Median), rate.Interval(result.format), strconv.Itoa(rate.N),
			stats.Times(c.over(c.baseline).Median), stats.Number(c.median(abortsPerCommit)), stats.Percent(c.median(wastedShare)),
			stats.Seconds(c.median(cpuPerOp)), stats.Bytes(c.median(peakRSS)), flagWords(c))
	}
	d.Table(t)
	d.List(append(checksPassed(w.cells), flagDetails(w.cells)...)...)
	w.addOwnTables(d)
	if anyHas(w.cells, iterations) {
		d.Table(convergenceTable(w.cells))
	}
	if anyHas(w.cells, joulesPerOp) {
		d.Table(energyTable(w.cells))
	}
}

// checksPassed says which check stands behind the cells' figures. If there are several, it names the cells of each.
func checksPassed(cells []*cell) (lines []string) {
	names := map[string][]string{}
	for _, c := range cells {
		for _, check := range c.checks() {
			names[check] = append(names[check], c.listed())
		}
	}
	for _, check := range sortedKeys(names) {
		line := "verified: " + check
		if len(names) > 1 {
			line += ", in " + some(names[check])
		}
		lines = append(lines, line)
	}
	return lines
}

func convergenceTable(cells []*cell) *document.Table {
	t := document.NewTable("engine", ">threads", ">first iteration ops/s", ">converged ops/s", ">first/converged", ">iterations", ">settled", "flags")
	for _, c := range cells {
		t.Add(c.label(), strconv.Itoa(c.threads), stats.Number(c.median(firstThroughput)), stats.Number(c.median(throughput)),
			c.firstOverReported().Format(stats.Times), stats.Trimmed(c.median(iterations)),
			fmt.Sprintf("%d of %d", len(c.trials)-c.unsettled, len(c.trials)), flagWords(c))
	}
	return t
}

func energyTable(cells []*cell) *document.Table {
	t := document.NewTable("engine", ">threads", ">energy/op", ">95% interval", ">watts", ">idle watts", "flags")
	for _, c := range cells {
		e := c.estimate(joulesPerOp)
		t.Add(c.label(), strconv.Itoa(c.threads), stats.Joules(e.Median), e.Interval(stats.Joules), stats.Number(c.median(watts)), stats.Number(c.median(idleWatts)), flagWords(c))
	}
	return t
}
