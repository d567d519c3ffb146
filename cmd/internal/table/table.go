// Package table sorts records into cells, and has the one list of metrics, the one rule of
// which trials to trust, and the one ratio of two cells. Other packages present it.
//
// A cell is the trials of one configuration, seeds apart, on like machines. Nothing is pooled across
// cells, and only a trial whose status is ok contributes a measurement. A cell with an invalid trial has none at all.
package table

import (
	"slices"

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
	// X is the selection's, or empty.
	X         Dimension
	Baseline  Baseline
	Platforms []*Platform

	selection Selection
	byKey     map[machine.Key]*Platform
	seen      map[identity]bool
	repeats   int
	lacking   map[shard]int // how many trials

	buildCount, workCount, cellCount int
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
	t := newTable(s)
	var file fileCount
	for i := range records {
		t.add(&records[i])
		file.add(&records[i])
	}
	t.endFile(file)
	return t, t.finish()
}

// OfPlan makes the table of one plan's records, in which to [Table.Find] its cells. If the user
// insisted on resuming the plan on another machine or build, a cell has the trials of both.
func OfPlan(records []record.Record) *Table {
	t, _ := Selection{pooled: true}.New(records) // it names nothing that they could lack
	return t
}

func newTable(s Selection) *Table {
	return &Table{selection: s, byKey: map[machine.Key]*Platform{}, seen: map[identity]bool{}, lacking: map[shard]int{}}
}

func (t *Table) add(rec *record.Record) {
	c := t.cellOf(rec)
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
	if t.seen[id] {
		t.repeats++
		return
	}
	t.seen[id] = true
	c.Platform.note(rec)
	c.add(rec)
}

func (t *Table) cellOf(rec *record.Record) *Cell {
	origin := machine.Of(rec)
	if t.selection.pooled && len(t.Platforms) > 0 {
		origin = t.Platforms[0].Key
	}
	key := origin
	if t.selection.MergeBuilds {
		key = origin.AnyBuild()
	}
	m := t.byKey[key]
	if m == nil {
		m = newPlatform(key, rec)
		t.byKey[key], t.Platforms = m, append(t.Platforms, m)
	}
	build := slices.Index(m.Builds, origin)
	if build < 0 {
		build, m.Builds = len(m.Builds), append(m.Builds, origin)
		t.buildCount++
	}
	w := m.byKey[setting.Of(rec)]
	if w == nil {
		w = newWork(rec)
		m.byKey[w.Settings], m.Works = w, append(m.Works, w)
		t.workCount++
	}
	at := CellKey{Series{Variant: variant.Of(&rec.Config), Build: 1 + build}, rec.Config.Threads}
	c := w.byKey[at]
	if c == nil {
		c = &Cell{CellKey: at, Platform: m, Work: w, Line: at.Series}
		w.byKey[at], w.Cells = c, append(w.Cells, c)
		t.cellCount++
	}
	return c
}

// finish puts everything in its order, works out what depends on other cells, and applies the selection.
func (t *Table) finish() error {
	if t.repeats > 0 {
		t.Warnings = append(t.Warnings, stats.Count(t.repeats, "repeated record")+" left out: a trial counts once")
	}
	t.seen = nil
	for i, m := range t.Platforms {
		m.Number = i + 1
		slices.SortFunc(m.Works, (*Work).Compare)
		abridge(m.Works)
		m.nameSeries()
	}
	t.styleSeries()
	t.markUnfinished()
	return t.applySelection()
}

// Cells returns every cell, by platform, work, series and threads.
func (t *Table) Cells() (all []*Cell) {
	for _, m := range t.Platforms {
		all = append(all, CellsIn(m.Works)...)
	}
	return all
}

// Find returns the first cell that ran a resolved configuration, with any seed and for any length.
// If there is none, it returns a cell that has no trials and belongs to no work.
func (t *Table) Find(config record.Config) *Cell {
	butLength := func(s setting.Values) setting.Values { return s.In(setting.Subject, setting.Work, setting.Method) }
	settings, engine := butLength(setting.Of(&record.Record{Config: config})), variant.Of(&config).Changed()
	for _, c := range t.Cells() {
		if c.Threads == config.Threads && c.Series.Engine == config.STM && butLength(c.Work.Settings) == settings && c.Series.Changed() == engine {
			return c
		}
	}
	return new(Cell)
}

// CellsIn returns the cells of the works, in their order.
func CellsIn(works []*Work) (all []*Cell) {
	for _, w := range works {
		all = append(all, w.Cells...)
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
	return Top(slices.Compact(names), most)
}

// MostOwnFigures bounds the names that are shown of a benchmark's own parameters, rates or outcomes.
const MostOwnFigures = 64
