package kit

import "github.com/prometheus/procfs"

// ownPeak returns this process's largest resident size, or 0. The parent only
// samples that, and may miss all of a short job.
func ownPeak() int64 {
	if self, err := procfs.Self(); err == nil {
		if status, err := self.NewStatus(); err == nil {
			return int64(status.VmHWM)
		}
	}
	return 0
}
