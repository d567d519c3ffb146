package child

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASIGKILLIsOutOfMemoryOnlyIfTheKernelCountedIt(t *testing.T) {
	for _, c := range []struct {
		role  string
		added uint64
		want  End
		cause string
	}{
		{"killed", 0, Killed, "killed from outside (signal: killed), with no sign that memory ran out"},
		{"killed", 1, OutOfMemory, "the kernel killed it for want of memory"},
		{"terminated", 1, Killed, "killed from outside (signal: terminated), with no sign that memory ran out"},
		{"panic", 1, Crashed, "panic: log overflow"},
	} {
		count := uint64(7) // earlier kills are no evidence
		r := run(t, Command{Args: []string{c.role}, oomKills: func() uint64 { count += c.added; return count }})
		assert.Equal(t, Result{End: c.want, Cause: c.cause, Signalled: c.want != Crashed}, Result{End: r.End, Cause: r.Cause, Signalled: r.Signalled})
	}
}

func TestTheNearestCountOfKillsIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("job/task", 0o777))
	read := func() uint64 { return readOOMKills([]string{"job/task", "job"}, "vmstat") }
	assert.Zero(t, read())
	for i, file := range [][2]string{
		{"vmstat", "pgfault 9\noom_kill 1\n"},
		{"job/memory.events", "max 9\noom 9\noom_kill 2\noom_group_kill 9\n"},
		{"job/task/memory.oom_control", "oom_kill_disable 9\nunder_oom 9\noom_kill 3\n"},
	} {
		require.NoError(t, os.WriteFile(file[0], []byte(file[1]), 0o666))
		assert.EqualValues(t, i+1, read(), file[0])
	}
}
