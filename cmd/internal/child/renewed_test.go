package child

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestARenewedDeadlineEndsOnlyASilentChild(t *testing.T) {
	program, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), program, "hang")
	cmd.Env = append(os.Environ(), marker+"=1")
	_, err = cmd.StdinPipe() // the child waits for its input
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	done := make(chan struct{})
	go func() { _ = cmd.Wait(); close(done) }()

	looks := 0
	c := Command{Timeout: time.Nanosecond, Renewed: true, wrote: func() bool { looks++; return looks < 3 }}
	require.Equal(t, TimedOut, c.watch(t.Context(), cmd.Process, done).End)
	require.Equal(t, 3, looks)
}
