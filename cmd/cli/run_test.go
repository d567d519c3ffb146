package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

type params = map[string]string

// callWords calls the command in this process, on arguments split at spaces.
func callWords(ctx context.Context, line string) (status int, stdout, stderr string) {
	var out, err strings.Builder
	status = Run(ctx, strings.Split(line, " "), &out, &err)
	return status, out.String(), err.String()
}

func recordOfRun(t *testing.T, flags string) (rec record.Record) {
	status, stdout, stderr := callWords(t.Context(), flags+" --format json")
	require.Equal(t, exitOK, status, stderr)
	require.Empty(t, stderr)
	require.Equal(t, 1, strings.Count(stdout, "\n"))
	require.NoError(t, json.Unmarshal([]byte(stdout), &rec))
	return rec
}

func TestRunFlagsReachTheRecord(t *testing.T) {
	rec := recordOfRun(t, "RUN --stm RSTM-Lazy-Invisible --cm Greedy --wait Park --validation Commit -t 3 -w RW --size Tiny "+
		"--structure Classic --no-traversals --no-sms --only op1,op2 --only OP9 --exclude op2 --seed -4 -l 600 --ops 30 --warmup 1ms "+
		"--converge --converge-window 2 --converge-cv 50% --converge-max 3 --mem-limit 1.5GiB --seq-replay --ttc-histograms")
	require.Equal(t, record.Config{
		STM: "rstm-lazy-invisible", STMParams: params{"cm": "greedy", "inline": "on", "wait": "park", "validation": "commit"}, Threads: 3,
		Benchmark: workloads.OO7, Workload: record.ReadWrite, ReadPercent: new(60), Params: params{"size": "tiny", "structure": "classic", "traversals": "off", "sms": "off"}, Only: []string{"OP1", "OP2", "OP9"}, Exclude: []string{"OP2"}, Seed: -4,
		Duration: 10 * time.Minute, Ops: 30, Warmup: time.Millisecond, Converge: &record.Converge{Window: 2, Target: 0.5, MaxIterations: 3},
		MemLimit: 3 << 29, SeqReplay: true, Histograms: true,
	}, rec.Config)

	rec = recordOfRun(t, "--benchmark rbtree --keys 10 --read-percent 0 --ops 5")
	require.Equal(t, workloads.DefaultEngine, rec.Config.STM)
	require.Equal(t, record.Custom, rec.Config.Workload)
	require.Equal(t, 5, rec.Census.Start["keys"])
	require.Len(t, rec.Operations, 2)
}

func TestAManagersParametersReachTheRecord(t *testing.T) {
	rec := recordOfRun(t, "--stm tl2 --cm Polka:max-wait=1000us,min-wait=1us --benchmark hash --ops 5")
	require.Equal(t, "polka:max-wait=1ms:min-wait=1us", rec.Config.STMParams["cm"])
	require.Equal(t, record.KindSTM, rec.EngineKind)
	require.Equal(t, record.KindLock, recordOfRun(t, "--stm medium --benchmark hash --ops 5").EngineKind)

	status, stdout, stderr := callWords(t.Context(), "sweep --stm tl2 -t 1 --cm polka,polka:max-wait=1ms,min-wait=1us,suicide:delay --dry-run")
	require.Equal(t, exitOK, status, stderr)
	require.Regexp(t, `tl2 +polka +yield.*\ntl2 +polka:max-wait=1ms:min-wait=1us .*\ntl2 +suicide:delay=true `, stdout)

	status, _, stderr = callWords(t.Context(), "run --cm polka:max-wait=soon")
	require.Equal(t, exitUsage, status)
	require.Contains(t, stderr, `max-wait cannot be "soon"`)
}

func TestRunTakesTheJavaOriginalsFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"-g coarse": "coarse", "-g Medium": "medium", "-g none": "none", "-g stm": workloads.DefaultEngine,
		"-g stm -s TL2": "tl2", "-s norec": "norec", "-g coarse --stm Coarse": "coarse",
	} {
		require.Equal(t, want, recordOfRun(t, flags+" -t 1 -l 0.01 -w w --benchmark hash").Config.STM, flags)
	}
}

func TestRunListAndReplayRefuseBadUsageInOneLine(t *testing.T) {
	for line, want := range map[string]string{
		"run --stm tl3":                       "tinystm",
		"run --stm=":                          "the name is empty",
		"run --stm a\x1b[2J\nb":               `"a\x1b[2J\nb"`,
		"run --x\x1b[2J\nb":                   `unknown flag: --x\x1b[2J\nb`,
		"run --cm waltz":                      "polka",
		"run --wait nap":                      "yield",
		"run --stm coarse --cm polka":         "does not apply to engine coarse",
		"run --stm medium --wait spin":        "does not apply to engine medium",
		"run --stm tl2 --validation commit":   "does not apply to engine tl2",
		"run --stm none -t 2":                 "one thread only",
		"run -t 0":                            "1 or more",
		"run -t -3":                           "1 or more",
		"run -t 1,2":                          "whole number",
		"run -t 1000000":                      "from 1 to 4096",
		"run -t 99999999999999999999":         "too large",
		"run -t":                              "needs an argument",
		"run -l -1":                           "cannot be negative",
		"run -l 0":                            "above zero",
		"run -l NaN":                          "want seconds",
		"run -l 1e99":                         "want seconds",
		"run -l 9999h":                        "the duration must be",
		"run --warmup -1s":                    "cannot be negative",
		"run --ops 0":                         "1 or more",
		"run --ops 99999999 --seq-replay":     "can log 16777216",
		"run -w x":                            "read-write",
		"run --read-percent 101":              "from 0 to 100",
		"run --read-percent half":             "from 0 to 100",
		"run -w r --read-percent 5":           "one or the other",
		"run --size huge":                     "large",
		"run --structure modern":              "classic",
		"run --only T1 --exclude t1":          "no operation is left",
		"run --only SM1 --no-sms":             "no operation is left",
		"run --only T1,,T4":                   "the name is empty",
		"run --exclude T9":                    "T2a",
		"run --benchmark queue":               "rbtree",
		"run --keys 5":                        "does not apply to benchmark oo7",
		"run --benchmark list --size tiny":    "does not apply to benchmark list",
		"run --benchmark list --keys 0":       "1 or more",
		"run --seed x":                        "--seed",
		"run --mem-limit lots":                "200MB",
		"run --mem-limit 5XB":                 "200MB",
		"run --mem-limit 200":                 "at least 1MiB",
		"run --converge-cv 1%":                "needs --converge",
		"run --converge --converge-cv 0":      "percentage",
		"run --converge --converge-max 2":     "the most iterations",
		"run --format xml":                    "text, json",
		"run --cpuprofile no/such/dir":        "--cpuprofile: write no/such/dir",
		"run --cpuprofile p --memprofile p":   "the same file",
		"run --cpuprofile p --memprofile ./p": "the same file",
		"run -g finer":                        "coarse, medium, none, stm",
		"run -g fine":                         "-g medium",
		"sweep -g Fine":                       "-g medium",
		"run -g stm -s stmbench7.impl.deucestm.DeuceSTMInitializer": "--stm NAME",
		"run -g stm -- -x":               "--cm, --wait or --validation",
		"sweep -- polka":                 "--cm, --wait or --validation",
		"sweep --heap-multiples nan":     "want numbers",
		"check -- polka":                 `unexpected argument "polka"`,
		"run -g coarse -s tl2":           "cannot go with",
		"run -g stm -s coarse":           "asks for an STM",
		"run --stm norec -s tl2":         "different engines",
		"run tl2":                        `unexpected argument "tl2"`,
		"list everything":                "engines, managers",
		"list --format csv":              "text, json",
		"replay":                         "missing the trace file",
		"replay a b":                     `unexpected argument "b"`,
		"replay no-such-file":            "no-such-file",
		"replay testdata":                "testdata",
		"replay a --stm none --cm polka": "does not apply",
	} {
		status, stdout, stderr := callWords(t.Context(), line)
		require.Equal(t, exitUsage, status, line)
		require.Empty(t, stdout, line)
		require.Regexp(t, "^stmbench7: [[:print:]]+\n$", stderr, line)
		require.Contains(t, stderr, want, line)
	}
}

func TestRunTextFitsOneScreen(t *testing.T) {
	rec := recordOfRun(t, "--stm rstm-eager-invisible --cm greedy -t 4 -w w --size tiny --ops 300 --seq-replay")
	rec.Disturbed = false // that warning takes two more lines, and comes whenever other tests keep the machine busy
	var b strings.Builder
	printRecord(&b, rec)
	stdout := b.String()
	require.LessOrEqual(t, strings.Count(stdout, "\n"), 24, stdout)
	for line := range strings.SplitSeq(stdout, "\n") {
		require.LessOrEqual(t, utf8.RuneCountInString(line), 80, line)
	}
}

func TestAnExplanationFitsASecondScreen(t *testing.T) {
	status, stdout, _ := callWords(t.Context(), "run --simulate 8 -w w --size tiny --ops 500 --explain")
	require.Equal(t, exitOK, status)
	_, second, _ := strings.Cut(stdout, "\n\nWhere")
	require.Contains(t, second, "Longest waits")
	require.LessOrEqual(t, strings.Count(second, "\n"), 24, second)
	for line := range strings.SplitSeq(second, "\n") {
		require.LessOrEqual(t, utf8.RuneCountInString(line), 80, line)
	}
}

func TestRunTextShowsWhatWentWrong(t *testing.T) {
	rec := recordOfRun(t, "--size tiny --ops 20 --converge --converge-max 4")
	text := func() string {
		var b strings.Builder
		printRecord(&b, rec)
		return b.String()
	}
	rec.Starved, rec.Convergence.Settled = []string{"T2b", "T3c"}, false
	rec.Aborts = record.Aborts{Total: 1003, Causes: map[string]uint64{"killed": 3, "stale": 1000}}
	require.Contains(t, text(), "starved     T2b T3c\n")
	require.Contains(t, text(), "aborts      1,003: stale 1,000, killed 3\n")
	require.Contains(t, text(), "never settled")

	require.NotContains(t, text(), "drain")
	rec.DrainS, rec.ElapsedS, rec.LeastOps = new(24.0), 25, 2000
	rec.Disturbed, rec.LostShare, rec.SuspendedS, rec.Env.CPUQuota = true, 0.8, 4, 0.5
	words := strings.Join(strings.Fields(text()), " ")
	require.Contains(t, words, "drain 24.0 s of that came after the deadline, to finish the operations in flight, and at least the 2,000 that this mix needs")
	require.Contains(t, words, "disturbed the machine took 80.0% of the run's time, and the process stood still for 4.00 s")
	require.Contains(t, words, "oversubscribed: more threads than cores in the CPU quota (0.5)")

	rec.Status, rec.Cause = record.StatusCrashed, "panic: \x1b[2J"
	require.Contains(t, text(), `status      crashed: panic: \x1b[2J`)
	require.NotContains(t, text(), "ops/s")
}

func TestInterruptedRunPrintsItsRecord(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	status, stdout, stderr := callWords(ctx, "run --size tiny -t 2 -l 1h")
	require.Equal(t, exitInterrupted, status)
	require.Contains(t, stdout, "status      interrupted")
	require.NotContains(t, stdout, "ops/s")
	require.Empty(t, stderr)

	status, stdout, stderr = callWords(ctx, "replay ../../oo7/testdata/tiny.trace")
	require.Equal(t, exitInterrupted, status)
	require.Empty(t, stdout+stderr)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestRunThatCannotPrintFails(t *testing.T) {
	var stderr strings.Builder
	require.Equal(t, exitFailed, Run(t.Context(), []string{"--benchmark", "hash", "--ops", "1"}, fullDisk{}, &stderr))
	require.Equal(t, "stmbench7: writing the output: no space left\n", stderr.String())
}
