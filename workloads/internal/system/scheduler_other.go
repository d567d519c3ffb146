//go:build !linux

package system

// ReadSchedulerTimes returns empty totals, since only Linux reports them.
func ReadSchedulerTimes() SchedulerTimes { return SchedulerTimes{} }
