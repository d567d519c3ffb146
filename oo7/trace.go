package oo7

import (
	"context"
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Trace is a script of operations with the results, and the states, that one thread must see.
// [ReadTrace] makes one.
type Trace struct {
	config Config
	// text is parsed again by each replay, since its steps would take many times its room.
	text   string
	length int
}

// step is an operation line, or a state line if state is not nil.
type step struct {
	line int

	name   string // as written; it may be no operation's
	seed   int64
	result Result

	state []stateValue
}

type stateValue struct {
	key   int // position in stateKeys
	value int64
}

// Config returns the structure that the trace starts from.
func (t *Trace) Config() Config { return t.config }

// Len returns the number of lines that a replay checks: operations and states.
func (t *Trace) Len() int { return t.length }

// Mismatch is the first line of a trace that a replay did not bear out.
type Mismatch struct {
	Line   int    // counted from 1
	Detail string // what the line says, and what happened instead
}

// Error names the line and the difference.
func (m *Mismatch) Error() string { return fmt.Sprintf("line %d: %s", m.Line, m.Detail) }

// Replay builds the trace's structure in mem, runs each line in turn, and then checks the
// invariants. It returns a [Mismatch] for the first line whose result or state differs, or that
// names no operation.
func (t *Trace) Replay(ctx context.Context, mem *stm.Memory) error {
	s, err := Build(ctx, mem, t.config)
	if err != nil {
		return fmt.Errorf("building the structure: %w", err)
	}
	w := s.NewWorker()
	err = new(traceParser).parseAll(t.text, func(st *step) error {
		replay := st.replayOperation
		if st.state != nil {
			replay = st.replayState
		}
		difference, err := replay(ctx, w)
		if err != nil {
			return fmt.Errorf("line %d: %w", st.line, err)
		}
		if difference != "" {
			return &Mismatch{Line: st.line, Detail: difference}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.Check(ctx)
}

func (st *step) replayOperation(ctx context.Context, w *Worker) (difference string, err error) {
	op, err := parseOperation(st.name)
	if err != nil {
		return err.Error(), nil
	}
	got, err := w.Do(ctx, op, st.seed, nil)
	if err != nil || got == st.result {
		return "", err
	}
	return fmt.Sprintf("%s with seed %d gave %s, but the trace says %s", op, st.seed, got, st.result), nil
}

func (st *step) replayState(ctx context.Context, w *Worker) (difference string, err error) {
	state, err := w.s.State(ctx)
	if err != nil {
		return "", err
	}
	var differences []string
	values := state.values()
	for _, want := range st.state {
		if got := values[want.key]; got != want.value {
			differences = append(differences, fmt.Sprintf("%s is %d, but the trace says %d", stateKeys[want.key], got, want.value))
		}
	}
	return strings.Join(differences, "; "), nil
}
