package child

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAStoppedChildIsToldFromOneThatSleeps(t *testing.T) {
	const timeout = 200 * time.Millisecond
	for _, stop := range []bool{false, true} {
		cmd := exec.CommandContext(t.Context(), "sleep", "3600")
		require.NoError(t, cmd.Start())
		if stop {
			require.NoError(t, cmd.Process.Signal(syscall.SIGSTOP))
			require.Eventually(t, func() bool { return isStopped(cmd.Process.Pid) }, time.Minute, time.Millisecond)
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			_ = cmd.Wait()
		}()
		r := Command{Timeout: timeout}.watch(t.Context(), cmd.Process, done)
		require.Equal(t, TimedOut, r.End)
		require.Equal(t, stop, r.Stopped >= timeout)
		require.Equal(t, stop, r.Stopped > 0)
	}
}
