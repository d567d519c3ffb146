package child

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/prometheus/procfs"
)

// CanCap reports whether this system lets a parent watch a child's resident size.
const CanCap = true

// isolate gives the child its own process group, so that Ctrl-C reaches the parent
// alone and cannot pass for a crash.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	// This path leads to the running program even if its file has been rebuilt
	// since, so that one sweep never measures two builds.
	cmd.Path = "/proc/self/exe"
}

// peakOf returns the largest resident size so far, or 0 if the process has gone.
func peakOf(pid int) int64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, err := proc.NewStatus()
	if err != nil {
		return 0
	}
	return int64(status.VmHWM)
}

// isStopped reports whether a signal or a debugger holds the process.
func isStopped(pid int) bool {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := proc.Stat()
	return err == nil && (stat.State == "T" || stat.State == "t")
}

// finalPeak returns the kernel's figure for an ended child. That figure starts from
// the parent's own peak, so it says something only when it is larger.
func finalPeak(state *os.ProcessState) int64 {
	// The kernel's counts of pages are kept per processor, and are only this exact.
	const slack = 4 << 20
	if peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10; peak > OwnPeak()+slack {
		return peak
	}
	return 0
}
