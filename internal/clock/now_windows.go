package clock

import (
	"syscall"
	"time"
	"unsafe"
)

// Go's own clock moves in steps of about a millisecond here, so this reads the performance counter.
var (
	kernel32          = syscall.NewLazyDLL("kernel32.dll")
	counter           = kernel32.NewProc("QueryPerformanceCounter").Addr()
	origin, perSecond = query(counter), query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
)

// query ignores the status, since neither call fails on any Windows that Go supports.
func query(function uintptr) (value int64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&value)))
	return value
}

// now converts whole seconds apart, since a billion times the ticks soon overflows.
func now() time.Duration {
	ticks := query(counter) - origin
	return time.Duration(ticks/perSecond)*time.Second + time.Duration(ticks%perSecond)*time.Second/time.Duration(perSecond)
}
