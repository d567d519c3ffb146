package system

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stmbench7-go/stmbench7/internal/cgroup"
)

// cpuQuota returns the tightest CPU quota, in cores, of the process's control groups and their ancestors. It
// returns 0 if no quota can be read. GOMAXPROCS cannot stand in for the quota: the runtime rounds a quota up, and
// never to less than 2.
func cpuQuota(m cgroup.Membership) (tightest float64) {
	for _, dir := range m.Folders("cpu") {
		// Version 2 has the quota and its period in one file, and version 1 in two.
		quota := cmp.Or(readQuota(dir, "cpu.max"), readQuota(dir, "cpu.cfs_quota_us", "cpu.cfs_period_us"))
		if quota > 0 && (tightest == 0 || quota < tightest) {
			tightest = quota
		}
	}
	return tightest
}

// readQuota returns 0 for a group with no limit, whose quota reads "max" or -1.
func readQuota(dir string, files ...string) float64 {
	var text []byte
	for _, name := range files {
		part, _ := os.ReadFile(filepath.Join(dir, name))
		text = append(text, part...)
	}
	var quota, period uint64
	if _, err := fmt.Sscan(string(text), &quota, &period); err != nil || period == 0 {
		return 0
	}
	return float64(quota) / float64(period)
}
