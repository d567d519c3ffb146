package cli

import (
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

type engineRow struct {
	summarized
	Default        bool               `json:"default"`
	Acquire        stm.Acquire        `json:"acquire"`
	Reads          stm.Visibility     `json:"reads"`
	Progress       stm.Progress       `json:"progress"`
	Opaque         bool               `json:"opaque"`
	Isolation      stm.Isolation      `json:"isolation"`
	RollsBack      bool               `json:"rolls_back"`
	StarvationFree bool               `json:"starvation_free"`
	Quadratic      bool               `json:"quadratic"`
	SingleThreaded bool               `json:"single_threaded"`
	DefaultManager string             `json:"default_manager"`
	Validations    []string           `json:"validations,omitempty"`
	Parameters     param.Declarations `json:"parameters,omitempty"`
}

func listEngines() (listing, error) {
	l := listing{header: []string{"ENGINE", "ACQUIRE", "READS", "PROGRESS", "OPAQUE", "ROLLBACK", "STARVES", "MANAGER", "SUMMARY"}}
	yes := map[bool]string{true: "yes", false: "no"}
	for _, d := range stm.Engines() {
		if d.Hidden {
			continue
		}
		mem, err := d.Open()
		if err != nil {
			return l, err
		}
		t := mem.Traits()
		row := engineRow{
			summarized{d.Name, d.Summary}, d.Name == workloads.DefaultEngine, t.Acquire, t.Reads, t.Progress,
			t.Opaque, t.Isolation, !t.NoRollback, t.StarvationFree, t.Quadratic, t.SingleThreaded, d.DefaultManager, d.Validations, param.Declared(d.Parameters),
		}
		summary := d.Summary
		if row.Default {
			summary += " (the default)"
		}
		if !t.Opaque {
			summary += " (" + string(t.Isolation) + ")"
		}
		if len(d.Validations) > 0 {
			summary += " (--validation " + strings.Join(d.Validations, "|") + ")"
		}
		if row.Parameters != nil {
			summary += " (" + defaultsOf(row.Parameters) + ")"
		}
		l.add(row, d.Name, string(t.Acquire), string(t.Reads), string(t.Progress),
			yes[t.Opaque], yes[!t.NoRollback], yes[!t.StarvationFree], d.DefaultManager, summary)
	}
	return l, nil
}

func listFaults() (listing, error) {
	l := listing{header: []string{"SEEDED FAULT", "FLAW"}}
	for _, d := range stm.Engines() {
		if d.Hidden {
			l.add(summarized{d.Name, d.Summary}, d.Name, d.Summary)
		}
	}
	return l, nil
}

type managerRow struct {
	summarized
	Parameters param.Declarations `json:"parameters,omitempty"`
}

// defaultsOf gives parameters as NAME=VALUE words.
func defaultsOf(declared param.Declarations) string {
	var words []string
	for _, p := range declared {
		words = append(words, p.Name+"="+p.Default)
	}
	return strings.Join(words, " ")
}

func listManagers() (listing, error) {
	l := listing{header: []string{"MANAGER", "RULE", "PARAMETERS"}}
	for _, d := range contention.Managers() {
		row := managerRow{summarized{d.Name, d.Summary}, param.Declared(d.Parameters)}
		l.add(row, d.Name, d.Summary, defaultsOf(row.Parameters))
	}
	return l, nil
}

type sizeRow struct {
	Name oo7.Size `json:"name"`
	oo7.Census
	Levels        int `json:"levels"`
	DocumentBytes int `json:"document_bytes"`
	ManualBytes   int `json:"manual_bytes"`
}

func listSizes() (listing, error) {
	l := listing{header: []string{"SIZE", "COMPOSITES", "ATOMIC PARTS", "ASSEMBLIES", "LEVELS", "LINKS", "DOCUMENT", "MANUAL"}}
	for _, size := range oo7.Sizes() {
		d := size.Dimensions()
		c := d.Census()
		l.add(sizeRow{size, c, d.Levels, d.DocumentBytes, d.ManualBytes},
			string(size), stats.Grouped(c.Composites), stats.Grouped(c.Atomics), stats.Grouped(c.Bases+c.Complexes), stats.Grouped(d.Levels), stats.Grouped(c.Links),
			stats.Trim(stats.Bytes(d.DocumentBytes)), stats.Trim(stats.Bytes(d.ManualBytes)))
	}
	return l, nil
}
