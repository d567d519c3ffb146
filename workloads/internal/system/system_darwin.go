package system

import (
	"golang.org/x/sys/unix"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// describeMachine leaves empty what the system will not tell.
func describeMachine(env *record.Env) {
	env.Kernel, _ = unix.Sysctl("kern.osrelease")
	env.CPU, _ = unix.Sysctl("machdep.cpu.brand_string")
	env.MemoryBytes, _ = unix.SysctlUint64("hw.memsize")
}

// PeakRSS returns the largest resident size so far, in bytes.
func PeakRSS() uint64 { return uint64(resourceUsage().Maxrss) }
