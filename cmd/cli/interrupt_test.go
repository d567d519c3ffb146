package cli

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// An idleInput is a terminal at which the user types nothing but Ctrl-C.
type idleInput struct {
	interrupt func()
	closed    <-chan struct{}
}

func (in idleInput) Read([]byte) (int, error) {
	in.interrupt()
	<-in.closed
	return 0, io.EOF
}

func TestCtrlCDoesNotWaitForInput(t *testing.T) {
	for _, line := range []string{"report -", "compare - new.jsonl", "compare ../../workloads/record/testdata/schema1.jsonl -", "replay -"} {
		ctx, cancel := context.WithCancel(t.Context())
		con := console{in: idleInput{cancel, t.Context().Done()}, out: &checkedWriter{Writer: io.Discard}, err: io.Discard, args: strings.Fields(line)}
		assert.ErrorIs(t, con.dispatch(ctx), context.Canceled, line)
	}
}
