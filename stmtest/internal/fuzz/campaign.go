package fuzz

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Campaign is a check that runs generated programs. Every oracle judges every run, so
// campaigns differ only in the programs that they draw.
type Campaign struct {
	// Mixes are drawn from in turn. A mix that the engine cannot run is left out.
	Mixes []program.Mix
	// Programs is how many there are at a scale of 1.
	Programs int
	// Paces has a pace for each run of a program. Nil means usualPaces.
	Paces []Pace
	// Demand is a level of isolation to test for, even if the engine declares a weaker level. On such an
	// engine, a breach of Demand alone is an expected failure.
	Demand stm.Isolation
	// Directly runs the programs only on an adapted STM itself. Otherwise they also go through its bridge.
	Directly bool
}

var usualPaces = []Pace{ByWords, BySteps, ByWords, BySteps, Shaken}

// givenRuns is how often a program of the user's is run.
const givenRuns = 20_000

// A fuzzer is a campaign in progress.
type fuzzer struct {
	Campaign
	*stage
	random    *rand.Rand
	abilities perform.Abilities
	avoid     []program.Features
	drawn     int
	// unparked counts the runs whose pace was changed because the engine spins.
	unparked int
}

// start skips the check if the engine can run none of its programs.
func (c Campaign) start(t *probe.T) *fuzzer {
	f := &fuzzer{
		Campaign: c, stage: newStage(t), abilities: perform.AbilitiesOf(t.Open().Memory),
		random: rand.New(rand.NewPCG(uint64(t.Seed), uint64(crc32.ChecksumIEEE([]byte(t.Name))))),
	}
	if t.Adapted { // the bridge has no counter to bring round, and starts a coroutine for each transaction
		f.abilities.InMemory &^= program.Repeating
	}
	if c.Directly {
		if f.abilities.InMemory = 0; !t.Adapted {
			t.Skipf("the engine is not an adapter")
		}
	}
	f.Mixes = nil
	lack := ""
	for _, m := range c.Mixes {
		if why := f.abilities.Lack(m.Always); why != "" {
			lack = cmp.Or(lack, why)
		} else {
			m.Sometimes &= f.abilities.Any()
			f.Mixes = append(f.Mixes, m)
		}
	}
	// Leave out the mixes whose features are to be avoided. If no mix would remain, the check is about those
	// very features, so it keeps all its mixes.
	if spared := slices.DeleteFunc(slices.Clone(f.Mixes), func(m program.Mix) bool { return m.Always.Includes(t.Avoid...) }); len(spared) > 0 {
		f.Mixes, f.avoid = spared, t.Avoid
	}
	if t.Program != nil {
		lack, f.Mixes = f.abilities.Lack(t.Program.Features), nil
	}
	if f.Mixes == nil && lack != "" {
		t.Skipf("%s", lack)
	}
	return f
}

// next returns the next program.
func (f *fuzzer) next() *program.Program {
	if f.drawn++; f.t.Program != nil {
		return f.t.Program
	}
	for {
		p := f.Mixes[f.drawn%len(f.Mixes)].Generate(f.random)
		if f.abilities.Lack(p.Features) == "" && !p.Features.Includes(f.avoid...) {
			return p
		}
	}
}

// manner chooses how to run p. An adapter's bridge is this project's code and not the STM under test, so few
// runs go through it.
func (f *fuzzer) manner(p *program.Program, pace Pace) manner {
	inMemory, directly := f.abilities.Ways(p.Features)
	return manner{
		pace: pace, direct: directly && (!inMemory || f.Directly || f.random.IntN(8) > 0),
		lowThresholds: pace == Shaken || pace != Plain && f.random.IntN(2) == 0, collide: p.Features.Has(program.Colliding),
	}
}

// weight is about how many times longer than a small program's each run of p takes.
func weight(p *program.Program) int {
	transactions := 0
	for _, t := range slices.Concat(p.Goroutines...) {
		transactions += 1 + t.Repeat + 8*t.Crowd + 8*t.Losses
	}
	return 1 + transactions/50
}

// Run is the check.
func (c Campaign) Run(t *probe.T) string {
	f := c.start(t)
	programs, runs, paces := t.Scaled(c.Programs, len(f.Mixes)), 0, c.Paces
	if paces == nil {
		paces = usualPaces
	}
	if t.Program != nil {
		programs = max(t.Scaled(givenRuns, 100)/weight(t.Program), 20) / len(paces)
	}
	var weakness *finding
	for range programs {
		tr := trial{program: f.next(), faults: new(atomic.Pointer[perform.Fault])}
		if f.thinsOut(tr.program) {
			continue
		}
		for _, pace := range paces {
			if tr.manner, tr.demand = f.manner(tr.program, pace), ""; weakness == nil {
				tr.demand = c.Demand
			}
			switch found := f.tryInTime(tr); {
			case found == nil:
			case found.Oracle == perform.Weakness:
				weakness = found
			default:
				f.report(found)
			}
			runs++
		}
	}
	if weakness != nil {
		f.report(weakness)
	}
	if programs = runs / len(paces); t.Program != nil {
		programs = 1
	}
	return fmt.Sprintf("%s: %s%s", t.Traits.Isolation, countRuns(programs, runs), f.remark())
}

func countRuns(programs, runs int) string {
	if programs == 1 {
		return fmt.Sprintf("one program in %s runs", probe.Count(runs))
	}
	return fmt.Sprintf("%s programs in %s runs", probe.Count(programs), probe.Count(runs))
}

// The race detector keeps some 15 kB for each transaction that goes through an adapter's bridge, which would
// add up to gigabytes. So under the detector, only one in bridgedUnderRace of the programs that need the
// bridge is run.
const bridgedUnderRace = 7

func (f *fuzzer) thinsOut(p *program.Program) bool {
	_, directly := f.abilities.Ways(p.Features)
	return probe.RaceDetector && f.t.Adapted && !directly && f.t.Program == nil && f.drawn%bridgedUnderRace != 1
}

// An engine may spin, with no step or pause, on something that a parked goroutine holds. If every processor is
// spinning, the watcher waits a whole time slice for each switch. So once spinning has cost wideSpin, the kit
// parks goroutines only in programs of two goroutines, which leave the watcher a processor. Once it has cost
// anySpin, the kit parks no goroutine. Every run is still made, but its goroutines go at once.
const wideSpin, anySpin = time.Second / 5, time.Second

func (f *fuzzer) tryInTime(tr trial) *finding {
	wide := len(tr.program.Goroutines) > 2 || tr.program.Features.Has(program.Starved|program.Crowded)
	if tr.pace < Shaken && (f.spun > anySpin || wide && f.spun > wideSpin) {
		tr.pace = Shaken
		f.unparked++
	}
	return f.try(tr, f.random)
}

// remark is for the end of a pass's detail.
func (f *fuzzer) remark() string {
	if f.unparked == 0 {
		return f.yielder.Remark()
	}
	return fmt.Sprintf("; in %s of the runs all goroutines went at once, since the engine spins while one is parked%s", probe.Count(f.unparked), f.yielder.Remark())
}

// report shrinks a finding, and ends the check with it.
func (f *fuzzer) report(found *finding) {
	if found.Oracle == perform.Undecided {
		f.t.Undecidedf("%s", found.Text)
	}
	small := f.shrink(found)
	text := small.Text + found.whereabouts + "\n" + small.legend + f.way(small.manner) + small.events
	f.t.Fail(probe.Outcome{Kind: probe.Failure(found.Oracle == perform.Weakness), Detail: text, Cause: small.Cause, Program: small.program.String()})
}

func (f *fuzzer) way(m manner) string {
	switch {
	case !f.t.Adapted:
		return ""
	case m.direct:
		return "\nthe adapter was called directly"
	}
	return "\nthe adapter was called through the bridge"
}
