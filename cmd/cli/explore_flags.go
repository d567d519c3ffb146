package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

// maxGenerated bounds --generate, whose programs are all made up front.
const maxGenerated = 100_000

// standardBound is the preemptions to which every program is searched by default.
const standardBound = 2

// exampleProgram is the smallest in which each goroutine can hold what the other needs.
const exampleProgram = "lock-order"

type exploreFlags struct {
	set *pflag.FlagSet

	given  setting.Given
	stamps bool

	scripts                            []string
	generate, goroutines, transactions int
	seed                               int64

	strategy     string
	preemptions  int
	unreduced    bool
	work         int64 // in millions of steps
	budget       time.Duration
	maxSchedules int64

	explain  bool
	conflict int

	token   string
	verbose bool
	format  *string
	gate    *gate
}

func addExploreFlags(flags *pflag.FlagSet) *exploreFlags {
	f := &exploreFlags{set: flags, given: setting.Given{}, goroutines: 2, transactions: 2, strategy: "exhaustive"}
	f.given.Declare(flags, true, append([]string{"stm"}, exploredOptions...)...)
	flags.Lookup("cm").Usage = "the contention managers, or all, for the engines that take one (default: the engine's)"
	flags.BoolVar(&f.stamps, "stamps", false, "also check the serialization order that --seq-replay relies on")
	flags.Var(listValue(&f.scripts, param.ParseName), "program", "built-in programs by name, or scripts (default: every built-in one, and generated)")
	flags.Var(countValue(&f.generate), "generate", "explore this many generated programs")
	flags.Var(countValue(&f.goroutines), "goroutines", "the goroutines of a generated program")
	flags.Var(countValue(&f.transactions), "transactions", "the most transactions in a generated goroutine")
	flags.Var(integerValue(&f.seed, 1), "seed", "the seed of the generated programs, and of pct")
	flags.Var(choiceValue(&f.strategy, "exhaustive", "pct"), "search", "exhaustive, or pct for random priorities")
	flags.Var(integerValue(&f.preemptions, standardBound), "preemptions", "the most preemptions in a schedule; under pct, the priority changes. If not given, it rises while the budget lasts")
	flags.BoolVar(&f.unreduced, "no-reduction", false, "also run schedules that differ only in independent steps")
	flags.Var(countValue(&f.work), "work", fmt.Sprintf("the budget for each engine and manager, in millions of steps (default %d, and more if the built-in programs need it for %d preemptions)", defaultWork, standardBound))
	flags.Var(durationValue(&f.budget, param.ParseLength), "budget", "a budget by the wall clock, in place of the default --work: 10 means seconds, or 500ms, 2m")
	flags.Var(countValue(&f.maxSchedules), "max-schedules", "the most schedules for each program")
	flags.BoolVar(&f.explain, "explain", false, "show a passing schedule with a conflict, and the manager's decisions (default program: "+exampleProgram+")")
	flags.Var(countValue(&f.conflict), "conflict", "which way to begin the conflict, the same under every manager; implies --explain (default 1)")
	flags.StringVar(&f.token, "schedule", "", "repeat the one schedule that this `TOKEN` names")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print the steps of every failure, not only the first")
	f.gate = addGateFlag(flags)
	f.format = addFormatFlag(flags, "text", "json")
	return f
}

func (f *exploreFlags) search() (stmtest.Search, error) {
	s := stmtest.Search{
		Preemptions: cmp.Or(f.preemptions, stmtest.NoPreemptions), Unreduced: f.unreduced,
		Random: f.strategy == "pct", Seed: f.seed, MaxSchedules: f.maxSchedules, Conflict: f.conflict,
	}
	if f.explain {
		s.Conflict = max(s.Conflict, 1)
	}
	switch {
	case f.preemptions < 0 || f.preemptions > stmtest.MaxPreemptions:
		return s, usagef("--preemptions must be from 0 to %d", stmtest.MaxPreemptions)
	case s.Random:
		return s, refuseFlags(f.set, "cannot go with --search pct", "no-reduction")
	case f.generate == 0 && (f.scripts != nil || s.Conflict > 0) && !slices.ContainsFunc(f.scripts, isGenerated):
		return s, refuseFlags(f.set, "needs generated programs or --search pct", "seed")
	}
	return s, nil
}

func isGenerated(name string) bool { return strings.EqualFold(name, stmtest.Generated().Name()) }

// builtInPrograms are those that are explored by default.
func builtInPrograms() []stmtest.Program { return append(stmtest.Programs(), stmtest.Generated()) }

// limits returns each engine's budget. The standard search is of built-in programs, up to standardBound.
func (f *exploreFlags) limits(s stmtest.Search, programs []stmtest.Program) budget {
	const million = 1_000_000
	if f.work > 0 || f.budget > 0 {
		work := min(f.work, math.MaxInt64/million/2) * million // which leaves room to add what was spent
		return budget{work: work, needed: work, time: f.budget}
	}
	b, builtIn := budget{work: defaultWork * million, needed: defaultWork * million}, builtInPrograms()
	custom := func(p stmtest.Program) bool {
		return !slices.ContainsFunc(builtIn, func(q stmtest.Program) bool { return q.String() == p.String() })
	}
	if !s.Random && !s.Unreduced && f.preemptions <= standardBound && !slices.ContainsFunc(programs, custom) {
		b.needed *= overdraft
	}
	return b
}

// deepens reports whether the search is to go on to higher bounds. The numbers of conflicts depend on the bound.
func (f *exploreFlags) deepens(s stmtest.Search) bool {
	return !f.set.Changed("preemptions") && !s.Random && s.Conflict == 0
}

func (f *exploreFlags) programs() (programs []stmtest.Program, err error) {
	if f.scripts == nil && f.generate == 0 && (f.explain || f.conflict > 0) {
		f.scripts = []string{exampleProgram}
	}
	for _, text := range f.scripts {
		p, err := exploreProgram(text)
		if err != nil {
			return nil, err
		}
		programs = append(programs, p)
	}
	if f.generate > maxGenerated {
		return nil, usagef("--generate must be %d or less", maxGenerated)
	}
	for i := range f.generate {
		p, err := stmtest.GenerateProgram(f.seed+int64(i), f.goroutines, f.transactions)
		if err != nil {
			return nil, usage(err)
		}
		programs = append(programs, p)
	}
	if f.generate == 0 {
		err = refuseFlags(f.set, "needs --generate", "goroutines", "transactions")
	}
	if programs == nil {
		programs = builtInPrograms()
	}
	return programs, err
}

// exploreProgram takes the name of a built-in program, or a script.
func exploreProgram(text string) (stmtest.Program, error) {
	var names []string
	for _, p := range builtInPrograms() {
		if strings.EqualFold(p.Name(), text) {
			return p, nil
		}
		names = append(names, p.Name())
	}
	p, err := stmtest.ParseProgram(text)
	switch {
	case err == nil:
		return p, nil
	case strings.ContainsAny(text, " |;("):
		return p, usagef("--program: %w", err)
	}
	return p, usagef("unknown program %.40q (write a script such as 'rx wy | ry wx', or choose from %s)", text, strings.Join(names, ", "))
}

// An exploreTarget is one engine with its options.
type exploreTarget struct {
	engine   stm.Definition
	options  []stm.Option
	settings stm.Settings
}

// targets crosses the engines with the options. An option is left out for an
// engine that lacks it, and refused if all do.
func (f *exploreFlags) targets() (targets []exploreTarget, err error) {
	var variants []variant.Variant
	for _, name := range variant.Expand(enginesIn(f.given), variant.Choices("stm")) {
		v, _ := variant.Parse(name) // the flag has checked it
		variants = append(variants, v)
	}
	for _, option := range exploredOptions {
		if variants, err = crossOption(variants, option, variant.Expand(f.given[option], variant.Choices(option))); err != nil {
			return nil, usage(err)
		}
	}
	for _, v := range variants {
		t := exploreTarget{options: []stm.Option{stm.WithParams(v.Params())}}
		if f.stamps {
			t.options = append(t.options, stm.WithStamps())
		}
		t.engine, _ = stm.Lookup(v.Engine) // Parse has found it
		mem, err := t.engine.Open(t.options...)
		if err != nil {
			return nil, usage(err)
		}
		t.settings = mem.Settings()
		if !slices.ContainsFunc(targets, func(other exploreTarget) bool {
			return slices.Equal(exploreArguments(other.settings), exploreArguments(t.settings))
		}) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

func crossOption(variants []variant.Variant, option string, values []string) (crossed []variant.Variant, _ error) {
	has := func(v variant.Variant) bool { return v.Declared().Has(option) }
	for _, v := range variants {
		if values == nil || !has(v) && slices.ContainsFunc(variants, has) {
			crossed = append(crossed, v)
			continue
		}
		for _, value := range values {
			joined, err := v.Join(map[string]string{option: value})
			if err != nil {
				return nil, err
			}
			crossed = append(crossed, joined)
		}
	}
	return crossed, nil
}

// exploredOptions leaves out the wait policy, since time is virtual.
var exploredOptions = []string{"cm", "validation"}

// agreeWith checks the flags given beside --schedule against the token's settings.
func (f *exploreFlags) agreeWith(engine stm.Definition, s stm.Settings) error {
	given := s.Params
	for _, option := range exploredOptions {
		if list := f.given[option]; list != nil {
			given = param.With(given, option, strings.Join(list, ","))
		}
	}
	named, unknown := variant.Parse(cmp.Or(strings.Join(f.given["stm"], ","), s.Engine))
	settled, err := engine.Settle(stm.WithParams(given), stm.WithParams(named.Params()))
	if err != nil || unknown != nil || named.Engine != s.Engine || !maps.Equal(settled.Params, s.Params) || f.stamps && !s.Stamps {
		return usagef("the schedule is for %s, which the other flags contradict", strings.Join(exploreArguments(s), " "))
	}
	return refuseFlags(f.set, "cannot go with --schedule, whose token says what to run",
		"program", "generate", "goroutines", "transactions", "seed", "search", "preemptions", "no-reduction", "work", "budget", "max-schedules", "explain", "conflict")
}

// exploreArguments returns the flags that select the settings.
func exploreArguments(s stm.Settings) []string {
	args := []string{"--stm", param.Join(s.Engine, variant.New(s.Engine, s.Params).Changed().Own())}
	for _, option := range exploredOptions {
		if value := s.Params[option]; value != "" {
			args = append(args, "--"+option, value)
		}
	}
	if s.Stamps {
		args = append(args, "--stamps")
	}
	return args
}

// repeat returns a command that gives one program the whole budget.
func (f *exploreFlags) repeat(s stm.Settings, p stmtest.Program) string {
	args := slices.Concat([]string{"explore"}, exploreArguments(s), []string{"--program", p.String()})
	names := []string{"search", "preemptions", "no-reduction", "work", "budget", "max-schedules", "explain", "conflict", "strict"}
	if f.strategy == "pct" || isGenerated(p.Name()) {
		names = append(names, "seed")
	}
	for _, name := range names {
		if f.set.Changed(name) {
			args = append(args, fmt.Sprintf("--%s=%s", name, f.set.Lookup(name).Value))
		}
	}
	return repeatLine(args)
}
