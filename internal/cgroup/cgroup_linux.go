// Package cgroup finds the folders of a process's control groups, in either version of them.
package cgroup

import (
	"path/filepath"
	"slices"

	"github.com/prometheus/procfs"
)

// A Membership is the groups that a process is in, and the mounts that it sees.
type Membership struct {
	Groups []procfs.Cgroup
	Mounts []*procfs.MountInfo
}

// Own returns this process's membership, without whatever /proc does not tell.
func Own() (m Membership) {
	if self, err := procfs.Self(); err == nil {
		m.Groups, _ = self.Cgroups()
		m.Mounts, _ = self.MountInfo()
	}
	return m
}

// Folders returns those that may hold a controller's files. The process's own group comes before those above it.
func (m Membership) Folders(controller string) (folders []string) {
	for _, mount := range m.Mounts {
		_, mounted := mount.SuperOptions[controller]
		for _, group := range m.Groups {
			version1 := mount.FSType == "cgroup" && mounted && slices.Contains(group.Controllers, controller)
			version2 := mount.FSType == "cgroup2" && group.HierarchyID == 0
			// A container mounts only its own part of the hierarchy.
			dir, err := filepath.Rel(mount.Root, group.Path)
			if !version1 && !version2 || err != nil || !filepath.IsLocal(dir) {
				continue
			}
			for ; dir != "."; dir = filepath.Dir(dir) {
				folders = append(folders, filepath.Join(mount.MountPoint, dir))
			}
			folders = append(folders, mount.MountPoint)
		}
	}
	return folders
}
