package oo7

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

var everyTrace = flag.Bool("every-trace", false, "replay every trace on every engine, in full")

func TestTraces(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.trace")
	require.NoError(t, err)
	require.Len(t, paths, 6)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		trace := parse(t, string(text))
		if raceDetector && !*everyTrace {
			// One goroutine cannot race, so the start of a trace is enough here.
			trace.text = strings.Join(strings.SplitAfterN(trace.text, "\n", 501)[:min(trace.Len(), 500)], "")
		}
		for _, engine := range stm.Engines() {
			size := trace.Config().Size
			if !*everyTrace && !replayedByDefault(size, engine.Name) {
				continue
			}
			t.Run(filepath.Base(path)+"/"+engine.Name, func(t *testing.T) {
				t.Parallel()
				require.NoError(t, trace.Replay(t.Context(), open(t, engine.Name)))
			})
		}
	}
}

func replayedByDefault(size Size, engine string) bool {
	switch {
	case size == Tiny:
		return true
	case raceDetector:
		return false
	}
	return size == Small || slices.Contains([]string{"none", "multiversion"}, engine)
}

// The checking mode fails a transaction that writes through a View or shares a slice with a
// published version.
func TestTracesInCheckingMode(t *testing.T) {
	for _, name := range []string{"tiny", "steady-tiny"} {
		for _, engine := range []string{"none", "tinystm"} {
			t.Run(name+"/"+engine, func(t *testing.T) {
				t.Parallel()
				trace := parse(t, opening(t, name, 1000/slowdown))
				require.NoError(t, trace.Replay(t.Context(), open(t, engine, stm.WithChecks())))
			})
		}
	}
}

// opening returns the first lines of a trace file.
func opening(t *testing.T, name string, lines int) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".trace")
	require.NoError(t, err)
	return strings.Join(strings.SplitAfter(string(text), "\n")[:lines], "")
}

func parse(t *testing.T, text string) *Trace {
	t.Helper()
	trace, err := ReadTrace(strings.NewReader(text))
	require.NoError(t, err)
	return trace
}

func asUTF16(text string, bigEndian bool) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func TestSpellingChangesNothing(t *testing.T) {
	plain := opening(t, "steady-tiny", 30)
	want := parse(t, plain)
	require.Equal(t, Config{Tiny, Steady, 3}, want.Config())
	require.Equal(t, 26, want.Len())
	replace := func(from, to string) string { return strings.ReplaceAll(plain, from, to) }
	_, uncommented, _ := strings.Cut(plain, "\n")

	for name, variant := range map[string]struct {
		text     string
		lastLine int
	}{
		"byte-order mark": {"\uFEFF" + uncommented, 29},
		"UTF-16LE":        {asUTF16(replace("\n", "\r\n"), false), 30},
		"UTF-16BE":        {asUTF16(plain, true), 30},
		"CR LF":           {replace("\n", "\r\n"), 30},
		"CR CR LF":        {replace("\n", "\r\r\n"), 30},
		"CR":              {replace("\n", "\r"), 30},
		"no last end":     {strings.TrimSpace(plain), 30},
		"blank lines":     {replace("\n", "\n \t\n"), 59},
		"spaces":          {"  " + strings.NewReplacer(" ", " \t\u00a0", "\n", " \n ", "=", " = ").Replace(plain), 30},
		"comments":        {replace("\n", "# caf\xe9 = 1\n"), 30},
		"upper case":      {strings.ToUpper(plain), 30},
		"lower case":      {strings.ToLower(plain), 30},
		"rules first":     {replace("size tiny\nstructure steady", "structure steady\nsize tiny"), 30},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := ReadTrace(iotest.OneByteReader(strings.NewReader(variant.text)))
			require.NoError(t, err)
			assert.Equal(t, want.Config(), got.Config())
			require.Equal(t, want.Len(), got.Len())
			var p traceParser
			require.NoError(t, p.parseAll(got.text, func(*step) error { return nil }))
			assert.Equal(t, variant.lastLine, p.step.line)
			assert.NoError(t, got.Replay(t.Context(), open(t, "none")))
		})
	}
}

func TestChangedLineIsAMismatch(t *testing.T) {
	plain := opening(t, "tiny", 20)
	type change struct {
		from, to string
		line     int
		says     string
	}
	changes := []change{
		{"94797", "94798", 6, "ST1 with seed 156100509673360 gave 94797, but the trace says 94798"},
		{"94797", "fail", 6, "gave 94797, but the trace says fail"},
		{"SM2 52009057800976 0", "SM2 52009057800976 fail", 7, "gave 0, but the trace says fail"},
		{"T6 ", "T1 ", 9, "T1 with seed"},
		{"T6 ", "T66 ", 9, `unknown operation "T66"`},
	}
	for _, key := range stateKeys {
		changes = append(changes, change{" " + key + "=", " " + key + "=1", 4, key + " is "})
	}
	for _, c := range changes {
		var mismatch *Mismatch
		err := parse(t, strings.Replace(plain, c.from, c.to, 1)).Replay(t.Context(), open(t, "none"))
		require.ErrorAs(t, err, &mismatch, c.to)
		assert.Equal(t, c.line, mismatch.Line, c.to)
		assert.ErrorContains(t, err, c.says)
	}
}

func TestUnreadableTrace(t *testing.T) {
	const header = "size tiny\nbuild 3\n"
	for text, want := range map[string]string{
		"":                                     "line 1: the file is empty",
		"# nothing\n\n":                        `line 2: the file ends with no "size NAME"`,
		"size tiny\n":                          `line 1: the file ends with no "build SEED"`,
		header:                                 "line 2: the file ends with no operation or state",
		"build 3\n":                            `line 1: "size NAME" must come before`,
		"size tiny\nT1 1 1\n":                  "line 2: a trace starts with",
		"size huge\n":                          `line 1: unknown size "huge" (choose from tiny, small, default, large)`,
		"size\n":                               `line 1: "size" takes one value`,
		"size tiny\nsize small\n":              `line 2: "size" is given twice`,
		"size tiny\nstructure loose\n":         `line 2: unknown structure rules "loose"`,
		"size tiny\nbuild three\n":             `line 2: the seed is "three"`,
		header + "structure steady\n":          `line 3: "structure" cannot come after`,
		header + "T1 1\n":                      `line 3: expected "OPERATION SEED RESULT"`,
		header + "T1 1 2 3\n":                  `line 3: expected "OPERATION SEED RESULT"`,
		header + "T1 1.5 2\n":                  `line 3: the seed is "1.5"`,
		header + "T1 1 99999999999999999999\n": `line 3: the result is "99999999999999999999"`,
		header + "state\n":                     "line 3: the state line has no KEY=VALUE",
		header + "state links\n":               `line 3: expected KEY=VALUE at "links"`,
		header + "state links=many\n":          `line 3: links is "many"`,
		header + "state lynx=3\n":              `line 3: unknown state key "lynx"`,
		header + "T1 \x1b[2J 1\n":              "line 3: this is binary data",
		"\x7fELF\x02\x01\x00":                  "line 1: this is binary data",
		header + strings.Repeat("7", 2<<20):    "line 3: the line is longer than 1 MiB",
	} {
		_, err := ReadTrace(strings.NewReader(text))
		var syntax *SyntaxError
		require.ErrorAs(t, err, &syntax, want)
		assert.Regexp(t, "^"+regexp.QuoteMeta(want), err.Error())
	}
}

func TestReadErrorIsNotBlamedOnTheTrace(t *testing.T) {
	broken := errors.New("disk on fire")
	for _, before := range []string{"", "size tiny\nbuild 3\nT1 1"} {
		_, err := ReadTrace(io.MultiReader(strings.NewReader(before), iotest.ErrReader(broken)))
		assert.ErrorIs(t, err, broken)
	}
}

func TestReplayIsCancellable(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, parse(t, opening(t, "tiny", 20)).Replay(ctx, open(t, "tl2")), context.Canceled)
}

func TestATraceTakesLittleMoreRoomThanItsText(t *testing.T) {
	for _, line := range []string{"T1 0 0\n", "state links=0\n", "\r"} {
		text := "size tiny\nbuild 3\n" + strings.Repeat(line, 1<<20/len(line)) + "T1 0 0"
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		trace := parse(t, text)
		runtime.GC()
		runtime.ReadMemStats(&after)
		assert.Less(t, int64(after.HeapAlloc-before.HeapAlloc), int64(2*len(text)), "%q", line)
		runtime.KeepAlive(trace)
	}
}
