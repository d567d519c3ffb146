package report

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A LaTeX source keeps a figure's file name from one run to the next. So the name goes by what was run, and by nothing else:
// not by the other cells in the results, the trials' length, the labels, the build or the real machine.

// longestSettings is the most of a name that spells out settings. A digest stands for more.
const longestSettings = 32

var shortMixes = map[record.Workload]string{record.Read: "r", record.ReadWrite: "rw", record.Write: "w"}

// subjectName begins the name of a figure of some settings of a work. An example is
// "sim oo7 rw small". It has the settings that differ from the benchmark's defaults, or all if this program lacks the benchmark.
func subjectName(m *table.Platform, w *table.Work, settings setting.Values) string {
	defaults, _ := workloads.Resolve(record.Config{Benchmark: w.Config.Benchmark})
	usual := setting.Of(&record.Record{Config: defaults})
	settings = settings.In(setting.Subject, setting.Work)

	var changed []string
	if model := m.Key.ShortModel(); m.Key.Simulated() && model != workloads.DefaultMachine {
		changed = append(changed, model)
	}
	for i, column := range setting.Columns {
		switch value := settings[i]; {
		case value == "" || column == setting.Benchmark || column == setting.ReadPercent || column == "job":
		case column == setting.Workload && w.Config.Workload == record.Custom:
			changed = append(changed, "read"+settings.Get(setting.ReadPercent))
		case column == setting.Workload:
			changed = append(changed, shortMixes[w.Config.Workload])
		case column == setting.Params:
			for _, name := range table.SortedKeys(w.Params) {
				if strings.Contains(" "+value, " "+name+"=") && w.Params[name] != defaults.Params[name] {
					changed = append(changed, pair(name, w.Params[name]))
				}
			}
		case value != usual[i]:
			name, _, _ := strings.Cut(column, "_")
			changed = append(changed, pair(name, value))
		}
	}
	name := string(w.Config.Benchmark) + " " + abridged(changed)
	if m.Key.Simulated() {
		return "sim " + name
	}
	return name
}

// abridged keeps the first settings whole, and puts a digest of them all in place of those that do not fit.
func abridged(settings []string) string {
	all := strings.Join(settings, " ")
	if len(plots.Slug(all)) <= longestSettings {
		return all
	}
	digest := fmt.Sprintf(" %.3x", sha256.Sum256([]byte(all)))
	for len(plots.Slug(strings.Join(settings, " ")+digest)) > longestSettings {
		settings = settings[:len(settings)-1]
	}
	return strings.Join(settings, " ") + digest
}

// A word such as "small" or "btree" needs no setting's name beside it.
var plainWord = regexp.MustCompile(`^[a-z]{4,}$`)

// pair gives a setting as in "btree", "keys256" or "traversals off".
func pair(name, value string) string {
	switch {
	case plainWord.MatchString(value) && name != "only" && name != "exclude":
		return value
	case strings.IndexAny(value, "0123456789") == 0:
		return name + value
	}
	return name + " " + value
}

func workName(m *table.Platform, w *table.Work) string { return subjectName(m, w, w.Settings) }

// name leaves out the mixes, which are the sheet's panels, and whatever runs across the page.
func (s *sheet) name() string {
	w := s.works[0]
	name := subjectName(s.platform, w, withoutMix(s.x.Clear(w.Settings, w.Params)))
	if s.x != table.ByThreads {
		name += " by " + string(s.x)
	}
	if s.oneThreadCount {
		name += fmt.Sprint(" t", s.cells[0].Threads)
	}
	return name
}
