package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Work is what a machine was asked to do, apart from the engine and threads.
// Its cells can be ranked against each other.
type Work struct {
	Settings setting.Values
	Config   record.Config // of one of its cells
	// Params are those that the settings have as one.
	Params map[string]string
	Title  string
	// Brief and BriefParams are what tells it from the platform's other works.
	Brief       setting.Values
	BriefParams map[string]string
	Heap        float64 // the multiple of the minimum heap, or 0
	Cells       []*Cell // by series, and then threads
	byKey       map[CellKey]*Cell
}

func newWork(r *record.Record) *Work {
	w := &Work{Settings: setting.Of(r), Config: r.Config, Params: setting.OtherParams(&r.Config), Heap: cmp.Or(r.Heap, new(record.Heap)).Multiple, byKey: map[CellKey]*Cell{}}
	w.Title = w.Named().Title()
	return w
}

// Compare orders works as they are shown.
func (w *Work) Compare(v *Work) int {
	a, b := &w.Config, &v.Config
	place := func(c *record.Config) uint { // one that this program lacks comes last
		return uint(slices.IndexFunc(workloads.Definitions(), func(d workloads.Definition) bool { return d.Name == c.Benchmark }))
	}
	return cmp.Or(
		cmp.Compare(place(a), place(b)),
		cmp.Compare(a.Benchmark, b.Benchmark),
		cmp.Compare(a.Params["size"], b.Params["size"]),
		cmp.Compare(a.Params["traversals"], b.Params["traversals"]),
		cmp.Compare(a.Workload, b.Workload),
		compareParams(map[string]string{"keys": a.Params["keys"]}, map[string]string{"keys": b.Params["keys"]}),
		compareParams(w.Params, v.Params),
		cmp.Compare(w.Heap, v.Heap),
		slices.Compare(w.Settings[:], v.Settings[:]))
}

// compareParams orders numbers by their size.
func compareParams(a, b map[string]string) int {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(SortedKeys(a), SortedKeys(b)...)))) {
		x, _ := strconv.ParseFloat(a[name], 64) // any other text counts as 0
		y, _ := strconv.ParseFloat(b[name], 64)
		if order := cmp.Or(cmp.Compare(x, y), cmp.Compare(a[name], b[name])); order != 0 {
			return order
		}
	}
	return 0
}

// inputName is the input's file name without its folder, on any system.
func inputName(c *record.Config) string { return c.Input[strings.LastIndexAny(c.Input, `/\`)+1:] }

// Named returns the settings with the input's name beside its digest, for a title.
func (w *Work) Named() setting.Values {
	if c := &w.Config; c.InputDigest != "" && c.Input != "" {
		return w.Settings.With(setting.Input, fmt.Sprintf("%.100s (%.8s)", inputName(c), c.InputDigest))
	}
	return w.Settings
}

// abridge gives each work what a figure must say of it, whose title has no room for
// all: the mix, and the settings and parameters that are not the same in all works.
func abridge(works []*Work) {
	varies := map[string]bool{setting.Workload: true, setting.Input: true, "size": true, "traversals": true}
	first, paramVaries := map[record.Benchmark]*Work{}, map[[2]string]bool{}
	for _, w := range works {
		for i, column := range setting.Columns {
			varies[column] = varies[column] || w.Settings[i] != works[0].Settings[i]
		}
		benchmark := w.Config.Benchmark
		first[benchmark] = cmp.Or(first[benchmark], w)
		for name, value := range w.Params {
			if value != first[benchmark].Params[name] {
				paramVaries[[2]string{string(benchmark), name}] = true
			}
		}
	}
	for _, w := range works {
		varies[setting.Benchmark], varies[setting.ReadPercent] = w.Config.Benchmark != workloads.OO7, w.Config.Workload == record.Custom
		w.BriefParams = maps.Clone(w.Params)
		maps.DeleteFunc(w.BriefParams, func(name, _ string) bool { return !paramVaries[[2]string{string(w.Config.Benchmark), name}] })
		w.Brief = w.Named().Keep(func(s *setting.Setting) bool { return varies[s.Column] }).With(setting.Params, param.Words(w.BriefParams))
	}
}
