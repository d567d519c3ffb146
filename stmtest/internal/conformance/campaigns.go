package conformance

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/explore"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/fuzz"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// This file says which programs each check draws. No check expects a particular result, since the same oracles
// judge every program. A check is named for the fault that its programs invite. The checks have separate names
// so that a known fault can be excused alone.

// usual is how many programs a check draws.
const usual = 400

const (
	endings = program.Failing | program.Panicking | program.Undoing
	// plain features are basic features, which need no optional interface.
	plain = program.Blind | program.Varying | endings
	// costly features make a run many times as long.
	costly = program.Repeating | program.Crowded
)

type (
	mix   = program.Mix
	mixes = []program.Mix
)

func between(least, most int) program.Range { return program.Range{Least: least, Most: most} }

func drawing(from ...mix) fuzz.Campaign { return fuzz.Campaign{Mixes: from, Programs: usual} }

func demanding(level stm.Isolation, c fuzz.Campaign) fuzz.Campaign {
	c.Demand = level
	return c
}

func directly(c fuzz.Campaign) fuzz.Campaign {
	c.Directly = true
	return c
}

func times(n int, c fuzz.Campaign) fuzz.Campaign {
	c.Programs *= n
	return c
}

// sequentialChoices draws programs of one goroutine, which need one run each.
func sequentialChoices(m mix) fuzz.Campaign {
	m.Goroutines, m.Always, m.Sometimes, m.Readers = between(1, 1), program.Choosing, plain, 1
	return fuzz.Campaign{Mixes: mixes{m}, Programs: 5 * usual, Paces: []fuzz.Pace{fuzz.Plain}}
}

// retryThenEnd has the ways for a transaction that has retried to end badly.
var retryThenEnd = []program.Features{
	program.Sleeping | program.Panicking, program.Sleeping | program.Failing, program.Choosing | program.Panicking, program.Choosing | program.Failing,
}

func endingAfterRetry() (c fuzz.Campaign) {
	for _, features := range retryThenEnd {
		c.Mixes = append(c.Mixes, mix{Always: features, Sometimes: program.Undoing})
	}
	return times(2, drawing(c.Mixes...))
}

// wide has transactions large enough for an engine to change how it keeps its logs.
func wide(m mix) mix {
	m.Vars, m.Words, m.Transactions, m.Depth = between(10, 40), between(8, 40), between(1, 2), 1
	return m
}

var (
	lostUpdates = drawing(mix{Vars: between(1, 1), Readers: 1})
	writeSkews  = demanding(stm.Serializability, drawing(mix{Words: between(2, 3), Readers: 10}))
	dirtyReads  = drawing(mix{Always: program.Failing | program.Undoing, Sometimes: plain}, mix{Readers: 50})
	tornReads   = drawing(mix{Vars: between(2, 2), Words: between(2, 4), Readers: 60, Sometimes: program.Failing})
	realTime    = demanding(stm.StrictSerializability, times(2, drawing(mix{Vars: between(2, 2)})))
	afterLosses = drawing(mix{Always: program.Varying, Sometimes: plain}, mix{Always: program.Varying, Goroutines: between(3, 4)})
	successions = times(2, drawing(mix{Transactions: between(2, 4), Words: between(1, 3), Readers: 35, Sometimes: plain}))
	sameValues  = times(2, drawing(mix{Always: program.Blind, Vars: between(2, 2), Words: between(2, 4), Sometimes: plain}))
	colliding   = times(4, drawing(
		mix{Always: program.Colliding, Sometimes: plain},
		mix{Always: program.Colliding, Words: between(2, 4), Readers: 1},
		mix{Always: program.Colliding, Words: between(3, 4), Transactions: between(1, 1), Vars: between(3, 4)},
	))

	cancellations = drawing(
		mix{Always: program.Cancelling, Sometimes: plain},
		mix{Always: program.Cancelling | program.Starved},
	)
	starved = fuzz.Campaign{Mixes: mixes{{Always: program.Starved, Sometimes: plain}}, Programs: usual / 2}
	crowds  = fuzz.Campaign{Mixes: mixes{{Always: program.Crowded, Powers: between(1, 7)}, {Always: program.Crowded, Powers: between(8, 8), Readers: 1}},
		Programs: usual / 5, Paces: []fuzz.Pace{fuzz.ByWords, fuzz.ByWords}}
	wraps = fuzz.Campaign{Mixes: mixes{
		{Always: program.Repeating, Sometimes: plain, Powers: between(2, 10)},
		{Always: program.Repeating, Sometimes: plain, Powers: between(8, 8)},
	}, Programs: usual, Paces: []fuzz.Pace{fuzz.ByWords, fuzz.ByWords}}
	lateWraps = fuzz.Campaign{Mixes: mixes{
		{Always: program.Repeating | program.Failing | program.Undoing, Powers: between(16, 16), Words: between(2, 4)},
		{Always: program.Repeating, Powers: between(16, 16), Words: between(2, 4), Vars: between(5, 8)},
		{Always: program.Repeating, Powers: between(16, 16), Goroutines: between(1, 1), Vars: between(5, 8)},
		{Always: program.Repeating, Sometimes: plain, Powers: between(11, 15)},
	}, Programs: 32, Paces: []fuzz.Pace{fuzz.ByWords}}

	direct = directly(times(2, drawing(mix{Sometimes: plain})))

	waits        = drawing(mix{Always: program.Sleeping, Sometimes: program.Blind, Goroutines: between(2, 4)})
	outsideWakes = drawing(mix{Always: program.Sleeping | program.WritingOutside | program.Blind})
	outsiders    = times(3, drawing(
		mix{Always: program.ReadingOutside, Sometimes: plain},
		mix{Always: program.WritingOutside | program.Blind, Sometimes: endings, Vars: between(2, 2)},
		mix{Always: program.WritingOutside | program.Blind | program.ReadingOutside, Vars: between(2, 2)},
	))
	failingWaits  = endingAfterRetry()
	cancelledWait = drawing(mix{Always: program.Sleeping | program.Cancelling, Sometimes: program.Choosing})
	timedWaits    = drawing(mix{Always: program.Sleeping | program.Timing}, mix{Always: program.Sleeping | program.Timing | program.Choosing})

	flatChoices   = sequentialChoices(mix{Depth: 1, Words: between(1, 2)})
	parentChoices = sequentialChoices(mix{Depth: 1, Words: between(3, 6), Vars: between(1, 2)})
	nestedChoices = sequentialChoices(mix{Depth: 4, Words: between(2, 4)})
	wideChoices   = sequentialChoices(wide(mix{}))
	choiceReads   = times(2, drawing(mix{Always: program.Choosing, Sometimes: program.Blind}, mix{Always: program.Choosing | program.Sleeping, Sometimes: program.Blind}))

	hooks = times(2, drawing(mix{Always: program.Hooking, Sometimes: plain | program.Choosing | program.Cancelling},
		mix{Always: program.Hooking, Sometimes: program.Choosing | program.Sleeping | program.Timing}))
	privatizations = times(2, drawing(mix{Always: program.Privatizing, Sometimes: plain}))

	anything = times(4, drawing(
		mix{Sometimes: program.Every &^ costly}, mix{Sometimes: program.Every &^ costly},
		mix{Sometimes: program.Every &^ costly, Goroutines: between(3, 5)},
		wide(mix{Sometimes: program.Every &^ costly &^ program.Starved}),
	))
	// enduring programs run one after another on the same Vars.
	enduring = mixes{
		{Sometimes: program.Every &^ costly &^ program.Starved &^ program.Colliding, Vars: between(2, 3)},
		{Sometimes: program.Every &^ costly &^ program.Starved &^ program.Colliding, Vars: between(2, 3), Always: program.Sleeping},
	}
	leftovers  = fuzz.Campaign{Mixes: enduring, Programs: 5 * usual}
	deadValues = fuzz.Campaign{Mixes: enduring, Programs: 2 * usual}
)

// owners maps a check to the sets of features that it stands for. See [Spared].
var owners = map[string][]program.Features{
	"rollback-error":          {program.Failing},
	"rollback-panic":          {program.Panicking},
	"cancel":                  {program.Cancelling},
	"cancel-wait":             {program.Cancelling},
	"fresh-attempt":           {program.Varying},
	"same-values":             {program.Blind},
	"collisions":              {program.Colliding},
	"many-losses":             {program.Starved},
	"adapter-error":           {program.Failing},
	"adapter-panic":           {program.Panicking},
	"adapter-rollback":        {program.Undoing},
	"blocking-wake":           {program.Sleeping},
	"blocking-outside-wake":   {program.Sleeping | program.WritingOutside},
	"blocking-outside-access": {program.ReadingOutside, program.WritingOutside},
	"blocking-panic":          retryThenEnd,
	"blocking-cancel":         {program.Sleeping | program.Cancelling},
	"blocking-timeout":        {program.Timing},
	"choice-writes":           {program.Choosing},
	"choice-parent":           {program.Choosing},
	"choice-reads":            {program.Choosing},
	"choice-nested":           {program.Choosing},
	"hooks":                   {program.Hooking},
	"privatization":           {program.Privatizing},
}

// Spared returns the sets of features that a check should leave out of its programs. A set is left out if
// another check stands for it, and that check is skipped or known to fail. For example, if "hooks" is known to
// fail, the other checks draw no program with hooks. One known fault then needs only one name, and hides no
// other fault.
func Spared(check string, excused func(check string) bool) (sets []program.Features) {
	for owner, features := range owners {
		if owner != check && excused(owner) {
			sets = append(sets, features...)
		}
	}
	return sets
}

// inTurn runs the parts of a check, and joins their details. If the user has given a program, only the first
// part runs.
func inTurn(parts ...func(*probe.T) string) func(*probe.T) string {
	return func(t *probe.T) string {
		if t.Program != nil {
			return parts[0](t)
		}
		detail := parts[0](t)
		for _, part := range parts[1:] {
			t.Doing("")
			if more := part(t); more != "" {
				detail += "; " + more
			}
		}
		return detail
	}
}

// schedules runs generated programs under the explorer, which leaves no window between two steps to chance.
func schedules(t *probe.T) string {
	if t.Traits.NoRollback {
		t.Skipf("the engine runs a body under its locks, so there are no steps to interleave")
	}
	// The explorer has a watchdog of its own.
	done := make(chan struct{})
	defer close(done)
	t.Go(func() {
		for !probe.Closed(done, probe.Patience/10) {
			t.ProgressBy(probe.Patience / 10)
		}
	})
	work := 12_000_000
	if probe.RaceDetector { // which makes a step ten times as slow, and keeps some memory for every coroutine
		work /= 10
	}
	search := explore.Search{Preemptions: 2, Seed: t.Seed, MaxWork: int64(t.Scaled(work, 100_000)), Avoid: t.Avoid, OwnLevel: true}
	report, err := explore.ExploreGenerated(t.Ctx, explore.Target{Engine: t.Engine, Options: t.Options}, search)
	switch t.Must(err); {
	case report.Failure != nil:
		o := probe.Outcome{Kind: probe.Failed, Detail: report.Failure.Text, Cause: report.Failure.Cause}
		if token := report.Failure.Token; token != nil {
			o.Detail += "\ntoken for explore --schedule: " + token.String()
		}
		t.Fail(o)
	case report.Obstacle != "":
		t.Skipf("%s", report.Obstacle)
	}
	return fmt.Sprintf("%s: %s programs in %s schedules", t.Traits.Isolation, probe.Count(report.Programs), probe.Count(report.Schedules))
}
