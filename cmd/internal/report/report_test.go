package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchfmt"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

type params = map[string]string

// trials makes a record for each rate, with the seeds 1, 2 and so on.
func trials(engine string, threads int, rates ...float64) (records []record.Record) {
	kind := workloads.NewRecord(record.Config{STM: engine}).EngineKind
	for i, rate := range rates {
		records = append(records, record.Record{
			Schema: record.Schema, EngineKind: kind, Status: record.StatusOK, Verified: record.VerifiedInvariants,
			Config:  record.Config{Benchmark: workloads.OO7, Params: params{"traversals": "on"}, STM: engine, Threads: threads, Workload: record.Read, Seed: int64(i + 1), Duration: time.Second},
			Env:     record.Env{CPU: "cpu", Cores: 2, GOMAXPROCS: 2, MemoryBytes: 8 << 30},
			OpsPerS: &rate, ElapsedS: 1, CPUS: 2, Ops: record.Counts{Succeeded: uint64(rate)}, Commits: uint64(rate),
		})
	}
	return records
}

// six makes trials whose median is rate, and whose interval is 5% to either side.
func six(engine string, threads int, rate float64) []record.Record {
	return trials(engine, threads, rate*0.95, rate*0.98, rate*0.99, rate*1.01, rate*1.02, rate*1.05)
}

func with(records []record.Record, change func(*record.Record)) []record.Record {
	records = slices.Clone(records)
	for i := range records {
		change(&records[i])
	}
	return records
}

// New makes a report that shows everything, which cannot fail.
func New(records []record.Record) *Report {
	r, _ := View{}.New(records)
	return r
}

func reportOf(records ...[]record.Record) *Report { return New(slices.Concat(records...)) }

// rows reads the report's CSV.
func rows(t *testing.T, r *Report) []map[string]string { return rowsOf(t, r.WriteCSV) }

func rowsOf(t *testing.T, write func(io.Writer) error) (all []map[string]string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, write(&out))
	lines, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		require.Len(t, row, len(line), "column names must differ")
		all = append(all, row)
	}
	return all
}

// text returns the terminal report with single spaces.
func text(t *testing.T, r *Report) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteText(&out))
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestALockBaselineIsKnownByItsKind(t *testing.T) {
	as := func(kind record.EngineKind, records []record.Record) []record.Record {
		return with(records, func(r *record.Record) { r.EngineKind = kind })
	}
	var got []string
	for _, row := range rows(t, reportOf(six("a-stm", 1, 200), six("coarse", 1, 100),
		as(record.KindLock, six("striped", 1, 400)), as(record.KindSequential, six("unsafe", 1, 800)), as(record.KindSTM, six("medium", 1, 1600)))) {
		got = append(got, row["stm"]+" "+row["speedup"])
	}
	assert.Equal(t, []string{"unsafe 2", "coarse 0.25", "striped 1", "a-stm 0.5", "medium 4"}, got)
}

func TestMedianIntervalAndSpeedup(t *testing.T) {
	got := rows(t, reportOf(six("tl2", 2, 3000), six("tl2", 1, 500), six("none", 1, 9000),
		six("coarse", 1, 1000), six("medium", 1, 800), six("coarse", 2, 1000), six("medium", 2, 1500)))
	require.Len(t, got, 7)
	assert.Subset(t, got[5], map[string]string{"stm": "tl2", "threads": "1", "speedup": "0.5"})
	assert.Subset(t, got[6], map[string]string{
		"stm": "tl2", "threads": "2", "samples": "6", "ops_per_s": "3000", "ops_per_s_lo": "2850", "ops_per_s_hi": "3150",
		"speedup": "2", "speedup_lo": "2", "speedup_hi": "2", "flags": "",
	})
}

func TestUnpairedTrialsGetTheRatioOfTheirMedians(t *testing.T) {
	got := rows(t, reportOf(six("coarse", 1, 1000), with(six("tl2", 1, 500), func(r *record.Record) { r.Config.Seed += 3 })))
	assert.Equal(t, "0.5", got[1]["speedup"])
	assert.Regexp(t, `^0\.47\d+ 0\.52\d+$`, got[1]["speedup_lo"]+" "+got[1]["speedup_hi"])
}

func TestOnlyOKTrialsCount(t *testing.T) {
	broken := with(trials("tl2", 4, 1e6, 1e6), func(r *record.Record) { r.Status, r.Cause = record.StatusCrashed, "a panic" })
	stopped := with(trials("tl2", 4, 1e6), func(r *record.Record) { r.Status = record.StatusInterrupted })
	starved := with(trials("tl2", 4, 10, 20, 30), func(r *record.Record) { r.Starved = []string{"T2b"} })
	r := reportOf(broken, stopped, starved, with(trials("norec", 1, 5), func(r *record.Record) { r.Status = record.StatusCrashed }))
	got := rows(t, r)
	assert.Subset(t, got[0], map[string]string{"stm": "norec", "samples": "0", "ops_per_s": "", "flags": "failed"})
	assert.Subset(t, got[1], map[string]string{
		"samples": "3", "failed_trials": "2", "ops_per_s": "20", "ops_per_s_lo": "", "flags": "failed starved few oversubscribed interrupted",
	})
	assert.Contains(t, text(t, r), "tl2, 4 threads: 2 of 5 trials failed (crashed: a panic) - tl2, 4 threads: starved T2b")
}

// nudge gives v another value.
func nudge(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(v.String() + "x")
	case reflect.Bool:
		v.SetBool(!v.Bool())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Slice:
		v.Set(reflect.ValueOf([]string{"T1"}))
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"zipf": "1"}))
	case reflect.Struct:
		nudge(v.Field(0))
	case reflect.Uint64:
		v.SetUint(2 * v.Uint())
	case reflect.Float64:
		v.SetFloat(v.Float() + 1)
	default:
		v.SetInt(v.Int() + 1)
	}
}

// A new field of Config or Env fails here until it is decided whether it splits cells.
func TestUnlikeTrialsAreNeverPooled(t *testing.T) {
	pooled := []string{"Seed", "NoReplay", "Host", "Input"}
	for _, part := range []string{"Config", "Env"} {
		for field := range reflect.ValueOf(record.Record{}).FieldByName(part).Type().Fields() {
			if field.Tag.Get("json") == "-" {
				continue
			}
			base, other := trials("tl2", 1, 100), trials("tl2", 1, 200)
			if strings.HasPrefix(field.Name, "Model") {
				base, other = with(base, simulate), with(other, simulate)
			}
			other = with(other, func(r *record.Record) {
				nudge(reflect.ValueOf(r).Elem().FieldByName(part).FieldByName(field.Name))
			})
			want := 2
			if slices.Contains(pooled, field.Name) {
				want = 1
			}
			r := reportOf(base, other)
			assert.Len(t, r.Cells(), want, field.Name)
			series := map[string]bool{}
			for _, result := range benchResults(t, r) {
				series[result.GetConfig("machine")+string(result.Name)] = true
			}
			assert.Len(t, series, want, "%s in the benchmark format", field.Name)
		}
	}
}

func TestLikeNodesPoolAndBuildsDoNot(t *testing.T) {
	node := with(trials("tl2", 1, 200), func(r *record.Record) { r.Env.MemoryBytes -= 200 << 20 })
	assert.Len(t, reportOf(trials("tl2", 1, 100), node).Cells(), 1)
	rebuilt := with(node, func(r *record.Record) { r.Sweep, r.Env.Build = new(record.Trial), "abc" })
	assert.Contains(t, text(t, reportOf(node, rebuilt)), "It differs from machine 1 in build abc against unset")
	run := with(trials("tl2", 1, 300), func(r *record.Record) { r.Env.Build = "abc" })
	assert.Len(t, reportOf(run, rebuilt).Cells(), 1, "a run and a sweep of one executable")
}

func TestShardsPoolAcrossAKernelsPatchLevel(t *testing.T) {
	kernels := []string{"5.15.0-91-generic", "5.15.0-92-generic"}
	r := New(with(six("tl2", 1, 100), func(r *record.Record) { r.Env.Kernel = kernels[r.Config.Seed%2] }))
	require.Len(t, r.Cells(), 1)
	assert.Subset(t, rows(t, r)[0], map[string]string{"samples": "6", "kernel": strings.Join(kernels, " ")})
	assert.Equal(t, kernels[1], rowsOf(t, r.WriteTrials)[0]["kernel"])
	assert.Contains(t, text(t, r), strings.Join(kernels, ", "))
}

func TestAReportSaysWhichCheckItsTrialsPassed(t *testing.T) {
	by := func(check record.Verification, records []record.Record) []record.Record {
		return with(records, func(r *record.Record) { r.Verified = check })
	}
	tl2 := six("tl2", 2, 100)
	assert.Contains(t, text(t, New(by("replay", tl2))), "- verified: replay Figures")

	r := reportOf(by("updates", six("mine", 2, 100)), by("invariants", tl2[:3]), by("replay", tl2[3:]))
	assert.Equal(t, []string{"mine 2 updates", "tl2 2 invariants replay"}, column(t, r, "verified"), "older trials pool with newer ones")
	assert.Equal(t, "replay", rowsOf(t, r.WriteTrials)[11]["verified"])
	latex, err := r.LaTeX()
	require.NoError(t, err)
	all := formats(t, r)
	for _, out := range []string{all["text"], all["markdown"], all["html"], latex} {
		assert.Contains(t, out, "verified: updates, in mine at 2 threads")
	}
}

func TestATrialCountsOnce(t *testing.T) {
	three := trials("tl2", 1, 1, 2, 3)
	r := reportOf(three, three)
	assert.Equal(t, "3", rows(t, r)[0]["samples"])
	assert.Equal(t, []string{"3 repeated records left out: a trial counts once"}, r.Warnings)
	assert.Equal(t, "6", rows(t, reportOf(three, trials("tl2", 1, 4, 5, 6)))[0]["samples"], "a second run of the plan")
}

func TestHeapCost(t *testing.T) {
	at := func(multiple, rate float64) []record.Record {
		return with(six("tl2", 1, rate), func(r *record.Record) {
			minimum := 50e6 + r.Config.Seed // as if each shard had found its own
			r.Heap, r.Config.MemLimit = &record.Heap{Multiple: multiple, MinimumBytes: minimum}, int64(multiple)*minimum
		})
	}
	assert.Contains(t, text(t, reportOf(at(10, 1000), at(1, 250), at(2, 900))), "tl2 1 50.0 MB 1× 250 10× 1,000 4.00× (4.00× to 4.00×)")
}

func TestConvergenceAndEnergy(t *testing.T) {
	converged := with(six("tl2", 1, 1000), func(r *record.Record) {
		r.Convergence = &record.Convergence{Settled: r.Config.Seed > 1, Iterations: []record.Iteration{{OpsPerS: new(*r.OpsPerS / 2)}, {OpsPerS: r.OpsPerS}}}
		r.Energy = &record.Energy{Watts: 30, JoulesPerOp: 0.03, IdleWatts: 10}
	})
	got := text(t, reportOf(converged))
	assert.Contains(t, got, "tl2 1 500 1,000 0.50× (0.50× to 0.50×) 2 5 of 6")
	assert.Contains(t, got, "unsettled (1 cell)")
	assert.Contains(t, got, "tl2 1 30.0 mJ 30.0 mJ to 30.0 mJ 30.0 10.0")

	r := reportOf(with(trials("tl2", 1, 1000), func(r *record.Record) { r.Energy = &record.Energy{Unavailable: "no counters"} }))
	assert.Contains(t, text(t, r), "Energy was not measured (no counters)")
	assert.Subset(t, rows(t, r)[0], map[string]string{"joules_per_op": "", "cpu_s_per_op": "0.002"})
}

func benchResults(t *testing.T, r *Report) (all []*benchfmt.Result) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteBench(&out))
	for in := benchfmt.NewReader(strings.NewReader(out.String()), "bench"); in.Scan(); {
		switch rec := in.Result().(type) {
		case *benchfmt.Result:
			all = append(all, rec.Clone())
		case *benchfmt.SyntaxError:
			t.Error(rec)
		}
	}
	return all
}

func TestNamesStayText(t *testing.T) {
	const name = "=<i>|\x1b[2J\nBenchmarkX 1 5 ns/op"
	r := reportOf(with(append(trials(name, 1, 100), trials(name, 2, 100, 100)...), func(r *record.Record) {
		r.Config.STMParams, r.Config.Only, r.Env.CPU, r.Env.Host, r.Started = params{"cm": name, name: name}, []string{name}, name, name, name
		r.Starved, r.Aborts.Causes, r.Sweep = []string{name}, map[string]uint64{name: 1}, &record.Trial{Command: name}
		r.Categories = []record.OperationStats{{Name: name, Counts: r.Ops, P50NS: 1}}
		if r.Config.Seed == 2 {
			r.Status, r.Cause = record.StatusCrashed, name
		}
	}))
	var page strings.Builder
	require.NoError(t, r.WriteHTML(t.Context(), &page))
	assert.NotContains(t, page.String(), "<i>")
	assert.NotContains(t, page.String()+text(t, r), "\x1b")
	for _, column := range []string{"stm", "cm", "only", "cpu", "starved"} {
		assert.Equal(t, `'=<i>|\x1b[2J\nBenchmarkX 1 5 ns/op`, rows(t, r)[0][column])
	}
	results := benchResults(t, r)
	require.Len(t, results, 2)
	rate, _ := results[1].Value("ops/s")
	assert.Equal(t, 100.0, rate)
}

func TestFormulasAreDefused(t *testing.T) {
	for field, want := range map[string]string{"+1": "'+1", "-1+A1": "'-1+A1", " @x": "' @x", "\t=1": `\t=1`, "-1": "-1", "a=b": "a=b", "": ""} {
		assert.Equal(t, want, csvText(field))
	}
}

func TestManyEnginesAndWorksAreBounded(t *testing.T) {
	var engines, works []record.Record
	for i := range maxFigures {
		if i <= plots.MaxSeries {
			engines = append(engines, trials(fmt.Sprint("e", i), 1, 100)...)
		}
		works = append(works, with(trials("tl2", 1, 100), func(r *record.Record) { r.Config.Ops = int64(i) })...)
	}
	assert.Equal(t, 2*New(engines[:1]).Document().FigureCount(), New(engines).Document().FigureCount())
	d := New(works).Document()
	assert.Less(t, d.FigureCount(), maxFigures+10)
	var out strings.Builder
	require.NoError(t, d.WriteText(&out))
	assert.Equal(t, 1, strings.Count(out.String(), "Figures stop here"))
}

func TestTheSampleGetsEveryPlot(t *testing.T) {
	r, err := View{}.Load(t.Context(), nil, "../../../workloads/record/testdata/schema1.jsonl")
	require.NoError(t, err)
	assert.Empty(t, r.Warnings)
	var page strings.Builder
	require.NoError(t, r.WriteHTML(t.Context(), &page))
	for _, title := range []string{"Throughput", "Speed-up", "Aborts by cause", "Wasted work", "Latency", "Timeline", "Memory", "Processor time", "First iteration", "Heap size"} {
		assert.Contains(t, page.String(), `<figure aria-label="`+title)
	}
	assert.NotContains(t, page.String(), `<figure aria-label="Energy`, "it was not measured")
	assert.Contains(t, page.String(), "<pre>stmbench7 sweep --stm coarse,tl2 ")
}
