package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A heapStudy is one work at several multiples of the minimum heap.
type heapStudy struct {
	settings settings // without the multiple
	cells    []*cell  // by threads, variant and then multiple
}

func heapStudies(m *platform) (studies []*heapStudy) {
	shared := func(w *work) settings { return w.settings.without(setHeap) }
	swept := slices.DeleteFunc(slices.Clone(m.works), func(w *work) bool { return w.heap == 0 })
	for _, works := range groups(swept, shared) {
		h := &heapStudy{settings: shared(works[0]), cells: cellsIn(works)}
		studies = append(studies, h)
		slices.SortFunc(h.cells, func(a, b *cell) int {
			return cmp.Or(cmp.Compare(a.threads, b.threads), a.platform.compareSeries(a.series, b.series), cmp.Compare(a.work.heap, b.work.heap))
		})
	}
	return studies
}

func (h *heapStudy) addTable(d *document.Document) {
	t := document.NewTable("engine", ">threads", ">minimum heap", ">tightest", ">ops/s", ">amplest", ">ops/s", ">cost of the tightest", "flags")
	for _, line := range runs(h.cells, func(c *cell) cellKey { return c.cellKey }) {
		tight, ample := line[0], line[len(line)-1]
		cost := stats.Of(nil)
		if tight != ample {
			cost = ample.over(tight)
		}
		t.Add(tight.label(), strconv.Itoa(tight.threads), stats.Bytes(ample.median(minimumHeap)),
			fmt.Sprintf("%g×", tight.work.heap), stats.Number(tight.median(throughput)),
			fmt.Sprintf("%g×", ample.work.heap), stats.Number(ample.median(throughput)),
			cost.Format(stats.Times), flagWords(tight, ample))
	}
	d.Table(t)
	d.Paragraph("The cost is how many times as long an operation takes in the tightest heap as in the amplest. Each engine has its own minimum.")
}

func (ch *charter) addHeap(h *heapStudy) {
	for _, cells := range runs(h.cells, threadsOf) {
		for lines := range slices.Chunk(runs(cells, seriesOf), plots.MaxSeries) {
			if ch.full() {
				return
			}
			threads, rate := threadsOf(cells[0]), plots.Axis{Label: throughputQuantity.axis, Scale: plots.Auto}
			relative := plots.Panel{X: plots.Axis{Label: "multiple of the engine's minimum heap", Scale: plots.Steps}, Y: rate}
			absolute := plots.Panel{X: plots.Axis{Label: "heap limit (MB)"}, Y: rate}
			for _, line := range lines {
				relative.Series = append(relative.Series, curveOf(line, func(c *cell) float64 { return c.work.heap }, throughputQuantity))
				absolute.Series = append(absolute.Series, curveOf(line, func(c *cell) float64 { return c.work.heap * c.median(minimumHeap) / 1e6 }, throughputQuantity))
			}
			ch.add(cells[0].work.brief.without(setHeap).title(), cells, plots.Figure{
				Name: "heap " + threads, Title: "Heap size, " + threads, Panels: []plots.Panel{relative, absolute},
				Caption: "The same trials twice: against each engine's own minimum, and against the limit itself." + intervals,
			})
		}
	}
}
