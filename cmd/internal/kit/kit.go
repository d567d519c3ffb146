// Package kit runs one of stmtest's checks or scenarios in a child process, so
// that a fatal error, exhausted memory or a runaway goroutine is a verdict on that
// one alone.
package kit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

const (
	// Command is the child's only argument. The program must answer it by calling [Serve].
	Command = "kit-job"
	// DefaultMemCap holds where [child.CanCap]; elsewhere the default is no cap.
	DefaultMemCap = 4_000_000_000
	// grace is how long after its own deadline a child that has not answered is killed.
	grace = 5 * time.Second
	// A child with no deadline ends a hang by itself, unless its whole runtime has stopped.
	// So it says something at each beat, and is killed after a long silence.
	beat, silence = 5 * time.Second, time.Minute
)

// A Job is one check or scenario on one engine. Zero values select the defaults.
type Job struct {
	STM    string
	Params map[string]string
	// Name is one of stmtest.Checks or stmtest.Scenarios.
	Name string
	// These six are as in stmtest.Config.
	Skip, Expect []string
	Program      string
	Scale        float64
	Seed         int64
	Timeout      time.Duration
	// MemCap is the most resident bytes.
	MemCap int64
}

// A Result is a verdict and what it cost.
type Result struct {
	stmtest.Result
	// Size is a scenario's size in words.
	Size string `json:"size,omitempty"`
	// ElapsedS is in seconds, and includes the start of the process.
	ElapsedS float64 `json:"elapsed_s"`
	// PeakRSS is in bytes, and is 0 where it is not known.
	PeakRSS int64 `json:"peak_rss_bytes,omitempty"`
}

// A message is one line from the child. Each sets some of the fields.
type message struct {
	Size    string          `json:",omitempty"`
	Result  *stmtest.Result `json:",omitempty"`
	PeakRSS int64           `json:",omitempty"`
}

// Run runs a job. The error is for a child that could not be started, or is ctx's.
func Run(ctx context.Context, job Job) (Result, error) {
	if child.CanCap {
		job.MemCap = cmp.Or(job.MemCap, DefaultMemCap)
	}
	// Under the race detector a process would idle for a second as it exits, and go on after a race.
	env := []string{"GORACE=atexit_sleep_ms=0 halt_on_error=1 " + os.Getenv("GORACE")}
	if job.MemCap > 0 {
		// So that garbage alone does not reach the cap.
		env = append(env, fmt.Sprintf("GOMEMLIMIT=%d", job.MemCap/10*8))
	}
	command := child.Command{Args: []string{Command}, Env: env, Timeout: silence, Renewed: true, MaxRSS: job.MemCap}
	if job.Timeout > 0 {
		command.Timeout, command.Renewed = max(job.Timeout, job.Timeout+grace), false
	}
	said, ran, err := child.Ask[message](ctx, command, job)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return Result{}, err
	}
	return job.judge(*cmp.Or(said, new(message)), ran), nil
}

func (job Job) judge(said message, ran child.Result) Result {
	r := Result{
		Result: stmtest.Result{STM: job.STM, Name: job.Name, Verdict: stmtest.Fail},
		Size:   said.Size, ElapsedS: ran.Elapsed.Seconds(), PeakRSS: max(ran.PeakRSS, said.PeakRSS),
	}
	switch {
	case said.Result != nil && (ran.Cause == "" || said.Result.Unexpected()):
		r.Result = *said.Result
	case ran.End == child.TimedOut && job.Timeout == 0:
		r.Verdict, r.Detail = stmtest.Undecided, fmt.Sprintf("the process gave no sign of life for %v", silence)
	case ran.End == child.TimedOut:
		r.Verdict, r.Detail = stmtest.Undecided, fmt.Sprintf("out of time after %v", job.Timeout)
	case ran.End == child.Killed:
		r.Verdict, r.Detail = stmtest.Undecided, ran.Cause
	case ran.End == child.OutOfMemory:
		r.Detail = "out of memory: " + ran.Cause
	case ran.End == child.Crashed:
		r.Detail, r.Cause = "crashed: "+ran.Cause+excerpt(ran.Stderr, ran.Cause), ran.Cause
	default:
		r.Detail = "the process ended without a verdict: " + cmp.Or(ran.Cause, "exit status 0")
	}
	// A child that died could not say so itself.
	engine, _ := stm.Lookup(job.STM)
	if r.Unexpected() && slices.ContainsFunc(slices.Concat(job.Expect, engine.KnownFaults), func(name string) bool { return strings.EqualFold(name, job.Name) }) {
		r.Expected, r.Detail = true, "a known fault: "+r.Detail
	}
	return r
}

// excerpt returns the first lines after cause that are not the runtime's own frames.
func excerpt(stderr []byte, cause string) string {
	const most = 8
	_, trace, _ := strings.Cut(string(stderr), cause)
	var lines []string
	for line := range strings.Lines(trace) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "runtime") && !strings.Contains(line, "/runtime/") && len(lines) < most {
			lines = append(lines, "\n"+line)
		}
	}
	return strings.Join(lines, "")
}

// Serve is the child's side: it reads a job, runs it, and writes what [Run] expects.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return child.Answer(in, out, func(job Job, say func(message) error) error {
		say, stop := keepTalking(say, beat)
		defer stop()
		return job.do(ctx, say)
	})
}

// keepTalking says an empty message at each interval, until stop. It returns a say for any goroutine.
func keepTalking(say func(message) error, interval time.Duration) (shared func(message) error, stop func()) {
	var (
		mu      sync.Mutex
		talking sync.WaitGroup
	)
	shared = func(m message) error {
		mu.Lock()
		defer mu.Unlock()
		return say(m)
	}
	stopped := make(chan struct{})
	talking.Go(func() {
		for beats := time.Tick(interval); ; {
			select {
			case <-stopped:
				return
			case <-beats:
				_ = shared(message{}) // the verdict would fail too
			}
		}
	})
	return shared, func() { close(stopped); talking.Wait() }
}

func (job Job) do(ctx context.Context, say func(message) error) error {
	engine, err := stm.Lookup(job.STM)
	if err != nil {
		return err
	}
	run := stmtest.Check
	if slices.ContainsFunc(stmtest.Scenarios(), func(d stmtest.Description) bool { return strings.EqualFold(d.Name, job.Name) }) {
		run = stmtest.Crash
	} else {
		debug.SetGCPercent(800) // a check's heap is so small that the collector would otherwise run all the time
	}
	results, err := run(ctx, engine, stmtest.Config{
		Options: []stm.Option{stm.WithParams(job.Params)},
		Only:    []string{job.Name}, Skip: job.Skip, Expect: job.Expect, Program: job.Program, Scale: job.Scale, Seed: job.Seed, Timeout: job.Timeout,
		OnSize: func(_, size string) { _ = say(message{Size: size}) }, // the verdict would fail too
	})
	if err != nil {
		return err
	}
	return say(message{Result: &results[0], PeakRSS: child.OwnPeak()})
}
