package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// job makes trials of a benchmark that no program has. They take about so long, and their ops/s is beside the point.
func job(engine string, seconds float64, input string) []record.Record {
	return with(six(engine, 1, seconds), func(r *record.Record) {
		c := &r.Config
		c.Benchmark, c.Job, c.Workload, c.Duration, c.Input, c.InputDigest = "unheard-of", true, "", 0, "in/"+input+".txt", "digest-"+input
		r.ElapsedS, r.OpsPerS, r.Outcome = *r.OpsPerS, new(0.0), record.Outcome{"cost": "1234"}
	})
}

func TestAJobIsJudgedByItsTime(t *testing.T) {
	r := reportOf(job("coarse", 4, "a"), job("tl2", 2, "a"))
	assert.Regexp(t, `unheard-of, fixed job, input a.txt \(digest-a\).* time .* tl2 1 2.00 s .* 2.00× .* outcome: cost coarse 1 1,234`, text(t, r))
	row := rows(t, r)[1]
	assert.Equal(t, []string{"2", "2", "cost=1234", "in/a.txt"}, []string{row["elapsed_s"], row["speedup"], row["outcome"], row["input"]})

	slower, err := Compare(reportOf(job("tl2", 2, "a")), reportOf(job("tl2", 3, "a")), Gate{Threshold: 0.05})
	require.NoError(t, err)
	assert.True(t, slower.Failed())
	assert.Equal(t, []string{"2.00 s", "3.00 s", "-33.3%"}, slower.changes[0].row()[2:5])
}

func TestOtherInputsAndParametersAreNeverCompared(t *testing.T) {
	set := func(params map[string]string) []record.Record {
		return with(job("tl2", 2, "a"), func(r *record.Record) { r.Config.Params = params })
	}
	old := set(map[string]string{"a": "1", "b": "2"})
	for _, other := range [][]record.Record{
		set(map[string]string{"a": "1", "b": "3"}), set(map[string]string{"a": "1 b=2"}),
		with(old, func(r *record.Record) { r.Config.InputDigest = "another" }),
	} {
		_, err := Compare(reportOf(old), reportOf(other), Gate{})
		assert.ErrorIs(t, err, errNothingInCommon)
	}
	var order []string
	for _, row := range rows(t, reportOf(set(map[string]string{"n": "100"}), set(map[string]string{"n": "20"}))) {
		order = append(order, row["params"])
	}
	assert.Equal(t, []string{"n=20", "n=100"}, order)
}

func TestACategoryApartShowsEvenIfNoneFinished(t *testing.T) {
	r := reportOf(with(six("tl2", 2, 1000), func(r *record.Record) {
		r.Categories = []record.OperationStats{
			{Name: "scan", Apart: true, MaxAttempts: 4321, UnfinishedAgeNS: 9e8},
			{Name: "churn", Apart: true, Background: true, Counts: record.Counts{Succeeded: 500}},
		}
	}))
	assert.Regexp(t, `churn: ops/s .* tl2 2 500 .* in the background.* scan: ops/s .* tl2 2 0 .* 4,321 900 ms`, text(t, r))
	assert.Equal(t, "churn=500 scan=0", rows(t, r)[0]["apart_ops_per_s"])
}

func TestAFiguresTitleHasOnlyTheParametersThatVary(t *testing.T) {
	at := func(n string) []record.Record {
		return with(job("tl2", 2, "a"), func(r *record.Record) { r.Config.Params = map[string]string{"n": n, "same": "1"} })
	}
	var page strings.Builder
	require.NoError(t, reportOf(at("1"), at("2")).WriteHTML(t.Context(), &page))
	assert.Contains(t, page.String(), "Time to finish: unheard-of, n=2, input a.txt")
}

func TestTheMostAttemptsOfAnyOperationAreAFigure(t *testing.T) {
	records := with(six("tl2", 2, 100), func(r *record.Record) {
		r.Categories = []record.OperationStats{{Name: "long", MaxAttempts: 10 * int(r.Config.Seed)}, {Name: "short", MaxAttempts: 2}}
	})
	assert.Equal(t, "35", rows(t, reportOf(records))[0]["max_attempts"])
	f, err := viewOf(t, View{Y: "attempts"}, records).Figure()
	require.NoError(t, err)
	assert.EqualValues(t, 35, f.Panels[0].Series[0].Points[0].Y)
}
