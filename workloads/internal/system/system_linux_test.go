package system

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/stmbench7-go/stmbench7/internal/cgroup"
)

func TestTheKernelTellsOfABusyLoopOnTheSameCore(t *testing.T) {
	if _, err := os.Stat("/proc/self/schedstat"); err != nil {
		t.Skip("this kernel keeps no scheduler statistics")
	}
	denied := make(chan time.Duration)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with its affinity
		defer close(denied)
		var allowed, one unix.CPUSet
		assert.NoError(t, unix.SchedGetaffinity(0, &allowed))
		for cpu := 0; one.Count() == 0; cpu++ {
			if allowed.IsSet(cpu) {
				one.Set(cpu)
			}
		}
		assert.NoError(t, unix.SchedSetaffinity(0, &one))
		loop := exec.Command("sh", "-c", "while :; do :; done") // it inherits the affinity
		if !assert.NoError(t, loop.Start()) {
			return
		}
		before, cpu := ReadSchedulerTimes(), ProcessCPU()
		for ProcessCPU() < cpu+300*time.Millisecond {
		}
		d := ReadSchedulerTimes().Since(before).denied(ProcessCPU() - cpu)
		_, _ = loop.Process.Kill(), loop.Wait()
		denied <- d
	}()
	assert.Greater(t, <-denied, LeastLoss)
}

func TestCPUQuota(t *testing.T) {
	v1 := procfs.Cgroup{HierarchyID: 3, Controllers: []string{"cpu", "cpuacct"}, Path: "/job/task"}
	v2 := procfs.Cgroup{Path: "/job/task"}
	for name, c := range map[string]struct {
		group procfs.Cgroup
		root  string
		files map[string]string
		want  float64
	}{
		"none":              {v2, "/", map[string]string{"job/task/cpu.max": "max 100000"}, 0},
		"its own":           {v2, "/", map[string]string{"job/task/cpu.max": "50000 100000", "job/cpu.max": "400000 100000"}, 0.5},
		"its parent's":      {v2, "/", map[string]string{"job/task/cpu.max": "300000 100000", "job/cpu.max": "150000 100000"}, 1.5},
		"in a container":    {v2, "/job/task", map[string]string{"cpu.max": "100000 100000"}, 1},
		"another's":         {v2, "/other", map[string]string{"cpu.max": "100000 100000"}, 0},
		"version 1":         {v1, "/job", map[string]string{"task/cpu.cfs_quota_us": "25000", "task/cpu.cfs_period_us": "10000"}, 2.5},
		"version 1, no cap": {v1, "/job", map[string]string{"task/cpu.cfs_quota_us": "-1", "task/cpu.cfs_period_us": "100000"}, 0},
	} {
		mount := &procfs.MountInfo{Root: c.root, MountPoint: t.TempDir(), FSType: "cgroup2"}
		if c.group.HierarchyID != 0 {
			mount.FSType, mount.SuperOptions = "cgroup", map[string]string{"cpu": "", "cpuacct": ""}
		}
		for file, text := range c.files {
			path := filepath.Join(mount.MountPoint, file)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte(text+"\n"), 0o644))
		}
		assert.Equal(t, c.want, cpuQuota(cgroup.Membership{Groups: []procfs.Cgroup{c.group}, Mounts: []*procfs.MountInfo{mount}}), name)
	}
}
