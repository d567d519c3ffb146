//go:build !linux

package child

import "os"

// CanCap reports whether this system lets a parent watch a child's resident size.
const CanCap = false

func peakOf(int) int64 { return 0 }

func isStopped(int) bool { return false }

func finalPeak(*os.ProcessState) int64 { return 0 }

func oomKills() uint64 { return 0 }
