package child

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/stmbench7-go/stmbench7/internal/cgroup"
)

// memoryFolders are those of this process's control groups, which its children share.
var memoryFolders = sync.OnceValue(func() []string { return cgroup.Own().Folders("memory") })

// oomKills counts the processes that the kernel has killed for want of memory. It stays 0 if nothing tells.
func oomKills() uint64 { return readOOMKills(memoryFolders(), "/proc/vmstat") }

// readOOMKills takes the count of the nearest control group that keeps one, so that another
// job's kill is not taken for this one's. The whole system's count is the last resort.
func readOOMKills(folders []string, vmstat string) uint64 {
	var files []string
	for _, dir := range folders {
		files = append(files, filepath.Join(dir, "memory.events"), filepath.Join(dir, "memory.oom_control")) // versions 2 and 1
	}
	for _, path := range append(files, vmstat) {
		text, _ := os.ReadFile(path) // most of them are missing
		for line := range strings.Lines(string(text)) {
			if count, found := strings.CutPrefix(line, "oom_kill "); found {
				kills, _ := strconv.ParseUint(strings.TrimSpace(count), 10, 64)
				return kills
			}
		}
	}
	return 0
}
