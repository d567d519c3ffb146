package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestVerdicts(t *testing.T) {
	base := trials("tl2", 2, 997, 998, 999, 1001, 1002, 1003)
	scaled := func(by float64) []record.Record {
		return with(base, func(r *record.Record) { r.OpsPerS = new(*r.OpsPerS * by) })
	}
	ending := func(s record.Status) []record.Record { return with(base, func(r *record.Record) { r.Status = s }) }
	flaky := slices.Concat(base[1:], ending(record.StatusTimeout)[:1])
	for name, c := range map[string]struct {
		before, after []record.Record
		want          verdict
	}{
		"itself":                     {base, base, withinLimit},
		"cut by 30%":                 {base, scaled(0.7), regressed},
		"cut by 6%":                  {base, scaled(0.94), regressed},
		"cut by just 5%":             {base, scaled(0.95), withinLimit},
		"cut to nothing":             {base, scaled(0), regressed},
		"raised":                     {base, scaled(1.3), improved},
		"raised from nothing":        {scaled(0), base, wasZero},
		"noisy":                      {base, trials("tl2", 2, 500, 600, 700, 800, 1100, 1200), undecided},
		"noisy, but far ahead":       {base, trials("tl2", 2, 1500, 1600, 1700, 1800, 2100, 3200), improved},
		"halved but for an outlier":  {trials("tl2", 2, 100, 101, 99, 102, 98, 100), trials("tl2", 2, 50, 51, 49, 52, 50, 103), regressed},
		"one trial collapses":        {base, trials("tl2", 2, 997, 998, 999, 1001, 1002, 300), undecided},
		"one trial finishes nothing": {base, trials("tl2", 2, 997, 998, 999, 1001, 1002, 0), undecided},
		"seed for seed":              {trials("tl2", 2, 100, 200, 300, 400, 500, 600), trials("tl2", 2, 70, 140, 210, 280, 350, 420), regressed},
		"three samples":              {base[:3], scaled(0.5)[:3], tooFew},
		"one failure":                {base, flaky, nowFails},
		"one invalid":                {flaky, with(base, invalidate), nowFails},
		"worse than flaky":           {flaky, ending(record.StatusCrashed), nowFails},
		"flaky and slower":           {flaky, slices.Concat(scaled(0.7), flaky[5:]), regressed},
		"flaky still":                {flaky, flaky, stillFails},
		"flaky no more":              {flaky, base, withinLimit},
		"mended":                     {ending(record.StatusInvalid), base, fixed},
		"interrupted":                {base, ending(record.StatusInterrupted), tooFew},
	} {
		got, err := Compare(New(c.before), New(c.after), Gate{Threshold: 0.05})
		require.NoError(t, err, name)
		require.Len(t, got.changes, 1, name)
		assert.Equal(t, c.want, got.changes[0].verdict, name)
		assert.Equal(t, c.want == regressed || c.want == nowFails, got.Failed(), name)
		var out strings.Builder
		require.NoError(t, got.Document().WriteText(&out))
		assert.Contains(t, out.String(), string(c.want), name)
	}
}

func TestDifferencesAreWarnedOf(t *testing.T) {
	base := six("tl2", 2, 1000)
	for want, change := range map[string]func(*record.Record){
		"": func(r *record.Record) { r.Env.Version, r.Env.Host = "v2", "other" },
		"the machine differs, old against new: cores 2 against 8":     func(r *record.Record) { r.Env.Cores = 8 },
		"the work differs, old against new: duration 1s against 2s":   func(r *record.Record) { r.Config.Duration *= 2 },
		"the work differs, old against new: size unset against small": func(r *record.Record) { r.Config.Params = param.With(r.Config.Params, "size", "small") },
		"the work differs, old against new: cm unset against greedy":  func(r *record.Record) { r.Config.STMParams = params{"cm": "greedy"} },
		"the work differs, old against new: the seeds":                func(r *record.Record) { r.Config.Seed += 100 },
	} {
		got, err := Compare(New(base), New(with(base, change)), Gate{Threshold: 0.05})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(got.Warnings, "\n"))
	}
}

func TestCellsAreNotMatchedByGuessing(t *testing.T) {
	under := func(cm string, rate float64) []record.Record {
		return with(six("tl2", 2, rate), func(r *record.Record) { r.Config.STMParams = params{"cm": cm} })
	}
	got, err := Compare(reportOf(under("polka", 1000), under("greedy", 1000)), reportOf(under("polka", 1000), under("karma", 10)), Gate{Threshold: 0.05})
	require.NoError(t, err)
	assert.Len(t, got.changes, 1)
	assert.False(t, got.Failed())
	assert.Len(t, got.Warnings, 2)

	_, err = Compare(New(six("tl2", 2, 1000)), New(six("tl2", 4, 1000)), Gate{Threshold: 0.05})
	assert.ErrorIs(t, err, errNothingInCommon)
}

func TestANewCellThatFailsIsAFailure(t *testing.T) {
	base := six("tl2", 2, 1000)
	crashed := with(six("norec", 2, 1000), func(r *record.Record) { r.Status = record.StatusCrashed })
	got, err := Compare(New(base), reportOf(base, crashed), Gate{Threshold: 0.05})
	require.NoError(t, err)
	assert.True(t, got.Failed())
}

func TestNothingPassesWithoutEvidence(t *testing.T) {
	base, faster, slower := six("tl2", 2, 1000), six("tl2", 2, 2000), six("tl2", 2, 130)
	timedOut := with(base, func(r *record.Record) { r.Status, r.OpsPerS = record.StatusTimeout, nil })
	excused := with(timedOut, func(r *record.Record) { r.Disturbed = true })
	for name, c := range map[string]struct {
		before, after []record.Record
		want          verdict
		outcome       string
	}{
		"sound":                          {base, faster, improved, "PASS"},
		"a new engine":                   {base, slices.Concat(base, six("zed", 2, 5)), withinLimit, "PASS"},
		"one trial disturbed":            {base, with(base, disturb(1)), withinLimit, "PASS"},
		"one suspended too long":         {base, slices.Concat(base[1:], excused[:1]), withinLimit, "PASS"},
		"replay asked for":               {base, with(base, func(r *record.Record) { r.Config.SeqReplay = true }), withinLimit, "PASS"},
		"one simulated trial, unchanged": {with(base[:1], simulate), with(base[:1], simulate), withinLimit, "PASS"},
		"one simulated trial, changed":   {with(base[:1], simulate), with(faster[:1], simulate), tooFew, "UNDECIDED"},
		"one measured trial":             {base[:1], base[:1], tooFew, "UNDECIDED"},
		"three samples":                  {base[:3], slower[:3], tooFew, "UNDECIDED"},
		"mended, on two samples":         {slices.Concat(base[:2], timedOut[2:3]), slower[:2], fixed, "UNDECIDED"},
		"faster than an invalid":         {with(base, invalidate), faster, fixed, "UNDECIDED"},
		"an engine is absent":            {slices.Concat(base, six("zed", 2, 5)), base, withinLimit, "UNDECIDED"},
		"other work stands in":           {base, with(faster, func(r *record.Record) { r.Config.Params = param.With(r.Config.Params, "size", "tiny") }), otherWork, "UNDECIDED"},
		"slower on other work":           {base, with(slower, func(r *record.Record) { r.Config.Params = param.With(r.Config.Params, "size", "large") }), otherWork, "UNDECIDED"},
		"other options stand in":         {base, under("greedy", faster), otherOptions, "UNDECIDED"},
		"faster for longer":              {base, with(faster, func(r *record.Record) { r.Config.Duration *= 2 }), otherLength, "UNDECIDED"},
		"slower for longer":              {base, with(slower, func(r *record.Record) { r.Config.Duration *= 2 }), otherLength, "UNDECIDED"},
		"slower on fixed work":           {base, with(slower, func(r *record.Record) { r.Config.Duration, r.Config.Ops = 0, 100 }), otherLength, "UNDECIDED"},
		"faster after a warm-up":         {base, with(faster, func(r *record.Record) { r.Config.Warmup = 1 }), otherLength, "UNDECIDED"},
		"faster, but skewed":             {base, with(faster, skew), skewed, "UNDECIDED"},
		"faster than a skewed":           {with(base, skew), faster, skewed, "UNDECIDED"},
		"slower than a skewed":           {with(base, skew), slower, skewed, "UNDECIDED"},
		"faster than a disturbed":        {with(base, disturb(6)), base, disturbed, "UNDECIDED"},
		"slower, but disturbed":          {base, with(base, disturb(6)), disturbed, "UNDECIDED"},
		"all suspended too long":         {base, excused, disturbed, "UNDECIDED"},
		"never worked":                   {timedOut, timedOut, stillFails, "UNDECIDED"},
		"slower under other options":     {base, under("greedy", slower), regressed, "FAIL"},
		"a crash when disturbed":         {base, with(excused, func(r *record.Record) { r.Status = record.StatusCrashed }), nowFails, "FAIL"},
	} {
		for _, strict := range []bool{false, true} {
			got, err := Compare(New(c.before), New(c.after), Gate{Threshold: 0.05, Strict: strict})
			require.NoError(t, err, name)
			assert.Equal(t, c.want, got.changes[0].verdict, name)
			assert.Equal(t, c.outcome == "FAIL" || strict && c.outcome == "UNDECIDED", got.Failed(), name)
			var out strings.Builder
			require.NoError(t, got.Document().WriteText(&out))
			assert.Regexp(t, "\n"+c.outcome+": [^\n]*\n$", out.String(), name)
			if c.want == skewed || c.want == otherLength || c.want == otherWork {
				assert.NotRegexp(t, `[+-]\d+\.\d%`, out.String(), "%s shows no change", name)
			}
		}
	}
}
