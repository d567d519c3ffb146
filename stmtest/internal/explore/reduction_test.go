package explore

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
	language "github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

var comparisons = flag.Int("comparisons", 0, "how many generated programs TestReductionKeepsEveryOutcome compares, if not a few")

// outcome is all that a program can observe of a schedule: what each attempt read,
// aborted ones too, how it ended, and which attempts ended before which began.
func outcome(m *machine) string {
	var text strings.Builder
	for _, a := range m.host.judge.History {
		text.WriteByte('A' + byte(a.Outcome))
		for _, op := range a.Ops {
			text.Write([]byte{byte(op.Var), byte(op.Value), byte(op.Value >> 8)})
		}
		for _, b := range m.host.judge.History {
			if a.End < b.Begin {
				text.WriteByte('<')
			} else {
				text.WriteByte('.')
			}
		}
	}
	return text.String()
}

func outcomes(t *testing.T, target Target, script *Script, s Search) ([]string, Report) {
	seen := map[string]bool{}
	s.visit = func(m *machine) { seen[outcome(m)] = true }
	report, found := s.run(t.Context(), target, script)
	require.Contains(t, []kind{sound, notOpaque}, found.kind, "%s on %s: %s", script, target.Engine.Name, found.text)
	return slices.Sorted(maps.Keys(seen)), report
}

func target(t testing.TB, engine string, opts ...stm.Option) Target {
	d, err := stm.Lookup(engine)
	require.NoError(t, err)
	return Target{d, opts}
}

func script(t testing.TB, text string) *Script {
	s, err := ParseScript(text)
	require.NoError(t, err)
	return s
}

// stms returns the built-in engines that have schedules.
func stms() (engines []stm.Definition) {
	for _, d := range stm.Engines() {
		if mem, err := d.Open(); err == nil && !d.Hidden && !mem.Traits().InPlace {
			engines = append(engines, d)
		}
	}
	return engines
}

// managers are the built-in ones, whatever other tests register.
var managers = contention.Managers()

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func TestReductionKeepsEveryOutcome(t *testing.T) {
	n, limit := 20, int64(1000)
	if *comparisons > 0 {
		n, limit = *comparisons, 20_000
	}
	var compared, distinct int
	var reduced, unreduced int64
	for seed, engines := int64(0), stms(); compared < n; seed++ {
		random, engine := rand.New(rand.NewPCG(uint64(seed), 1)), engines[compared%len(engines)]
		var manager, validation string
		if engine.DefaultManager != "" {
			manager = pick(random, managers).Name
		}
		if engine.Validations != nil {
			validation = pick(random, engine.Validations)
		}
		size := pick(random, []struct{ goroutines, transactions, bound int }{{2, 1, 2}, {2, 1, 3}, {2, 2, 2}, {3, 1, 1}, {3, 1, 2}})
		on := Target{engine, []stm.Option{stm.WithManager(manager), stm.WithValidation(validation)}}
		program := &Script{language.Mix{
			Goroutines: language.Exactly(size.goroutines), Transactions: language.Range{Least: 1, Most: size.transactions},
			Words: language.Range{Least: 1, Most: 3}, Sometimes: language.Starved | language.Failing | language.Undoing,
		}.Generate(random)}
		search := Search{Preemptions: size.bound, MaxSchedules: limit / 2}
		got, few := outcomes(t, on, program, search)
		if few.Covered < size.bound {
			continue
		}
		search.Unreduced, search.MaxSchedules = true, limit
		want, all := outcomes(t, on, program, search)
		if all.Covered < size.bound {
			continue
		}
		assert.True(t, slices.Equal(want, got), "%q on %s %s %s at %d: %d outcomes of %d", program, engine.Name, manager, validation, size.bound, len(got), len(want))
		compared, distinct, reduced, unreduced = compared+1, distinct+len(want), reduced+few.Schedules, unreduced+all.Schedules
	}
	assert.Greater(t, distinct, 3*compared, "the programs have too few outcomes to tell")
	assert.Less(t, reduced, unreduced)
	t.Logf("%d programs, %d outcomes, in %d schedules against %d", compared, distinct, reduced, unreduced)
}

// idler is an engine whose only shared memory is one Word, which Begin loads.
type idler struct {
	word   *stm.Word
	thread *stm.Thread
}

func (idler) Traits() stm.Traits                             { return stm.Traits{Opaque: true} }
func (e idler) NewTransaction(t *stm.Thread) stm.Transaction { return idler{e.word, t} }
func (e idler) Begin(bool)                                   { e.word.Load(e.thread) }
func (e idler) Read(c *stm.Cell) stm.Version                 { return c.Current(e.thread) }
func (e idler) Write(c *stm.Cell, d stm.Draft) stm.Version   { return d.From(e.Read(c)) }
func (idler) Commit()                                        {}
func (idler) Abort()                                         {}

func idlerTarget() Target {
	return Target{Engine: stm.Definition{Name: "idler", New: func(stm.Settings) stm.Engine { return idler{word: new(stm.Word)} }}}
}

// Readers share no written word, so only their order in real time tells schedules apart.
func TestReductionKeepsEveryRealTimeOrder(t *testing.T) {
	program := script(t, "rx; rx | rx; rx")
	got, few := outcomes(t, idlerTarget(), program, Search{Preemptions: 3})
	want, all := outcomes(t, idlerTarget(), program, Search{Preemptions: 3, Unreduced: true})
	assert.Equal(t, want, got)
	assert.Less(t, few.Schedules, all.Schedules)
}

// Two goroutines of three steps each have 2, 4, 8, 4 and 2 interleavings with
// 0 to 4 preemptions: twenty in all. Each bound repeats those below it.
func TestUnreducedSearchCountsEveryInterleaving(t *testing.T) {
	for bound, want := range []int{2, 6, 14, 18, 20, 20} {
		orders := map[string]bool{}
		search := Search{Preemptions: bound, Unreduced: true, visit: func(m *machine) { orders[fmt.Sprint(m.switches())] = true }}
		_, found := search.run(t.Context(), idlerTarget(), script(t, "rx | rx"))
		require.Equal(t, sound, found.kind, found.text)
		assert.Len(t, orders, want, "at %d preemptions", bound)
	}
}

// reaches reports whether some schedule takes a step in each of the functions.
func reaches(t *testing.T, on Target, text string, functions ...string) {
	program := script(t, text)
	var schedules [][]switchTo
	search := Search{Preemptions: 2, visit: func(m *machine) { schedules = append(schedules, m.switches()) }}
	search.run(t.Context(), on, program)
	for i := 0; i < len(schedules) && len(functions) > 0; i++ {
		described, _ := replay(t.Context(), on, program, schedules[i], everyStep)
		functions = slices.DeleteFunc(functions, func(name string) bool { return strings.Contains(described.Text, name) })
	}
	assert.Empty(t, functions, "not reached by %s", text)
}

func TestScriptsReachTheHardPaths(t *testing.T) {
	multiversion := target(t, "multiversion")
	reaches(t, multiversion, "wx wy | rx ry", "oldVersion", ".receive", "-- waits", "g2.mailbox", "cas g2.mailbox")
	reaches(t, multiversion, "starved rx wy | ry wx", "Ticket.Take", "cas token.holder = 1", "UnlockReaders")
	// Polka kills an owner of higher priority only by outwaiting it.
	reaches(t, target(t, "rstm-eager-invisible", stm.WithManager("polka")), "ry rz wx | wx", "cas g1.status = 6")
	reaches(t, target(t, "tl2"), "wx | rx", "view access.go")
	reaches(t, target(t, "norec"), "wx | rx rx", "view access.go")
	reaches(t, target(t, "rstm-eager-visible", stm.WithManager("greedy")), "rx ry | wy", "add y.word", "view access.go")
	reaches(t, target(t, "2plsf"), "wx wy rx | ry rx", "view access.go")
	reaches(t, target(t, "dctl", stm.WithLowThresholds()), "rx wy | ry wx", "readIrrevocably", "writeIrrevocably", "commitIrrevocable")
	reaches(t, target(t, "swisstm"), "wx wx | rx", "edit access.go")
}

func TestAScheduleShowsEachConflictsCellAndEachPausesLength(t *testing.T) {
	for manager, pauses := range map[string][]string{
		"polka": {"backs off for up to 16ns", "backs off for up to 32ns"}, "karma": {"backs off for up to 1µs"},
		"polka:min-wait=5ns": {"backs off for up to 5ns"},
	} {
		on := target(t, "rstm-eager-invisible", stm.WithManager(manager))
		reaches(t, on, "ry rz wx | wx", append(pauses, "conflict on x with g1: will wait", "aborts: killed on x with g2")...)
	}
}

func BenchmarkSchedules(b *testing.B) {
	for _, engine := range stms() {
		b.Run(engine.Name, func(b *testing.B) {
			var schedules int64
			for b.Loop() {
				for _, shape := range Shapes() {
					if program := script(b, shape.Text); len(program.Goroutines) == 2 {
						report, _ := Search{Preemptions: 2}.run(b.Context(), Target{Engine: engine}, program)
						schedules += report.Schedules
					}
				}
			}
			b.ReportMetric(float64(schedules)/b.Elapsed().Seconds(), "schedules/s")
		})
	}
}
