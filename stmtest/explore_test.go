package stmtest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
	"github.com/stmbench7-go/stmbench7/stmtest"
	_ "github.com/stmbench7-go/stmbench7/stmtest/faulty"
)

func engineNamed(t *testing.T, name string) stm.Definition {
	d, err := stm.Lookup(name)
	require.NoError(t, err)
	return d
}

func scriptOf(t *testing.T, text string) stmtest.Program {
	p, err := stmtest.ParseProgram(text)
	require.NoError(t, err)
	return p
}

func explored(t *testing.T, d stm.Definition, p stmtest.Program, s stmtest.Search, opts ...stm.Option) stmtest.Exploration {
	e, err := stmtest.Explore(t.Context(), d, p, s, opts...)
	require.NoError(t, err)
	return e
}

// requireReplays checks that a failure's token gives the same failure, to the letter.
func requireReplays(t *testing.T, d stm.Definition, p stmtest.Program, e stmtest.Exploration) {
	require.Equal(t, stmtest.Fail, e.Verdict, e)
	schedule, err := stmtest.ParseSchedule(e.Schedule)
	require.NoError(t, err)
	require.Equal(t, d.Name, schedule.Engine())
	for range 3 {
		again, err := schedule.Replay(t.Context(), d, p)
		require.NoError(t, err)
		require.Equal(t, e.Schedule, again.Schedule)
		require.Equal(t, e.Expected, again.Expected)
		require.True(t, strings.HasSuffix(e.Detail, strings.TrimPrefix(again.Detail, "replayed")), "%s\n%s", e, again)
	}
}

var exhaust = flag.Bool("exhaust", false, "run TestExploreExhaustsEveryEngine, which takes a minute of processor time")

func TestExploreExhaustsEveryEngine(t *testing.T) {
	if !*exhaust {
		t.Skip("needs -exhaust")
	}
	for _, d := range stm.Engines() {
		managers := []string{""}
		if d.DefaultManager != "" {
			managers = []string{"polka", "greedy", "serializer"}
		}
		if d.Hidden {
			continue
		}
		for _, manager := range managers {
			exhausts(t, strings.TrimSpace(d.Name+" "+manager), d, stm.WithManager(manager))
		}
		for i, mode := range d.Validations {
			if i > 0 { // the first is the default
				exhausts(t, d.Name+" "+mode, d, stm.WithValidation(mode))
			}
		}
	}
}

// A reader of z is on the indicator that x shares with it, and so may pass x's writer while that
// waits. The writer must look for readers again, which only a third preemption shows.
func TestExploreExhaustsEveryEngineWhereItNeedsThreePreemptions(t *testing.T) {
	if !*exhaust {
		t.Skip("needs -exhaust")
	}
	e := explored(t, engineNamed(t, "2plsf"), scriptOf(t, "wx | rx | rz rx rx"), stmtest.Search{Preemptions: 3})
	assert.True(t, e.Verdict == stmtest.Pass && e.Exhausted, e)
}

func exhausts(t *testing.T, name string, d stm.Definition, option stm.Option) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		mem, err := d.Open(option)
		require.NoError(t, err)
		var schedules int64
		for _, p := range stmtest.Programs() {
			e := explored(t, d, p, stmtest.Search{Preemptions: 2}, option)
			assert.False(t, e.Unexpected(), e)
			assert.Equal(t, !mem.Traits().InPlace, e.Exhausted, e)
			schedules += e.Schedules
		}
		t.Log(schedules, "schedules")
	})
}

// These programs go wrong if the inlined read or write leaves out one of its conditions.
func TestExploreCoversTheInlinedAccesses(t *testing.T) {
	for _, engine := range []string{"tl2", "swisstm", "norec", "rstm-eager-invisible"} {
		d := engineNamed(t, engine)
		var opts []stm.Option
		if d.DefaultManager != "" {
			opts = append(opts, stm.WithManager("aggressive"))
		}
		for _, program := range []string{"wx wy | rx ry", "wx wx rx | wx wx", "rz wx rx | wx"} {
			e := explored(t, d, scriptOf(t, program), stmtest.Search{Preemptions: 1}, opts...)
			assert.Equal(t, stmtest.Pass, e.Verdict, e)
		}
	}
}

// This is a slice of TestExploreExhaustsEveryEngine that also has every manager, each with its
// own way to be unfair or to livelock.
func TestExploreFindsNothingInTheEngines(t *testing.T) {
	managers, turn := contention.Managers(), 0
	for _, d := range stm.Engines() {
		if d.Hidden {
			continue
		}
		for _, p := range stmtest.Programs() {
			var opts []stm.Option
			if turn++; d.DefaultManager != "" {
				opts = append(opts, stm.WithManager(managers[turn%len(managers)].Name))
			}
			if d.Validations != nil {
				opts = append(opts, stm.WithValidation(d.Validations[turn%len(d.Validations)]))
			}
			if turn%5 == 0 {
				opts = append(opts, stm.WithStamps())
			}
			mem, err := d.Open(opts...)
			require.NoError(t, err)
			search := stmtest.Search{Preemptions: 1}
			if p.Name() == "write-skew" {
				search.Preemptions = 2
			} else if strings.Count(p.String(), "|") > 1 {
				search = stmtest.Search{Random: true, Seed: int64(turn), MaxSchedules: 40}
			}
			switch e := explored(t, d, p, search, opts...); {
			case mem.Traits().InPlace:
				assert.Equal(t, stmtest.Skipped, e.Verdict, e)
			case e.Expected:
				assert.False(t, mem.Traits().Opaque, e)
			default:
				assert.Equal(t, stmtest.Pass, e.Verdict, e)
				assert.Equal(t, !search.Random, e.Exhausted, e)
			}
		}
	}
}

func TestExploreFindsTheProtocolFaults(t *testing.T) {
	for fault, c := range map[string]struct{ program, anomaly, shrunk string }{
		"faulty-no-recheck":   {"wz; wx wy | rz rx ry | wz", "read skew", "wx wy | rx ry"},
		"faulty-early-clock":  {"wz; wx wy | rz rx ry", "read skew", "wx wy | rx ry"},
		"faulty-ignored-lock": {"rz; rx wy | ry rz wx", "write skew", "rx wy | ry wx"},
	} {
		for _, search := range []stmtest.Search{{}, {Random: true, Seed: 7, MaxSchedules: 100_000}} {
			t.Run(fmt.Sprint(fault, " random ", search.Random), func(t *testing.T) {
				d, p := engineNamed(t, fault), scriptOf(t, c.program)
				e := explored(t, d, p, search)
				assert.True(t, e.Unexpected(), e)
				assert.False(t, e.Exhausted)
				assert.Contains(t, e.Detail, c.anomaly)
				assert.Contains(t, e.Detail, "\nprogram: "+c.shrunk+"\n")
				assert.Regexp(t, `\n +\d+ +load clock = 0 +protocolTx.Begin protocol.go:\d+\n`, e.Detail)
				assert.Regexp(t, `store y.version +protocolTx.Commit`, e.Detail)
				assert.Contains(t, e.Detail, "-- is preempted")
				requireReplays(t, d, stmtest.Program{}, e)
				assert.Equal(t, e.Schedules, explored(t, d, p, search).Schedules, "a search repeats")
			})
		}
	}
}

func TestExploreTellsValuesThatRepeat(t *testing.T) {
	d, p := engineNamed(t, "faulty-unchanged-value"), scriptOf(t, "rx ry x=0 y=1 | rx ry y=0 x=1")
	e := explored(t, d, p, stmtest.Search{})
	assert.Contains(t, e.Detail, "no serial order")
	requireReplays(t, d, stmtest.Program{}, e)
	// Through a bridge, a library would see no blind write.
	assert.Contains(t, explored(t, engineNamed(t, "faulty-blind-write"), scriptOf(t, "x=1"), stmtest.Search{}).Detail, "g1 panicked")
}

func TestExploreHoldsAnEngineToItsTraits(t *testing.T) {
	d := engineNamed(t, "anacrolix")
	e := explored(t, d, scriptOf(t, "wx wy | rx ry"), stmtest.Search{})
	assert.True(t, e.Expected, e)
	assert.True(t, e.Exhausted, "an expected failure must not end the search")
	assert.Contains(t, e.Detail, "declares only strict serializability, and the history breaks opacity")
	requireReplays(t, d, stmtest.Program{}, e)

	e = explored(t, d, scriptOf(t, "wx wy | rx ry"), stmtest.Search{MaxSchedules: e.Schedules - 1})
	assert.Equal(t, stmtest.Undecided, e.Verdict, "the schedule that was left out might have been worse")
	assert.Regexp(t, "but not at 2.*: stopped early, with nothing wrong so far but the lack of opacity", e.Detail)
}

func TestASlowMachineExploresAsMuch(t *testing.T) {
	p := scriptOf(t, "wx wy | wy wx | rx ry")
	for _, search := range []stmtest.Search{{MaxWork: 5000}, {Random: true, MaxWork: 5000}} {
		e := explored(t, tampered{}.over(t, "tl2"), p, search)
		assert.Equal(t, e, explored(t, tampered{end: func() { time.Sleep(100 * time.Microsecond) }}.over(t, "tl2"), p, search))
		assert.Equal(t, search.Random, e.Verdict == stmtest.Pass, e)
		assert.InDelta(t, 5500, e.Work, 500, "it ends with the schedule that reaches the limit")
	}
}

func TestExploreSaysHowFarItGot(t *testing.T) {
	d, p := engineNamed(t, "tl2"), scriptOf(t, "wx wy | wy wx | rx ry")
	e := explored(t, d, p, stmtest.Search{MaxSchedules: 20})
	assert.Equal(t, stmtest.Undecided, e.Verdict)
	assert.Contains(t, e.Detail, "20 schedules, exhausted at 0 preemptions but not at 1")
	assert.False(t, e.Exhausted)

	e = explored(t, d, p, stmtest.Search{Preemptions: stmtest.NoPreemptions})
	assert.Equal(t, "6 schedules, exhausted at 0 preemptions", e.Detail)
	assert.Equal(t, stmtest.Undecided, explored(t, d, p, stmtest.Search{Preemptions: 20, Budget: time.Millisecond}).Verdict)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e, err := stmtest.Explore(ctx, d, p, stmtest.Search{Random: true})
	require.NoError(t, err)
	assert.Equal(t, stmtest.Undecided, e.Verdict)
}

func TestExploreRefusesNonsense(t *testing.T) {
	d, p := engineNamed(t, "norec"), scriptOf(t, "wx | wx")
	refused := func(want string, p stmtest.Program, s stmtest.Search, opts ...stm.Option) {
		_, err := stmtest.Explore(t.Context(), d, p, s, opts...)
		assert.ErrorContains(t, err, want)
	}
	refused("preemptions", p, stmtest.Search{Preemptions: 101})
	refused("negative", p, stmtest.Search{Budget: -1})
	refused("negative", p, stmtest.Search{MaxWork: -1})
	refused("no reduction", p, stmtest.Search{Random: true, Unreduced: true})
	refused("does not apply", p, stmtest.Search{}, stm.WithManager("polka"))
	refused("is empty", stmtest.Program{}, stmtest.Search{})
	refused("starts 0 goroutines", stmtest.NewProgram("idle", func(*stmtest.Stage) {}), stmtest.Search{})
	for text, want := range map[string]string{
		"":                          "goroutine 1, transaction 1: it reads and writes nothing",
		"rx | wx; wq":               `goroutine 2, transaction 2: unknown word "wq"`,
		"x=10":                      `unknown word "x=10"`,
		"rx fail wx":                "nothing can follow fail",
		"rx; starved wx":            "only a goroutine's first",
		strings.Repeat("rx|", 8):    "9 goroutines",
		strings.Repeat("rx;", 8):    "9 transactions",
		strings.Repeat("rv7 ", 129): "more than 128 words",
	} {
		_, err := stmtest.ParseProgram(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestADamagedTokenIsRefused(t *testing.T) {
	d := engineNamed(t, "faulty-ignored-lock")
	e := explored(t, d, scriptOf(t, "rx wy | ry wx"), stmtest.Search{}, stm.WithManager("backoff:max-wait=2ms"), stm.WithStamps())
	requireReplays(t, d, stmtest.Program{}, e)
	token := e.Schedule
	for i := range token {
		for _, damaged := range []string{token[:i], token[:i] + token[i+1:], token[:i] + string(token[i]^1) + token[i+1:]} {
			_, err := stmtest.ParseSchedule(damaged)
			assert.Error(t, err, damaged)
		}
	}
	schedule, err := stmtest.ParseSchedule(token)
	require.NoError(t, err)
	other := engineNamed(t, "tl2")
	_, err = schedule.Replay(t.Context(), other, stmtest.Program{})
	assert.ErrorContains(t, err, "is for engine faulty-ignored-lock, not tl2")
	other.Name = d.Name // as if the engine had been rewritten
	_, err = schedule.Replay(t.Context(), other, stmtest.Program{})
	assert.ErrorContains(t, err, "takes other steps")
}

// withdrawals has a bug of its own: it checks the balance in one transaction and
// withdraws in the next.
func withdrawals(stage *stmtest.Stage) {
	mem, balance := stage.Memory(), stm.NewVar(10)
	stage.Label("balance", balance)
	read := func(ctx context.Context) (n int, err error) {
		err = mem.ReadOnly(ctx, func(tx *stm.Tx) error { n = balance.Get(tx); return nil })
		return n, err
	}
	for range 2 {
		stage.Go(func(ctx context.Context) error {
			if n, err := read(ctx); err != nil || n < 10 {
				return err
			}
			return mem.Atomically(ctx, func(tx *stm.Tx) error { *balance.Edit(tx) -= 10; return nil })
		})
	}
	stage.Finally(func(ctx context.Context) error {
		n, err := read(ctx)
		if n < 0 {
			return fmt.Errorf("the balance is %d", n)
		}
		return err
	})
}

func ExampleExplore() {
	engine, err := stm.Lookup("tl2")
	if err != nil {
		panic(err)
	}
	e, err := stmtest.Explore(context.Background(), engine, stmtest.NewProgram("withdrawals", withdrawals), stmtest.Search{})
	if err != nil {
		panic(err)
	}
	fmt.Println(e.Verdict, strings.Contains(e.Detail, "the balance is -10"))
	// Output: fail true
}

func TestExploreGoPrograms(t *testing.T) {
	d, p := engineNamed(t, "norec"), stmtest.NewProgram("withdrawals", withdrawals)
	e := explored(t, d, p, stmtest.Search{})
	assert.Contains(t, e.Detail, "1 preemption\n")
	assert.Contains(t, e.Detail, "store balance.version")
	requireReplays(t, d, p, e)
	schedule, err := stmtest.ParseSchedule(e.Schedule)
	require.NoError(t, err)
	_, err = schedule.Replay(t.Context(), d, stmtest.Program{})
	assert.ErrorContains(t, err, "a program in Go")

	for want, end := range map[string]func() error{
		"g2 returned: too early":   func() error { return errors.New("too early") },
		"g2 panicked: too early":   func() error { panic("too early") },
		"g2 called runtime.Goexit": func() error { runtime.Goexit(); return nil },
	} {
		p := onFlag(func(set bool) (bool, error) {
			if set {
				return true, nil
			}
			return true, end()
		})
		e := explored(t, d, p, stmtest.Search{})
		assert.Contains(t, e.Detail, want)
		requireReplays(t, d, p, e)
	}

	polling := onFlag(func(set bool) (bool, error) { return set, nil })
	assert.Equal(t, stmtest.Pass, explored(t, d, polling, stmtest.Search{Preemptions: 1}).Verdict, "polling is no livelock")
}

// onFlag is a program in which g1 sets a flag, and g2 reads it until react is done.
func onFlag(react func(set bool) (done bool, err error)) stmtest.Program {
	return stmtest.NewProgram("flag", func(stage *stmtest.Stage) {
		mem, raised := stage.Memory(), new(stm.Var[bool])
		stage.Go(func(ctx context.Context) error {
			return mem.Atomically(ctx, func(tx *stm.Tx) error { raised.Set(tx, true); return nil })
		})
		stage.Go(func(ctx context.Context) (err error) {
			for done := false; !done && err == nil; {
				err = mem.ReadOnly(ctx, func(tx *stm.Tx) (err error) { done, err = react(raised.Get(tx)); return err })
			}
			return err
		})
	})
}

func TestOneConflictShowsHowThreeManagersDiffer(t *testing.T) {
	engine, program := engineNamed(t, "tinystm"), scriptOf(t, "wx; wy | wy wx")
	decision, openings := regexp.MustCompile(`: (.*) \(.* against `), map[string]bool{}
	for manager, want := range map[string][]string{
		"polka":      {"will wait", "will wait", "may abort it", "may abort it"},
		"greedy":     {"may abort it", "may abort it"},
		"serializer": {"may abort it", "will wait"}, // the restart has made it the younger
	} {
		e := explored(t, engine, program, stmtest.Search{Preemptions: 3, Conflict: 2}, stm.WithManager(manager))
		require.Equal(t, stmtest.Pass, e.Verdict, e)
		var got []string
		for _, match := range decision.FindAllStringSubmatch(e.Detail, -1) {
			got = append(got, match[1])
		}
		assert.Equal(t, want, got, e.Detail)
		before, _, _ := strings.Cut(e.Detail, "conflict on")
		openings[fmt.Sprint(regexp.MustCompile(`conflict \d+ of \d+|write \w=\d+`).FindAllString(before, -1))] = true

		schedule, err := stmtest.ParseSchedule(e.Schedule)
		require.NoError(t, err)
		replayed, err := schedule.Replay(t.Context(), engine, stmtest.Program{})
		require.NoError(t, err)
		assert.Len(t, decision.FindAllString(replayed.Detail, -1), 2*len(want), "once among the transactions, and once among the steps")
	}
	assert.Len(t, openings, 1)
}
