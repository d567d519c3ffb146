// Package filelock opens a file for one writer. The lock is the operating system's, so it holds
// under every name of the file, leaves nothing behind, and ends with its process.
//
// Two kinds of file system need care:
//
//   - SMB and Windows enforce a lock against every other descriptor, the holder's own too. So the
//     lock is taken on the descriptor that does the writing. Where the system can lock a range, the
//     lock covers one byte far past the content, and others can still read the file.
//   - Some have no locks, such as Lustre mounted without flock. The file then opens unlocked.
//     Others have locks that no other machine sees. So a writer must also notice a rival by itself.
package filelock

import (
	"errors"
	"fmt"
	"os"
)

// ErrHeld says that someone else has the lock.
var ErrHeld = errors.New("the file is locked")

// A File is open for reading, and for writing at its end.
type File struct {
	*os.File
	// Locked is false on a file system that has no locks.
	Locked bool
}

// A System takes a file's lock without waiting, or returns [ErrHeld] or the system call's error.
// The nil System is the operating system, and tests put another in its place.
type System func(*os.File) error

// Open locks the file at path, which it creates if it is missing.
func (s System) Open(path string) (*File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|appendFlag, 0o666)
	if err != nil {
		return nil, err
	}
	if s == nil {
		s = lock
	}
	if err = s(f); err != nil && !unsupported(err) {
		_ = f.Close() // nothing has been written
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return &File{f, err == nil}, nil
}

// Close unlocks first, since a child process that is just starting may still share the descriptor.
func (f *File) Close() error {
	if f.Locked {
		unlock(f.File)
	}
	return f.File.Close()
}
