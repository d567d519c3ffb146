package system

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"unsafe"

	"github.com/prometheus/procfs/sysfs"
	"golang.org/x/sys/unix"

	"github.com/stmbench7-go/stmbench7/workloads/internal/placement"
)

func readProcessors() ([]placement.Processor, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("the system does not say which processors may be used: %w", err)
	}
	var ids []int
	for id := range 8 * int(unsafe.Sizeof(allowed)) {
		if allowed.IsSet(id) {
			ids = append(ids, id)
		}
	}
	return describeProcessors("/sys/devices/system/cpu", ids)
}

// describeProcessors tells sockets, groups and cores apart by the lists of processors that share them.
func describeProcessors(folder string, ids []int) (all []placement.Processor, _ error) {
	numbers := map[string]int{}
	number := func(unit string) int {
		if _, known := numbers[unit]; !known {
			numbers[unit] = len(numbers)
		}
		return numbers[unit]
	}
	for _, id := range ids {
		cpu := filepath.Join(folder, "cpu"+strconv.Itoa(id))
		t, err := sysfs.CPU(cpu).Topology()
		if err != nil {
			return nil, fmt.Errorf("the system does not say how its processors are laid out: %w", err)
		}
		lastCache, _ := os.ReadFile(filepath.Join(cpu, "cache/index3/shared_cpu_list")) // without an L3 cache, the socket is one group
		socket := "socket " + t.PhysicalPackageID
		all = append(all, placement.Processor{ID: id, Socket: number(socket), Group: number(socket + " " + string(lastCache)), Core: number(t.ThreadSiblingsList)})
	}
	return all, nil
}

// Pin keeps the calling goroutine on one processor, until it calls unpin.
func Pin(id int) (unpin func(), _ error) {
	runtime.LockOSThread()
	var before, only unix.CPUSet
	only.Set(id)
	err := unix.SchedGetaffinity(0, &before)
	if err == nil {
		err = unix.SchedSetaffinity(0, &only)
	}
	if err != nil {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("the system refuses to pin a thread to processor %d: %w", id, err)
	}
	return func() {
		if unix.SchedSetaffinity(0, &before) == nil { // a thread that is still pinned stays locked, so it ends with the goroutine
			runtime.UnlockOSThread()
		}
	}, nil
}

// Yield offers the calling thread's processor to the system's other threads.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
