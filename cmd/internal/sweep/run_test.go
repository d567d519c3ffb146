package sweep

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

var fourTrials = []string{"coarse 1", "tl2 1", "coarse 2", "tl2 2"}

func TestEachRecordIsWrittenBeforeTheNextTrial(t *testing.T) {
	t.Parallel()
	b, steps := newBench(t), 0
	records := b.complete(mustPlan(t, quickSpec(2, "coarse", "tl2")), Options{Command: "sweep x", Progress: func(now Progress) {
		assert.Equal(t, []int{steps, steps, 4}, []int{strings.Count(b.text(), "\n"), now.Done, now.Total})
		assert.Positive(t, now.Left)
		steps++
	}})
	assert.Equal(t, 4, steps)
	assert.ElementsMatch(t, fourTrials, trialsOf(records))
	for _, r := range records {
		assert.Equal(t, record.StatusOK, r.Status)
		assert.EqualValues(t, 6+r.Sweep.Repetition, r.Config.Seed)
		assert.Equal(t, "sweep x", r.Sweep.Command)
		assert.Equal(t, workloads.CurrentEnv().Build, r.Env.Build, "a trial inherits the build")
		assert.NotEmpty(t, r.Energy.Unavailable)
		assert.Zero(t, r.Energy.Joules)
	}
	assert.Contains(t, b.notes, "energy is not measured")
	assert.Equal(t, []string{"results.jsonl"}, b.files())
}

func TestResume(t *testing.T) {
	t.Parallel()
	p, first := mustPlan(t, quickSpec(2, "coarse", "tl2")), newBench(t)
	first.stopAfter(p, 3)
	text := first.text()
	for name, c := range map[string]struct {
		text string
		kept int
	}{
		"as left":          {text, 3},
		"torn":             {text[:len(text)-40], 2},
		"zeros":            {text + strings.Repeat("\x00", 10_000), 3},
		"torn first line":  {text[:40], 0},
		"no last line end": {strings.TrimSpace(text), 3},
		"Windows":          {"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"), 3},
		"a line taken out": {text[strings.Index(text, "\n")+1:], 2},
	} {
		t.Run(name, func(t *testing.T) {
			b, ran := newBench(t), 0
			b.write(c.text)
			records := b.complete(p, Options{Progress: func(Progress) { ran++ }})
			assert.ElementsMatch(t, fourTrials, trialsOf(records))
			assert.Equal(t, 4-c.kept, ran)
			assert.Equal(t, strings.HasPrefix(name, "torn") || name == "zeros", strings.Contains(b.notes, "torn last line"))

			whole := b.text()
			b.complete(p, Options{})
			assert.Equal(t, whole, b.text())
			assert.Contains(t, b.notes, "already holds all 4 trials")
		})
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	t.Parallel()
	p, b := mustPlan(t, quickSpec(2, "tl2")), newBench(t)
	b.stopAfter(p, 1)
	ours := b.text()
	with := func(old, new string) string {
		require.Contains(t, ours, old)
		return strings.Replace(ours, old, new, 1)
	}
	otherBuild := strings.ReplaceAll(ours, `"build":"`, `"build":"0`)
	for text, want := range map[string]string{
		"notes":                                      "results.jsonl:1: not a result record",
		`{"notes": "half`:                            "results.jsonl:1:",
		ours[:50] + "\n" + ours:                      "results.jsonl:1:",
		with(`"sweep":`, `"other":`):                 "not from a sweep",
		with(`"plan":"`, `"plan":"0`) + ours[:9]:     "another plan",
		with(`"cores":`, `"cores":1`):                "unlike machine or build (then against now: cores 1",
		with(`"gogc":`, `"cpu_quota":0.125,"gogc":`): "unlike machine or build (then against now: cpu_quota 0.125",
		with(`"gogc":`, `"gogc":5,"was":`):           "unlike machine or build (then against now: gogc 5",
		otherBuild:                                   "unlike machine or build (then against now: build 0",
	} {
		b.write(text)
		_, err := b.run(t.Context(), p, Options{})
		assert.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(FileError))
		assert.Equal(t, text, b.text())
		assert.Equal(t, []string{"results.jsonl"}, b.files())
	}
	_, err := p.Run(t.Context(), t.TempDir(), Options{})
	assert.ErrorContains(t, err, "not a regular file")

	b.write(otherBuild)
	assert.Len(t, b.complete(p, Options{ResumeAnyway: true}), 2)
	assert.Contains(t, b.notes, "unlike machine or build")
	b.write(with(`"host":"`, `"host":"twin-of-`))
	assert.Len(t, b.complete(p, Options{}), 2)
	assert.Contains(t, b.notes, "records from twin-of-")
}

func TestTwoSweepsCannotShareAFile(t *testing.T) {
	t.Parallel()
	p, b := mustPlan(t, quickSpec(1, "tl2")), newBench(t)
	var second error
	records := b.complete(p, Options{Progress: func(Progress) { _, second = p.Run(t.Context(), b.path, Options{}) }})
	assert.ErrorContains(t, second, "another sweep is writing")
	assert.Len(t, records, 1)
}

func TestAFileThatGoesStopsTheSweep(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	t.Parallel()
	b := newBench(t)
	_, err := b.run(t.Context(), mustPlan(t, quickSpec(2, "tl2")), Options{Progress: func(Progress) { os.Remove(b.path) }})
	assert.ErrorContains(t, err, "moved, deleted or changed")
}

func TestShardsMakeTheWhole(t *testing.T) {
	t.Parallel()
	p, one, two := mustPlan(t, quickSpec(2, "coarse", "tl2")), newBench(t), newBench(t)
	assert.ElementsMatch(t, fourTrials[:2], trialsOf(one.complete(p, Options{Shard: Shard{1, 2}})))
	records := two.complete(p, Options{Shard: Shard{2, 2}})
	assert.ElementsMatch(t, fourTrials[2:], trialsOf(records))
	assert.Equal(t, "2/2", records[0].Sweep.Shard)

	one.write(one.text() + two.text())
	assert.Len(t, one.complete(p, Options{}), 4)
	assert.Contains(t, one.notes, "already holds all 4 trials")
}

func TestFailedTrialsBecomeRecords(t *testing.T) {
	t.Parallel()
	type verdict struct {
		status  record.Status
		failure record.Failure
		cause   string
	}
	check := func(o Options, want map[string]verdict) {
		var engines []string
		for engine := range want {
			engines = append(engines, engine)
		}
		b := newBench(t)
		records := b.complete(mustPlan(t, quickSpec(1, engines...)), o)
		require.Len(t, records, len(want))
		for _, r := range records {
			w := want[r.Config.STM]
			assert.Equal(t, w, verdict{r.Status, r.Failure, w.cause}, r.Config.STM)
			assert.Contains(t, r.Cause, w.cause)
			assert.Contains(t, b.notes, r.Cause)
			assert.Equal(t, w.status == record.StatusOK, r.OpsPerS != nil)
		}
	}
	check(Options{}, map[string]verdict{
		"exits":  {record.StatusCrashed, record.FailureError, "exit status 3"},
		"quits":  {record.StatusCrashed, record.FailureError, "without a result"},
		"dies":   {record.StatusCrashed, record.FailurePanic, "on another goroutine"},
		"prints": {status: record.StatusOK},
	})
	check(Options{Timeout: 100 * time.Millisecond}, map[string]verdict{"hangs": {record.StatusTimeout, record.FailureHang, "still running"}})
	if child.CanCap {
		check(Options{MaxRSS: 1 << 20}, map[string]verdict{"hangs": {record.StatusCrashed, record.FailureMemory, "passed the cap"}})
		check(Options{}, map[string]verdict{"killed": {record.StatusCrashed, record.FailureKilled, "killed from outside"}})
	}
}

func TestAnInterruptedTrialIsNotRecorded(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := b.run(ctx, mustPlan(t, quickSpec(1, "hangs")), Options{})
	assert.ErrorIs(t, err, ctx.Err())
	assert.Empty(t, b.text())

	if runtime.GOOS != "windows" {
		_, err = b.run(t.Context(), mustPlan(t, quickSpec(1, "interrupted")), Options{})
		assert.ErrorContains(t, err, "a signal from outside")
		assert.Empty(t, b.text())
	}
}

func TestUnsettledTrialsAreTold(t *testing.T) {
	t.Parallel()
	s, b := quickSpec(1, "tl2"), newBench(t)
	s.Cells[0].Converge = &record.Converge{Window: 3, Target: 1e-12, MaxIterations: 4}
	records := b.complete(mustPlan(t, s), Options{})
	assert.Len(t, records[0].Convergence.Iterations, 4)
	assert.Contains(t, b.notes, "did not settle in 4 iterations")
}

func TestPreheatAndCooldownTakeTheirTime(t *testing.T) {
	t.Parallel()
	s := quickSpec(2, "tl2")
	s.Preheat, s.Cooldown = 100*time.Millisecond, 200*time.Millisecond
	var steps []time.Time
	newBench(t).complete(mustPlan(t, s), Options{Progress: func(Progress) { steps = append(steps, time.Now()) }})
	require.Len(t, steps, 3)
	assert.GreaterOrEqual(t, steps[1].Sub(steps[0]), s.Preheat)
	assert.GreaterOrEqual(t, steps[2].Sub(steps[1]), s.Cooldown)
}

func TestEnergyCoversTheMeasuredIntervalAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the counters are Linux's")
	}
	sysfs := t.TempDir()
	zone := filepath.Join(sysfs, "class", "powercap", "intel-rapl:0")
	require.NoError(t, os.MkdirAll(zone, 0o755))
	for file, text := range map[string]string{"name": "package-0", "max_energy_range_uj": "262143328850", "energy_uj": "0"} {
		require.NoError(t, os.WriteFile(filepath.Join(zone, file), []byte(text), 0o644))
	}
	counter := filepath.Join(zone, "energy_uj")
	t.Setenv(counterVariable, counter)

	// The machine draws power at rest, until the first trial.
	resting, stopResting := context.WithCancel(t.Context())
	rested := make(chan struct{})
	go func() {
		for resting.Err() == nil {
			addJoule(counter)
			rest(resting, 20*time.Millisecond)
		}
		close(rested)
	}()
	s := quickSpec(1, "hot", "tl2")
	s.Cells[0].Warmup = 5 * time.Millisecond
	records := newBench(t).complete(mustPlan(t, s), Options{sysfs: sysfs, Progress: func(now Progress) {
		if !strings.Contains(now.Doing, "idle") {
			stopResting()
			<-rested
		}
	}})
	require.Len(t, records, 2)
	for _, r := range records {
		if r.Config.STM == "tl2" {
			assert.Equal(t, record.Energy{Unavailable: "RAPL counter intel-rapl:0 did not advance"}, *r.Energy)
			continue
		}
		assert.Equal(t, 20.0, r.Energy.Joules, "a joule for each operation, and none for the build, the warm-up or the checks")
		assert.Equal(t, 20/float64(r.Ops.Succeeded), r.Energy.JoulesPerOp)
		assert.Positive(t, r.Energy.Watts)
		assert.Positive(t, r.Energy.IdleWatts)
	}
}

func TestResumeHintNamesTheFileAsItIsNow(t *testing.T) {
	const hint = ", or resume that one with: stmbench7 sweep "
	for command, want := range map[string]string{
		"stmbench7 sweep -o old.jsonl -t 2":               hint + "-t 2 -o 'new name'",
		"stmbench7 sweep --output 'old '\\''s' --only T1": hint + "--only T1 -o 'new name'",
		"stmbench7 sweep -oold --output=old -o=old --":    hint + "-o 'new name'",
		"stmbench7 sweep --stm $(reboot)":                 hint + "--stm '$(reboot)' -o 'new name'",
		"stmbench7 paper -o old":                          "",
		"":                                                "",
	} {
		assert.Equal(t, want, resumeHint(command, "new name"), command)
	}
	assert.NotContains(t, resumeHint("stmbench7 sweep -t "+strings.Repeat("1,", 5000), "f"), "1,", "a command is never cut short")
}
