package report

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// skew cuts the second trial off.
func skew(r *record.Record) {
	if r.Config.Seed == 2 {
		r.Skewed, r.Skew = true, 2.4
	}
}

// disturb halves the throughput of the first n trials.
func disturb(n int64) func(*record.Record) {
	return func(r *record.Record) {
		if r.Config.Seed <= n {
			r.Disturbed, r.OpsPerS = true, new(*r.OpsPerS/2)
		}
	}
}

// formats returns the report in each of them.
func formats(t *testing.T, r *Report) map[string]string {
	t.Helper()
	var text, markdown, csv, bench, html strings.Builder
	for _, err := range []error{
		r.WriteText(&text), r.WriteMarkdown(&markdown, ""), r.WriteCSV(&csv), r.WriteBench(&bench), r.WriteHTML(t.Context(), &html),
	} {
		require.NoError(t, err)
	}
	return map[string]string{"text": text.String(), "markdown": markdown.String(), "csv": csv.String(), "bench": bench.String(), "html": html.String()}
}

func TestFlagsShowInEveryFormatAndPlot(t *testing.T) {
	for word, spoil := range map[string]func(*record.Record){"skewed": skew, "disturbed": disturb(1)} {
		for _, others := range [][]record.Record{six("coarse", 2, 1000), six("tl2", 1, 1000)} { // in rows, and in lines
			for format, out := range formats(t, reportOf(others, six("tl2", 2, 3000))) {
				assert.NotContains(t, out, word, format)
			}
			all := formats(t, reportOf(others, with(six("tl2", 2, 3000), spoil)))
			for format, out := range all {
				assert.Contains(t, out, word, format)
			}
			_, plot, _ := strings.Cut(all["html"], `<figure aria-label="Throughput`)
			plot, _, _ = strings.Cut(plot, "</svg>")
			assert.Contains(t, plot, ">"+word+"</text>")
			assert.Equal(t, 2, strings.Count(plot, "stroke:#CC0000"), "a frame on the point, and one in the legend")
		}
	}
}

func TestBenchstatGetsNoFlaggedFigureAsASoundOne(t *testing.T) {
	units := func(records []record.Record) (all []string) {
		for _, result := range benchResults(t, New(records)) {
			all = append(all, result.Values[0].Unit)
		}
		return all
	}
	assert.Equal(t, []string{"skewed-ops/s", "skewed-ops/s"}, units(with(trials("tl2", 2, 100, 200), skew)))
	assert.Equal(t, []string{"disturbed-ops/s", "ops/s"}, units(with(trials("tl2", 2, 100, 200), disturb(1))))
}

func TestSpeedupsRestOnSoundTrials(t *testing.T) {
	coarse, medium, tl2 := six("coarse", 2, 1000), six("medium", 2, 1500), six("tl2", 2, 3000)
	for name, c := range map[string]struct {
		records [][]record.Record
		want    string
	}{
		"a skewed engine":         {[][]record.Record{coarse, medium, with(tl2, skew)}, ""},
		"a skewed best lock":      {[][]record.Record{coarse, with(medium, skew), tl2}, ""},
		"a skewed slower lock":    {[][]record.Record{with(coarse, skew), medium, tl2}, "2"},
		"a lock mostly disturbed": {[][]record.Record{coarse, with(medium, disturb(4)), tl2}, "2"},
		"a lock always disturbed": {[][]record.Record{coarse, with(medium, disturb(6)), tl2}, ""},
	} {
		assert.Equal(t, c.want, rows(t, reportOf(c.records...))[2]["speedup"], name)
	}
}

func TestAQuotaCountsAsCores(t *testing.T) {
	for _, c := range []struct {
		quota   float64
		threads int
		want    string
	}{{0, 2, ""}, {2, 2, ""}, {1, 1, ""}, {1, 2, "oversubscribed"}, {1.5, 2, "oversubscribed"}, {0.5, 1, "oversubscribed"}, {8, 4, "oversubscribed"}} {
		records := with(six("tl2", c.threads, 1000), func(r *record.Record) { r.Env.CPUQuota = c.quota })
		assert.Equal(t, c.want, rows(t, New(records))[0]["flags"], c)
	}
}

func TestTheCollectorsShareIsNotMadeFromUnlikeClocks(t *testing.T) {
	old := with(trials("tl2", 1, 100), func(r *record.Record) { r.Memory.GCCPUS = 1.56 * r.CPUS })
	assert.Empty(t, rows(t, New(old))[0]["gc_cpu_share"])
	assert.Equal(t, "0.8", rows(t, New(with(old, func(r *record.Record) { r.Memory.GCCPUShare = new(0.8) })))[0]["gc_cpu_share"])
}

func TestNoOutputShowsANonNumber(t *testing.T) {
	nonNumber := regexp.MustCompile(`(?i)\b(inf|nan)\b`)
	sound := slices.Concat(six("coarse", 1, 1000), six("tl2", 1, 1000), six("tl2", 2, 1000))
	for _, v := range []float64{0, math.SmallestNonzeroFloat64, 1e18, math.MaxFloat64, -math.MaxFloat64} {
		extreme := with(sound, func(r *record.Record) {
			if r.Config.STM == "coarse" || r.Config.Threads == 2 {
				r.OpsPerS = new(min(max(v, 0), 1e18))
			}
			r.OpsPerSWithFailed, r.CPUS, r.WastedShare, r.Env.CPUQuota, r.Memory.GCCPUShare = &v, v, v, v, &v
			r.Energy = &record.Energy{Watts: v, JoulesPerOp: v, IdleWatts: v}
			r.Convergence = &record.Convergence{Iterations: []record.Iteration{{OpsPerS: &v}}}
			r.Heap, r.Timeline = &record.Heap{Multiple: v, MinimumBytes: 1 << 60}, []record.Sample{{}, {AtS: v, Succeeded: 1}}
			r.Categories = []record.OperationStats{{Name: "long traversal", Counts: record.Counts{Unfinished: uint64(r.Config.Threads - 1)}}}
		})
		outputs := formats(t, New(extreme))
		for i, pair := range [][2][]record.Record{{sound, extreme}, {extreme, sound}, {extreme, extreme}} {
			c, err := Compare(New(pair[0]), New(pair[1]), Gate{})
			require.NoError(t, err)
			var out strings.Builder
			require.NoError(t, c.Document().WriteText(&out))
			outputs[fmt.Sprint("comparison ", i)] = out.String()
		}
		for format, out := range outputs {
			assert.Empty(t, nonNumber.FindString(out), "%s, with %g", format, v)
		}
	}
}

func TestAResultsFileMayHaveAnyByteOrderMark(t *testing.T) {
	plain, err := os.ReadFile("../../../workloads/record/testdata/schema1.jsonl")
	require.NoError(t, err)
	load := func(content []byte) string {
		r, err := View{}.Load(t.Context(), bytes.NewReader(content), "-")
		require.NoError(t, err)
		return text(t, r)
	}
	for _, marked := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		content, err := marked.NewEncoder().Bytes(plain)
		require.NoError(t, err)
		assert.Equal(t, load(plain), load(content))
	}
}
