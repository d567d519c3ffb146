//go:build unix && !linux

package filelock

import (
	"os"

	"golang.org/x/sys/unix"
)

// setLock locks the whole file, since these systems tie no lock on a range to its descriptor.
func setLock(f *os.File, locked bool) error {
	how := unix.LOCK_UN
	if locked {
		how = unix.LOCK_EX | unix.LOCK_NB
	}
	return unix.Flock(int(f.Fd()), how)
}
