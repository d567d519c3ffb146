//go:build unix && !linux && !darwin

package workloads

func describeMachine(*Env) {}

func peakRSS() uint64 { return uint64(resourceUsage().Maxrss) << 10 }
