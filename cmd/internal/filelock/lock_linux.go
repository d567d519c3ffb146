package filelock

import (
	"os"

	"golang.org/x/sys/unix"
)

// setLock uses a lock that belongs to the descriptor. A plain fcntl lock would end as soon
// as this process closed any other descriptor of the file.
func setLock(f *os.File, locked bool) error {
	farByte := unix.Flock_t{Type: unix.F_UNLCK, Start: 1 << 62, Len: 1}
	if locked {
		farByte.Type = unix.F_WRLCK
	}
	return unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &farByte)
}
