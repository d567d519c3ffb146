package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

const millisecond = 1_000_000

// explain gives each trial two seconds of thread time, of which a quarter is wasted.
func explain(records []record.Record) []record.Record {
	return with(records, func(r *record.Record) {
		r.Config.Explain = true
		r.Time = &record.TimeSplit{
			UsefulNS: 1000 * millisecond, WastedNS: 500 * millisecond, WaitingNS: 300 * millisecond,
			BackoffNS: 100 * millisecond, ValidationNS: 60 * millisecond, CommitNS: 40 * millisecond,
		}
		r.IdleNS = 100 * millisecond
		r.Conflicts = []record.Conflict{
			{Victim: "OP4", Cause: "conflict", Aborts: 1000, WastedNS: 100 * millisecond},
			{Victim: "OP4", Rival: "OP11", Object: "manual", Cause: "stale", Aborts: 10, WastedNS: 400 * millisecond},
		}
		r.Waits = []record.Wait{{Waiter: "OP11", Object: "manual lock", Cause: "exclusive", WaitingNS: 200 * millisecond}}
		r.Operations = []record.OperationStats{
			{Name: "OP11", Counts: record.Counts{Succeeded: 5}, Time: &record.TimeSplit{UsefulNS: 600 * millisecond, WaitingNS: 200 * millisecond}},
			{Name: "OP4", Counts: record.Counts{Succeeded: 7}, Aborts: 1010, Time: &record.TimeSplit{UsefulNS: 400 * millisecond, WastedNS: 500 * millisecond, BackoffNS: 100 * millisecond}},
		}
	})
}

func TestExplanationsAreSummedAndRankedByTime(t *testing.T) {
	r := reportOf(explain(trials("tl2", 2, 10, 20)))
	got := text(t, r)
	for _, want := range []string{
		"tl2 2 50.0% 25.0% 15.0% 5.0% 3.0% 2.0%",
		"By object: manual 20.0%, unknown 5.0%",
		"OP4 OP11 manual stale 20 800 ms 20.0% OP4 unknown unknown conflict 2,000 200 ms 5.0%",
		"20.0% of the wasted time has an unknown rival or object",
		"OP11 unknown manual lock exclusive 400 ms 10.0% (no operation) - - idle 200 ms 5.0%",
		"OP4 14 2,020 1.00 s 0 ns 200 ms 1.20 s 30.0% OP11 10 0",
	} {
		assert.Contains(t, got, want)
	}
	assert.Subset(t, rows(t, r)[0], map[string]string{"explain": "on", "wasted_time_share": "0.25", "commit_time_share": "0.02"})

	var page strings.Builder
	require.NoError(t, r.Document().WriteMarkdown(&page, "figures"))
	assert.Contains(t, page.String(), "| OP4 | 14 | 2,020 | 2.00 s | 40.0% | 50.0% | 0.0% | 10.0% | 0.0% | 0.0% | OP11 on manual |")
	assert.Contains(t, page.String(), "-time-split.svg")
	assert.Contains(t, page.String(), "-rivals-tl2.svg")
}

func TestTheHeatMapAccountsForAllTheWaste(t *testing.T) {
	const hostile = "<script>"
	r := reportOf(with(explain(trials("tl2", 2, 10)), func(r *record.Record) {
		r.Conflicts = []record.Conflict{{Victim: hostile, Rival: hostile, Object: hostile, Cause: hostile, WastedNS: 100 * millisecond}}
		for i := range 40 {
			r.Conflicts = append(r.Conflicts, record.Conflict{Victim: fmt.Sprint("v", 100+i), Rival: fmt.Sprint("r", 100+i), WastedNS: 10 * millisecond})
		}
	}))
	var page strings.Builder
	require.NoError(t, r.WriteHTML(t.Context(), &page))
	assert.NotContains(t, page.String(), hostile)
	_, figure, _ := strings.Cut(page.String(), "Who aborts whom")
	figure, _, _ = strings.Cut(figure, "</svg>")
	assert.Contains(t, figure, ">20.0</text>")
	assert.Equal(t, mostRivals-1, strings.Count(figure, ">2.0</text>"))
	assert.Contains(t, figure, ">54.0</text>", "the others against the others")
}

func TestExplainedMeasurementsStayApartFromPlainOnes(t *testing.T) {
	plain, slowed := six("tl2", 2, 1000), explain(six("tl2", 2, 800))
	got := rows(t, reportOf(plain, slowed, six("coarse", 2, 500)))
	require.Len(t, got, 3)
	assert.Subset(t, got[1], map[string]string{"ops_per_s": "1000", "speedup": "2", "explain": "", "useful_time_share": ""})
	assert.Subset(t, got[2], map[string]string{"ops_per_s": "800", "speedup": "", "explain": "on"})

	c, err := Compare(New(plain), New(slowed), Gate{Threshold: 0.05})
	assert.ErrorIs(t, err, errNothingInCommon)
	assert.Contains(t, strings.Join(c.Warnings, "\n"), "only one of the files is explained")
}

func TestFalseConflictsAreKeptApartAndSummed(t *testing.T) {
	records := explain(trials("tl2", 2, 10))
	assert.NotContains(t, text(t, reportOf(records)), "false")
	got := text(t, reportOf(with(records, func(r *record.Record) {
		r.Conflicts[0] = record.Conflict{Victim: "OP4", Rival: "OP11", Object: "manual", Cause: "stale", False: true, Aborts: 30, WastedNS: 100 * millisecond}
	})))
	assert.Contains(t, got, "OP4 OP11 manual stale 10 400 ms 20.0% OP4 OP11 manual false stale 30 100 ms 5.0%")
	assert.Contains(t, got, "false conflicts, over a shared lock: 75.0% of the aborts, 20.0% of the wasted time")
}
