package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A depth is how much of an explanation its tables show.
type depth struct {
	conflicts, waits int
	// everyOperation shows each one's whole time, in place of the mostLosers that lose most.
	everyOperation bool
}

const mostLosers = 3

var (
	oneScreen = depth{conflicts: 5, waits: 4}
	onePage   = depth{conflicts: 15, waits: 10, everyOperation: true}
)

// WriteExplanation writes, on one screen, the explanation of a record that has its Time.
func WriteExplanation(w io.Writer, r *record.Record) error {
	e, d := table.NewExplanation(), new(document.Document)
	e.Add(r)
	d.Subsection(fmt.Sprintf("Where the %stime went: %s, in %s", IfSimulated(r.Simulated()), stats.Seconds(e.Time.Total()), stats.Count(r.Config.Threads, "thread")))
	t := document.NewTable(partColumns()...)
	t.Add(sharesOf(e.Time)...)
	d.Table(t)
	addLosses(e, d, "", oneScreen)
	return d.WriteText(w)
}

func partColumns() (names []string) {
	for _, name := range table.PartNames {
		names = append(names, ">"+name)
	}
	return names
}

func sharesOf(s table.TimeSplit) (texts []string) {
	for _, part := range s {
		texts = append(texts, stats.Percent(part/s.Total()))
	}
	return texts
}

func orUnknown(name string) string { return cmp.Or(name, "unknown") }

func namesOf(c table.Conflict) []string {
	return []string{c.Victim, orUnknown(c.Rival), orUnknown(c.Object), orUnknown(c.FullCause())}
}

// addExplanations adds each explained cell's time, and the rest for each series' busiest.
func addExplanations(w *table.Work, d *document.Document, charts *charter, rows depth) {
	cells := slices.DeleteFunc(slices.Clone(w.Cells), func(c *table.Cell) bool { return c.Explanation == nil })
	if len(cells) == 0 {
		return
	}
	d.Subsection("Where the threads' " + IfSimulated(cells[0].Simulated()) + "time went, summed over the trials")
	t := document.NewTable(slices.Concat([]string{"engine", ">threads"}, partColumns(), []string{"flags"})...)
	for _, c := range cells {
		t.Add(slices.Concat([]string{c.Label(), strconv.Itoa(c.Threads)}, sharesOf(c.Explanation.Time), []string{table.FlagWords(c)})...)
	}
	d.Table(t)
	charts.addSplits(w, cells)
	for _, line := range table.Groups(cells, table.SeriesOf) {
		c := line[len(line)-1]
		addLosses(c.Explanation, d, c.Name()+". ", rows)
		charts.addRivals(c)
	}
}

// addLosses leaves out those that would be empty. Their shares are of the threads' time.
func addLosses(e *table.Explanation, d *document.Document, prefix string, rows depth) {
	cost := func(seconds float64) []string {
		return []string{stats.Seconds(seconds), stats.Percent(seconds / e.Time.Total())}
	}
	if len(e.Conflicts) > 0 {
		d.Subsection(prefix + byObject(e, "Costliest conflicts", e.Conflicts))
		t := document.NewTable("victim", "rival", "object", "cause", ">aborts", ">wasted", ">of all")
		for _, l := range table.Top(e.Conflicts.Ranked(), rows.conflicts) {
			t.Add(slices.Concat(namesOf(l.Conflict), []string{stats.Grouped(l.Aborts)}, cost(l.Seconds))...)
		}
		d.Table(t)
		if unnamed := 1 - e.Named(); unnamed >= visibleShare {
			d.List(stats.Percent(unnamed) + " of the wasted time has an unknown rival or object")
		}
		if ofFalse, all := e.Conflicts.FalseAndAll(); ofFalse.Aborts > 0 {
			d.List(fmt.Sprintf("false conflicts, over a shared lock: %s of the aborts, %s of the wasted time",
				stats.Percent(float64(ofFalse.Aborts)/float64(all.Aborts)), stats.Percent(ofFalse.Seconds/all.Seconds)))
		}
	}
	if t := waitTable(e, rows.waits, cost); len(t.Rows) > 0 {
		d.Subsection(prefix + byObject(e, "Longest waits", e.Waits))
		d.Table(t)
	}
	if losers := e.Losers(); rows.everyOperation {
		d.Subsection(prefix + "Each operation's time, those that lose most first")
		d.Table(operationTable(e, losers))
	} else if len(losers) > 0 && losers[0].Time.Lost() > 0 {
		d.Subsection(prefix + "Operations that lose most")
		t := document.NewTable("operation", ">finished", ">aborts", ">wasted", ">waiting", ">backoff", ">lost", ">of all")
		for _, o := range table.Top(losers, mostLosers) {
			if s := o.Time; s.Lost() > 0 {
				t.Add(slices.Concat(countsOf(o), []string{stats.Seconds(s[table.Wasted]), stats.Seconds(s[table.Waiting]), stats.Seconds(s[table.Backoff])}, cost(s.Lost()))...)
			}
		}
		d.Table(t)
	}
}

func countsOf(o *table.OperationTime) []string {
	return []string{o.Name, stats.Grouped(o.Finished), stats.Grouped(o.Aborts)}
}

// visibleShare is the least that is not shown as 0.0%.
const visibleShare = 0.0005

// byObject adds to a heading the objects that cost most, as many as fit on its line.
func byObject(e *table.Explanation, heading string, ls table.Losses) string {
	const lineWidth = 80
	separator := ". By object: "
	for _, l := range ls.By(func(c table.Conflict) table.Conflict { return table.Conflict{Object: c.Object} }).Ranked() {
		share := l.Seconds / e.Time.Total()
		longer := fmt.Sprintf("%s%s%s %s", heading, separator, orUnknown(l.Object), stats.Percent(share))
		if len(longer) > lineWidth || !(share >= visibleShare) {
			break
		}
		heading, separator = longer, ", "
	}
	return heading
}

// waitTable ranks idleness among the waits.
func waitTable(e *table.Explanation, most int, cost func(float64) []string) *document.Table {
	waits := maps.Clone(e.Waits)
	if e.Idle >= visibleShare*e.Time.Total() {
		waits.Add(table.Conflict{Victim: "(no operation)", Rival: stats.None, Object: stats.None, Cause: "idle"}, 0, e.Idle)
	}
	t := document.NewTable("waiter", "rival", "object", "cause", ">waiting", ">of all")
	for _, l := range table.Top(waits.Ranked(), most) {
		t.Add(append(namesOf(l.Conflict), cost(l.Seconds)...)...)
	}
	return t
}

func operationTable(e *table.Explanation, operations []*table.OperationTime) *document.Table {
	worst := map[string]string{}
	for _, l := range e.Conflicts.By(func(c table.Conflict) table.Conflict { c.Cause, c.False = "", false; return c }).Ranked() {
		worst[l.Victim] = cmp.Or(worst[l.Victim], orUnknown(l.Rival)+" on "+orUnknown(l.Object))
	}
	t := document.NewTable(slices.Concat([]string{"operation", ">finished", ">aborts", ">time"}, partColumns(), []string{"loses most to"})...)
	for _, o := range operations {
		t.Add(slices.Concat(countsOf(o), []string{stats.Seconds(o.Time.Total())}, sharesOf(o.Time), []string{cmp.Or(worst[o.Name], stats.None)})...)
	}
	return t
}
