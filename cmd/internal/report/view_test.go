package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func viewOf(t *testing.T, v View, records ...[]record.Record) *Report {
	t.Helper()
	r, err := v.New(slices.Concat(records...))
	require.NoError(t, err)
	return r
}

// column gives one of the CSV's, for each label and thread count.
func column(t *testing.T, r *Report, name string) (values []string) {
	for _, row := range rows(t, r) {
		values = append(values, strings.TrimSpace(row["label"]+" "+row["threads"]+" "+row[name]))
	}
	return values
}

func under(manager string, records []record.Record) []record.Record {
	return with(records, func(r *record.Record) { r.Config.STMParams = params{"cm": manager, "wait": "yield"} })
}

func builtAs(build string, records []record.Record) []record.Record {
	return with(records, func(r *record.Record) { r.Env.Build = build })
}

func inMix(mix record.Workload, percent int, records []record.Record) []record.Record {
	return with(records, func(r *record.Record) { r.Config.Workload, r.Config.ReadPercent = mix, &percent })
}

func TestAnyEngineCanBeTheBaseline(t *testing.T) {
	all := slices.Concat(six("none", 1, 1000), six("coarse", 2, 500), under("backoff", six("tl2", 2, 1500)), under("greedy", six("tl2", 2, 3000)))
	assert.Equal(t, []string{"none 1 1", "coarse 2 0.5", "tl2/backoff 2 1.5", "tl2/greedy 2 3"}, column(t, viewOf(t, View{Selection: table.Selection{Baseline: "none"}}, all), "speedup"))
	assert.Equal(t, []string{"tl2/greedy 2 2"}, column(t, viewOf(t, View{Selection: table.Selection{Baseline: "TL2", Engines: []string{"tl2/greedy"}}}, all), "speedup"), "tl2 alone is the default variant, and need not be shown")
	r := viewOf(t, View{Selection: table.Selection{Baseline: "none", Where: map[string][]string{"threads": {"2"}}}}, all)
	assert.Equal(t, "coarse 2 0.5", column(t, r, "speedup")[0])
	assert.Contains(t, text(t, r), `"vs none" is the speed-up over none, the sequential run on one thread`)
}

func TestAViewChoosesOrdersAndLabels(t *testing.T) {
	all := slices.Concat(six("coarse", 1, 1), six("norec", 1, 1), under("greedy", six("tl2", 1, 1)), under("polka", six("tl2", 1, 1)))
	r := viewOf(t, View{Selection: table.Selection{Engines: []string{"tl2", "coarse"}, Labels: map[string]string{"tl2/polka": "TL2"}}}, all)
	assert.Equal(t, []string{"tl2/greedy 1", "TL2 1", "coarse 1"}, column(t, r, ""))
	assert.Equal(t, []string{"norec 1", "coarse 1", "tl2/greedy 1", "tl2/polka 1"}, column(t, viewOf(t, View{Selection: table.Selection{Engines: []string{"norec", "all"}}}, all), ""))

	for want, v := range map[string]View{
		`--stm: the results have no engine "tl3" (choose from coarse, norec, tl2/greedy, tl2/polka)`: {Selection: table.Selection{Engines: []string{"tl3"}}},
		"--baseline: tl2 could be any of tl2/greedy, tl2/polka":                                      {Selection: table.Selection{Baseline: "tl2"}},
		"coarse and norec would have the same label":                                                 {Selection: table.Selection{Labels: map[string]string{"coarse": "norec"}}},
		"--where: no cell has threads=8 (choose from 1)":                                             {Selection: table.Selection{Where: map[string][]string{"threads": {"8"}}}},
		`--x: no cell has a setting "zipf"`:                                                          {Selection: table.Selection{X: "zipf"}},
		`--y: unknown quantity "speed"`:                                                              {Y: "speed"},
	} {
		_, err := v.New(all)
		assert.ErrorContains(t, err, want)
	}
}

func TestMergedBuildsShareATableAndNoCell(t *testing.T) {
	all := slices.Concat(builtAs("b", six("coarse", 1, 100)), builtAs("b", six("mine", 1, 200)), builtAs("a", six("mine", 1, 300)))
	assert.Equal(t, []string{"coarse 1 1", "mine 1 2", "mine 1"}, column(t, New(all), "speedup"))

	r := viewOf(t, View{Selection: table.Selection{MergeBuilds: true}}, all)
	assert.Equal(t, []string{"coarse 1 1", "mine@1 1 2", "mine@2 1 3"}, column(t, r, "speedup"))
	assert.Equal(t, []string{"coarse 1 b", "mine@1 1 b", "mine@2 1 a"}, column(t, r, "build"))
	assert.Equal(t, []string{"coarse 1", "mine@1 1", "mine@2 1 not-interleaved"}, column(t, r, "flags"))
	latex, err := r.LaTeX()
	require.NoError(t, err)
	for _, said := range []string{text(t, r), latex, strings.Join(r.Warnings, "")} {
		assert.Regexp(t, "2 builds.*were not interleaved", said)
	}
	names := map[string]bool{}
	for _, result := range benchResults(t, r) {
		names[string(result.Name)] = true
	}
	assert.Len(t, names, 3)

	elsewhere := with(builtAs("c", six("tl2", 1, 100)), func(r *record.Record) { r.Env.CPU = "another" })
	assert.Len(t, viewOf(t, View{Selection: table.Selection{MergeBuilds: true}}, all, elsewhere).Platforms, 2, "machines are never merged")
}

func TestAnExtensionIsFlaggedForWhatItIs(t *testing.T) {
	swept := func(plan string, count int, records []record.Record) []record.Record {
		return with(records, func(r *record.Record) {
			r.Sweep = &record.Trial{Plan: plan, Count: count, Repetition: int(r.Config.Seed)}
		})
	}
	first := swept("first", 6, six("coarse", 1, 100))
	assert.Equal(t, []string{"coarse 1", "tl2 1 not-interleaved"}, column(t, reportOf(first, swept("second", 6, six("tl2", 1, 100))), "flags"))

	more := builtAs("new", swept("second", 12, with(six("coarse", 1, 100), func(r *record.Record) { r.Config.Seed += 6 })))
	assert.Equal(t, []string{"coarse 1", "coarse 1"}, column(t, reportOf(first, more), "flags"), "the other build has the first repetitions")
	assert.Equal(t, []string{"coarse 1 partial"}, column(t, New(more), "flags"))
}

func TestCompareTwoEngines(t *testing.T) {
	r := viewOf(t, View{Selection: table.Selection{MergeBuilds: true}}, builtAs("a", six("tl2", 2, 1000)), builtAs("a", six("mine", 2, 700)), builtAs("b", six("mine", 2, 1300)), builtAs("a", six("coarse", 4, 1)))
	for engine, want := range map[string]string{"mine@1": `mine@1 +2 +1,000 +700 +-30.0%.*REGRESSION`, "mine@2": `\+30.0%.*faster`} {
		c, err := CompareEngines(r, r, "tl2", engine, Gate{Threshold: 0.05, Strict: true})
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, c.Document().WriteText(&out))
		assert.Regexp(t, "(?s)tl2 ops/s +"+engine+" ops/s.*"+want, out.String())
		assert.Equal(t, engine == "mine@1", c.Failed())
		assert.Equal(t, engine == "mine@2", strings.Contains(strings.Join(c.Warnings, ""), "not interleaved"))
	}
	for engine, want := range map[string]string{"mine": "any of mine@1, mine@2", "tl2": "both name tl2", "coarse": "no setting and thread count in common"} {
		_, err := CompareEngines(r, r, "tl2", engine, Gate{})
		assert.ErrorContains(t, err, want)
	}
}

// plotted gives each panel's title, and each of its points.
func plotted(t *testing.T, r *Report) (panels []string) {
	t.Helper()
	f, err := r.Figure()
	require.NoError(t, err)
	for _, p := range f.Panels {
		text := p.Title + ":"
		for _, s := range p.Series {
			for _, point := range s.Points {
				text += fmt.Sprintf(" %s(%g, %g)", s.Name, point.X, point.Y)
			}
		}
		panels = append(panels, text)
	}
	return panels
}

func threeMixes() (all []record.Record) {
	for mix, percent := range map[record.Workload]int{record.Write: 10, record.Read: 90, record.Custom: 50} {
		for _, threads := range []int{1, 4} {
			all = append(all, inMix(mix, percent, six("tl2", threads, float64(100*percent*threads)))...)
		}
	}
	return all
}

func TestAFigureHasAPanelForEachMix(t *testing.T) {
	r := New(threeMixes())
	assert.Equal(t, []string{"read mix: tl2(1, 9000) tl2(4, 36000)", "50% read-only: tl2(1, 5000) tl2(4, 20000)", "write mix: tl2(1, 1000) tl2(4, 4000)"}, plotted(t, r))
	f, _ := r.Figure()
	assert.Equal(t, plots.Mark{X: 2, Label: "2 cores"}, f.Cores)
	assert.Empty(t, f.Title)
}

func TestAnySettingCanRunAcrossAFigure(t *testing.T) {
	assert.Equal(t, []string{"1 thread: tl2(10, 1000) tl2(50, 5000) tl2(90, 9000)", "4 threads: tl2(10, 4000) tl2(50, 20000) tl2(90, 36000)"},
		plotted(t, viewOf(t, View{Selection: table.Selection{X: "read-percent"}}, threeMixes())))

	at := func(zipf string, size oo7.Size, rate float64) []record.Record {
		return with(six("tl2", 2, rate), func(r *record.Record) {
			r.Config.Params = params{"zipf": zipf, "size": string(size), "traversals": "on"}
		})
	}
	all := slices.Concat(at("10", oo7.Tiny, 100), at("2", oo7.Tiny, 200), at("2", oo7.Large, 300), at("2", oo7.Small, 400))
	assert.Equal(t, []string{"2 threads: tl2(2, 200) tl2(10, 100)"}, plotted(t, viewOf(t, View{Selection: table.Selection{X: "zipf", Where: map[string][]string{"size": {"tiny"}}}}, all)))
	assert.Equal(t, []string{"2 threads: tl2(0, 200) tl2(1, 400) tl2(2, 300)"}, plotted(t, viewOf(t, View{Selection: table.Selection{X: "size", Where: map[string][]string{"zipf": {"2"}}}}, all)))
	_, err := viewOf(t, View{Selection: table.Selection{X: "zipf"}}, all).Figure()
	assert.ErrorContains(t, err, "the results make 3 figures, and the file holds one: choose with --where, by size (tiny, small, large)")
	_, err = View{Selection: table.Selection{X: "workload"}}.New(append(threeMixes(), inMix(record.Custom, 30, six("tl2", 1, 100))...))
	assert.ErrorContains(t, err, "two tables have workload=custom, and differ in read_percent (30, 50)", "neither may hide the other")
	_, err = viewOf(t, View{Y: "energy"}, at("2", oo7.Tiny, 100)).Figure()
	assert.ErrorContains(t, err, "no cell has a figure for energy (they have throughput, ")
}

func TestAnEngineKeepsItsStyle(t *testing.T) {
	styles := func(v View, records ...[]record.Record) map[string]plots.Style {
		byName := map[string]plots.Style{}
		for _, c := range viewOf(t, v, records...).Cells() {
			byName[c.Label()] = c.Style()
		}
		return byName
	}
	var all []record.Record
	for _, engine := range variant.Choices("stm") {
		require.GreaterOrEqual(t, table.HouseStyle(engine), 0, "%s needs a style of its own", engine)
		all = append(all, six(engine, 1, 100)...)
	}
	assert.Subset(t, styles(View{}, all), styles(View{}, six("tl2", 1, 1), six("norec", 1, 1)), "in a report with other engines")

	all = slices.Concat(all, six("mine", 1, 1), under("greedy", six("tl2", 1, 1)), under("karma", six("tl2", 1, 1)))
	every := styles(View{}, all)
	assert.Subset(t, every, styles(View{Selection: table.Selection{Engines: []string{"tl2/karma", "mine"}}}, all), "in a figure of fewer")
	markers := map[int]bool{}
	for _, style := range every {
		markers[style.Number%plots.MaxSeries] = true
	}
	assert.Len(t, markers, len(every))
	for name, style := range every {
		assert.Equal(t, name == "mine", style.Bold(), name)
	}

	bold, err := plots.ParseCustom("bold")
	require.NoError(t, err)
	restyled := styles(View{Selection: table.Selection{Styles: map[string]plots.Custom{"tl2/karma": bold}}}, all)
	for name, style := range every {
		assert.Equal(t, strings.HasPrefix(name, "tl2/karma"), style != restyled[name], name)
	}
}

func TestAFiguresFileKeepsItsName(t *testing.T) {
	files := func(v View, records ...[]record.Record) (names []string) {
		for _, path := range viewOf(t, v, records...).Document().FigureFiles("") {
			names = append(names, strings.TrimSuffix(path, ".pdf"))
		}
		return names
	}
	on := func(benchmark record.Benchmark, p params) []record.Record {
		c, err := workloads.Resolve(record.Config{Benchmark: benchmark, Params: p, Workload: record.ReadWrite, Threads: 2})
		require.NoError(t, err)
		return with(six("tl2", 2, 100), func(r *record.Record) { c.Seed, c.STM = r.Config.Seed, "tl2"; r.Config = c })
	}
	first := files(View{}, on("hash", params{"keys": "64"}))
	assert.Subset(t, first, []string{"hash-keys64-throughput", "hash-rw-keys64-aborts"})

	longer := with(builtAs("new", on("hash", params{"keys": "64"})), func(r *record.Record) { r.Config.Duration *= 10 })
	later := files(View{Selection: table.Selection{Labels: params{"tl2": "Ours"}}}, longer, builtAs("new", on("hash", params{"updates": "flip"})), builtAs("new", on("oo7", nil)))
	assert.Subset(t, later, append(first, "hash-flip-throughput", "oo7-throughput"))
	assert.Contains(t, files(View{Selection: table.Selection{X: "keys"}}, on("hash", nil)), "hash-by-keys-throughput")
	assert.Contains(t, strings.Join(files(View{}, with(on("hash", nil), simulate)), " "), "sim-hash-")

	long := func(exclude string) string {
		return files(View{}, with(on("oo7", params{"size": "tiny", "structure": "classic", "traversals": "off"}), func(r *record.Record) { r.Config.Exclude = []string{exclude} }))[0]
	}
	assert.Less(t, len(long("OP1")), 50)
	assert.NotEqual(t, long("OP1"), long("OP4"))
}

func TestTrialsThatAreWatchedDifferentlyAreNotPooled(t *testing.T) {
	for name, watch := range map[string]func(*record.Record){
		"--seq-replay":     func(r *record.Record) { r.Config.SeqReplay = true },
		"--explain":        func(r *record.Record) { r.Config.Explain = true },
		"--ttc-histograms": func(r *record.Record) { r.Config.Histograms = true },
	} {
		assert.Len(t, viewOf(t, View{}, six("tl2", 1, 100), with(six("tl2", 1, 40), watch)).Cells(), 2, name)
	}
}

func TestTablesDropWhatSaysNothing(t *testing.T) {
	var text strings.Builder
	require.NoError(t, New(six("tl2", 1, 100)).WriteText(&text))
	assert.NotRegexp(t, `(?m)^ +engine .*(vs lock|flags)`, text.String())

	tables, err := viewOf(t, View{Y: "speedup"}, trials("tl2", 4, 200), trials("tl2", 8, 200), trials("coarse", 4, 100)).LaTeX()
	require.NoError(t, err)
	assert.Contains(t, tables, "threads & 4 \\\\", "8 threads have no baseline")
	assert.NotContains(t, tables, `\textsuperscript`)
	assert.Contains(t, tables, `Medians of 1 trial.`)
	assert.Contains(t, tables, `Every cell: oversubscribed.`)
}

func TestEveryDoubtfulPointIsFramed(t *testing.T) {
	for want, change := range map[plots.Flag]func(*record.Record){
		0:               func(*record.Record) {},
		plots.Disturbed: func(r *record.Record) { r.Disturbed = true },
		plots.Starved:   func(r *record.Record) { r.Starved = []string{"T1"} },
		plots.Unsettled: func(r *record.Record) { r.Convergence = new(record.Convergence) },
		plots.Failed:    func(r *record.Record) { r.Status = record.StatusCrashed },
	} {
		records := six("tl2", 1, 100)
		change(&records[0])
		f, err := New(records).Figure()
		require.NoError(t, err)
		assert.Equal(t, want, f.Panels[0].Series[0].Points[0].Flag)
	}
}

func TestLaTeX(t *testing.T) {
	body := func(v View, records []record.Record) string {
		tables, err := viewOf(t, v, records).LaTeX()
		require.NoError(t, err)
		return tables[strings.Index(tables, `\toprule`):]
	}
	assert.Equal(t, `\toprule
 & \multicolumn{2}{c}{operations per second} \\
\cmidrule(l){2-3}
threads & 1 & 4 \\
\midrule
\multicolumn{3}{@{}l@{}}{\emph{write mix}} \\
a\_b \& c & 1.00k\,{\footnotesize $\pm$5\%} & 4.00k\textsuperscript{a}\,{\footnotesize $\pm$5\%} \\
\bottomrule
\multicolumn{3}{@{}l@{}}{\footnotesize Medians of 6 trials.} \\
\multicolumn{3}{@{}l@{}}{\footnotesize $\pm$ is to the farther end of the 95\% interval.} \\
\multicolumn{3}{@{}l@{}}{\footnotesize \textsuperscript{a}oversubscribed} \\
\end{tabular}
`, body(View{Selection: table.Selection{Labels: map[string]string{"tl2": "a_b & c"}, Where: map[string][]string{"workload": {"w"}}}}, threeMixes()))
	assert.Contains(t, body(View{Selection: table.Selection{Where: map[string][]string{"threads": {"1"}}}}, threeMixes()), `1 thread & read & 50\% read-only & write \\`)
	assert.Contains(t, body(View{}, with(threeMixes(), simulate)), "Simulated on 8 cores")
}

func TestEveryTrialHasARow(t *testing.T) {
	records := trials("tl2", 2, 100, 200, 300)
	records[0].Disturbed, records[1].Status, records[1].Cause = true, record.StatusCrashed, "=a panic"
	var got []string
	for _, row := range rowsOf(t, New(records).WriteTrials) {
		got = append(got, strings.Join([]string{row["stm"], row["seed"], row["status"], row["cause"], row["ops_per_s"], row["disturbed"], row["cpu"]}, "|"))
	}
	assert.Equal(t, []string{"tl2|1|ok||100|true|cpu", "tl2|2|crashed|'=a panic||false|cpu", "tl2|3|ok||300|false|cpu"}, got)
}

// tuned makes trials of an engine that this program lacks, whose 99th percentile is as many microseconds as its rate.
func tuned(bits string, rate float64) []record.Record {
	return with(six("ring", 2, rate), func(r *record.Record) {
		r.Config.STMParams, r.Latency = params{"bits": bits, "depth": "1"}, &record.Latency{P50NS: 1, P99NS: int64(1000 * *r.OpsPerS)}
	})
}

func TestAnEnginesParameterCanRunAcrossAFigure(t *testing.T) {
	all := slices.Concat(tuned("128", 300), tuned("64", 200), tuned("1024", 400), six("coarse", 2, 100))
	assert.Equal(t, []string{"coarse 2 1", "ring:bits=64 2 2", "ring:bits=128 2 3", "ring:bits=1024 2 4"}, column(t, reportOf(all), "speedup"))
	assert.Subset(t, rows(t, reportOf(all))[1], params{"stm_params": "bits=64 depth=1", "p50_ns": "1", "p90_ns": "", "p99_ns": "200000"})
	for want, v := range map[string]View{
		"coarse(64, 100) coarse(128, 100) coarse(1024, 100) ring(64, 200) ring(128, 300) ring(1024, 400)": {Selection: table.Selection{X: "bits"}},
		"ring(64, 200) ring(128, 300) ring(1024, 400)":                                                    {Selection: table.Selection{X: "stm.bits", Engines: []string{"ring"}}, Y: "p99"},
		"Ours(64, 2) Ours(128, 3) Ours(1024, 4)":                                                          {Selection: table.Selection{X: "bits", Engines: []string{"ring"}, Labels: params{"ring": "Ours"}}, Y: "speedup"},
		"coarse(64, 100) coarse(128, 100) ring(64, 200) ring(128, 300)":                                   {Selection: table.Selection{X: "bits", Where: map[string][]string{"bits": {"64", "128"}}}},
	} {
		assert.Equal(t, []string{"2 threads: " + want}, plotted(t, viewOf(t, v, all)))
	}
}

func TestAManagersParameterCanRunAcrossAFigure(t *testing.T) {
	all := slices.Concat(under("polka:min-wait=1us", six("tl2", 2, 300)), under("polka", six("tl2", 2, 100)), under("polka:min-wait=200ns", six("tl2", 2, 200)))
	assert.Equal(t, []string{"2 threads: tl2/polka(16, 100) tl2/polka(200, 200) tl2/polka(1000, 300)"}, plotted(t, viewOf(t, View{Selection: table.Selection{X: "min-wait"}}, all)))
}

func TestCellsWithNoTunedEngineBesideThemAreDrawnAgainstThreads(t *testing.T) {
	all := slices.Concat(tuned("64", 200), tuned("128", 300), six("none", 1, 100))
	r := viewOf(t, View{Selection: table.Selection{X: "bits"}}, inMix(record.Read, 90, all), inMix(record.Write, 10, all))
	tables, err := r.LaTeX()
	require.NoError(t, err)
	assert.Contains(t, tables, `bits & 64 & 128 \\`)
	assert.Contains(t, tables, `1 thread & read & write \\`)
	assert.Contains(t, tables, "none & 100")
}

func TestABuildFromBeforeAParameterIsToldFromOneAfter(t *testing.T) {
	at := func(writes string) []record.Record {
		return with(builtAs("new", six("adaptive", 2, 200)), func(r *record.Record) { r.Config.STMParams = params{"many-writes": writes} })
	}
	resolved, err := workloads.Resolve(record.Config{STM: "adaptive"})
	require.NoError(t, err)
	r := viewOf(t, View{Selection: table.Selection{MergeBuilds: true, X: "many-writes"}},
		builtAs("old", six("adaptive", 2, 100)), at(resolved.STMParams["many-writes"]), at("7"))
	f, err := r.Figure()
	require.NoError(t, err)
	lines := f.Panels[0].Series
	require.Len(t, lines, 2)
	assert.Equal(t, []string{"adaptive@1", "adaptive@2"}, []string{lines[0].Name, lines[1].Name})
	assert.Equal(t, plots.Numbered(table.HouseStyle("adaptive")), lines[1].Style, "the newest build has the engine's own style")
}
