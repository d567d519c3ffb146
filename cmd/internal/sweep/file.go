package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/stmbench7-go/stmbench7/cmd/internal/filelock"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A FileError says that a sweep cannot use the file that it was given.
// The file is as it was.
type FileError struct{ error }

func (e FileError) Unwrap() error { return e.error }

// A resultsFile is a results file that this process alone may write.
//
// Its lock keeps a second sweep out. Some file systems have no locks, or none that another machine
// sees, so the file is also checked before and after each change. Of two sweeps, the one that finds the
// other's record stops. If both write in the same instant, both lines are whole and both sweeps stop.
// The file may then hold that trial twice. On NFS without locks the check sees only what the client
// has cached, so each machine needs a file of its own.
type resultsFile struct {
	record.File
	out *filelock.File
	// size is the file's, as this sweep last left it.
	size int64
}

// openResults locks and reads the file at path, and creates it if it is missing.
// It changes nothing in one that exists, and refuses any with a record that admit refuses.
func openResults(path string, locks filelock.System, admit func(*record.Record) error) (_ *resultsFile, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file, which a sweep needs in order to resume", path)
	}
	f := new(resultsFile)
	if f.out, err = locks.Open(path); errors.Is(err, filelock.ErrHeld) {
		return nil, fmt.Errorf("another sweep is writing %s", path)
	} else if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	var foreign error
	f.Tail, err = record.Scan(f.out, path, func(r *record.Record) error {
		f.Records, foreign = append(f.Records, *r), admit(r)
		return foreign
	})
	switch {
	case foreign != nil:
		return nil, foreign
	case err != nil:
		return nil, fmt.Errorf("%w; the file is left as it is", err)
	}
	f.size, err = f.out.Seek(0, io.SeekCurrent)
	return f, err
}

// mend makes the file end with a whole line, and makes its name durable.
func (f *resultsFile) mend() error {
	if f.Torn {
		if err := f.checkInPlace(); err != nil {
			return err
		}
		if err := f.out.Truncate(f.End); err != nil {
			return err
		}
		f.size = f.End
	}
	if dir, err := os.Open(filepath.Dir(f.out.Name())); err == nil {
		_ = dir.Sync() // not every system can
		_ = dir.Close()
	}
	return nil
}

// add returns once the record is on disk.
func (f *resultsFile) add(r record.Record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if f.Unterminated {
		line = append([]byte{'\n'}, line...)
	}
	line = append(line, '\n')
	if err := f.checkInPlace(); err != nil {
		return err
	}
	if _, err := f.out.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	if _, err := f.out.Write(line); err != nil {
		return err
	}
	if err := f.out.Sync(); err != nil {
		return err
	}
	f.Records, f.size, f.Unterminated = append(f.Records, r), f.size+int64(len(line)), false
	return f.checkInPlace()
}

// checkInPlace keeps a sweep from writing on into a file that has been deleted, that an
// editor has replaced, or that another sweep has added to.
func (f *resultsFile) checkInPlace() error {
	open, err := f.out.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(f.out.Name())
	if errors.Is(err, os.ErrNotExist) || err == nil && (!os.SameFile(open, named) || open.Size() != f.size) {
		return fmt.Errorf("%s was moved, deleted or changed while the sweep ran, perhaps by another sweep", f.out.Name())
	}
	return err
}

// close has no error to report, since every write has been synced.
func (f *resultsFile) close() { _ = f.out.Close() }
