//go:build !linux

package system

// ReadSchedulerTimes returns none, since only Linux tells them.
func ReadSchedulerTimes() SchedulerTimes { return SchedulerTimes{} }
