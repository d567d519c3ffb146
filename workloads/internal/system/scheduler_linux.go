package system

import (
	"os"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// ReadSchedulerTimes returns the totals so far. It leaves at zero whatever /proc does not tell.
func ReadSchedulerTimes() (t SchedulerTimes) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return t
	}
	threads, _ := proc.AllThreads(os.Getpid())
	for _, thread := range threads {
		s, _ := thread.Schedstat()
		t.waited += time.Duration(s.WaitingNanoseconds)
	}
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed)
	stat, _ := proc.Stat()
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	t.processors = map[int]processorTimes{}
	for number, p := range stat.CPU {
		if allowed.IsSet(int(number)) {
			t.processors[int(number)] = processorTimes{
				busy: seconds(p.User + p.Nice + p.System + p.IRQ + p.SoftIRQ), idle: seconds(p.Idle + p.Iowait), stolen: seconds(p.Steal),
			}
		}
	}
	return t
}
