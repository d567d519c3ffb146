//go:build unix

package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// appendFlag keeps two writers with no lock from writing over each other.
const appendFlag = os.O_APPEND

func lock(f *os.File) error {
	err := setLock(f, true)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return ErrHeld
	}
	return err
}

func unlock(f *os.File) { _ = setLock(f, false) } // closing the file unlocks it too

// unsupported knows Lustre's ENOSYS, the ENOLCK of NFS with no lock daemon, and the EINVAL of
// a kernel that lacks this kind of lock.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.ENOLCK) || errors.Is(err, unix.EINVAL)
}
