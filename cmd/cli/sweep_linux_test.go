package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A sweepProcess is a sweep in a process group of its own, as a shell would start it.
type sweepProcess struct {
	*exec.Cmd
	t      *testing.T
	stderr bytes.Buffer
}

func startSweep(t *testing.T, dir, flags string) *sweepProcess {
	p := &sweepProcess{Cmd: exec.CommandContext(t.Context(), "stmbench7", strings.Fields("sweep "+flags)...), t: t}
	p.Dir, p.Stderr, p.SysProcAttr = dir, &p.stderr, &syscall.SysProcAttr{Setpgid: true}
	p.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	require.NoError(t, p.Start())
	return p
}

func (p *sweepProcess) await(what string, happened func() bool) {
	require.Eventually(p.t, happened, 2*time.Minute, 5*time.Millisecond, what)
}

func (p *sweepProcess) status() int {
	_ = p.Wait() // the status tells
	return p.ProcessState.ExitCode()
}

// trial waits for a child process that has read its request and begun.
func (p *sweepProcess) trial() (trial procfs.Proc) {
	p.await("a trial", func() bool {
		all, _ := procfs.AllProcs()
		for _, trial = range all {
			if stat, err := trial.Stat(); err == nil && stat.PPID == p.Process.Pid && stat.CPUTime() >= 0.1 {
				return true
			}
		}
		return false
	})
	return trial
}

func TestAStoppedSweepLeavesNoChildAndNoRecord(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const endless = "--stm coarse -t 1 --size tiny -l 1h -o r.jsonl"
	for _, c := range []struct {
		signal syscall.Signal
		status int
	}{{syscall.SIGKILL, -1}, {syscall.SIGINT, exitInterrupted}, {syscall.SIGTERM, exitInterrupted}} {
		p := startSweep(t, dir, endless) // from the second on, this needs the lock to have gone
		trial := p.trial()

		second := startSweep(t, dir, endless)
		assert.Equal(t, exitUsage, second.status())
		assert.Contains(t, second.stderr.String(), "another sweep is writing r.jsonl")

		if c.signal == syscall.SIGTERM { // a batch system signals every process
			require.NoError(t, syscall.Kill(trial.PID, c.signal))
		}
		require.NoError(t, syscall.Kill(-p.Process.Pid, c.signal))
		if status := p.status(); c.signal != syscall.SIGTERM || status != exitFailed { // 1 if the trial's signal came long before
			assert.Equal(t, c.status, status)
		}
		assert.Equal(t, c.signal != syscall.SIGKILL, strings.Contains(p.stderr.String(), "the same command resumes"))
		p.await("the child's end", func() bool {
			stat, err := trial.Stat()
			return err != nil || stat.State == "Z"
		})
		files, err := filepath.Glob(filepath.Join(dir, "*"))
		require.NoError(t, err)
		require.Equal(t, []string{filepath.Join(dir, "r.jsonl")}, files)
		text, err := os.ReadFile(files[0])
		require.NoError(t, err)
		assert.Empty(t, text)
	}
}

func TestAKilledSweepResumes(t *testing.T) {
	t.Parallel()
	killAndResume(t, t.TempDir(), "")
}

func TestAKilledExtensionLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startSweep(t, dir, "--stm coarse,tl2 -t 1 -w r --size tiny --no-traversals -l 20ms --count 1 -o r.jsonl")
	require.Equal(t, exitOK, first.status(), first.stderr.String())
	killAndResume(t, dir, "--extend ")
}

func killAndResume(t *testing.T, dir, flags string) {
	flags += "--stm coarse,tl2,multiversion -t 1,2 -w r --size tiny --no-traversals -l 20ms --count 3 -o r.jsonl"
	read := func() []byte {
		text, _ := os.ReadFile(filepath.Join(dir, "r.jsonl")) // it is missing at first
		return text[:bytes.LastIndexByte(text, '\n')+1]
	}
	kept := read()
	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL} {
		p := startSweep(t, dir, flags)
		p.await("more records", func() bool { return bytes.Count(read(), []byte("\n")) >= 4*(i+1) })
		require.NoError(t, p.Process.Signal(signal))
		p.status()
		require.True(t, bytes.HasPrefix(read(), kept))
		kept = read()
	}
	last := startSweep(t, dir, flags)
	require.Equal(t, exitOK, last.status(), last.stderr.String())
	require.True(t, bytes.HasPrefix(read(), kept))

	file, err := record.ReadFile(filepath.Join(dir, "r.jsonl"))
	require.NoError(t, err)
	trials := make(map[string]bool)
	for _, r := range file.Records {
		assert.Equal(t, record.StatusOK, r.Status)
		trials[fmt.Sprint(r.Config.STM, " ", r.Config.Threads, r.Config.Seed)] = true
	}
	assert.Len(t, file.Records, 18)
	assert.Len(t, trials, 18)
}

func TestCommandLineSurvivesAShell(t *testing.T) {
	args := []string{"-o", "my file's.jsonl", "", "$(x) `y` \\ \" * ~ ;#", "two\nlines", "--stm=a,b"}
	out, err := exec.Command("sh", "-c", `stmbench7() { printf '%s|' "$@"; }; `+commandLine(args)).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(args, "|")+"|", string(out))
}

// TestSlurmExample runs the example as Slurm would run each task of the array.
func TestSlurmExample(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("../../docs/examples/sweep.sbatch")
	require.NoError(t, err)
	dir := t.TempDir()
	for _, task := range []string{"1", "2"} {
		job := exec.Command("sh", append([]string{script}, strings.Fields("--stm tl2 -t 1 --benchmark hash --ops 10 --count 2")...)...)
		job.Dir = dir
		job.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID="+task, "SLURM_ARRAY_TASK_MAX=2", "SHARDS=", "RESULTS=", "STMBENCH7=", "GORACE=atexit_sleep_ms=0")
		out, err := job.CombinedOutput()
		require.NoError(t, err, "%s", out)
		file, err := record.ReadFile(filepath.Join(dir, "results", "shard-"+task+".jsonl"))
		require.NoError(t, err)
		require.Len(t, file.Records, 1)
		assert.Equal(t, task, fmt.Sprint(file.Records[0].Sweep.Repetition))
	}
}

// A batch system suspends every process of a job, for longer than any timeout.
func TestASuspendedSweepBlamesNoEngine(t *testing.T) {
	t.Parallel()
	const timeout = 6 * time.Second
	dir := t.TempDir()
	p := startSweep(t, dir, fmt.Sprint("--stm tl2 -t 1 --size tiny -l 500ms --count 1 -o r.jsonl --timeout ", timeout))
	trial := p.trial()
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT} {
		require.NoError(t, p.Process.Signal(signal))
		_ = syscall.Kill(trial.PID, signal) // it may have ended
		if signal == syscall.SIGSTOP {
			time.Sleep(timeout) // the suspension itself
		}
	}
	assert.Equal(t, exitOK, p.status(), p.stderr.String())
}
