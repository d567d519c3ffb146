package explore

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A switchTo is a step at which a goroutine other than the usual choice runs. A list of them defines a
// schedule.
type switchTo struct{ step, goroutine int }

// recorded is the policy that follows such a list.
type recorded struct{ rest []switchTo }

func (r *recorded) choose(m *machine, c choice) int {
	if len(r.rest) > 0 && r.rest[0].step == m.steps {
		next := r.rest[0].goroutine
		if r.rest = r.rest[1:]; c.runnable.has(next) {
			return next
		}
	}
	return c.usual
}

func (t *turns) switches() (list []switchTo) {
	for at, s := range t.trace {
		if s.unusual {
			list = append(list, switchTo{at, int(s.goroutine)})
		}
	}
	return list
}

// fingerprint hashes the steps, so that a replay can tell whether it took the same steps.
func (t *turns) fingerprint() uint16 {
	var text []byte
	for _, s := range t.trace {
		text = fmt.Append(text, s.goroutine, s.object, s.write)
	}
	return uint16(crc32.ChecksumIEEE(text))
}

// An Account tells of one schedule.
type Account struct {
	// Expected says that it went wrong in a way that the engine's traits announce.
	Expected bool
	// Text says what went wrong, if anything, and lists the steps. Cause names the failure in a few words.
	Text, Cause string
	// Token repeats the schedule. It is nil if the schedule cannot be repeated.
	Token *Token
}

// replay runs one schedule and describes it, whether or not it has a problem.
func replay(ctx context.Context, target Target, program Program, switches []switchTo, d detail) (*Account, problem) {
	m := newMachine(target, program)
	m.tracer = newTracer()
	var p problem
	if stopped := m.guard(ctx, func() { p = m.run(&recorded{switches}); m.completeRow() }); stopped.kind != sound {
		return nil, stopped
	}
	token := &Token{Engine: target.Engine.Name, switches: m.switches(), fingerprint: m.fingerprint()}
	if m.memory != nil {
		s := m.memory.Settings()
		token.params, token.stamps = param.Declared(target.Engine.Declare).Changed(s.Params), s.Stamps
		for _, name := range placedParams { // even at their defaults
			token.params = param.With(token.params, name, s.Params[name])
		}
	}
	var text strings.Builder
	text.WriteString(p.text)
	if script, ok := program.(*Script); ok {
		token.Script = script
	}
	if m.host != nil && m.host.run != nil {
		text.WriteString("\n" + m.host.run.Legend())
	}
	preemptions := 0
	for _, s := range m.trace {
		if s.preempts {
			preemptions++
		}
	}
	fmt.Fprintf(&text, "\nschedule: %s, %s\n", Count(m.steps, "step"), Count(preemptions, "preemption"))
	shown := m.steps
	if p.kind.hangs() {
		const rounds = 80 // enough to show the loop
		shown = m.lastFinish + rounds
		for _, s := range token.switches {
			shown = max(shown, s.step+rounds)
		}
	}
	// What the transactions did comes first, since that is often enough.
	if m.tracer.print(&text, min(shown, maxRows), m.steps, remarksOnly); d == everyStep {
		text.WriteString("\nthe same schedule, with every atomic step:\n")
		m.tracer.print(&text, min(shown, maxRows), m.steps, everyStep)
	}
	return &Account{Expected: p.kind == notOpaque, Cause: p.cause, Text: strings.TrimSpace(text.String()), Token: token}, p
}

// hangsInRealTime reports whether a schedule that hung also hangs while over two seconds of real time pass.
// The explorer's time is virtual, so a wait that watches the real clock would otherwise never time out.
func hangsInRealTime(ctx context.Context, target Target, f finding) bool {
	const ms = time.Millisecond
	m := newMachine(target, f.program)
	m.naps = []time.Duration{ms, ms, 10 * ms, 10 * ms, 100 * ms, 100 * ms, 2000 * ms, 10 * ms}
	var p problem
	return m.guard(ctx, func() { p = m.run(&recorded{f.switches}) }).kind == sound && p.kind.hangs()
}

var errTimed = problem{unrepeatable, "", "a schedule hung, but not when it was repeated with real time passing, so the engine seems to time its waits by the clock. Wait with Thread.AwaitFor, whose time is virtual here"}

// Replay runs the token's schedule of program. It reports no Failure if the same
// steps now end well, and then text lists them. It is an error if the steps differ.
func (t *Token) Replay(ctx context.Context, engine stm.Definition, program Program) (report Report, text string, err error) {
	if engine.Name != t.Engine {
		return report, "", fmt.Errorf("the schedule is for engine %s, not %s", t.Engine, engine.Name)
	}
	target := Target{engine, t.Options()}
	mem, err := engine.Open(target.Options...)
	switch {
	case err != nil:
		return report, "", fmt.Errorf("the schedule does not fit: %w", err)
	case mem.Traits().NoRollback:
		return report, "", fmt.Errorf("the schedule does not fit: engine %s only locks, and has no schedules", t.Engine)
	case t.Script != nil:
		if lack := target.Lack(mem, t.Script); lack != "" {
			return report, "", errors.New("the schedule does not fit: " + lack)
		}
	}
	failure, p := replay(ctx, target, program, t.switches, everyStep)
	switch report = (Report{Schedules: 1, Covered: -1}); {
	case p.kind == malformed:
		return report, "", errors.New(p.text)
	case p.kind.inconclusive():
		report.Obstacle = p.text
	case failure.Token.String() != t.String():
		return report, "", fmt.Errorf("the schedule does not fit: engine %s or the program takes other steps than when the token was made, so explore again", t.Engine)
	case p.kind == sound:
		text = failure.Text
	default:
		report.Failure = failure
	}
	return report, text, nil
}

// Count gives a number with its noun.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
