package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
	_ "github.com/stmbench7-go/stmbench7/stmtest/faulty" // for --stm faulty-NAME
)

func exploreCommand() command {
	return command{
		name:    "explore",
		summary: "run small programs under every schedule, one atomic operation at a time",
		help: `
Runs small programs on the real engine, one step at a time, under every schedule up to a
bound on preemptions. Unless it is given, that is 2 and then rises while the budget lasts.
Hundreds of generated programs follow the built-in ones. Each schedule is judged by the
engine's declared isolation, and for deadlock and livelock. A failure is shrunk and
printed with a token that repeats it.

The budget is counted in work, so a busy machine gives the same results. A program that it
leaves undecided gives exit status 1, as a failure does: raise --work, or give --strict=false.

  stmbench7 explore --stm tl2 --cm greedy
  stmbench7 explore --stm faulty-early-clock
  stmbench7 explore --program 'rx wy; wx | ry wx' --preemptions 3
  stmbench7 explore --search pct --generate 20 --goroutines 4
  stmbench7 explore --explain --stm tinystm --cm polka,greedy,serializer

In a script, | separates goroutines and ; their transactions. rx reads the Var x, wx writes
it a new value and x=1 sets it to that digit; there are also y, z and v3 to v63. A transaction
may have the words update (not read-only, though it writes nothing), starved (it has lost 16
attempts), fail (roll back) and cancel2 (end the context of goroutine 2). On an adapted STM,
ax retries while x is 0, (ax or ay) is a choice, and outside rx reads with no transaction.
docs/testing-an-stm.md has every word.`,
		setup: func(flags *pflag.FlagSet) action {
			f := addExploreFlags(flags)
			return func(ctx context.Context, con console, _ []string) error {
				// The explorer's heap is so small that the collector would otherwise run all the time.
				defer debug.SetGCPercent(debug.SetGCPercent(800))
				out := &exploreOutput{w: con.out, json: *f.format == "json", verbose: f.verbose, gate: f.gate}
				run := f.explore
				if flags.Changed("schedule") {
					run = f.replay
				}
				if err := run(ctx, out); err != nil {
					return err
				}
				if !out.json {
					f.gate.printLevels(con.out)
					f.gate.printOutcome(con.out)
				}
				return f.gate.err()
			}
		},
	}
}

func (f *exploreFlags) explore(ctx context.Context, out *exploreOutput) error {
	search, err := f.search()
	if err != nil {
		return err
	}
	programs, err := f.programs()
	if err != nil {
		return err
	}
	targets, err := f.targets()
	if err != nil {
		return err
	}
	out.verbose = out.verbose || search.Conflict > 0 || len(programs)*len(targets) == 1
	for _, target := range targets {
		out.begin(target.settings, programs)
		plan := newExploration(target, search, f.limits(search, programs))
		err := plan.results(ctx, programs, f.deepens(search), func(e *explored) {
			if e.Verdict == stmtest.Undecided {
				e.Repeat = f.repeat(target.settings, e.program)
			}
			out.add(e.Exploration)
		})
		if err != nil {
			return err
		}
		out.end()
	}
	return nil
}

func (f *exploreFlags) replay(ctx context.Context, out *exploreOutput) error {
	schedule, err := stmtest.ParseSchedule(f.token)
	if err != nil {
		return usage(err)
	}
	engine, err := stm.Lookup(schedule.Engine())
	if err != nil {
		return usagef("the schedule does not fit: %w", err)
	}
	mem, err := engine.Open(schedule.Options()...)
	if err != nil {
		return usagef("the schedule does not fit: %w", err)
	}
	if err := f.agreeWith(engine, mem.Settings()); err != nil {
		return err
	}
	e, err := schedule.Replay(ctx, engine, stmtest.Program{})
	if err != nil {
		return usage(err)
	}
	out.verbose = true
	out.begin(mem.Settings(), nil)
	out.add(e)
	return ctx.Err()
}

// exploreOutput prints results as they come, engine by engine.
type exploreOutput struct {
	w             io.Writer
	json, verbose bool
	gate          *gate

	// Of the engine being explored.
	settings  stm.Settings
	began     time.Time
	from      int // its first result
	width     int
	schedules int64
	tally     map[string]int
}

func (o *exploreOutput) begin(s stm.Settings, programs []stmtest.Program) {
	if !o.json {
		if o.tally != nil {
			fmt.Fprintln(o.w)
		}
		fmt.Fprintln(o.w, printable(strings.Join(exploreArguments(s)[1:], " ")))
	}
	o.settings, o.began, o.width, o.schedules, o.tally = s, time.Now(), 0, 0, map[string]int{}
	o.from = len(o.gate.results)
	for _, p := range programs {
		o.width = max(o.width, len(p.Name()))
	}
}

func (o *exploreOutput) add(e stmtest.Exploration) {
	if e.Schedule != "" {
		e.Repeat = repeatLine([]string{"explore", "--schedule", e.Schedule})
	}
	first := e.SameCause(o.gate.results[o.from:])
	o.gate.results = append(o.gate.results, e.Result)
	o.schedules += e.Schedules
	o.tally[e.Label()]++
	if o.json {
		s := o.settings
		// A write error is caught by Run.
		_ = json.NewEncoder(o.w).Encode(struct {
			stmtest.Exploration
			Manager    string            `json:"cm,omitempty"`
			Validation string            `json:"validation,omitempty"`
			Params     map[string]string `json:"stm_params,omitempty"`
		}{e, s.Manager.Name, s.Validation, variant.New(s.Engine, s.Params).Changed().Own()})
		return
	}
	summary, steps, _ := strings.Cut(e.Detail, "\n")
	if e.Verdict == stmtest.Skipped && slices.ContainsFunc(o.gate.results[o.from:len(o.gate.results)-1], func(r stmtest.Result) bool { return r.Detail == e.Detail }) {
		return // the reason is the engine's, and has been given
	}
	// One flaw fails many programs, and one table shows it.
	if first != nil && !o.verbose {
		summary, e.Repeat = fmt.Sprintf("%s (as in %s)", summary, first.Name), ""
	}
	fmt.Fprintf(o.w, "  %-9s  %-*s  %s\n", e.Label(), o.width, e.Name, printable(summary))
	full := steps != "" && (o.verbose || e.Unexpected() && o.tally[e.Label()] == 1)
	if full {
		fmt.Fprintln(o.w)
		for line := range strings.SplitSeq(steps, "\n") {
			fmt.Fprintln(o.w, "   ", printable(line))
		}
		fmt.Fprintln(o.w)
	}
	if e.Repeat != "" {
		fmt.Fprintln(o.w, "    repeat:", printable(e.Repeat))
	}
}

func (o *exploreOutput) end() {
	if o.json || o.schedules == 0 {
		return
	}
	var counts []string
	for _, label := range []string{"pass", "expected", "fail", "undecided"} {
		if n := o.tally[label]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", label))
		}
	}
	fmt.Fprintf(o.w, "  %s; schedules: %s in %s\n", strings.Join(counts, ", "), stats.Grouped(o.schedules), stats.Seconds(time.Since(o.began).Seconds()))
}
