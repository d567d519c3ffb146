package history

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stmbench7-go/stmbench7/stm"
)

const x, y, z = 0, 1, 2

// A level is the stronger of opacity and strict serializability that a history meets.
type level = stm.Isolation

const neither, strict, opaque level = "", stm.StrictSerializability, stm.Opacity

// best returns that level, with the report on the next.
func best(check func([]Attempt, stm.Isolation) Report, h []Attempt) (level, Report) {
	if r := check(h, strict); r.Anomaly != "" {
		return neither, r
	}
	if r := check(h, opaque); r.Anomaly != "" {
		return strict, r
	}
	return opaque, Report{}
}

// overlapping makes an attempt that is concurrent with all others of its kind.
func overlapping(outcome Outcome, ops ...Op) Attempt {
	return Attempt{Outcome: outcome, End: 100, Ops: ops}
}

func committed(ops ...Op) Attempt { return overlapping(Committed, ops...) }

func during(begin, end int64, a Attempt) Attempt {
	a.Begin, a.End = begin, end
	return a
}

func TestAnomaliesAndOddities(t *testing.T) {
	both := committed(Read(x, 0), Write(x, 1), Read(y, 0), Write(y, 1))
	setX := committed(Read(x, 0), Write(x, 1))
	for name, c := range map[string]struct {
		history []Attempt
		level   level
		anomaly Anomaly
		witness []int
	}{
		"own write":         {[]Attempt{committed(Read(x, 0), Write(x, 1), Read(x, 0))}, neither, OwnWriteMissed, []int{0}},
		"garbage":           {[]Attempt{setX, committed(Read(y, 1))}, neither, GarbageRead, []int{1}},
		"future":            {[]Attempt{committed(Read(x, 1), Write(x, 1))}, neither, FutureRead, []int{0}},
		"aborted read":      {[]Attempt{overlapping(Aborted, Write(x, 1)), committed(Read(x, 1))}, neither, AbortedRead, []int{0, 1}},
		"rolled-back read":  {[]Attempt{overlapping(RolledBack, Write(x, 1)), committed(Read(x, 1))}, neither, AbortedRead, []int{0, 1}},
		"intermediate":      {[]Attempt{committed(Write(x, 1), Write(x, 2)), committed(Read(x, 1))}, neither, IntermediateRead, []int{0, 1}},
		"non-repeatable":    {[]Attempt{setX, committed(Read(x, 0), Read(x, 1))}, neither, NonRepeatableRead, []int{1}},
		"lost update":       {[]Attempt{setX, committed(Read(y, 0)), committed(Read(x, 0), Write(x, 2))}, neither, LostUpdate, []int{0, 2}},
		"circular":          {[]Attempt{committed(Write(x, 1), Read(y, 1)), committed(Write(y, 1), Read(x, 1))}, neither, CircularFlow, []int{0, 1}},
		"read skew":         {[]Attempt{both, committed(Read(x, 0), Read(y, 1))}, neither, ReadSkew, []int{0, 1}},
		"error on skew":     {[]Attempt{both, overlapping(RolledBack, Read(x, 0), Read(y, 1))}, neither, ReadSkew, []int{0, 1}},
		"zombie":            {[]Attempt{both, overlapping(Aborted, Read(x, 0), Read(y, 1))}, strict, ReadSkew, []int{0, 1}},
		"write skew":        {[]Attempt{committed(Read(y, 0), Read(x, 0), Write(x, 1)), committed(Read(x, 0), Read(y, 0), Write(y, 1))}, neither, WriteSkew, []int{0, 1}},
		"stale":             {[]Attempt{during(1, 2, setX), during(3, 4, committed(Read(y, 0))), during(5, 6, committed(Read(x, 0)))}, neither, StaleRead, []int{0, 2}},
		"long fork":         {[]Attempt{setX, committed(Read(y, 0), Write(y, 1)), committed(Read(x, 1), Read(y, 0)), committed(Read(x, 0), Read(y, 1))}, neither, WriteSkew, []int{0, 1, 2, 3}},
		"shorter cycle":     {[]Attempt{committed(Read(z, 0), Write(z, 1), Read(x, 0)), both, committed(Read(y, 1), Read(z, 0), Read(x, 0))}, neither, ReadSkew, []int{1, 2}},
		"empty":             {nil, opaque, "", nil},
		"old snapshot":      {[]Attempt{during(2, 3, both), during(1, 9, committed(Read(x, 0), Read(y, 0)))}, opaque, "", nil},
		"touching ends":     {[]Attempt{during(1, 2, setX), during(2, 3, committed(Read(x, 0)))}, opaque, "", nil},
		"before the return": {[]Attempt{during(1, 9, setX), during(2, 3, committed(Read(x, 1)))}, opaque, "", nil},
		"aborted rival":     {[]Attempt{setX, overlapping(Aborted, Read(x, 0), Write(x, 2), Read(x, 2))}, opaque, "", nil},
		"blind writes":      {[]Attempt{committed(Write(x, 1)), committed(Write(x, 2)), committed(Read(x, 1))}, opaque, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			got, r := best(Check, c.history)
			assert.Equal(t, c.level, got, r)
			assert.Equal(t, c.anomaly, r.Anomaly)
			assert.ElementsMatch(t, c.witness, r.Witness)
		})
	}
}

func TestExplanation(t *testing.T) {
	reader := overlapping(Aborted, Read(x, 0), Read(y, 1))
	reader.Name = "reader"
	assert.Equal(t, `the history breaks opacity: read skew (G-single)
T0 (committed): read x=0, write x=1, write y=1
reader (aborted): read x=0, read y=1
T0 comes before reader: reader read y=1, which T0 wrote
reader comes before T0: reader read x=0, which T0 replaced`,
		Check([]Attempt{committed(Read(x, 0), Write(x, 1), Write(y, 1)), reader}, opaque).String())
}

func TestRefusesAmbiguousValues(t *testing.T) {
	assert.Panics(t, func() { Check([]Attempt{committed(Write(x, 1)), committed(Write(x, 1))}, opaque) })
	assert.Panics(t, func() { Check([]Attempt{committed(Write(x, 0))}, opaque) })
}

// hasOrder is the definition, by brute force: some order of the attempts respects
// real time and gives each read its value.
func hasOrder(h []Attempt, state [3]int64) bool {
	for i, a := range h {
		rest, next := slices.Delete(slices.Clone(h), i, i+1), state
		legal := !slices.ContainsFunc(rest, func(b Attempt) bool { return b.End < a.Begin })
		for _, op := range a.Ops {
			if op.Write {
				next[op.Var] = op.Value
			}
			legal = legal && next[op.Var] == op.Value
		}
		if a.Outcome != Committed {
			next = state
		}
		if legal && hasOrder(rest, next) {
			return true
		}
	}
	return len(h) == 0
}

type progress struct {
	begun, ended bool
	snapshot     [3]int64
}

// hasSnapshots is the definition of snapshot isolation, by brute force: the attempts can begin and end in some order in which
// each reads the state at its beginning, and no writer ends after another has changed what it writes.
func hasSnapshots(h []Attempt, at []progress, state [3]int64) bool {
	for i, a := range h {
		next, after, legal := slices.Clone(at), state, !at[i].ended
		if !at[i].begun {
			next[i] = progress{begun: true, snapshot: state}
			for j, b := range h {
				legal = legal && (at[j].ended || b.End >= a.Begin)
			}
		} else {
			next[i].ended = true
		}
		for _, op := range a.Ops {
			if !op.Write {
				legal = legal && next[i].snapshot[op.Var] == op.Value
			} else if at[i].begun && a.Outcome == Committed {
				legal, after[op.Var] = legal && state[op.Var] == at[i].snapshot[op.Var], op.Value
			}
		}
		if legal && hasSnapshots(h, next, after) {
			return true
		}
	}
	return !slices.ContainsFunc(at, func(p progress) bool { return !p.ended })
}

func TestWeakerLevelsAllowOnlyTheirOwnAnomalies(t *testing.T) {
	setX := committed(Read(x, 0), Write(x, 1))
	last := during(200, 201, committed(Read(x, 0)))
	last.Alone = true
	for name, c := range map[string]struct {
		history                []Attempt
		serializable, snapshot bool
	}{
		"write skew":           {[]Attempt{committed(Read(y, 0), Read(x, 0), Write(x, 1)), committed(Read(x, 0), Read(y, 0), Write(y, 1))}, false, true},
		"stale read":           {[]Attempt{during(1, 2, setX), during(3, 4, committed(Read(x, 0)))}, true, false},
		"stale read, alone":    {[]Attempt{setX, last}, false, false},
		"lost update":          {[]Attempt{setX, committed(Read(x, 0), Write(x, 2))}, false, false},
		"torn aborted attempt": {[]Attempt{committed(Read(x, 0), Write(x, 1), Read(y, 0), Write(y, 1)), overlapping(Aborted, Read(x, 0), Read(y, 1))}, true, false},
	} {
		for _, check := range []func([]Attempt, stm.Isolation) Report{Check, CheckByValue} {
			assert.Equal(t, c.serializable, check(c.history, stm.Serializability).Anomaly == "", name)
			assert.Equal(t, c.snapshot, check(c.history, stm.SnapshotIsolation).Anomaly == "", name)
		}
	}
}

func TestAgreesWithBruteForce(t *testing.T) {
	var c Checker
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			h := make([]Attempt, rapid.IntRange(1, 5).Draw(t, "attempts"))
			values := [3][]int64{{0}, {0}, {0}}
			for i := range h {
				begin := rapid.Int64Range(0, 6).Draw(t, "begin")
				h[i] = Attempt{Outcome: Outcome(rapid.SampledFrom([]int{1, 1, 0, 2}).Draw(t, "outcome")), Begin: begin, End: begin + rapid.Int64Range(2, 9).Draw(t, "length")}
				for _, v := range rapid.SliceOfNDistinct(rapid.IntRange(0, 2), 1, 3, rapid.ID).Draw(t, "vars") {
					h[i].Ops = append(h[i].Ops, Read(v, rapid.SampledFrom(values[v]).Draw(t, "seen")))
					if rapid.Bool().Draw(t, "writes") {
						h[i].Ops, values[v] = append(h[i].Ops, Write(v, int64(i+1))), append(values[v], int64(i+1))
					}
				}
			}
			counted := slices.DeleteFunc(slices.Clone(h), func(a Attempt) bool { return a.Outcome == Aborted })
			timeless := slices.Clone(counted)
			for i := range timeless {
				timeless[i].Begin = 0
			}
			for level, want := range map[stm.Isolation]bool{
				opaque: hasOrder(h, [3]int64{}), strict: hasOrder(counted, [3]int64{}), stm.Serializability: hasOrder(timeless, [3]int64{}),
				stm.SnapshotIsolation: hasSnapshots(h, make([]progress, len(h)), [3]int64{}),
			} {
				require.Equal(t, want, c.Check(h, level).Anomaly == "", level)
				require.Equal(t, want, CheckByValue(h, level).Anomaly == "", level)
			}
		}
	})
}

// serial makes n attempts that each read one of four Vars and advance the next.
func serial(n int) []Attempt {
	h := make([]Attempt, n)
	var state [4]int64
	for i := range h {
		a, b, now := i%4, (i+1)%4, int64(i)
		h[i] = during(now, now+2, committed(Read(a, state[a]), Read(b, state[b]), Write(b, now+1)))
		state[b] = now + 1
	}
	return h
}

// A quadratic checker would need some 10¹⁰ steps for either half.
func TestBigHistory(t *testing.T) {
	const n = 100_000
	h := serial(n)
	require.Empty(t, Check(h, opaque).Anomaly)

	// One stale read puts every attempt into one component.
	r := Check(append(h, during(2*n, 2*n, committed(Read(y, 0)))), opaque)
	assert.Equal(t, StaleRead, r.Anomaly)
	assert.Equal(t, []int{0, n}, r.Witness)
}

func TestOpaqueHistoryAllocatesNothing(t *testing.T) {
	var c Checker
	h := serial(4)
	assert.Zero(t, testing.AllocsPerRun(10, func() { c.Check(h, opaque) }))
}

func BenchmarkCheck(b *testing.B) {
	for name, n := range map[string]int{"4": 4, "10k": 10_000, "1M": 1_000_000} {
		b.Run(name, func(b *testing.B) {
			var c Checker
			for h := serial(n); b.Loop(); {
				c.Check(h, opaque)
			}
		})
	}
}
