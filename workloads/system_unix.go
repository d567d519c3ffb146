//go:build unix

package workloads

import (
	"syscall"
	"time"
)

func resourceUsage() (usage syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return usage
}

// mapMemory returns zeroed memory outside Go's heap.
func mapMemory(bytes int) ([]byte, error) {
	return syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
}

func unmapMemory(memory []byte) { _ = syscall.Munmap(memory) } // it fails only for bad arguments

func processCPU() time.Duration {
	usage := resourceUsage()
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
