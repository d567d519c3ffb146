//go:build unix && !linux && !darwin

package system

import "github.com/stmbench7-go/stmbench7/workloads/record"

func describeMachine(*record.Env) {}

// PeakRSS returns the largest resident size so far, in bytes.
func PeakRSS() uint64 { return uint64(resourceUsage().Maxrss) << 10 }
