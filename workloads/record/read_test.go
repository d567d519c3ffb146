package record

import (
	"encoding/json"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const good = `{"schema":1,"status":"ok","config":{"stm":"tl2","threads":2},"ops_per_s":12.5,"verified":"invariants"}`

func read(text string) (File, error) { return readAll(strings.NewReader(text), "f.jsonl") }

func TestHarmlessChangesReadAlike(t *testing.T) {
	want, err := read(good + "\n" + good + "\n")
	require.NoError(t, err)
	require.Len(t, want.Records, 2)
	assert.Equal(t, 12.5, *want.Records[1].OpsPerS)
	for name, text := range map[string]string{
		"CRLF":           good + "\r\n" + good + "\r\n",
		"marks":          "\ufeff" + good + "\n\ufeff" + good + "\n",
		"blank lines":    "\n" + good + "\n \t\r\n" + good + "\n\n",
		"unknown fields": good + "\n" + `{"later":{"a":[1]},` + good[1:] + "\n",
		"no last end":    good + "\n" + good,
	} {
		got, err := read(text)
		require.NoError(t, err, name)
		assert.Equal(t, want.Records, got.Records, name)
		assert.Equal(t, Tail{End: int64(len(text)), Unterminated: name == "no last end"}, got.Tail, name)
	}
}

func TestEveryCutOfTheLastLineIsTorn(t *testing.T) {
	for whole, before := range []string{"", good + "\r\n"} {
		for cut := 1; cut < len(good); cut++ {
			for _, after := range []string{"", "\n\n", "\x00\x00"} {
				f, err := read(before + good[:cut] + after)
				require.NoError(t, err, "%q", good[:cut]+after)
				require.Len(t, f.Records, whole)
				require.Equal(t, Tail{End: int64(len(before)), Torn: true, TornLine: whole + 1}, f.Tail)
			}
		}
	}
}

func TestBrokenLinesAreNamed(t *testing.T) {
	with := func(old, new string) string { return strings.Replace(good, old, new, 1) }
	for text, want := range map[string]string{
		good[:30] + "\n" + good:                "the record is cut short",
		good[:30] + good:                       "not valid JSON",
		good + "\r" + good:                     "the lines end in a bare carriage return",
		"engine,threads":                       "not a result record",
		"[1]":                                  "not a result record",
		"null":                                 "not a result record",
		`{"a":1}`:                              "not a result record",
		"\xff\xfe{\x00":                        "the file is in UTF-16",
		`{"status":[1],"schema":3}`:            "the record has schema 3",
		with("12.5", `"12.5"`):                 "field ops_per_s cannot be string",
		with("12.5", "null"):                   "the status is ok, but ops_per_s is missing",
		with("12.5", "-1"):                     "ops_per_s cannot be -1",
		with(`"ok"`, `"fine"`):                 `unknown status "fine"`,
		with("tl2", strings.Repeat("x", 1001)): "the names of the engine and its options are longer",
		with(`"verified"`, `"env":{"cpu":"`+strings.Repeat("x", 2000)+`"},"verified"`): "the names in config and env are longer",
		with(`"verified"`, `"time":{},"verified"`):                                     "the record has a time split, but config.explain is not set",
		with(`"verified"`, `"idle_ns":-1,"verified"`):                                  "a part of a time split cannot be negative",
		with(`"verified"`, `"conflicts":[{"wasted_ns":-1}],"verified"`):                "a conflict's wasted_ns cannot be negative",
		with(`"tl2"`, `""`):             "config.stm is missing",
		with(`"threads":2`, `"cm":"x"`): "config.threads must be",
	} {
		_, err := read(good + "\n\n" + text)
		assert.ErrorContains(t, err, "f.jsonl:3: "+want)
	}
}

func TestAnotherFileIsNotATornOne(t *testing.T) {
	_, err := read(`{"notes": "half`)
	assert.ErrorContains(t, err, "f.jsonl:1:")
}

func TestOrderAndLineNumbersHoldAcrossBatches(t *testing.T) {
	const n = 5000
	text := strings.Repeat(good+"\n", n-1) + strings.Replace(good, "tl2", "last", 1) + "\n"
	f, err := read(text)
	require.NoError(t, err)
	require.Len(t, f.Records, n)
	assert.Equal(t, "last", f.Records[n-1].Config.STM)
	_, err = read(text + "x\n")
	assert.ErrorContains(t, err, "f.jsonl:5001:")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	_, err := readAll(io.MultiReader(strings.NewReader(good+"\n"), endless{}), "f")
	assert.ErrorContains(t, err, "f:2: the line is longer than the limit")
}

// allocated is how many bytes f allocates, its garbage included.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestListsThatWouldOutgrowTheirLineAreRefused(t *testing.T) {
	line := func(open, entry, close string, n int) string {
		return good[:len(good)-1] + "," + open + strings.Repeat(entry+",", n) + entry + close + "}\n"
	}
	for _, list := range [][3]string{
		{`"categories":[`, "{}", "]"}, {`"operations":[`, "null", "]"}, {`"timeline":[`, "{}", "]"}, {`"convergence":{"iterations":[`, "{}", "]}"},
	} {
		_, err := read(line(list[0], list[1], list[2], 1000))
		assert.ErrorContains(t, err, "f.jsonl:1: the record has 1001 list entries")
	}
	_, err := read(line(`"starved":[`, `""`, "]", 1000))
	assert.ErrorContains(t, err, "list entries")
	for _, list := range [][3]string{
		{`"categories":[`, "{}", "]"}, {`"categories":[`, "0", "]"}, {`"starved":[`, `""`, "]"},
		{`"operations":[{"histogram":[`, "{}", "]}]"}, {`"aborts":{"causes":{`, `"a":1`, "}}"},
	} {
		text := line(list[0], list[1], list[2], maxLine*7/8/(len(list[1])+1))
		var err error
		assert.Less(t, allocated(func() { _, err = read(text) }), uint64(10*len(text)), list)
		assert.ErrorContains(t, err, "f.jsonl:1: the record has more values than the limit of 50000")
	}
}

func TestTheLargestRealRecordOpens(t *testing.T) {
	r := Record{Schema: Schema, Config: Config{STM: "tl2", Threads: 1}}
	r.Status, r.Cause = StatusCrashed, strings.Repeat("{},", 1<<19)
	r.Convergence = &Convergence{Iterations: make([]Iteration, 1000)}
	r.Timeline = make([]Sample, 49)
	r.Config.Explain, r.Time, r.Conflicts, r.Waits = true, new(TimeSplit), make([]Conflict, 1400), make([]Wait, 1400)
	for range 45 {
		r.Operations = append(r.Operations, OperationStats{Time: r.Time, Histogram: make([]Bucket, 41)})
	}
	text, err := json.Marshal(r)
	require.NoError(t, err)
	f, err := read(string(text))
	require.NoError(t, err)
	assert.Equal(t, []Record{r}, f.Records)
}
