// Package child runs the current executable again, under a deadline and a cap on
// its resident size, so that a fatal error, a hang or exhausted memory becomes a
// result and the parent carries on.
//
// No child outlives its parent. Its standard input is a pipe that the parent
// holds open, and it exits when that closes; on Linux the kernel kills it as well.
package child

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
)

// A Command says what to run and under what limits.
type Command struct {
	// Args leaves out the program's name.
	Args []string
	// Stdin is what the child reads from [Stdin].
	Stdin []byte
	// Env holds KEY=VALUE pairs to add to the parent's environment.
	Env []string
	// Timeout and MaxRSS, in bytes, are no limit when zero. See [CanCap]. Time in
	// which the parent is suspended does not count.
	Timeout time.Duration
	MaxRSS  int64
	// Renewed makes Timeout count from the child's latest write to its standard output.
	Renewed bool

	// wrote reports whether there has been such a write since it was last called.
	wrote    func() bool
	oomKills func() uint64 // in place of the system's count, for tests
}

// An End is how a child ended.
type End string

const (
	// Exited is an orderly exit, with any status.
	Exited End = "exited"
	// Crashed is a panic, a fatal error, a data race, or a signal that a program can bring on itself.
	Crashed End = "crashed"
	// TimedOut is a child killed at its deadline.
	TimedOut End = "timeout"
	// OutOfMemory is a child that passed its cap, that the system refused memory, or that
	// got a SIGKILL while the kernel's count of kills for want of memory went up.
	OutOfMemory End = "out of memory"
	// Killed is a child that someone else ended, which says nothing about its work.
	// That includes a kill by a batch system or a daemon that enforces a memory limit of its own.
	Killed End = "killed"
	// Interrupted is a child killed because the context ended.
	Interrupted End = "interrupted"
)

// A Result is what became of a child.
type Result struct {
	End End
	// ExitCode is -1 for a child that a signal ended.
	ExitCode int
	// Signalled says that the signal came from elsewhere.
	Signalled bool
	// Cause is one line on what went wrong. It is empty only for exit status 0.
	Cause string
	// Stdout and Stderr hold the first 64 MiB and the first 1 MiB.
	Stdout, Stderr []byte
	// PeakRSS is in bytes, and is 0 except on Linux.
	PeakRSS int64
	Elapsed time.Duration
	// Stopped is how long it was seen stopped by a signal, and is 0 except on Linux.
	Stopped time.Duration
}

// ErrNoCap is the error for a cap on a system where [CanCap] is false.
var ErrNoCap = errors.New("capping a child's resident size works on Linux only")

// watchEvery bounds how far a child can get past its cap: some tens of megabytes.
const watchEvery = 10 * time.Millisecond

// Run runs c to its end. The error is for a child that could not be started.
func Run(ctx context.Context, c Command) (Result, error) {
	if c.MaxRSS > 0 && !CanCap {
		return Result{}, ErrNoCap
	}
	if ctx.Err() != nil {
		return Result{End: Interrupted, ExitCode: -1, Cause: string(Interrupted)}, nil
	}
	program, err := os.Executable()
	if err != nil {
		return Result{}, fmt.Errorf("finding the program to start again: %w", err)
	}
	stdout, stderr := &head{room: 64 << 20}, &head{room: 1 << 20}
	cmd := exec.Command(program, c.Args...)
	cmd.Env = append(append(os.Environ(), c.Env...), marker+"=1")
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = time.Second // in case a process of the child's own holds the pipes
	isolate(cmd)
	lifeline, err := cmd.StdinPipe() // Wait closes it
	if err != nil {
		return Result{}, err
	}

	if c.oomKills == nil {
		c.oomKills = oomKills
	}
	killsBefore := c.oomKills()

	// Linux kills the child when the thread that started it ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("starting a child process: %w", err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		feed(lifeline, c.Stdin)
		_ = cmd.Wait() // ProcessState tells more
	}()
	c.wrote = func() bool { return stdout.written.Swap(false) }
	r := c.watch(ctx, cmd.Process, done)

	state := cmd.ProcessState
	r.Elapsed = time.Since(began)
	r.ExitCode, r.Stdout, r.Stderr = state.ExitCode(), stdout.kept, stderr.kept
	r.PeakRSS = max(r.PeakRSS, finalPeak(state))
	if r.End == "" && c.MaxRSS > 0 && r.PeakRSS > c.MaxRSS {
		r.End, r.Cause = OutOfMemory, c.overCap() // between two looks
	}
	if r.End == "" {
		r.End, r.Cause = classify(state, r.Stderr, c.oomKills() > killsBefore)
		r.Signalled = !state.Exited()
	}
	return r, nil
}

// feed sends the input behind its length, since the pipe's end has another meaning.
// It fails only if the child has ended, which is reported anyway.
func feed(w io.Writer, input []byte) {
	_, _ = w.Write(append(binary.BigEndian.AppendUint64(nil, uint64(len(input))), input...))
}

// watch returns once done is closed. It sets End only if it killed the child.
func (c Command) watch(ctx context.Context, p *os.Process, done <-chan struct{}) (r Result) {
	every := watchEvery
	if c.MaxRSS == 0 {
		every *= 10 // the child may be timing something
	}
	var awake time.Duration
	for look, last := time.Tick(every), time.Now(); r.End == ""; {
		select {
		case <-done:
			return r
		case <-ctx.Done():
			r.End, r.Cause = Interrupted, string(Interrupted)
		case <-look:
			// A look comes very late if this process was suspended. The child then was
			// too, or it ran on and may be about to be found done.
			step := min(time.Since(last), 2*every)
			if awake, last = awake+step, time.Now(); isStopped(p.Pid) {
				r.Stopped += step
			}
			if c.Renewed && c.wrote() {
				awake = 0
			}
			if r.PeakRSS = max(r.PeakRSS, peakOf(p.Pid)); c.MaxRSS > 0 && r.PeakRSS > c.MaxRSS {
				r.End, r.Cause = OutOfMemory, c.overCap()
			} else if c.Timeout > 0 && awake >= c.Timeout {
				r.End, r.Cause = TimedOut, fmt.Sprintf("still running after %v", c.Timeout)
			}
		}
	}
	_ = p.Kill() // fails only if it has just ended
	<-done
	return r
}

func (c Command) overCap() string {
	return "resident size passed the cap of " + stats.Trim(stats.Bytes(c.MaxRSS))
}

// classify explains a child that ended by itself. With oomKill, the kernel has killed some process for want of memory meanwhile.
func classify(state *os.ProcessState, stderr []byte, oomKill bool) (End, string) {
	if state.Success() {
		return Exited, ""
	}
	var last string
	for raw := range bytes.Lines(stderr) {
		line := strings.TrimSpace(string(raw))
		switch fatal := strings.HasPrefix(line, "fatal error: "); {
		case fatal && (strings.Contains(line, "out of memory") || strings.Contains(line, "cannot allocate memory")):
			return OutOfMemory, line
		case fatal, strings.HasPrefix(line, "panic: "), line == "WARNING: DATA RACE":
			return Crashed, line
		case line != "":
			last = line
		}
	}
	switch signal := state.Sys().(syscall.WaitStatus).Signal(); {
	case signal == syscall.SIGKILL && oomKill:
		return OutOfMemory, "the kernel killed it for want of memory"
	case signal == syscall.SIGKILL, signal == syscall.SIGTERM, signal == syscall.SIGINT, signal == syscall.SIGHUP:
		return Killed, fmt.Sprintf("killed from outside (%v), with no sign that memory ran out", state)
	case !state.Exited():
		return Crashed, state.String()
	case last != "":
		return Exited, state.String() + ": " + last
	}
	return Exited, state.String()
}

// A head keeps the start of what is written to it.
type head struct {
	kept []byte
	room int
	// written is set by each write, for the watcher to clear.
	written atomic.Bool
}

func (h *head) Write(p []byte) (int, error) {
	h.written.Store(true)
	h.kept = append(h.kept, p[:min(len(p), h.room-len(h.kept))]...)
	return len(p), nil
}
