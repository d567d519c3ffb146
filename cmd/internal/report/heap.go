package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// A heapStudy is one work at several multiples of the minimum heap.
type heapStudy struct {
	settings setting.Values // without the multiple
	cells    []*table.Cell  // by threads, series and then multiple
}

func heapStudies(m *table.Platform) (studies []*heapStudy) {
	shared := func(w *table.Work) setting.Values { return w.Settings.Without(setting.Heap) }
	swept := slices.DeleteFunc(slices.Clone(m.Works), func(w *table.Work) bool { return w.Heap == 0 })
	for _, works := range table.Groups(swept, shared) {
		h := &heapStudy{settings: shared(works[0]), cells: table.CellsIn(works)}
		studies = append(studies, h)
		slices.SortFunc(h.cells, func(a, b *table.Cell) int {
			return cmp.Or(cmp.Compare(a.Threads, b.Threads), a.Platform.CompareSeries(a.Series, b.Series), cmp.Compare(a.Work.Heap, b.Work.Heap))
		})
	}
	return studies
}

func (h *heapStudy) addTable(d *document.Document) {
	t := document.NewTable("engine", ">threads", ">minimum heap", ">tightest", ">ops/s", ">amplest", ">ops/s", ">cost of the tightest", "flags")
	for _, line := range table.Groups(h.cells, func(c *table.Cell) table.CellKey { return c.CellKey }) {
		tight, ample := line[0], line[len(line)-1]
		cost := stats.Of(nil)
		if tight != ample {
			cost = ample.Over(tight)
		}
		t.Add(tight.Label(), strconv.Itoa(tight.Threads), stats.Bytes(ample.Median(table.MinimumHeap)),
			fmt.Sprintf("%g×", tight.Work.Heap), stats.Number(tight.Median(table.Throughput)),
			fmt.Sprintf("%g×", ample.Work.Heap), stats.Number(ample.Median(table.Throughput)),
			cost.Format(stats.Times), table.FlagWords(tight, ample))
	}
	d.Table(t)
	d.Paragraph("The cost is how many times as long an operation takes in the tightest heap as in the amplest. Each engine has its own minimum.")
}

func (ch *charter) addHeap(h *heapStudy) {
	for _, cells := range table.Groups(h.cells, table.ThreadsOf) {
		for lines := range slices.Chunk(table.Groups(cells, table.SeriesOf), plots.MaxSeries) {
			if ch.full() {
				return
			}
			threads, rate := table.ThreadsOf(cells[0]), plots.Axis{Label: throughputQuantity.axis, Scale: plots.Auto}
			relative := plots.Panel{X: plots.Axis{Label: "multiple of the engine's minimum heap", Scale: plots.Steps}, Y: rate}
			absolute := plots.Panel{X: plots.Axis{Label: "heap limit (MB)"}, Y: rate}
			for _, line := range lines {
				relative.Series = append(relative.Series, curveOf(line, func(c *table.Cell) float64 { return c.Work.Heap }, throughputQuantity))
				absolute.Series = append(absolute.Series, curveOf(line, func(c *table.Cell) float64 { return c.Work.Heap * c.Median(table.MinimumHeap) / 1e6 }, throughputQuantity))
			}
			ch.add(subjectName(ch.platform, cells[0].Work, h.settings), cells[0].Work.Brief.Without(setting.Heap).Title(), cells, plots.Figure{
				Name: fmt.Sprint("heap t", cells[0].Threads), Title: "Heap size, " + threads, Panels: []plots.Panel{relative, absolute},
				Caption: "The same trials twice: against each engine's own minimum, and against the limit itself." + intervals,
			})
		}
	}
}
