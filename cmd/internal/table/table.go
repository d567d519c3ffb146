// Package table sorts records into cells, and has the one list of metrics, the one rule of
// which trials to trust, and the one ratio of two cells. Other packages present it.
//
// A cell is the trials of one configuration, seeds apart, on like machines. Nothing is pooled across
// cells, and only a trial whose status is ok contributes a measurement. A cell with an invalid trial has none at all.
package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Table is a set of records, sorted into cells.
type Table struct {
	// Warnings are about the input: torn lines, empty files, unfinished sweeps and repeated trials.
	Warnings []string

	selection Selection
	// X is the selection's, or empty.
	X         Dimension
	Baseline  Baseline
	Platforms []*Platform
	byKey     map[machine.Key]*Platform
	seen      map[identity]bool
	repeats   int
	lacking   map[shard]int // how many trials

	buildCount, workCount, cellCount int
}

type CellKey struct {
	Series  Series
	Threads int
}

// An identity is the same for two copies of one trial, and differs for two runs
// of one plan, which are both samples.
type identity struct {
	cell          *Cell
	host, started string
	status        record.Status
	seed          int64
	repetition    int
	elapsed, rate float64
}

// New makes the table of one file's records. Its error says what the selection names that they lack.
func (s Selection) New(records []record.Record) (*Table, error) {
	r := newTable(s)
	var file fileCount
	for i := range records {
		r.add(&records[i])
		file.add(&records[i])
	}
	r.endFile(file)
	return r, r.finish()
}

// OfPlan makes the table of one plan's records, in which to [Table.Find] its cells. If the user
// insisted on resuming the plan on another machine or build, a cell has the trials of both.
func OfPlan(records []record.Record) *Table {
	r, _ := Selection{pooled: true}.New(records) // it names nothing that they could lack
	return r
}

func newTable(s Selection) *Table {
	return &Table{selection: s, byKey: map[machine.Key]*Platform{}, seen: map[identity]bool{}, lacking: map[shard]int{}}
}

func (r *Table) add(rec *record.Record) {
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
	c.Platform.note(rec)
	c.add(rec)
}

func (r *Table) cellOf(rec *record.Record) *Cell {
	origin := machine.Of(rec)
	if r.selection.pooled && len(r.Platforms) > 0 {
		origin = r.Platforms[0].Key
	}
	key := origin
	if r.selection.MergeBuilds {
		key = origin.AnyBuild()
	}
	m := r.byKey[key]
	if m == nil {
		m = newPlatform(key, rec)
		r.byKey[key], r.Platforms = m, append(r.Platforms, m)
	}
	build := slices.Index(m.Builds, origin)
	if build < 0 {
		build, m.Builds = len(m.Builds), append(m.Builds, origin)
		r.buildCount++
	}
	w := m.byKey[setting.Of(rec)]
	if w == nil {
		w = newWork(rec)
		m.byKey[w.Settings], m.Works = w, append(m.Works, w)
		r.workCount++
	}
	at := CellKey{Series{Variant: variant.Of(&rec.Config), Build: 1 + build}, rec.Config.Threads}
	c := w.byKey[at]
	if c == nil {
		c = &Cell{CellKey: at, Platform: m, Work: w, Line: at.Series}
		w.byKey[at], w.Cells = c, append(w.Cells, c)
		r.cellCount++
	}
	return c
}

// finish puts everything in its order, works out what depends on other cells, and applies the selection.
func (r *Table) finish() error {
	if r.repeats > 0 {
		r.Warnings = append(r.Warnings, stats.Count(r.repeats, "repeated record")+" left out: a trial counts once")
	}
	r.seen = nil
	for i, m := range r.Platforms {
		m.Number = i + 1
		slices.SortFunc(m.Works, (*Work).Compare)
		abridge(m.Works)
		m.nameSeries()
	}
	r.styleSeries()
	r.markUnfinished()
	return r.applySelection()
}

// Cells returns every cell, in the order of the tables.
func (r *Table) Cells() (all []*Cell) {
	for _, m := range r.Platforms {
		all = append(all, CellsIn(m.Works)...)
	}
	return all
}

// Find returns the first cell that ran a resolved configuration, with any seed and for any length.
// If there is none, it returns a cell that has no trials and belongs to no work.
func (r *Table) Find(config record.Config) *Cell {
	butLength := func(s setting.Values) setting.Values { return s.In(setting.Subject, setting.Work, setting.Method) }
	settings, engine := butLength(setting.Of(&record.Record{Config: config})), variant.Of(&config).Changed()
	for _, c := range r.Cells() {
		if c.Threads == config.Threads && c.Series.Engine == config.STM && butLength(c.Work.Settings) == settings && c.Series.Changed() == engine {
			return c
		}
	}
	return new(Cell)
}

func CellsIn(works []*Work) (all []*Cell) {
	for _, w := range works {
		all = append(all, w.Cells...)
	}
	return all
}

// Some lists the first few of the names.
func Some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func SortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// Runs cuts items wherever the key changes.
func Runs[T any, K comparable](items []T, key func(T) K) (all [][]T) {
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

// Groups gathers the items of each key, in the order in which the keys first come.
func Groups[T any, K comparable](items []T, key func(T) K) (all [][]T) {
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

// NamesIn returns the first few names that any of the cells has.
func NamesIn[V any](cells []*Cell, most int, of func(*Cell) map[string]V) []string {
	var names []string
	for _, c := range cells {
		names = append(names, SortedKeys(of(c))...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), most)]
}

const MostOwnFigures = 64

func Top[T any](rows []T, n int) []T { return rows[:min(len(rows), n)] }
