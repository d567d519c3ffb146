package explain

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

const (
	// maxSlices bounds the slices of a timeline, over all threads. Each thread gets an equal share, and its later
	// attempts are left out.
	maxSlices = 20_000
	// maxPhases bounds the slices inside one attempt, which may validate at every read.
	maxPhases = 8
)

// A span is a stretch of one thread's time.
type span struct{ start, end time.Duration }

// An attempt is one slice of a track.
type attempt struct {
	span
	id, rival stm.Attempt
	label     stm.Label
	earlier   int // the transaction's attempts before this one
	committed bool
	lost      key
	phases    []phase // the first few phases other than the body, and the backoff after the attempt
}

type phase struct {
	span
	name    stm.Phase
	awaited key
}

// A track is the first attempts of one thread.
type track struct {
	room     int // how many more slices may be added
	attempts []attempt
	open     bool // the last attempt is the present one
}

func (t *track) begin(now time.Duration, label stm.Label, earlier int) {
	if t.open = t.room > 0; t.open {
		t.attempts = append(t.attempts, attempt{span: span{now, now}, label: label, earlier: earlier})
		t.room--
	}
}

func (t *track) end(id stm.Attempt, committed bool, lost key, rival stm.Attempt) {
	if t.open {
		a := &t.attempts[len(t.attempts)-1]
		a.id, a.committed, a.lost, a.rival = id, committed, lost, rival
	}
}

func (t *track) stretch(name stm.Phase, s span, awaited key) {
	if !t.open {
		return
	}
	a := &t.attempts[len(t.attempts)-1]
	if name != stm.PhaseBackoff {
		a.end = s.end
	}
	// A slice under a hundredth of its attempt so far would hardly be seen.
	if name == stm.PhaseBackoff || name != stm.PhaseBody && len(a.phases) < maxPhases && 100*(s.end-s.start) > a.end-a.start {
		a.phases = append(a.phases, phase{s, name, awaited})
		t.room--
	}
}

// An event is one entry of the trace-event format.
type event struct {
	Name     string        `json:"name"`
	Category string        `json:"cat,omitempty"`
	Kind     string        `json:"ph"`
	Time     microseconds  `json:"ts"`
	Length   *microseconds `json:"dur,omitempty"`
	Process  int           `json:"pid"`
	Thread   int           `json:"tid"`
	Flow     int           `json:"id,omitempty"`
	Binding  string        `json:"bp,omitempty"`
	Args     arguments     `json:"args,omitzero"`
}

// The kinds of event.
const (
	metadata, complete = "M", "X"
	flowStart, flowEnd = "s", "f"
)

type arguments struct {
	Name        string `json:"name,omitempty"`
	Operation   string `json:"operation,omitempty"`
	Attempt     int    `json:"attempt,omitempty"`
	Outcome     string `json:"outcome,omitempty"`
	Cause       string `json:"cause,omitempty"`
	Object      string `json:"object,omitempty"`
	Rival       string `json:"rival,omitempty"`
	RivalThread int    `json:"rival_thread,omitempty"`
}

// microseconds is a duration that is written in that unit.
type microseconds time.Duration

func (d microseconds) MarshalJSON() ([]byte, error) {
	return json.Marshal(float64(d) / float64(time.Microsecond))
}

func (s span) event(thread int, name, category string, args arguments) event {
	return event{
		Name: name, Category: category, Kind: complete, Time: microseconds(s.start), Length: new(microseconds(s.end - s.start)),
		Process: 1, Thread: thread, Args: args,
	}
}

// A placed attempt knows its thread, which counts from 1.
type placed struct {
	*attempt
	thread int
}

// Timeline returns each thread's first attempts, in the trace-event format that Perfetto and chrome://tracing read.
// An arrow leads from a rival to the attempt that it aborted, if both are in the timeline. Times count from origin.
func (a *Account) Timeline(origin time.Duration, title string) []byte {
	events := []event{{Name: "process_name", Kind: metadata, Process: 1, Args: arguments{Name: title}}}
	var all []placed
	byID := map[stm.Attempt]placed{}
	for i, r := range a.Recorders {
		events = append(events, event{Name: "thread_name", Kind: metadata, Process: 1, Thread: i + 1, Args: arguments{Name: "thread"}})
		for j := range r.track.attempts {
			p := placed{&r.track.attempts[j], i + 1}
			all, byID[p.id] = append(all, p), p
		}
	}
	for i, p := range all {
		rival, known := byID[p.rival]
		events = append(events, a.slices(p, rival.thread)...)
		if known {
			events = append(events, arrow(i+1, rival, p)...)
		}
	}
	for i := range events {
		if e := &events[i]; e.Kind != metadata {
			e.Time -= microseconds(origin)
		}
	}
	text, _ := json.Marshal(struct { // these types always marshal
		Events []event `json:"traceEvents"`
		Unit   string  `json:"displayTimeUnit"`
	}{events, "ns"})
	return append(text, '\n')
}

func (a *Account) slices(p placed, rivalThread int) []event {
	name, args := a.operation(p.label), arguments{Outcome: "cancelled"}
	switch {
	case p.committed:
		args.Outcome = "committed"
	case p.lost.cause != "":
		args = a.arguments(p.lost)
		args.Outcome, args.RivalThread = "aborted", rivalThread
		name = fmt.Sprintf("%s aborted by %s", name, args.Rival)
	}
	args.Operation, args.Attempt = a.operation(p.label), p.earlier+1
	events := []event{p.event(p.thread, name, args.Outcome, args)}
	for _, inner := range p.phases {
		var args arguments
		if inner.name == stm.PhaseWait {
			args = a.arguments(inner.awaited)
		}
		events = append(events, inner.event(p.thread, string(inner.name), "phase", args))
	}
	return events
}

func (a *Account) arguments(k key) arguments {
	c := a.conflict(k)
	return arguments{Cause: c.fullCause(), Object: orUnknown(c.Object), Rival: orUnknown(c.Rival)}
}

// arrow starts and ends just inside the two attempts, since a viewer binds each end to the slice around it.
func arrow(id int, rival, victim placed) []event {
	from, to := min(rival.end, victim.end)-1, victim.end-1
	if from < rival.start || to < victim.start {
		return nil
	}
	return []event{
		{Name: "aborts", Category: "conflict", Kind: flowStart, Time: microseconds(from), Process: 1, Thread: rival.thread, Flow: id},
		{Name: "aborts", Category: "conflict", Kind: flowEnd, Time: microseconds(to), Process: 1, Thread: victim.thread, Flow: id, Binding: "e"},
	}
}
