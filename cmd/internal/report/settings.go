package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/internal/params"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// settings hold all that defines a run's work, as text. What does not apply is empty.
type settings [len(settingNames)]string

const (
	setBenchmark = iota
	// A comparison never looks past these three, since it cannot know what they mean.
	setJob
	setParams
	setInput
	setWorkload
	setReadPercent
	setSize
	setStructure
	setTraversals
	setSMs
	setKeys
	setOnly
	setExclude
	setHeap
	setMemLimit
	// The rest say how the work is measured, more than what it is. The first four are its length.
	setDuration
	setOps
	setWarmup
	setConverge
	setSeqReplay
	setExplain
)

var settingNames = [...]string{
	setBenchmark: "benchmark", setJob: "job", setParams: "params", setInput: "input_digest", setWorkload: "workload", setReadPercent: "read_percent", setSize: "size",
	setStructure: "structure", setTraversals: "traversals", setSMs: "sms", setKeys: "keys", setOnly: "only",
	setExclude: "exclude", setHeap: "heap_multiple", setMemLimit: "mem_limit_bytes", setDuration: "duration",
	setOps: "ops", setWarmup: "warmup", setConverge: "converge", setSeqReplay: "seq_replay", setExplain: "explain",
}

func settingsOf(r *workloads.Record) settings {
	c := &r.Config
	s := settings{
		setBenchmark: string(cmp.Or(c.Benchmark, workloads.OO7)), setParams: params.Words(c.Params), setInput: c.InputDigest,
		setTraversals: Traversals(c), setWorkload: string(c.Workload), setSize: string(c.Size), setStructure: string(c.Structure),
		setKeys: stats.UnlessZero(c.Keys), setOnly: nameSet(c.Only), setExclude: nameSet(c.Exclude), setMemLimit: stats.UnlessZero(c.MemLimit),
		setDuration: stats.UnlessZero(c.Duration), setOps: stats.UnlessZero(c.Ops), setWarmup: stats.UnlessZero(c.Warmup),
	}
	if c.ReadPercent != nil {
		s[setReadPercent] = strconv.Itoa(*c.ReadPercent)
	}
	if c.Job {
		s[setJob] = "fixed"
	}
	if c.NoSMs {
		s[setSMs] = "off"
	}
	if r.Heap != nil {
		// The limit follows from the multiple, and differs from engine to engine.
		s[setHeap], s[setMemLimit] = fmt.Sprint(r.Heap.Multiple), ""
	}
	if v := c.Converge; v != nil {
		s[setConverge] = fmt.Sprintf("%d within %g of at most %d", v.Window, v.Target, v.MaxIterations)
	}
	if c.SeqReplay {
		s[setSeqReplay] = "on"
	}
	if c.Explain {
		s[setExplain] = "on"
	}
	return s
}

// compareParams orders numbers by their size.
func compareParams(a, b map[string]string) int {
	for _, name := range sortedKeys(a) {
		x, _ := strconv.ParseFloat(a[name], 64) // any other text counts as 0
		y, _ := strconv.ParseFloat(b[name], 64)
		if order := cmp.Or(cmp.Compare(x, y), cmp.Compare(a[name], b[name])); order != 0 {
			return order
		}
	}
	return 0
}

// Traversals says whether OO7's long traversals are on, which a record tells only by not saying that they are off.
func Traversals(c *workloads.Config) string {
	switch {
	case c.NoTraversals:
		return "off"
	case cmp.Or(c.Benchmark, workloads.OO7) == workloads.OO7:
		return "on"
	}
	return ""
}

func nameSet(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), "+") }

var settingPhrases = settings{
	setBenchmark: "%s", setJob: "%s job", setParams: "%s", setInput: "input %s", setWorkload: "%s mix", setReadPercent: "%s%% read-only", setSize: "%s size",
	setStructure: "%s rules", setTraversals: "long traversals %s", setSMs: "structure modifications %s", setKeys: "%s keys",
	setOnly: "only %s", setExclude: "without %s", setHeap: "%s× minimum heap", setMemLimit: "memory limit %s B", setDuration: "%s",
	setOps: "%s operations", setWarmup: "%s warm-up", setConverge: "converging (%s)", setSeqReplay: "replay %s",
	setExplain: "explain %s",
}

// title describes the settings in words.
func (s settings) title() string {
	var phrases []string
	for i, value := range s {
		if value != "" {
			phrases = append(phrases, fmt.Sprintf(settingPhrases[i], value))
		}
	}
	return strings.Join(phrases, ", ")
}

// inputName is the input's file name without its folder, on any system.
func inputName(c *workloads.Config) string { return c.Input[strings.LastIndexAny(c.Input, `/\`)+1:] }

// named returns s with the input's name beside its digest, for a title.
func (s settings) named(c *workloads.Config) settings {
	if s[setInput] != "" && c.Input != "" {
		s[setInput] = fmt.Sprintf("%.100s (%.8s)", inputName(c), s[setInput])
	}
	return s
}

// without returns s with some settings cleared.
func (s settings) without(which ...int) settings {
	for _, i := range which {
		s[i] = ""
	}
	return s
}

// abridge gives each work what a figure must say of it, whose title has no room for
// all: the mix, and the settings and parameters that are not the same in all works.
func abridge(works []*work) {
	var varies [len(settingNames)]bool
	first, paramVaries := map[string]*work{}, map[[2]string]bool{}
	for _, w := range works {
		for i, value := range w.settings {
			varies[i] = varies[i] || value != works[0].settings[i]
		}
		benchmark := w.settings[setBenchmark]
		first[benchmark] = cmp.Or(first[benchmark], w)
		for name, value := range w.config.Params {
			if value != first[benchmark].config.Params[name] {
				paramVaries[[2]string{benchmark, name}] = true
			}
		}
	}
	varies[setWorkload], varies[setSize], varies[setTraversals], varies[setInput] = true, true, true, true
	for _, w := range works {
		benchmark := w.settings[setBenchmark]
		varies[setBenchmark] = benchmark != string(workloads.OO7)
		varies[setReadPercent] = w.settings[setWorkload] == string(workloads.Custom)
		w.brief, w.briefParams = w.settings.named(&w.config), maps.Clone(w.config.Params)
		for i := range w.brief {
			if !varies[i] {
				w.brief[i] = ""
			}
		}
		maps.DeleteFunc(w.briefParams, func(name, _ string) bool { return !paramVaries[[2]string{benchmark, name}] })
		w.brief[setParams] = params.Words(w.briefParams)
	}
}
