package child

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	if Is() {
		os.Exit(act(os.Args[1], Stdin()))
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // or each child idles for a second
	os.Exit(m.Run())
}

func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

// act is what the children do.
func act(role string, stdin io.Reader) int {
	switch role {
	case "echo":
		_, _ = io.Copy(os.Stdout, stdin)
		fmt.Fprint(os.Stderr, os.Getenv("GREETING"), os.Getenv(marker))
	case "refuse":
		fmt.Fprint(os.Stderr, "first\nno such engine\n\n")
		return 2
	case "panic":
		panic("log overflow")
	case "overflow":
		debug.SetMaxStack(1 << 20)
		return recurse(1 << 30)
	case "refused-memory":
		fmt.Fprintln(os.Stderr, "runtime: out of memory: cannot allocate 4194304-byte block\nfatal error: out of memory")
		return 2
	case "killed", "terminated":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Signal(map[string]os.Signal{"killed": os.Kill, "terminated": syscall.SIGTERM}[role])
		time.Sleep(time.Hour)
	case "chatter":
		_, _ = os.Stderr.Write(make([]byte, 3<<20))
	case "grow", "grow-and-stay":
		block := bytes.Repeat([]byte{1}, 150<<20)
		if role == "grow-and-stay" {
			time.Sleep(time.Hour)
		}
		runtime.KeepAlive(block)
	case "hang":
		fmt.Println("hanging")
		time.Sleep(time.Hour)
	}
	return 0
}

func run(t *testing.T, c Command) Result {
	r, err := Run(t.Context(), c)
	require.NoError(t, err)
	return r
}

func TestInputAndOutput(t *testing.T) {
	input := bytes.Repeat([]byte("more than a pipe holds\x00\n"), 50000)
	r := run(t, Command{Args: []string{"echo"}, Stdin: input, Env: []string{"GREETING=hello"}})
	require.Equal(t, Exited, r.End)
	require.Zero(t, r.ExitCode)
	require.Empty(t, r.Cause)
	require.True(t, bytes.Equal(input, r.Stdout))
	require.Equal(t, "hello", string(r.Stderr))

	require.Len(t, run(t, Command{Args: []string{"chatter"}}).Stderr, 1<<20)
}

func TestEndsAreClassified(t *testing.T) {
	for role, want := range map[string]Result{
		"refuse":         {End: Exited, Cause: "exit status 2: no such engine"},
		"panic":          {End: Crashed, Cause: "panic: log overflow"},
		"overflow":       {End: Crashed, Cause: "fatal error: stack overflow"},
		"refused-memory": {End: OutOfMemory, Cause: "fatal error: out of memory"},
	} {
		r := run(t, Command{Args: []string{role}})
		require.Equal(t, want, Result{End: r.End, Signalled: r.Signalled, Cause: r.Cause}, role)
	}
}

func TestDeadlineAndInterruption(t *testing.T) {
	r := run(t, Command{Args: []string{"hang"}, Timeout: 50 * time.Millisecond})
	require.Equal(t, TimedOut, r.End)
	require.Equal(t, "still running after 50ms", r.Cause)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	for range 2 { // the second time, the context has ended before the start
		r, err := Run(ctx, Command{Args: []string{"hang"}})
		require.NoError(t, err)
		require.Equal(t, Interrupted, r.End)
	}
}

func TestResidentSize(t *testing.T) {
	capped := Command{Args: []string{"grow-and-stay"}, MaxRSS: 100e6}
	if !CanCap {
		_, err := Run(t.Context(), capped)
		require.ErrorIs(t, err, ErrNoCap)
		return
	}
	r := run(t, capped)
	require.Equal(t, OutOfMemory, r.End)
	require.Equal(t, "resident size passed the cap of 100 MB", r.Cause)

	r = run(t, Command{Args: []string{"grow"}, MaxRSS: 8e9})
	require.Equal(t, Exited, r.End)
	require.Greater(t, r.PeakRSS, int64(150<<20))

	// The parent's own size must not count against a small child.
	block := bytes.Repeat([]byte{1}, 120<<20)
	r = run(t, Command{Args: []string{"echo"}, MaxRSS: 100e6})
	require.Equal(t, Exited, r.End, r.Cause)
	runtime.KeepAlive(block)
}

// The system closes a killed parent's end of the pipe. This closes it by hand, and
// leaves out the help that Linux gives.
func TestChildExitsWhenItsParentHasGone(t *testing.T) {
	program, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), program, "hang")
	cmd.Env = append(os.Environ(), marker+"=1")
	lifeline, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	feed(lifeline, nil)

	var word string
	_, err = fmt.Fscanln(stdout, &word)
	require.NoError(t, err)
	require.Equal(t, "hanging", word)
	require.NoError(t, lifeline.Close())
	require.Error(t, cmd.Wait())
	require.Equal(t, exitOrphaned, cmd.ProcessState.ExitCode())
}
