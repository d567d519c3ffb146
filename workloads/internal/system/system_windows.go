package system

import (
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func describeMachine(env *record.Env) {
	v := windows.RtlGetVersion()
	env.Kernel = fmt.Sprintf("%d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
	env.CPU = os.Getenv("PROCESSOR_IDENTIFIER")
}

// PeakRSS is unknown here, which the record shows as 0.
func PeakRSS() uint64 { return 0 }

// MapMemory returns zeroed memory outside Go's heap.
func MapMemory(bytes int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(bytes), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), bytes), nil
}

// UnmapMemory frees what MapMemory returned.
func UnmapMemory(memory []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&memory[0])), 0, windows.MEM_RELEASE) // it fails only for bad arguments
}

// ProcessCPU returns the user and system time that the process has used.
func ProcessCPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // a process may always ask about itself
	span := func(t windows.Filetime) time.Duration {
		return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
	}
	return span(kernel) + span(user)
}
