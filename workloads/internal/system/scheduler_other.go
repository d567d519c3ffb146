//go:build !linux

package system

func ReadSchedulerTimes() SchedulerTimes { return SchedulerTimes{} }
