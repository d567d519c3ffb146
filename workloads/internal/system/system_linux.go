package system

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stmbench7-go/stmbench7/internal/cgroup"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func describeMachine(env *record.Env) {
	var names unix.Utsname
	if unix.Uname(&names) == nil {
		env.Kernel = unix.ByteSliceToString(names.Release[:])
	}
	env.CPUQuota = cpuQuota(cgroup.Own())
	env.MemoryBytes = procKibibytes("/proc/meminfo", "MemTotal")
	env.CPU = procField("/proc/cpuinfo", "model name")
	if part := procField("/proc/cpuinfo", "CPU part"); env.CPU == "" && part != "" { // arm64 has no names
		env.CPU = fmt.Sprintf("implementer %s, part %s", procField("/proc/cpuinfo", "CPU implementer"), part)
	}
}

// PeakRSS returns the largest resident size so far, in bytes. It avoids getrusage, whose figure starts from the peak of the parent process.
func PeakRSS() uint64 { return procKibibytes("/proc/self/status", "VmHWM") }

// procField returns the value of the first "key: value" line, or "".
func procField(file, key string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func procKibibytes(file, key string) (n uint64) {
	_, _ = fmt.Sscan(procField(file, key), &n) // 0 stands for unknown
	return n << 10
}
