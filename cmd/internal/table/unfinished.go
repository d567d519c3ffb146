package table

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// This file finds the sweeps that are unfinished. Either a cell lacks some of its repetitions, or
// a file has fewer records than its sweep was to leave there, which shows whole cells missing too.

// A shard is the part of a plan that one sweep writes to one file.
type shard struct{ plan, part string }

// A fileCount counts one file's records, beside the number that each of its sweeps was to leave there.
type fileCount struct {
	records int
	due     map[shard]int
}

func (f *fileCount) add(r *record.Record) {
	f.records++
	if t := r.Sweep; t != nil && t.FileTrials > 0 {
		if f.due == nil {
			f.due = map[shard]int{}
		}
		f.due[shard{t.Plan, t.Shard}] = t.FileTrials
	}
}

// endFile notes what the file lacks. If a sweep is in several files, as beside an earlier copy, the fullest counts.
func (t *Table) endFile(f fileCount) {
	for s, due := range f.due {
		if known, seen := t.lacking[s]; !seen || due-f.records < known {
			t.lacking[s] = due - f.records
		}
	}
}

// markUnfinished comes before the selection leaves any cell out, since those may be the ones that tell.
func (t *Table) markUnfinished() {
	t.creditOtherBuilds()
	unfinished := map[string]bool{}
	maps.DeleteFunc(t.lacking, func(_ shard, trials int) bool { return trials <= 0 })
	for s := range t.lacking {
		unfinished[s.plan] = true
	}
	if len(t.lacking) > 0 {
		most := slices.Max(slices.Collect(maps.Values(t.lacking)))
		t.Warnings = append(t.Warnings, fmt.Sprintf("a sweep is unfinished and lacks at least %s, which may be whole cells", stats.Count(most, "trial")))
	}
	cells := t.Cells()
	for _, c := range cells {
		if c.partial() {
			unfinished[c.plan] = true
		}
	}
	for _, c := range cells {
		c.Unfinished = slices.ContainsFunc(c.plans, func(plan string) bool { return unfinished[plan] })
	}
}

func (c *Cell) partial() bool { return c.ended() < c.planned }

// creditOtherBuilds keeps a cell from counting as partial for the repetitions that another build ran before it, or went on with.
func (t *Table) creditOtherBuilds() {
	type key struct {
		machine  machine.Key
		settings setting.Values
		variant  variant.Variant
		threads  int
	}
	keyOf := func(c *Cell) key { return key{c.Origin().AnyBuild(), c.Work.Settings, c.Series.Changed(), c.Threads} }
	for _, builds := range Groups(t.Cells(), keyOf) {
		ended := 0
		for _, c := range builds {
			ended += c.ended()
		}
		for _, c := range builds {
			continues := func(other *Cell) bool { return other != c && other.firstRepetition == c.firstRepetition+c.ended() }
			if before := c.firstRepetition - 1; slices.ContainsFunc(builds, continues) {
				c.planned = min(c.planned, c.ended())
			} else if before > 0 && ended-c.ended() >= before {
				c.planned -= before
			}
		}
	}
}
