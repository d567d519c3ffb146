package workloads

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/prometheus/procfs"
)

// ownCPUQuota returns this process's quota in cores, or 0 if it has none that can be read.
// GOMAXPROCS does not tell: the runtime rounds a quota up, and never goes below 2 for one.
func ownCPUQuota() float64 {
	self, err := procfs.Self()
	if err != nil {
		return 0
	}
	groups, _ := self.Cgroups()
	mounts, _ := self.MountInfo()
	return cpuQuota(groups, mounts)
}

// cpuQuota returns the tightest quota of the groups and of those above them.
func cpuQuota(groups []procfs.Cgroup, mounts []*procfs.MountInfo) (tightest float64) {
	for _, mount := range mounts {
		_, hasCPU := mount.SuperOptions["cpu"]
		for _, group := range groups {
			var files []string // together they hold the quota and then its period
			switch {
			case mount.FSType == "cgroup2" && group.HierarchyID == 0:
				files = []string{"cpu.max"}
			case mount.FSType == "cgroup" && hasCPU && slices.Contains(group.Controllers, "cpu"):
				files = []string{"cpu.cfs_quota_us", "cpu.cfs_period_us"}
			default:
				continue
			}
			// A container mounts only its own part of the hierarchy.
			dir, err := filepath.Rel(mount.Root, group.Path)
			if err != nil || !filepath.IsLocal(dir) {
				continue
			}
			for ; ; dir = filepath.Dir(dir) {
				if quota := readQuota(filepath.Join(mount.MountPoint, dir), files); quota > 0 && (tightest == 0 || quota < tightest) {
					tightest = quota
				}
				if dir == "." {
					break
				}
			}
		}
	}
	return tightest
}

// readQuota returns 0 for a group with no limit, whose quota reads "max" or -1.
func readQuota(dir string, files []string) float64 {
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
