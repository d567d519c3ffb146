//go:build unix

package probe

import (
	"syscall"
	"time"
)

// CPU returns the process's time in user mode. The kernel's share is left out:
// it is mostly page faults, whose price depends on the state of the machine.
func CPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano())
}
