package workloads

import "golang.org/x/sys/unix"

// describeMachine leaves empty what the system will not tell.
func describeMachine(env *Env) {
	env.Kernel, _ = unix.Sysctl("kern.osrelease")
	env.CPU, _ = unix.Sysctl("machdep.cpu.brand_string")
	env.MemoryBytes, _ = unix.SysctlUint64("hw.memsize")
}

func peakRSS() uint64 { return uint64(resourceUsage().Maxrss) }
