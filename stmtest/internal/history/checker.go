package history

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Checker judges histories, in time O(n log n). Its zero value works, and it
// reuses its buffers, so that an opaque history costs no allocation. It is for
// one goroutine at a time.
type Checker struct {
	h        []Attempt
	level    stm.Isolation
	written  map[Op]int32 // a write's index in versions
	versions []version    // the first len(vars) are the initial ones
	vars     []access
	reads    []sighting
	byEnd    []int32
	graph    graph
}

const nobody = -1

// A version is one value of one Var.
type version struct {
	writer, replacer int32
	final            bool // it is its writer's last write of the Var
}

// An access is what the attempt being scanned last did with a Var.
type access struct {
	attempt, version int32
	value            int64
	wrote            bool
}

// A sighting is an attempt's first read of a Var, if no write came before it.
type sighting struct {
	reader, version int32
	op              Op
}

// Check judges one history with a Checker of its own.
func Check(h []Attempt, level stm.Isolation) Report { return new(Checker).Check(h, level) }

// Check looks for an anomaly that the level forbids. It panics if h writes 0, or writes a
// value twice to one Var.
func (c *Checker) Check(h []Attempt, level stm.Isolation) Report {
	c.h, c.level = h, level
	report := c.judge()
	report.Level = level
	return report
}

// snapshot returns the node at which attempt i reads. Node i is where its writes appear.
func (c *Checker) snapshot(i int32) int32 {
	if c.level == stm.SnapshotIsolation {
		return int32(len(c.h)) + i
	}
	return i
}

func (c *Checker) judge() Report {
	c.indexWrites()
	c.reads, c.byEnd = c.reads[:0], c.byEnd[:0]
	for i := range c.h {
		if c.h[i].Counts(c.level) {
			if r := c.scan(int32(i)); r.Anomaly != "" {
				return r
			}
			c.byEnd = append(c.byEnd, int32(i))
		}
	}
	c.graph.reset(int(c.snapshot(int32(len(c.h)))), len(c.byEnd))
	for _, i := range c.byEnd {
		if c.snapshot(i) != i {
			c.graph.add(c.snapshot(i), i, sameAttempt, Op{})
		}
	}
	for _, s := range c.reads {
		v := c.versions[s.version]
		if v.writer != nobody {
			c.graph.add(v.writer, c.snapshot(s.reader), readFrom, s.op)
		}
		if v.replacer != nobody && v.replacer != s.reader {
			c.graph.add(c.snapshot(s.reader), v.replacer, replacedBy, s.op)
		}
	}
	c.addRealTime()
	if cycle := c.graph.shortestCycle(); cycle != nil {
		return c.explainCycle(cycle)
	}
	return Report{}
}

func (c *Checker) indexWrites() {
	vars := 0
	for i := range c.h {
		for _, op := range c.h[i].Ops {
			vars = max(vars, op.Var+1)
		}
	}
	c.vars = filled(c.vars, vars, access{attempt: nobody})
	c.versions = filled(c.versions, vars, version{writer: nobody, replacer: nobody, final: true})
	if c.written == nil {
		c.written = map[Op]int32{}
	}
	clear(c.written)
	for i := range int32(len(c.h)) {
		for _, op := range c.h[i].Ops {
			if !op.Write {
				continue
			}
			id, known := int32(len(c.versions)), len(c.written)
			if c.written[op] = id; op.Value == 0 || len(c.written) == known {
				panic(fmt.Sprintf("history: the value of %q is not unique", op))
			}
			if last := c.vars[op.Var]; last.attempt == i {
				c.versions[last.version].final = false
			}
			c.vars[op.Var] = access{attempt: i, version: id}
			c.versions = append(c.versions, version{writer: i, replacer: nobody, final: true})
		}
	}
	c.vars = filled(c.vars, vars, access{attempt: nobody})
}

// scan records what attempt i saw and replaced, and finds the anomalies that need no cycle.
func (c *Checker) scan(i int32) Report {
	for _, op := range c.h[i].Ops {
		last := &c.vars[op.Var]
		switch first := last.attempt != i; {
		case op.Write:
			if !first && !last.wrote && c.h[i].Outcome == Committed {
				old := &c.versions[last.version]
				if old.replacer != nobody {
					return c.blame(LostUpdate, fmt.Sprintf("both replaced %s=%d, and both committed", VarName(op.Var), last.value), old.replacer, i)
				}
				old.replacer = i
			}
			*last = access{attempt: i, value: op.Value, wrote: true}
		case first:
			id, r := c.source(i, op)
			if r.Anomaly != "" {
				return r
			}
			*last = access{attempt: i, version: id, value: op.Value}
			c.reads = append(c.reads, sighting{i, id, op})
		case op.Value == last.value:
		case last.wrote:
			return c.blame(OwnWriteMissed, fmt.Sprintf("it %s after writing %d", op, last.value), i)
		default:
			return c.blame(NonRepeatableRead, fmt.Sprintf("it %s after reading %d", op, last.value), i)
		}
	}
	return Report{}
}

// source returns the version that a read saw, which must be a committed one.
func (c *Checker) source(reader int32, read Op) (int32, Report) {
	if read.Value == 0 {
		return int32(read.Var), Report{}
	}
	id, ok := c.written[Write(read.Var, read.Value)]
	var r Report
	switch v := c.versions[id]; {
	case !ok:
		r = c.blame(GarbageRead, fmt.Sprintf("it %s, which no attempt wrote", read), reader)
	case v.writer == reader:
		r = c.blame(FutureRead, fmt.Sprintf("it %s before writing that", read), reader)
	case c.h[v.writer].Outcome != Committed:
		r = c.blame(AbortedRead, fmt.Sprintf("the second %s, which the first never committed", read), v.writer, reader)
	case !v.final:
		r = c.blame(IntermediateRead, fmt.Sprintf("the second %s, which the first overwrote before it committed", read), v.writer, reader)
	}
	return id, r
}

func (c *Checker) blame(anomaly Anomaly, reason string, attempts ...int32) Report {
	witness := make([]int, len(attempts))
	for k, i := range attempts {
		witness[k] = int(i)
	}
	return explain(c.h, anomaly, witness, reason)
}

// addRealTime orders each attempt before every attempt that began after it ended. An edge for each such pair
// would be quadratic. So the edges go through a chain of instants, with one instant for each attempt's end.
func (c *Checker) addRealTime() {
	slices.SortFunc(c.byEnd, func(a, b int32) int { return cmp.Compare(c.h[a].End, c.h[b].End) })
	for k, i := range c.byEnd {
		instant := c.graph.attempts + int32(k)
		c.graph.add(i, instant, endedBefore, Op{})
		if k > 0 {
			c.graph.add(instant-1, instant, endedBefore, Op{})
		}
		if earlier := sort.Search(k, func(j int) bool { return c.h[c.byEnd[j]].End >= c.h[i].Begin }); earlier > 0 && c.h[i].keepsTime(c.level) {
			c.graph.add(c.graph.attempts+int32(earlier-1), c.snapshot(i), endedBefore, Op{})
		}
	}
}

func (c *Checker) explainCycle(cycle []edge) Report {
	var (
		witness []int
		reasons []string
		count   [endedBefore + 1]int
	)
	for _, e := range cycle {
		if e.kind == sameAttempt {
			continue
		}
		attempt := int(e.from) % len(c.h)
		from, to := name(c.h, attempt), name(c.h, int(e.to)%len(c.h))
		why := "it ended before the other began"
		switch e.kind {
		case readFrom:
			why = fmt.Sprintf("%s %s, which %s wrote", to, e.read, from)
		case replacedBy:
			why = fmt.Sprintf("%s %s, which %s replaced", from, e.read, to)
		}
		count[e.kind]++
		witness = append(witness, attempt)
		reasons = append(reasons, fmt.Sprintf("%s comes before %s: %s", from, to, why))
	}
	anomaly := WriteSkew
	switch {
	case count[replacedBy] == 0:
		anomaly = CircularFlow
	case count[endedBefore] > 0:
		anomaly = StaleRead
	case count[replacedBy] == 1:
		anomaly = ReadSkew
	}
	return explain(c.h, anomaly, witness, reasons...)
}

// filled returns n copies of value, in s's memory if they fit.
func filled[T any](s []T, n int, value T) []T {
	s = slices.Grow(s[:0], n)[:n]
	for i := range s {
		s[i] = value
	}
	return s
}
