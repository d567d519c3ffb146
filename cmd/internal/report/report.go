// Package report turns result records into tables and figures, and compares two
// sets of them.
//
// The unit is the cell: the trials of one configuration, seeds apart, on like
// machines. Nothing is pooled across cells, and only a trial whose status is ok
// contributes a measurement. A cell with an invalid trial has none at all.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A Report is a set of records, sorted into cells.
type Report struct {
	// Warnings are about the input: torn lines, empty files, unfinished sweeps and repeated trials.
	Warnings []string

	view      View
	baseline  baseline
	platforms []*platform
	byKey     map[machine.Key]*platform
	seen      map[identity]bool
	repeats   int
	lacking   map[shard]int // how many trials

	buildCount, workCount, cellCount int
}

// A work is what a machine was asked to do, apart from the engine and threads.
// Its cells can be ranked against each other.
type work struct {
	settings settings
	config   workloads.Config // of one of its cells
	title    string
	// brief and briefParams are what tells it from the platform's other works.
	brief       settings
	briefParams map[string]string
	heap        float64 // the multiple of the minimum heap, or 0
	cells       []*cell // by series, and then threads
	byKey       map[cellKey]*cell
}

type cellKey struct {
	series  series
	threads int
}

// An identity is the same for two copies of one trial, and differs for two runs
// of one plan, which are both samples.
type identity struct {
	cell          *cell
	host, started string
	status        workloads.Status
	seed          int64
	repetition    int
	elapsed, rate float64
}

// New makes the report of one file's records. Its error says what the view names that they lack.
func (v View) New(records []workloads.Record) (*Report, error) {
	r := newReport(v)
	var file fileCount
	for i := range records {
		r.add(&records[i])
		file.add(&records[i])
	}
	r.endFile(file)
	return r, r.finish()
}

func newReport(v View) *Report {
	return &Report{view: v, byKey: map[machine.Key]*platform{}, seen: map[identity]bool{}, lacking: map[shard]int{}}
}

func (r *Report) add(rec *workloads.Record) {
	c := r.cellOf(rec)
	id := identity{cell: c, host: rec.Env.Host, started: rec.Started, status: rec.Status, seed: rec.Config.Seed, elapsed: rec.ElapsedS}
	if rec.OpsPerS != nil {
		id.rate = *rec.OpsPerS
	}
	if rec.Sweep != nil {
		id.repetition = rec.Sweep.Repetition
	}
	if rec.Simulated() { // running it again gives no new sample
		id.host, id.started, id.repetition = "", "", 0
	}
	if r.seen[id] {
		r.repeats++
		return
	}
	r.seen[id] = true
	c.platform.note(rec)
	c.add(rec)
}

func (r *Report) cellOf(rec *workloads.Record) *cell {
	origin := machine.Of(rec)
	key := origin
	if r.view.MergeBuilds {
		key = origin.AnyBuild()
	}
	m := r.byKey[key]
	if m == nil {
		m = newPlatform(key, rec)
		r.byKey[key], r.platforms = m, append(r.platforms, m)
	}
	build := slices.Index(m.builds, origin)
	if build < 0 {
		build, m.builds = len(m.builds), append(m.builds, origin)
		r.buildCount++
	}
	s := settingsOf(rec)
	w := m.byKey[s]
	if w == nil {
		w = &work{settings: s, config: rec.Config, title: s.named(&rec.Config).title(), byKey: map[cellKey]*cell{}}
		if rec.Heap != nil {
			w.heap = rec.Heap.Multiple
		}
		m.byKey[s], m.works = w, append(m.works, w)
		r.workCount++
	}
	at := cellKey{series{variant.Of(&rec.Config), 1 + build}, rec.Config.Threads}
	c := w.byKey[at]
	if c == nil {
		c = &cell{cellKey: at, platform: m, work: w}
		w.byKey[at], w.cells = c, append(w.cells, c)
		r.cellCount++
	}
	return c
}

// finish puts everything in its order, works out what depends on other cells, and applies the view.
func (r *Report) finish() error {
	if r.repeats > 0 {
		r.Warnings = append(r.Warnings, stats.Count(r.repeats, "repeated record")+" left out: a trial counts once")
	}
	r.seen = nil
	for i, m := range r.platforms {
		m.number = i + 1
		slices.SortFunc(m.works, (*work).compare)
		abridge(m.works)
		m.nameSeries()
	}
	r.styleSeries()
	r.markUnfinished()
	return r.applyView()
}

func (w *work) compare(v *work) int {
	a, b := &w.config, &v.config
	place := func(w *work) uint { // one that this program lacks comes last
		return uint(slices.Index(workloads.Benchmarks(), workloads.Benchmark(w.settings[setBenchmark])))
	}
	return cmp.Or(
		cmp.Compare(place(w), place(v)),
		cmp.Compare(a.Benchmark, b.Benchmark),
		cmp.Compare(w.settings[setSize], v.settings[setSize]),
		cmp.Compare(w.settings[setTraversals], v.settings[setTraversals]),
		cmp.Compare(w.settings[setWorkload], v.settings[setWorkload]),
		cmp.Compare(a.Keys, b.Keys),
		compareParams(a.Params, b.Params),
		cmp.Compare(w.heap, v.heap),
		slices.Compare(w.settings[:], v.settings[:]))
}

// cells returns every cell, in the order of the tables.
func (r *Report) cells() (all []*cell) {
	for _, m := range r.platforms {
		all = append(all, cellsIn(m.works)...)
	}
	return all
}

func cellsIn(works []*work) (all []*cell) {
	for _, w := range works {
		all = append(all, w.cells...)
	}
	return all
}

// some lists the first few of the names.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// runs cuts items wherever the key changes.
func runs[T any, K comparable](items []T, key func(T) K) (all [][]T) {
	for len(items) > 0 {
		first := key(items[0])
		n := slices.IndexFunc(items, func(item T) bool { return key(item) != first })
		if n < 0 {
			n = len(items)
		}
		all, items = append(all, items[:n]), items[n:]
	}
	return all
}

// groups gathers the items of each key, in the order in which the keys first come.
func groups[T any, K comparable](items []T, key func(T) K) (all [][]T) {
	places := map[K]int{}
	for _, item := range items {
		i, known := places[key(item)]
		if !known {
			i, places[key(item)], all = len(all), len(all), append(all, nil)
		}
		all[i] = append(all[i], item)
	}
	return all
}
