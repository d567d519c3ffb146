// Package outfile writes what the commands make, such as reports and profiles, so
// that no earlier work is lost: neither a results file nor anything that the command
// reads is ever replaced, and any other file keeps its old content until the new is whole.
package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// check says, before any work, why [Write] would fail. It changes nothing.
func check(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return checkNew(path)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory", path)
	case !info.Mode().IsRegular():
		return nil // opening a pipe would wait for its reader
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	if record.Recognize(f) {
		return fmt.Errorf("%s: that would overwrite a results file", path)
	}
	return nil
}

// checkUpdate is check for a file that is read and changed in place.
func checkUpdate(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return checkNew(path)
	} else if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file, which it must be in order to resume", path)
	}
	return err
}

func checkNew(path string) error {
	trial, err := createBeside(resolve(path))
	if err != nil {
		return about(path, err)
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// Write gives the file its content. Through a symbolic link it writes the link's
// target, and a file that exists keeps its permissions.
func Write(path string, content []byte) error {
	if err := check(path); err != nil {
		return err
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o666)
	}
	err = replace(resolve(path), content, old)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) {
		// The file may be written but not replaced: its folder is read-only, or it is mounted by itself.
		return os.WriteFile(path, content, 0o666)
	}
	return about(path, err)
}

// replace takes the permissions from old, which may be nil.
func replace(path string, content []byte, old fs.FileInfo) error {
	part, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(part.Name()) // nothing has that name after the rename
	if old != nil {
		_ = part.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	_, err = part.Write(content)
	if err := cmp.Or(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

// createBeside avoids os.CreateTemp, whose files only their owner can read.
func createBeside(path string) (*os.File, error) {
	dir, _ := filepath.Split(path)
	return os.OpenFile(dir+".stmbench7-"+rand.Text()[:8], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// about names the user's file in an error about the one beside it.
func about(path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
}

// mostLinks is as many as Linux follows in a row.
const mostLinks = 40

// resolve follows symbolic links, even to a file that does not exist yet. It does
// not clean the path, since ".." after a linked folder is not that link's parent.
func resolve(path string) string {
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = dir + target
		}
		path = target
	}
	return path
}
