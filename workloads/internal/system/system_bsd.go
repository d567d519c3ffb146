//go:build unix && !linux && !darwin

package system

import "github.com/stmbench7-go/stmbench7/workloads/record"

func describeMachine(*record.Env) {}

func PeakRSS() uint64 { return uint64(resourceUsage().Maxrss) << 10 }
