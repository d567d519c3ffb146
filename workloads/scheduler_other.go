//go:build !linux

package workloads

func readSchedulerTimes() schedulerTimes { return schedulerTimes{} }
