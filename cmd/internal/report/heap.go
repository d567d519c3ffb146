package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A heapStudy is one work at several multiples of the minimum heap.
type heapStudy struct {
	settings settings // without the multiple
	cells    []*cell  // by threads, variant and then multiple
}

func heapStudies(m *machine) (studies []*heapStudy) {
	byKey := map[settings]*heapStudy{}
	for _, w := range m.works {
		if w.heap == 0 {
			continue
		}
		key := w.settings.without(setHeap)
		if byKey[key] == nil {
			byKey[key] = &heapStudy{settings: key}
			studies = append(studies, byKey[key])
		}
		byKey[key].cells = append(byKey[key].cells, w.cells...)
	}
	for _, h := range studies {
		slices.SortFunc(h.cells, func(a, b *cell) int {
			return cmp.Or(cmp.Compare(a.threads, b.threads), a.machine.compareVariants(a.variant, b.variant), cmp.Compare(a.work.heap, b.work.heap))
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
