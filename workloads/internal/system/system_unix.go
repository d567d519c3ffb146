//go:build unix

package system

import (
	"syscall"
	"time"
)

func resourceUsage() (usage syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return usage
}

// MapMemory returns zeroed memory outside Go's heap.
func MapMemory(bytes int) ([]byte, error) {
	return syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
}

// UnmapMemory frees what MapMemory returned.
func UnmapMemory(memory []byte) { _ = syscall.Munmap(memory) } // it fails only for bad arguments

// ProcessCPU returns the user and system time that the process has used.
func ProcessCPU() time.Duration {
	usage := resourceUsage()
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
